"""FHIR ids and the links to them. An id gets the same replacement wherever it stands, so links still resolve."""

import re
from urllib.parse import quote, unquote

from medveil.schemas.kinds import Kind
from medveil.schemas.segments import Field, Form
from medveil.transforms.fields import shapes
from medveil.transforms.formats.clinical import fhir_tables as tables
from medveil.transforms.formats.clinical.number_kinds import kind_of_system
from medveil.transforms.formats.constrained import OID, UUID, Values, as_uuid, cell, kind_of_number
from medveil.transforms.formats.splicing import Piece

_ID = cell("id", Kind.CODE, ascii_only=True)
_HOST = re.compile(r"(?i)https?://([^/?#]+)")
_STANDARD_HOST = re.compile(r"(?i)(?:.+\.)?(?:hl7\.org|loinc\.org|snomed\.info|ihe\.net|nih\.gov)")
_TARGET = re.compile(r"(?:^|(?<=/))([A-Z][A-Za-z]{2,40})(?:/([^/$_][^/]*+))?(?:/_history/[^/]*+|/\$[\w-]++)?/?\Z")
_PARAMETER = re.compile(r"(?<![^?&])([^?&=]*+)=([^&]*+)")
_SYSTEM = re.compile(r"(?i)(.*?)(?:\||%7C)")
_DATE = re.compile(r"(?:[a-z]{2})?(\d{4}-\d\d(?:-\d\d)?)(?:T.*)?")
_ID_PARAMETERS = ("_id", "patient", "subject", "encounter", "practitioner", "organization")
_NAME_PARAMETERS = ("name", "family", "given", "phonetic")


class Links:
    def __init__(self, values: Values) -> None:
        self.values = values
        self.systems: dict[str, Kind] = {}

    def id(self, piece: Piece, resource_type: str = "") -> None:
        old = self.values.text(piece)
        if UUID.fullmatch(old):
            self.values.add(_ID, piece, lambda new: as_uuid(new, old))
            return
        # An id such as "glucose" or "covid-19" must not teach the dictionary that the word is a key.
        is_wordy = not old.isdigit() and shapes.digits_in(old) < (1 if resource_type in tables.JOINED else 3)
        self.values.add(_ID, piece, _as_id, f"#{old}" if is_wordy and old else old)

    def link(self, name: str, piece: Piece) -> None:
        """A relative, absolute, contained or conditional reference, or any other URL."""
        text = self.values.text(piece)
        if text.startswith("#"):
            self.id(self.values.part(piece, 1))
        elif text.startswith(("urn:uuid:", "urn:oid:")):
            self.urn(name, piece)
        elif name == "reference" and re.fullmatch(r"[A-Za-z0-9.-]+", text):
            self.id(piece, "Patient")
        elif text.startswith("data:") or " " in text.partition("?")[0]:
            self.values.splicer.add(cell(name), piece)
        else:
            self._url(name, piece, text)

    def urn(self, name: str, piece: Piece) -> None:
        rest = self.values.part(piece, self.values.text(piece).index(":", 4) + 1)
        if OID.fullmatch(self.values.text(rest)):
            self.values.unique_id(name, rest)
        else:
            self.id(rest)

    def _url(self, name: str, piece: Piece, text: str) -> None:
        path_end = len(re.split("[?#]", text, maxsplit=1)[0])
        if name == "ifNoneExist" and "?" not in text:
            path_end = 0
        host, target = _HOST.match(text), _TARGET.search(text, 0, path_end)
        if host and _STANDARD_HOST.fullmatch(host[1]) and not (target and target[1] not in tables.DEFINITIONS):
            self.values.code(name, piece)
            return
        if host and (not target or target.start() < host.end()):
            self.values.contact(name, piece)
            return
        if host:
            self.values.add(cell(name, Kind.CODE, True), self.values.part(piece, *host.span(1)), _as_host, host[0])
        between = self.values.part(piece, host.end() if host else 0, target.start() if target else path_end)
        self.values.add(cell(name, ascii_only=True), between, lambda new: quote(new, "/%:"))
        if target and target[2]:
            self.id(self.values.part(piece, *target.span(2)), target[1])
        if text.startswith("#", path_end):
            self.id(self.values.part(piece, path_end + 1))
        elif "=" not in text[path_end:]:
            self.values.splicer.add(cell(name, ascii_only=True), self.values.part(piece, path_end))
        else:
            for parameter in _PARAMETER.finditer(text, path_end, 4000):
                self._parameter(parameter[1], self.values.part(piece, *parameter.span(2)), target[1] if target else "")
            if len(text) > 4000:
                self.values.add(cell(name, Kind.BLANK), self.values.part(piece, 4000), str)

    def _parameter(self, name: str, piece: Piece, resource_type: str) -> None:
        """A search must still find what it found, so its values go as they do in the resources."""
        text, last = self.values.text(piece), name.rpartition(".")[2].partition(":")[0]
        field = Field(name, Form.CELL, ascii_only=True)
        if last == "identifier" or name.endswith(":identifier"):
            system = _SYSTEM.match(text)
            piece = self.values.part(piece, system.end() if system else 0)
            value, uri = unquote(self.values.text(piece)), unquote(system[1]) if system else ""
            if value.startswith(("urn:uuid:", "urn:oid:")) and value == self.values.text(piece):
                self.urn(name, piece)
                return
            kind = kind_of_number(value, kind_of_system(uri) or self.systems.get(uri, Kind.RECORD))
            self.values.add(cell("identifier", kind), piece, quote, value)
        elif date := _DATE.fullmatch(text):
            self.values.date(name, self.values.part(piece, *date.span(1)), "-")
        elif last in _ID_PARAMETERS:
            prefix, slash, _ = text.rpartition("/")
            own_type = prefix or (resource_type if last == "_id" else last.title().replace("Subject", "Patient"))
            self.id(self.values.part(piece, len(prefix + slash)), own_type)
        elif last in tables.CODES or _SYSTEM.match(text):
            self.values.code(name, piece)
        else:
            kind_of_name = tables.RESOURCES.get(resource_type) if last in _NAME_PARAMETERS else None
            self.values.add(field._replace(kind=kind_of_name), piece, quote, unquote(text))


def _as_id(new: str) -> str:
    return re.sub(r"[^A-Za-z0-9.-]", "x", new.strip("#[]"))[:64] or "x"


def _as_host(new: str) -> str:
    return f"{_as_id(new).lower()}.invalid"
