"""What a formula can give away: its literals, and the names of sheets, ranges and table columns."""

import re
from datetime import date, timedelta

from medveil.schemas.segments import Edit, Field, Form
from medveil.transforms.formats.office.copies import COPY
from medveil.transforms.formats.office.links import LOCATION, add_link
from medveil.transforms.formats.office.names import Names, legal_identifier, legal_sheet_name
from medveil.transforms.formats.office.numbers import NUMBER
from medveil.transforms.formats.office.part import DATE, XmlPart
from medveil.transforms.formats.office.passage import OFFICE_ESCAPING, Passage, overwrite
from medveil.transforms.formats.splicing import ColumnBuilder, Escaping, Piece

_WORD = r"""[^\s"'!#$%&()*+,/:;<=>@\[\]^{}-]++"""
_STRING = r'"(?P<string>(?:[^"]++|"")*+)"?'
_PREFIX = rf"(?:'(?P<quoted>(?:[^']++|'')*+)'|(?P<bare>(?:\[\d+\])?{_WORD}(?::{_WORD})?))!"
_TOKEN = re.compile(
    rf"{_STRING}|(?<![!$]){_PREFIX}|'(?:[^']++|'')*+'?|#[A-Z/0_]+[!?]?"
    r"|(?P<date>(?i:DATE)\( *(\d{4}) *, *(\d{1,2}) *, *(\d{1,2}) *\))"
    rf"|\[(?P<column>(?:[^\[\]']|'.){{1,255}}+)\]|(?P<word>{_WORD})(?P<call>\()?"
)
_LINK_PREFIX = re.compile(f"#?{_PREFIX}")
_BOOK = re.compile(r"(?:.*\])?", re.S)
_LINK = re.compile(r"(?i)mailto:|tel:|file:|https?:|[a-z]:[\\/]|\\\\")
_REFERENCE = re.compile(r"(?i)[A-Z]{1,3}\d{0,7}|TRUE|FALSE|_xl.*|[\d.]+E?")
_LITERALS = re.compile(r'\s*"(?:[^"]++|"")*+"(?:\s*&\s*"(?:[^"]++|"")*+")*+\s*')
# Most formulas are sums and references, and need no closer look.
_TELLING = re.compile(
    r"""["'!\[]|[^ -~]|&(?:#|quot|apos)|\d{6}|(?i:DATE\()"""
    r"|(?<![\w.$&])(?![A-Z]{1,3}\$?\d+(?![\w.])|[\w.]++\()[A-Za-z_\\]"  # a word that is no cell and no function
)
_FETCHES = re.compile(r"(?i)(?:^|!)\$?[A-Z]{1,3}\$?\d+$|LOOKUP\(|INDEX\(|INDIRECT\(|OFFSET\(")
_ARITHMETIC = frozenset("+-*/^%<>:$")


def may_tell(part: XmlPart, formula: list[Piece]) -> bool:
    return any(_TELLING.search(part.text, start, end) for start, end, _ in formula)


def fetches(formula: str) -> bool:
    """Say whether its number is another cell's, and not the result of a sum."""
    return bool(_FETCHES.search(formula))


def is_arithmetic(raw: str) -> bool:
    return not (_TELLING.search(raw) or fetches(OFFICE_ESCAPING.read(raw)))


def constant_of(part: XmlPart, pieces: list[Piece]) -> list[Piece]:
    """Return the value of a formula such as ="0012345", which exports write to keep a spreadsheet from guessing."""
    text = part.read(pieces)
    if NUMBER.fullmatch(text):
        return pieces
    if not _LITERALS.fullmatch(text):
        return []
    formula = Passage(part.text, pieces)
    return [piece for match in re.finditer(_STRING, text) for piece in _in_quotes(formula, *match.span("string"))]


def _in_quotes(formula: Passage, start: int, end: int) -> list[Piece]:
    """A quote in new text must not end the string."""

    def doubling(escaping: Escaping) -> Escaping:
        return escaping._replace(escape=lambda new: escaping.escape(new.replace('"', '""')))

    return [piece._replace(escaping=doubling(piece.escaping)) for piece in formula.slice(start, end)]


