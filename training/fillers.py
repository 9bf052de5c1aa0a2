"""New values for the marks, in the shape of the old ones, so that only the context can be learnt."""

import importlib
import itertools
import random
import re
from collections import defaultdict

from pypinyin import lazy_pinyin

from medveil.schemas.kinds import PEOPLE, Kind
from medveil.transforms.fields import lexicon
from medveil.transforms.fields.folding import LATIN, has_han
from training.corpus import Note
from training.lexicons import Lexicons

_LOCALES = "en_US en_GB en_IE en_IN en_KE en_NG en_PK es_MX pt_BR fr_FR de_DE it_IT pl_PL nl_NL sv_SE tr_TR id_ID ro_RO"
_PARTICLE = re.compile("(?i)v[ao]n|de[lrn]?|[dl][aeiou]|bin|al|el|st|mc|jr|sr|ii+|dos|of|the")
_LATIN_WORD = re.compile(f"[{LATIN}]{{3,}}")
_ZH_INSTITUTION = re.compile("(?:第.|人民|中心|中医|妇幼|社区|附属|卫生|医院|有限|[中小大]学).*")
_NAME_FORMS = (
    *("{last}, {first}", "{last},{first} {middle[0]}", "{last}, {first} {middle[0]}", "{last}, {first} {middle}"),
    *("{first} {middle} {last}", "{first} {middle[0]}. {last}", "{first[0]}. {last}", "{first[0]}.{middle[0]}. {last}"),
)
_GIVEN = sorted(lexicon.GIVEN_CHARACTERS)


