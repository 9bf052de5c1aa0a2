"""Say what a field's name means, whatever its case, spacing or language."""

import functools
import re
from collections.abc import Callable, Iterable

from medveil.schemas.kinds import NUMBERS, PEOPLE, Kind
from medveil.schemas.segments import Field
from medveil.schemas.settings import Policy
from medveil.transforms.fields import labels_en, labels_zh
from medveil.transforms.fields.folding import HAN, fold, has_han
from medveil.transforms.fields.labels import Label

_LONGEST_NAME = 64
_PERSONAL = PEOPLE | NUMBERS | {Kind.SEX, Kind.AGE, Kind.EMAIL, Kind.ADDRESS, Kind.RECORD, Kind.ADMISSION}
BIRTH = re.compile("(?i)birth|brth|born|dob|csrq|出生|生日|生于")
_RELATION = re.compile("(?i)relation|关系")
_BRACKETS = re.compile(r"[(\[【]([^()\[\]【】]*)[)\]】]")
_ONLY_HAN = re.compile(f"[{HAN}]+").fullmatch
_NOT_LETTERS = re.compile(f"[^a-z{HAN}]")

# Names that take their meaning from the enclosing key: patient.name, drug.name, phone.number.
_DEPENDENT = re.compile("name|id|no|code|first|last|middle|given|family|full|line|姓名|名称|名字|编号|编码|代码|号码")
_TRANSPARENT = re.compile("value|text|content|data|display|home|work|cell|primary|v|值|内容|")

_ITEM = re.compile(
    "(?:(?:item|field|attribute|attr|element|property|param|parameter|key|data element)(?: name)?|name|label|question"
    "|variable|title|xmmc|(?:项目|字段|属性|元素|数据元|指标|条目|数据项)名?称?|名称|标签|问题|项)"
)
_VALUE = re.compile(
    r"(?:\w+ )?value(?: \w+)?|content|answer|response|text|result|details?|data|xmz|.{0,4}(?:值|内容|结果)|答案"
    r"|回答|信息"
)
_KEY_LIKE = re.compile(r"(?:\b(?:id|no|key|ref)|号|号码|id)$")
_DATE_PART = re.compile(
    r"(?P<date>\b(?:year|yr|yyyy|yy)\b|年份?$)|(?P<month>\b(?:month|mon|mm|mo)\b|月份?$)|(?P<day>\b(?:day|dd)\b|日$)"
)
_AGE = re.compile(r"\bage\b|龄|duration|病程")
_PEOPLE_LIKE = re.compile(r"(?:name|doctor|doc|by|[者员人师])$")
_CLINICAL_CODE = re.compile(
    "concept|product|material|catalog|charge|form|template|code|收费|材料|模板|目录|icd|loinc|snomed|cpt|ndc|drug"
    "|item|test|dept|diag|药|项目|诊断|科室|疾病|信号"
)


class _Rules:
    def __init__(self, rules: list[tuple[str, Label]], template: str) -> None:
        self._rules = [(pattern, re.compile(template.format(pattern)).search, label) for pattern, label in rules]
        self._for_ending = functools.lru_cache(maxsize=20_000)(self._those_that_spell)

    def find(self, name: str) -> Label | None:
        for _, matches, label in self._for_ending(name[-2:]) if _ONLY_HAN(name[-2:]) else self._rules:
            if matches(name):
                return label
        return None

    def _those_that_spell(self, ending: str) -> list[tuple[str, Callable[[str], object], Label]]:
        """No rule has a wildcard for Chinese characters, so most need not be tried."""
        before, last = ending[0], ending[-1]
        return [rule for rule in self._rules if last in rule[0] and (before in rule[0] or rule[1](last))]


_CHINESE = _Rules(labels_zh.RULES, "(?:{})$")
_ENGLISH = _Rules(labels_en.RULES, r"\b(?:{})$")
_INITIALS = _Rules(labels_zh.INITIALS, "^(?:{})$")
# Most cells are no labels, and their last character shows it.
_CHINESE_ENDINGS = frozenset("".join(pattern for pattern, _ in labels_zh.RULES))


def squash(name: str) -> str:
    return "".join(filter(str.isalnum, fold(name).casefold()))


@functools.lru_cache(maxsize=50_000)
def plain_name(name: str) -> str:
    name = fold(name)
    return _NOT_LETTERS.sub("", name.lower()) if has_han(name) else labels_en.words_of(name)


@functools.lru_cache(maxsize=50_000)
def _built_in(name: str) -> Label | None:
    name = fold(name)
    if _ONLY_HAN(name):  # as many cells are, and it has only one reading
        return _CHINESE.find(name)
    outside = _BRACKETS.sub(" ", name)
    # "姓名 Name", "PTT_NM(患者姓名)" and "Phone/Fax" say it twice.
    readings = [
        *([] if "/" in outside[1:-1] and len(outside) > 4 else [outside]),
        *_BRACKETS.findall(name),
        *_by_weight(outside.split("/")),
    ]
    if has_han(outside):
        readings += (re.sub("[A-Za-z]", "", outside), re.sub(f"[{HAN}]", " ", outside))
    return next(filter(None, map(_look_up, dict.fromkeys(readings))), None)


def _by_weight(names: list[str]) -> list[str]:
    """Of 姓名/性别/年龄, the name matters most."""
    return sorted(names, key=lambda name: not ((label := _look_up(name)) and label.kind in PEOPLE))


