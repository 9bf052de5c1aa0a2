"""Spell a PN value as tables and notes spell a name, so that it gets the same pseudonym."""

import re

from medveil.transforms.fields.folding import has_han

_WITHOUT_SPACES = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uff66-\uff9f]")
_SEX_AND_AGE = re.compile(
    r"(?<=\S)[ ^]+(?:[MF男女][ ^/]*\d{1,3}[YMD岁]?|\d{1,3}[Y岁](?:[ ^/]*[MF男女])?)\^*(?==|$)"
)  # typed in at a console


def spellings(value: str) -> list[str]:
    """Return the name in each of its groups. The first decides the pseudonym: the ideographic one, if there is one."""
    groups = sorted(_SEX_AND_AGE.sub("", value).split("="), key=lambda group: not has_han(group))
    return list(dict.fromkeys(spelling for group in groups for spelling in _spell(group) if spelling))


def _spell(group: str) -> list[str]:
    family, given, middle, prefix, suffix = (part.strip() for part in [*group.split("^"), "", "", "", ""][:5])
    if not (family or given or middle):
        return [f"{prefix} {suffix}".strip()]
    if _WITHOUT_SPACES.search(group):
        return [family + given + middle]
    if any(map(str.isdigit, group)):  # a study's code for someone, which must stay in one piece
        return ["_".join(f"{family} {given} {middle}".split())]
    return [" ".join(filter(None, parts)) for parts in ((given, middle, family), (given, family))]


def words(spelling: str) -> list[str]:
    """Return the parts by which a text may mention the person."""
    if _WITHOUT_SPACES.search(spelling):
        return [spelling] if len(spelling) > 1 else []
    return [word for word in re.split(r"[\s_,.]+", spelling) if len(word) > 2 and not word.isdigit()]
