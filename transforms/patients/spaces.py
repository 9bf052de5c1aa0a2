"""Say which space of numbers a field's name or a label stands for. Equal numbers in two spaces are not the same."""

import functools
import re
import unicodedata

from medveil.schemas.segments import Field
from medveil.schemas.settings import Patients
from medveil.transforms.fields.folding import HAN, fold, has_han
from medveil.transforms.fields.shapes import IN_THOUSANDS
from medveil.transforms.fields.vocabulary import plain_name, squash

KEY = "patient:key"
STANDARD_PATIENT = "patient:standard"  # the first patient number of a DICOM, HL7, FHIR or CDA document
FURTHER_PATIENT = "patient:further"  # its others
FHIR_PATIENT = "resource:Patient"
DOCUMENT = "document:"  # ties the parts of a split document together
ANY = "any:"
_STANDARD_STAY, _ACCESSION, _ORDER = "stay:standard", "order:accession", "order:order"

STANDARDS = {
    **dict.fromkeys(["PatientID", "PID-3", "Patient.identifier", "patientRole.id"], STANDARD_PATIENT),
    **dict.fromkeys(["OtherPatientIDs", "PID-2", "PID-4"], FURTHER_PATIENT),
    **dict.fromkeys(["AdmissionID", "PV1-19", "Encounter.identifier", "encompassingEncounter.id"], _STANDARD_STAY),
    **dict.fromkeys(["AccessionNumber", "OBR-3", "OBR-18", "ORC-3"], _ACCESSION),
    **dict.fromkeys(["OBR-2", "ORC-2"], _ORDER),
    "StudyInstanceUID": "order:study uid",
}

_NO = r"(?: (?:unq|unique|occurrence))? (?:id|no|key|source value)"
_HAO = "(?:唯一)?(?:号码?|编号|编码|流水号|标识[号码]?|id|no)"
# Names as `plain_name` spells them.
_NAMES = {
    "patient:mrn": rf"(?:patient )?(?:mrn|medical record)(?:{_NO})?|(?:mr|chart){_NO}|(?:病历|病案){_HAO}|ba?hm?|blh",
    "patient:master": rf"e?mpi(?:{_NO})?|(?:患者)?主索引号?",
    "patient:id": rf"(?:patient|person|subject|participant){_NO}|pid|u?subjid"
    rf"|(?:患者|病人|受试者){_HAO}|(?:br|hz)(?:id|bh)",
    "stay:admission": rf"(?:inhos|inhosp|inpatient|inp|admission|adm|admit|hadm){_NO}"
    rf"|(?:住院|入院){_HAO}|zy(?:hm?|lsh|id)",
    "stay:outpatient": rf"(?:otpt|outpatient|emg)(?: emg)?{_NO}|(?:门急?诊|急诊){_HAO}|mz(?:hm?|lsh)",
    "stay:registration": rf"(?:rgst|registration){_NO}|挂号单?{_HAO}|ghxh",
    "stay:unit": rf"(?:stay|icustay|visit detail){_NO}",
    "stay:card": "就诊卡号?|jzkh",
    "stay:visit": rf"(?:visit|episode){_NO}|(?:patient )?(?:visit )?csn(?: id)?|就诊{_HAO}|jz(?:h|lsh)",
    _ACCESSION: rf"accession(?:{_NO})?|(?:acc|exam){_NO}|(?:检查单?|影像|放射){_HAO}|jch|yxh",
    "order:study uid": "study instance id",
    "order:specimen": rf"(?:specimen|sample){_NO}|(?:标本|样本){_HAO}|bbh",
    "order:pathology": rf"pathology{_NO}|病理{_HAO}",
    _ORDER: rf"(?:order|requisition){_NO}|申请单{_HAO}|sqdh",
    "order:report": rf"report{_NO}|报告单?{_HAO}|bgdh",
}
# These only sometimes come before a number.
_WORDS = {"patient:id": "patient|subject|患者|病人", "stay:visit": "visit", "stay:admission": "admission"}
_BRACKETS = re.compile(r"[()\[\]【】/]")
_BARE_ID = re.compile("(?i)id|no|key|编号")
_HOLDER = re.compile("(?i)value|text|值")
_LINKING_WORD = re.compile(r"(?i)(?:\b(?:is|was)|[为是])\W*$")
_PLURAL = re.compile(r"(?i)s[\W_]*$")
_WRAPPING = re.compile(r"""[\s'"=`]*+(.*?)(?:(?<=\d)\.0+)?[\s'"]*+""", re.S)


