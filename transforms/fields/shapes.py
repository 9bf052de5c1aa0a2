"""What the values of each kind look like. All functions take folded text.

`is_possible` is the lenient test, for a value that its field vouches for. `is_typical` is the strict one,
for a value that has to speak for itself.
"""

import re
from collections.abc import Callable

from stdnum import luhn

from medveil.schemas.kinds import KEYS, PEOPLE, Kind
from medveil.transforms.dates.spellings import read_date
from medveil.transforms.fields import lexicon
from medveil.transforms.fields.folding import HAN, LATIN

RESIDENT_ID = r"[1-8]\d{5}[ -]?(?:18|19|20)\d\d[ -]?(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])[ -]?\d{3}[\dXx]"
MOBILE = (
    r"(?!\d{5}0{6})(?:\(?(?:\+|00)?86\)?[ -]?)?"
    r"1[3-9]\d(?:[ .-]?\d{4}[ .-]?\d{4}|\d[ -]\d{3}[ -]\d{4}|\d[ -]\d{4}[ -]\d{3})"
)
LANDLINE = (
    r"(?:\(0\d{1,3}\) ?|0\d{1,3}[ -])[2-9]\d{2,3}[ -]?\d{4}|0(?:10|2\d|[3-9]\d\d)[2-9]\d{6,7}|09\d\d-?\d{3}-?\d{3}"
)
US_PHONE = r"(?:\+?1[ .-]?)?(?:\([2-9]\d\d\) ?-?|[2-9]\d\d[ ./-])\d{3}[ .-]\d{4}"
EMAIL = r"[A-Za-z0-9][A-Za-z0-9._%+'-]{0,63}@(?:[A-Za-z0-9-]{1,63}\.){1,6}[A-Za-z]{2,24}"
CODE = r"[A-Za-z0-9]{1,40}(?:[-_/.][A-Za-z0-9]{1,40}){0,7}"
IN_THOUSANDS = re.compile(r"\d{1,3}(?:,\d{3})+")  # a spreadsheet took it for an amount

_REGION = "|".join(lexicon.ZH_REGIONS)
_STATE = "|".join(lexicon.US_STATES)
_WIDE_AREA = re.compile(
    rf"(?:中国|中华人民共和国)?(?: ?(?:(?:{_REGION})(?:省|市|地区|盟|特别行政区|\w{{0,3}}自治区)?"
    rf"|\w{{2,10}}自治州)){{0,2}}"
    rf"|(?i:(?:{_STATE})?(?:,? ?(?:USA?|United States|China|Canada|Mexico|UK))?)|本[市地省]|外[市地省]|国[内外]"
)
_GENERIC_ORG = re.compile(
    "(?:[本我贵该外他某院]|当地|本地|外地|上级|下级|基层|附近|就近|其他|[省市区县镇乡村][属级立]?|社区|乡镇|综合性?"
    "|专科|[一二三][级甲乙]"
    "|甲等|乙等|公立|私立|民营|定点|中医|中西医结合|人民|中心|儿童|妇幼|精神病?|传染病|肿瘤|口腔|康复|一家|大|小"
    "|正规|部队)*"
    "(?:医院|院|卫生院|卫生所|卫生室|诊所|保健院|卫生服务中心|卫生服务站|医疗机构|机构|单位|学校|公司|工厂|养老院"
    "|药店|疾控中心)"
    r"|\w{0,8}(?:科|科室|病区|病房|门诊|急诊)(?:\(.*\))*|\w{0,4}(?:净化|内镜|透析|输液|供应|导管|配液|胸痛"
    r"|卒中)(?:中心|室)|伦理委员会|[已离]?退休|离休|无业|待业|务农|农民|个体户?|学生"
    r"|自由职业者?|家务|在家|无单位|居民"
    r"|(?i:(?:(?:the|an?|outside|local|community|general|other|this|our|county|referring|primary|care|urgent) )*"
    r"(?:hospital|clinic|facility|pharmacy|school|home|care|osh|icu|ed|er)|retired|unemployed|self.?employed|student"
    r"|homemaker|disabled)"
)
_ORG_WORD = re.compile(
    "(?:医院|卫生院|保健院|中心|诊所|门诊部|卫生室|公司|集团|厂|大学|学院|中学|小学|学校|幼儿园|研究所|研究院|局"
    "|银行|养老院|药房|分院|院区)$"
    r"|(?i:\b(?:hospital|clinic|cent(?:er|re)|health(?:care)?|medical|university|college|school|academy|institute"
    r"|associates|infirmary|hospice|pharmacy|inc|llc|ltd|corp|company|group)\b)"
)
_STREET = re.compile(
    rf"[{HAN}](?:[路街巷弄道村组屯]|胡同|小区|花园|公寓|大厦).{{0,12}}\d"
    rf"|[{HAN}]{{2}}[省市区县].{{1,20}}(?:[镇乡村路街]|街道|小区)"
    r"|(?i:^\d{1,6}\w? .{2,40}\b(?:st|street|ave|avenue|rd|road|blvd|lane|ln|drive|dr|way|court|ct|place|pl)\b)"
)
_CHINESE_NAME = re.compile(rf"[{HAN}](?: {{0,2}}[{HAN}]){{1,3}}")
_DOTTED_NAME = re.compile(rf"[{HAN}]{{1,8}}(?:·[{HAN}]{{1,8}}){{1,3}}")
_NAME_WORD = rf"(?:[A-ZÀ-ÖØ-Þ][{LATIN}'-]{{0,24}}\.?|van|von|de|del|der|la|da|di|bin|al)"
_LATIN_NAME = re.compile(rf"{_NAME_WORD}(?:(?:, ?| |\^){_NAME_WORD}){{0,4}}")
_NOT_NAME_WORDS = re.compile(
    r"(?i)\b(?:the|and|of|not?|with|is|was|has|pt|patient|denies|reports|states|alert|stable|normal|improved|none"
    r"|unknown|male|female|left|right|blood|pressure|heart|rate|pain|history|acute|chronic|disease|care|clinic|team"
    r"|hospital|medicine|surgery|service|department|unit|therapy|test|total|positive|negative|name|date|number|type"
    r"|yes|discharged?|admitted|follow|up|emergency|internal|cardiology|neurology|oncology|present|absent|see|per)\b"
)
_PHONE = re.compile(rf"{MOBILE}|{LANDLINE}|{US_PHONE}|\+\d[\d ()-]{{7,18}}\d|[2-9]\d\d[2-9]\d{{6}}")
_ID = re.compile(rf"{RESIDENT_ID}|\d{{3}}-\d\d-\d{{4}}")
_CODE = re.compile(CODE)
_DECIMAL = re.compile(r"[-+]?\d+\.\d+")
_BLANK_NUMBER = re.compile(r"[0\W]*|[*Xx\W]*")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]")
_DIGIT = re.compile(r"\d")
_LETTER = re.compile(r"[^\W\d_]")