def _look_up(name: str) -> Label | None:
    plain = plain_name(name)
    if has_han(plain):
        return _CHINESE.find(plain)
    return _INITIALS.find(_NOT_LETTERS.sub("", name.lower())) or _ENGLISH.find(plain)


@functools.lru_cache(maxsize=50_000)
def _ending_of(text: str) -> Label | None:
    if has_han(text[-1:]):
        return _look_up(text) if _may_end_label(text) else None
    latin = re.split(f"[{HAN}]", text)[-1].strip()
    # In prose, "nl" and "XM" are not pinyin.
    english = _look_up(latin) if len(latin) > 2 else _ENGLISH.find(plain_name(latin))
    return (_look_up(text) if has_han(text) else None) or english


class Vocabulary:
    def __init__(self, policy: Policy) -> None:
        verdicts = {**policy.fields, **dict.fromkeys(policy.skip_fields, Kind.KEEP)}
        self._policy = {squash(name): Label(kind, by_policy=True) for name, kind in verdicts.items()}
        self._policy_endings = sorted(self._policy, key=len, reverse=True)
        self.empties_fields = Kind.BLANK in verdicts.values()

    def shows_truth_values(self, field: Field) -> bool:
        """True and false name nobody, so they are read only where they may have to go."""
        label = self.of_field(field) if self.empties_fields else None
        return label is not None and label.kind in (Kind.BLANK, Kind.SEX)

    def label(self, name: str) -> Label | None:
        """Read a header, a key or a cell as a field's name."""
        if self._policy and (label := self._policy.get(squash(name[: _LONGEST_NAME * 4]))):
            return label
        if not name or len(name) > _LONGEST_NAME or ("\u4e00" <= name[-1] <= "\u9fff" and not _may_end_label(name)):
            return None
        return _built_in(name)

    def label_before(self, text: str) -> Label | None:
        """Read the words before a value in running text, where nothing marks the label's start."""
        if self._policy:
            squashed = squash(text)
            if ending := next((name for name in self._policy_endings if squashed.endswith(name)), None):
                return self._policy[ending]
        return _ending_of(text)

    def of_field(self, field: Field) -> Label | None:
        own = self.label(field.name)
        if own and own.by_policy:
            return own
        if field.kind is not None:
            return Label(field.kind)
        label = self._under_parent(field) or own
        if label and label.needs_person and not field.beside_person:
            return None
        return label._replace(weak=True) if label and field.guessed and not label.by_policy else label

    def _under_parent(self, field: Field) -> Label | None:
        if not field.parent or len(field.name) > _LONGEST_NAME:
            return None
        parent, name = self.label(field.parent), plain_name(field.name)
        if parent and (parent.kind in (Kind.KEEP, Kind.BLANK) or (_TRANSPARENT.fullmatch(name) and not parent.weak)):
            return parent._replace(needs_person=False)
        if _DEPENDENT.fullmatch(name) or (parent and parent.kind is Kind.ADDRESS):
            return self.label(f"{field.parent.removesuffix('s')} {field.name}") or self.label(
                f"{field.parent} {field.name}"
            )
        return None

    def describes_person(self, names: Iterable[str]) -> bool:
        for name in names:
            label = self.label(name)
            if (
                label
                and not (label.weak or label.needs_person)
                and (label.kind in _PERSONAL or BIRTH.search(name) or _RELATION.search(name))
            ):
                return True
        return False


def _may_end_label(name: str) -> bool:
    return fold(name[-1]) in _CHINESE_ENDINGS


@functools.lru_cache(maxsize=4096)
def names_an_item(name: str) -> bool:
    """Say whether this is the first half of a name-and-value pair, such as ITM_NM."""
    return len(name) <= _LONGEST_NAME and bool(_ITEM.fullmatch(plain_name(name)))


@functools.lru_cache(maxsize=4096)
def names_a_value(name: str) -> bool:
    return len(name) <= _LONGEST_NAME and bool(_VALUE.fullmatch(plain_name(name)))


def may_hold_people(name: str) -> bool:
    plain = plain_name(name[-_LONGEST_NAME:])
    return bool(_PEOPLE_LIKE.search(plain) and not _CLINICAL_CODE.search(plain))


def split_date_kinds(names: Iterable[str]) -> dict[str, Kind]:
    """Return the kind of each field that is one part of a date, as `month` is beside `year` and `day`."""
    groups: dict[str, dict[Kind, str]] = {}
    for name in names:
        if len(name) <= _LONGEST_NAME and (part := _DATE_PART.search(plain := plain_name(name))):
            groups.setdefault(_DATE_PART.sub("", plain).strip(), {})[Kind(part.lastgroup or "")] = name
    return {
        name: kind
        for whose, parts in groups.items()
        if {Kind.DATE, Kind.MONTH} <= set(parts)
        and (Kind.DAY in parts or BIRTH.search(whose))
        and not _AGE.search(whose)
        for kind, name in parts.items()
    }


def may_hold_keys(name: str) -> bool:
    """Say whether a field of unknown meaning could be a foreign key: it has no name, or one like `ref_no`."""
    plain = plain_name(name[-_LONGEST_NAME:])
    return not name or bool(_KEY_LIKE.search(plain) and not _CLINICAL_CODE.search(plain))