def normal(value: str) -> str:
    """Spreadsheets and people change case, width and leading zeros, and a withdrawal must still hold."""
    if not (value.isalnum() and value.isascii()):
        value = unicodedata.normalize("NFKC", value)
        value = match[1] if len(value) < 200 and (match := _WRAPPING.fullmatch(value)) else value
        value = value.replace(",", "") if IN_THOUSANDS.fullmatch(value) else value
    return value.lstrip("0") if value.isdigit() else value.upper()


def is_distinctive(value: str) -> bool:
    """Such a number is unlikely to be a measurement, or to be equal to another by chance."""
    return len(value) >= 10 if value.isdigit() else len(value) >= 6 and sum(map(str.isdigit, value)) >= 3


def is_patients(space: str) -> bool:
    return space.startswith("patient:") or space == FHIR_PATIENT


def is_resource_id(space: str) -> bool:
    """FHIR's ids may be local to a server, or to one file."""
    return space.startswith("resource:")


def may_be_the_same(space: str, other: str, value: str) -> bool:
    """Say whether a number that is unknown in its own space may go by what is known of it in another."""
    family, other_family = space.partition(":")[0], other.partition(":")[0]
    if space == ANY:
        return not is_resource_id(other) or is_distinctive(value)
    if family != other_family or is_resource_id(space):
        return False
    return family == "patient" or _STANDARD_STAY in (space, other) or is_distinctive(value)


class _Rules:
    def __init__(self, patterns: dict[str, str]) -> None:
        self._spaces = list(patterns)
        either = "|".join(f"({pattern})" for pattern in patterns.values())
        self._whole, self._ending = re.compile(either), re.compile(rf"(?:(?<![a-z])|(?=[{HAN}]))(?:{either})$")

    def find(self, name: str, is_whole: bool) -> str | None:
        readings = [name, re.split(f"[{HAN}]", name)[-1]] if has_han(name) and not is_whole else [name]
        for plain in map(plain_name, readings):
            if match := self._whole.fullmatch(plain) if is_whole else self._ending.search(plain):
                return self._spaces[(match.lastindex or 1) - 1]
        return None


class Spaces:
    def __init__(self, patients: Patients) -> None:
        self._names, self._words = _Rules(_NAMES), _Rules(_WORDS)
        self._own = {squash(name): self._space_of_link(name) for name in patients.links}
        self._own |= dict.fromkeys(map(squash, patients.key), KEY)
        self._as_written = {*patients.key, *patients.links}
        spelt = "|".join(r"[\W_]*".join(map(re.escape, name)) for name in sorted(self._own, key=len, reverse=True))
        self._own_ending = re.compile(rf"(?i)(?:(?<![a-z])|(?=[{HAN}]))({spelt})[\W_]*$")
        self.of_field = functools.lru_cache(maxsize=4096)(self._of_field)
        self.after = functools.lru_cache(maxsize=16384)(self._after)

    def _space_of_link(self, name: str) -> str:
        """Another number for the patient that is listed as a link is never taken for the key."""
        known = STANDARDS.get(name) or self._names.find(name, True)
        return known if known and not is_patients(known) else f"link:{squash(name)}"

    def of_standard(self, name: str) -> str:
        """The settings must spell it as the standard does: a table's patient_id is not FHIR's Patient.id."""
        if name in self._as_written:
            return self._own[squash(name)]
        return STANDARDS.get(name) or "resource:" + name.removesuffix(".id")

    def _of_field(self, field: Field) -> tuple[str | None, bool]:
        """Also say whether the name is sure to head numbers."""
        name = fold(field.name)
        names = [name, *filter(None, _BRACKETS.split(name))]
        if field.parent:
            names.insert(0, f"{field.parent} {name}")
            if _BARE_ID.fullmatch(name):
                names.insert(1, f"{field.parent.removesuffix('s')} {name}")
            elif _HOLDER.fullmatch(name):
                names.insert(1, field.parent)
        if own := next(filter(None, (self._own.get(squash(one)) for one in names)), None):
            return own, True
        if known := next(filter(None, (self._names.find(one, True) for one in names)), None):
            return known, True
        return self._words.find(name, True), False

    def _after(self, words: str) -> tuple[str | None, bool]:
        """The same for the words before a number in text."""
        words = _LINKING_WORD.sub("", words)
        word = None if _PLURAL.search(words) else self._words.find(words, False)
        if match := self._own_ending.search(words):
            name = squash(match[1])
            is_common = word or _BARE_ID.fullmatch(name)  # as "patient" and "id" are
            return self._own.get(name), not is_common
        known = self._names.find(re.sub(r"#\W*$", " no", words), False)
        return known or word, bool(known)