def digits_in(value: str) -> int:
    return len(value) if value.isdigit() else len(_DIGIT.findall(value))


def is_placeholder(value: str) -> bool:
    bare = value if value.isalnum() else _NOT_ALPHANUMERIC.sub("", value)
    return not bare or bare.lower() in lexicon.PLACEHOLDERS


def is_resident_id(value: str) -> bool:
    """Check the ISO 7064 check character."""
    value = _NOT_ALPHANUMERIC.sub("", value).upper()
    if len(value) != 18 or not value[:17].isdecimal():
        return False
    return "10X98765432"[2 * int(value[:17], 13) % 11] == value[17]


def is_bank_card(value: str) -> bool:
    value = value.replace(" ", "").replace("-", "")
    return 15 <= len(value) <= 19 and value[0] in "3456" and bool(luhn.is_valid(value))


def is_wide_area(value: str) -> bool:
    """Say whether a place is no smaller than a Chinese city or a US state."""
    return bool(_WIDE_AREA.fullmatch(value))


def is_generic_org(value: str) -> bool:
    return len(value) < 40 and bool(_GENERIC_ORG.fullmatch(value))


def is_street_address(value: str) -> bool:
    return len(value) < 160 and bool(_STREET.search(value))


def is_typical_name(value: str) -> bool:
    if _CHINESE_NAME.fullmatch(value):
        name = value.replace(" ", "")
        surname = lexicon.surname_of(name)
        return bool(surname) and len(name) - len(surname) <= 2 and not lexicon.is_ordinary(name)
    if _LATIN_NAME.fullmatch(value):
        return len(value) > 2 and not _NOT_NAME_WORDS.search(value)
    return bool(_DOTTED_NAME.fullmatch(value))


def is_unmistakable_name(value: str) -> bool:
    """Stricter than typical: herbs and findings also start with a surname's character."""
    given = value[len(lexicon.surname_of(value)) :].replace(" ", "")
    return is_typical_name(value) and ("·" in value or not lexicon.GIVEN_CHARACTERS.isdisjoint(given[-1:]))


def _is_typical_code(value: str) -> bool:
    return digits_in(value) >= 3 and len(value) >= 5 and bool(_CODE.fullmatch(value)) and not _DECIMAL.fullmatch(value)


_TYPICAL: dict[Kind, Callable[[str], object]] = {
    **dict.fromkeys(PEOPLE, is_typical_name),
    **dict.fromkeys(KEYS | {Kind.INSURANCE}, _is_typical_code),
    Kind.ID: _ID.fullmatch,
    Kind.PHONE: _PHONE.fullmatch,
    Kind.EMAIL: re.compile(EMAIL).fullmatch,
    Kind.CARD: is_bank_card,
    Kind.ADDRESS: is_street_address,
    Kind.ORG: lambda value: len(value) < 60 and _ORG_WORD.search(value) and not is_generic_org(value),
    Kind.DATE: lambda value: len(value) > 5 and read_date(value.split("T")[0].split(" ")[0]),
    Kind.AGE: re.compile(r"(?i)\d{1,3} ?(?:周?岁|y\w*)?").fullmatch,
    Kind.SEX: re.compile("(?i)[男女]性?|[mf]|male|female").fullmatch,
    Kind.POSTAL: re.compile(r"\d{5,6}|\d{5}-\d{4}").fullmatch,
}


def is_typical(kind: Kind, value: str) -> bool:
    return kind in _TYPICAL and bool(_TYPICAL[kind](value))


def is_possible(kind: Kind, value: str) -> bool:
    if kind in PEOPLE:
        return bool(_LETTER.search(value))
    if kind in KEYS:
        return True
    if kind is Kind.ADDRESS:
        return not is_wide_area(value)
    if kind is Kind.ORG:
        return not is_generic_org(value)
    if kind is Kind.EMAIL:
        return "@" in value
    if _BLANK_NUMBER.fullmatch(value):
        return False
    return digits_in(value) >= (4 if kind in (Kind.PHONE, Kind.INSURANCE, Kind.CARD) else 5) and not (
        len(value) < 9 and _DECIMAL.fullmatch(value)
    )