def _world_names(attribute: str) -> list[str]:
    providers = (importlib.import_module(f"faker.providers.person.{locale}").Provider for locale in _LOCALES.split())
    lists = ([name for name in getattr(provider, attribute) if name.isalpha()] for provider in providers)
    return [name for names in lists for name in sorted(names)[:: len(names) // 500 + 1]]


def _in_case_of(old: str, new: str) -> str:
    return new.upper() if old.isupper() else new.lower() if old.islower() else new


class Filler:
    def __init__(self, notes: list[Note], lexicons: Lexicons, listed_names: list[str], rng: random.Random) -> None:
        self.rng, self.lexicons = rng, lexicons
        self._surnames = list(lexicons.surnames)
        self._surname_weights = list(itertools.accumulate(count**0.33 for count in lexicons.surnames.values()))
        self._first = [*lexicons.first_names, *_world_names("first_names")]
        self._last = [*lexicons.last_names[:3000] * 2, *lexicons.last_names[3000::10], *_world_names("last_names")]
        ordinary = set(lexicons.english)
        self._wordlike = [
            name for name in (*lexicons.last_names[:1500], *lexicons.first_names) if name.lower() in ordinary
        ]
        self._known_first = {name.lower() for name in self._first}
        tagged = lexicons.chinese.items()
        self._words = [
            word for word, (count, tag) in tagged if len(word) == 2 and count > 300 and tag in ("n", "a", "nr")
        ]
        self._name_like_words = [word for word in self._words if lexicons.surnames.get(word[0], 0) > 20]
        self._rare_given = [
            word[-1] for word, (_, tag) in tagged if tag == "nr" and len(word) == 3 and word[0] in lexicons.surnames
        ]
        self._given_pairs = [
            word[1:]
            for word, (_, tag) in tagged
            if tag == "nr" and len(word) == 3 and lexicons.surnames.get(word[0], 0) > 100
        ]
        self._pretty_words = [
            word
            for word in (*lexicons.chinese, *lexicons.medical)
            if len(word) == 2 and lexicon.GIVEN_CHARACTERS.issuperset(word)
        ]
        self._foreign = [word for word in listed_names if not lexicon.surname_of(word) or len(word) > 3]
        self._listed = [word for word in listed_names if lexicon.surname_of(word) and len(word) < 4]
        self._any_character = sorted({character for word in self._words for character in word})
        self._japanese = importlib.import_module("faker.providers.person.ja_JP").Provider
        self._written: dict[tuple[Kind, bool], list[str]] = defaultdict(list)
        for text, kind in itertools.chain.from_iterable(notes):
            if kind:
                self._written[Kind.NAME if kind in PEOPLE else kind, bool(has_han(text))].append(text)
        chinese_people = self._written[Kind.NAME, True]
        self._written_pairs = [name[1:] for name in chinese_people if len(name) == 3 and name.isalpha()]
        self._undotted = [name for name in chinese_people if len(name) > 3 and name.isalpha()]
        self._dotted = [part for name in self._written[Kind.NAME, True] if "·" in name for part in name.split("·")]

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def fill(self, text: str, kind: Kind) -> str:
        if kind is Kind.DATE or self.chance(0.2):
            return text
        if kind in PEOPLE:
            return self._chinese_person(text) if has_han(text) else self._latin_person(text)
        if kind in (Kind.ORG, Kind.ADDRESS):
            return self._chinese_place(text, kind) if has_han(text) else self._latin_place(text, kind)
        return re.sub(
            "[A-Z]", lambda old: self.rng.choice("ABCDEFGHJKLMNPRSTVWXYZ") if self.chance(0.3) else old[0], text
        )

    def surname(self) -> str:
        return self.rng.choices(self._surnames, cum_weights=self._surname_weights)[0]

    def _given(self, length: int) -> str:
        if length == 2 and self.chance(0.55):
            # Real given names are often dictionary words, and the tagger must not trust the dictionary too far.
            pools = self._given_pairs, self._written_pairs, self._pretty_words, self._words
            return self.rng.choice(self.rng.choices(pools, (4, 4, 3, 1))[0])
        pools = self.rng.choices((_GIVEN, self._rare_given, self._any_character), (5, 2, 3), k=length)
        return "".join(map(self.rng.choice, pools))

    def _foreign_name(self, parts: int) -> str:
        return "·".join(self.rng.choice(self._dotted if self.chance(0.45) else self._foreign) for _ in range(parts))

    def chinese_name(self) -> str:
        if self.chance(0.06):
            return self.rng.choice(self._listed)
        if self.chance(0.015):
            names = self.rng.choice(list(self._japanese.last_names)), self.rng.choice(list(self._japanese.first_names))
            return "".join(filter(has_han, "".join(names))) or self.surname()
        if self.chance(0.015):
            return self.latin_name(True) + self.rng.choice([" ", " ", ""]) + self.latin_name(False)
        if self.chance(0.04):
            return self._foreign_name(self.rng.choice([1, 2]))
        if self.chance(0.04):
            return self.rng.choice(self.rng.choice([self._name_like_words, self._undotted]))
        name = self.surname() + self._given(1 if self.chance(0.33) else 2)
        return self.rng.choice([" ", "  "]).join(name) if self.chance(0.06 if len(name) == 2 else 0.01) else name

    def _chinese_person(self, text: str) -> str:
        surname = lexicon.surname_of(text)
        if "·" in text:
            return self._foreign_name(text.count("·") + 1)
        if text == surname:
            return self.surname()
        if len(text) == 2 and (text[0] in "阿小" or text[0] == text[1]):
            character = self._given(1)
            return (character if text[0] == text[1] else text[0]) + character
        is_chinese = text[-1] in lexicon.GIVEN_CHARACTERS or (
            len(text) == 3 and self.lexicons.surnames.get(surname, 0) > 30
        )
        if not is_chinese:
            return self._foreign_name(1) if len(text) > 2 and self.chance(0.6) else text
        if surname and len(text.replace(" ", "")) <= len(surname) + 2:
            return self.chinese_name()
        return self._given(2) if len(text) == 2 else text

    def latin_name(self, is_first: bool) -> str:
        if self.chance(0.03):
            return "".join(lazy_pinyin(self._given(2) if is_first else self.surname())).title()
        name = self.rng.choice(self._wordlike if self.chance(0.1) else self._first if is_first else self._last)
        if not is_first and self.chance(0.05):
            return self.rng.choice(["O'", "Mc", "De ", "Al-", *[f"{self.latin_name(False)}-"] * 4]) + name
        if self.chance(0.15):  # a name that no list has
            other = self.rng.choice(self._last)
            name = name[: len(name) // 2 + 1] + other[len(other) // 2 :].lower()
        return name

    def _latin_person(self, text: str) -> str:
        def swap(word: re.Match[str]) -> str:
            is_initials = word[0].isupper() and len(text) < 4
            if is_initials or _PARTICLE.fullmatch(word[0]):
                return word[0]
            return _in_case_of(word[0], self.latin_name(word[0].lower() in self._known_first))

        if " " not in text or self.chance(0.75):
            return _LATIN_WORD.sub(swap, text)
        first, middle, last = self.latin_name(True), self.latin_name(self.chance(0.5)), self.latin_name(False)
        return _in_case_of(text, self.rng.choice(_NAME_FORMS).format(first=first, middle=middle, last=last))

    def _chinese_place(self, text: str, kind: Kind) -> str:
        if self.chance(0.5):
            others = self.rng.choices(self._written[kind, True], k=4)
            text = min(others, key=lambda other: abs(len(other) - len(text)))
        province, city, county, township = self.rng.choice(self.lexicons.townships)
        if kind is Kind.ORG:
            ending = _ZH_INSTITUTION.search(text, 2)
            starts = [county, city + county, city or county, county + township, township, county[:-1] + self._given(2)]
            return self.rng.choice(starts) + ending[0] if ending and self.chance(0.5) else text
        if len(text) < 5:
            name = county if text[-1] in "县区市" else township
            return (
                (name if text[-1] in "县区市镇乡道" else re.sub("街道$|(?<=..).$", "", name))
                if self.chance(0.5)
                else text
            )
        rest = re.fullmatch(".{2,}(?:街道|[镇乡区县])(.{3,})", text)
        wide = self.rng.choice([province + city, city, "", ""]) + county + township * self.chance(0.6)
        return wide + rest[1] if rest and self.chance(0.6) else text

    def _latin_place(self, text: str, kind: Kind) -> str:
        if self.chance(0.4):
            others = self.rng.choices(self._written[kind, False], k=6)
            other = min(others, key=lambda other: abs(len(other) - len(text)))
            text = _in_case_of(text, other if other != other.lower() and other != other.upper() else other.title())
        if self.chance(0.5) or len(text) < 6:
            return text
        ending = self.rng.choice(["", "", "", "ville", "ton", "field", "wood", "dale", "burg", "ford", "view"])
        return _LATIN_WORD.sub(lambda word: _in_case_of(word[0], self.latin_name(False) + ending), text, 1)