class Formulas:
    def __init__(self, builder: ColumnBuilder) -> None:
        self.sheets = Names(builder, legal_sheet_name, 31, 1)
        self.ranges = Names(builder, legal_identifier, 250, 2)
        self.columns = Names(builder, str, 255, 3)

    def add(self, part: XmlPart, pieces: list[Piece]) -> None:
        if may_tell(part, pieces):
            formula = Passage(part.text, pieces)
            for token in _TOKEN.finditer(formula.text):
                self._add_token(part, formula, token)

    def claim(self, part: XmlPart, pieces: list[Piece]) -> None:
        """Add a formula that stands outside the cells."""
        part.claim(pieces)
        self.add(part, pieces)

    def _add_token(self, part: XmlPart, formula: Passage, token: re.Match[str]) -> None:
        if token["string"]:
            self._add_string(part, formula, *token.span("string"))
        elif token["quoted"] or token["bare"]:
            self._add_prefix(part, formula, token)
        elif token["date"]:
            _add_date(part, formula.slice(*token.span()), *map(int, re.findall(r"\d+", token[0])))
        elif column := token["column"]:
            name = re.sub("'(.)", r"\1", column)
            if name in self.columns:
                self.columns.add(part, formula.slice(*token.span("column")), name, _spell_column)
            elif not (column.startswith("#") or column.isdecimal()):
                part.splicer.add(COPY, *formula.slice(*token.span("column")))
        elif (word := token["word"]) and (word in self.ranges or not (token["call"] or _REFERENCE.fullmatch(word))):
            self.ranges.add(part, formula.slice(*token.span("word")))
        elif word and word.isdecimal() and len(word) >= 6:
            before = formula.text[max(0, token.start() - 2) : token.start()].replace("<>", "=")
            is_operand = _ARITHMETIC & {before[-1:], formula.text[token.end() : token.end() + 1]}
            if len(word) >= 10 or not (is_operand or before in ("<=", ">=")):
                add_number(part, COPY._replace(form=Form.NUMBER), formula.slice(*token.span()))

    def _add_string(self, part: XmlPart, formula: Passage, start: int, end: int) -> None:
        prefix = _LINK_PREFIX.match(formula.text, start, end)  # as INDIRECT and HYPERLINK take it
        if prefix and (prefix["bare"] or prefix["quoted"].replace("''", "'")) in self.sheets:
            self._add_prefix(part, formula, prefix)
            start = prefix.end()
        if _LINK.match(formula.text, start, end):
            add_link(part, formula.slice(start, end))
        else:
            part.splicer.add(COPY, *_in_quotes(formula, start, end))

    def _add_prefix(self, part: XmlPart, formula: Passage, token: re.Match[str]) -> None:
        """Add the sheet, or the span of sheets, before a "!". A pseudonym has a hyphen, and so needs quotes."""
        is_quoted = token["bare"] is None
        start, end = token.span("quoted" if is_quoted else "bare")
        book = match[0] if (match := _BOOK.match(formula.text, start, end)) else ""
        names = formula.text[start + len(book) : end].replace("''", "'").split(":")
        if not is_quoted and not book and len(names) == 2 and names[0] not in self.sheets:  # as in A1:Sheet2!B2
            start += len(names.pop(0)) + 1
        if is_quoted:
            if not book.strip("[]").isdecimal():
                part.splicer.add(LOCATION, *formula.slice(start, start + len(book.removesuffix("]"))))
            start += len(book)
        pieces = formula.slice(start, end)

        def rewrite(_: str) -> list[Edit]:
            span = ":".join(map(self.sheets.new, names)).replace("'", "''")
            return overwrite(pieces, span if is_quoted else f"'{book}{span}'")

        for name in filter(None, names):
            part.splicer.add_rewritten(*self.sheets.declare(name), rewrite)


def add_number(part: XmlPart, field: Field, pieces: list[Piece]) -> None:
    """Add a literal number, which becomes a string if its replacement is no number."""
    part.splicer.add_rewritten(
        field, part.read(pieces), lambda new: overwrite(pieces, new if NUMBER.fullmatch(new) else f'"{new}"')
    )


def _add_date(part: XmlPart, pieces: list[Piece], year: int, month: int, day: int) -> None:
    def rewrite(new: str) -> list[Edit]:
        return overwrite(pieces, "DATE({},{},{})".format(*map(int, new.split("-"))) if new else '""')

    if 1900 <= year < 9000:
        years, month = divmod(month - 1, 12)  # DATE rolls over where a calendar would refuse
        shown = date(year + years, month + 1, 1) + timedelta(day - 1)
        part.splicer.add_rewritten(DATE, shown.isoformat(), rewrite)


def _spell_column(name: str) -> str:
    return re.sub(r"([\[\]#'])", r"'\1", name)
