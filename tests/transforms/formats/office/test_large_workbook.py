"""A large workbook is cut between its rows, and must come out as it does when read whole."""

import dataclasses
import datetime
import io
import random
import re

import openpyxl
import pytest
from support import DOCTOR, NAME, NO_TAGGER, PHONE, context_for, read_files, run, shows

from medveil.pipelines import restore, scan
from medveil.schemas.segments import Edit, Form
from medveil.transforms.formats.office.large import survey
from medveil.transforms.formats.registry import find_format
from medveil.transforms.inventory import packing
from medveil.transforms.records.cache import Cache
from medveil.transforms.records.folder import RecordsFolder
from medveil.transforms.records.vault import read_edits

SHEET, STRINGS = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"
HEADERS = [
    ["姓名", "电话", "入院日期", "主治医师", "结果", "关系"],
    ["结果", "住院号", "出生日期", "备注", "编号2", "联系人"],
]
XLSX = find_format("a.xlsx", b"")


class InMemory(Cache, dict):
    def put(self, area, identity, result):
        self[identity] = result

    def get(self, area, identity):
        return self[identity]


@pytest.fixture(autouse=True)
def small_units(monkeypatch):
    monkeypatch.setattr(survey, "BLOCK_ROWS", 32)
    monkeypatch.setattr(survey, "UNIT_BYTES", 16_000)


def add_rows(book, sheet, first, count, rng):
    dated = book.add_format({"num_format": "yyyy-mm-dd"})
    people = [NAME, DOCTOR, "A&B <x>", " ", *(f"{NAME[0]}{chr(0x6C00 + n)}" for n in range(20))]
    for row in range(first, first + count):
        sheet.write_row(row, 0, [rng.choice(people), int(PHONE) + rng.randrange(50)])
        sheet.write_datetime(row, 2, datetime.datetime(2024, 1, rng.randint(1, 28), 6), dated)
        sheet.write_row(row, 3, [rng.choice(people), rng.random(), rng.choice(["配偶", "无", "", True])])
    return first + count


def table(fill=lambda book, sheet: None, count=400):
    def build(book):
        sheet = book.add_worksheet("随访")
        sheet.write_row(0, 0, HEADERS[0])
        add_rows(book, sheet, 1, count, random.Random(1))
        fill(book, sheet)

    return build


def varied(rng):
    def build(book):
        for number in range(rng.randint(1, 2)):
            sheet, row = book.add_worksheet(f"{NAME}{number}"), 0
            for _ in range(rng.randint(1, 3)):
                row += rng.randrange(2)
                if rng.random() < 0.3:
                    sheet.write(row, 0, "随访记录")
                    row += 1
                if rng.random() < 0.9:
                    sheet.write_row(row, 0, rng.choice(HEADERS))
                row = add_rows(book, sheet, row + 1, rng.randrange(300), rng)
                match rng.randrange(6):
                    case 0:
                        sheet.write_row(row + 1, 0, ["制表人：", DOCTOR])
                    case 1:
                        sheet.write_rich_string(row, 0, NAME[0], book.add_format({"bold": True}), NAME[1:])
                    case 2:
                        sheet.write_formula(row, 4, f"=SUM(E1:E{row})", value=7.5)
                    case 3:
                        sheet.write_formula(row, 4, f"=COUNT('{NAME}0'!E1:E9)", value=8)
                    case _:
                        continue
                row += 2

    return build


def with_prefix(text):
    return re.sub(r"<(/?)(?=[a-z])", r"<\1x:", text).replace('xmlns="', 'xmlns:x="')


def without_addresses(text):
    """No row or cell may then be missing."""
    return re.sub(r' r="\w+"', "", text) if "<worksheet" in text else text


def respelt(office, content, change):
    parts = office.parts(content)
    bulky = [name for name in parts if name.startswith("xl/worksheets/sheet") or name == STRINGS]
    return office.patched(content, {name: change(parts[name].decode()) for name in bulky})


def telling_edits(document):
    """Each value gets a result that shows which field it stood under."""

    def new(field, value):
        if field.form is Form.DATE:
            return f"{2000 + len(field.name)}{value[4:]}"
        return f"{value}{len(field.name)}" if field.form is Form.NUMBER else f"{field.name}&{field.guessed}{value}"

    return [
        {
            index: [Edit(0, len(value), new(column.field, value))]
            for index, value in enumerate(column.values)
            if column.field.name or NAME in value
        }
        for column in document.columns
    ]


def in_units(content):
    """Return the rewritten workbook, and what its reversals give back; or None if it is not cut."""
    context, large = dataclasses.replace(context_for("a.xlsx"), scratch=InMemory()), XLSX.in_units
    results = []
    for stretch in large.split(io.BytesIO(content), len(content), context):
        document = large.read(large.extract(None, stretch.layout, context), context, stretch.layout)
        results.append(document.write(telling_edits(document)))
        assert not document.stop
        assert large.read(results[-1].content, context, stretch.layout).structure == document.structure
    if not results:
        return None
    large.join(None, (result.content for result in results), joined := io.BytesIO(), context)
    stretches = large.split_as_joined(io.BytesIO(joined.getvalue()), 0, context, [one.reversals[0] for one in results])
    units = [large.extract(None, stretch.layout, context) for stretch in stretches]
    assert units == [result.content for result in results]
    reverted = (large.revert(unit, result.reversals, context) for unit, result in zip(units, results, strict=True))
    large.join(None, reverted, back := io.BytesIO(), context)
    return joined.getvalue(), back.getvalue()


def cells(content):
    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True)
    return {sheet.title: list(sheet.values) for sheet in book}


def strings(office, content):
    return set(re.findall(rb">([^<]+)<", office.parts(content).get(STRINGS, b"")))


def agrees(office, content):
    """Say whether it was cut."""
    if not (cut := in_units(content)):
        return False
    document = XLSX.read(content, context_for("a.xlsx"))
    whole = document.write(telling_edits(document)).content
    assert cells(cut[0]) == cells(whole) != cells(content)
    assert strings(office, cut[0]) == strings(office, whole)
    assert list(office.parts(cut[0])) == list(office.parts(whole))
    assert office.parts(cut[1]) == office.parts(content)
    return True


def test_varied_workbooks_agree_with_their_whole_reading_and_come_back(office):
    rng, cut = random.Random(5), 0
    for _ in range(16):
        content = office.workbook(varied(rng), constant_memory=rng.random() < 0.3)
        cut += agrees(office, respelt(office, content, rng.choice([str, str, with_prefix, without_addresses])))
    assert cut >= 10


def filled_down(formula, value):
    return lambda book, sheet: [
        sheet.write_formula(row, 6, formula.format(row + 1), value=value) for row in range(1, 401)
    ]


def chart_of(last):
    def fill(book, sheet):
        chart = book.add_chart({"type": "line"})
        chart.add_series({"categories": f"=随访!$A$2:$A${last}", "values": f"=随访!$E$2:$E${last}"})
        sheet.insert_chart("J2", chart)

    return fill


CUT = {
    "arithmetic": filled_down("=E{}*2", 1.5),
    "chart of the first rows": chart_of(9),
    "table": lambda book, sheet: sheet.add_table("A1:F401", {"columns": [{"header": name} for name in HEADERS[0]]}),
    "comment": lambda book, sheet: sheet.write_comment("A200", NAME),
    "header further down": lambda book, sheet: sheet.write_row(191, 0, HEADERS[1]),
    "form further down": lambda book, sheet: sheet.write_row(
        192, 0, ["电话", int(PHONE), "医师", DOCTOR, "姓名", NAME]
    ),
}
WHOLE = {
    "copies": filled_down("=A{}", NAME),
    "chart of all rows": chart_of(401),
    "title that repeats a cell": lambda book, sheet: book.set_properties({"title": DOCTOR}),
    "formula that repeats a cell": lambda book, sheet: book.add_worksheet().write_formula(
        0, 0, "=随访!A200", value=NAME
    ),
    "number from a cell": lambda book, sheet: book.add_worksheet().write_formula(0, 0, "=随访!B200", value=int(PHONE)),
    "rule further down": lambda book, sheet: sheet.data_validation(
        "A200", {"validate": "list", "source": ["甲", "乙"]}
    ),
}


@pytest.mark.parametrize("case", [*CUT, *WHOLE])
def test_it_is_cut_unless_something_depends_on_the_cells_that_would_leave(office, case):
    assert agrees(office, office.workbook(table({**CUT, **WHOLE}[case]))) == (case in CUT)


@pytest.mark.parametrize(
    "change",
    [
        ('<row r="200"', '<row r="20"'),
        ('<row r="200"', "<row"),
        ('<row r="200"', '<!-- <row> --><row r="200"'),
        ('<row r="200"', '<row r="199" cut=""/><row r="200"'),
        ('<c r="A200" t="s">', "<c r=\"A200\" t='s'>"),
        ('<c r="A200" t="s">', '<c r="A200" t="s">\n'),
        ('<c r="A200" t="s"><v>', '<c r="A200" t="s"><v>9999'),
        ("<worksheet", "<!-- note --><worksheet"),
        ('encoding="UTF-8"', 'encoding="GBK"'),
    ],
)
def test_markup_that_the_survey_could_misread_stays_whole(office, change):
    assert not in_units(office.patched(office.workbook(table()), {SHEET: change}))


def test_a_string_that_no_cell_uses_is_emptied_and_comes_back(office):
    content = office.patched(office.workbook(table()), {STRINGS: ("</sst>", "<si><t>司徒遗忘</t></si></sst>")})
    assert agrees(office, content)
    assert not shows(in_units(content)[0], "司徒遗忘")


def test_a_run_that_holds_a_header_after_all_is_held(office, monkeypatch):
    monkeypatch.setattr(survey.Survey, "_may_hold_a_header", lambda *_: False)
    with pytest.raises(AssertionError, match="cannot be read apart"):
        in_units(office.workbook(table(lambda book, sheet: sheet.write_row(170, 0, HEADERS[1]))))


def test_the_whole_graph_delivers_scans_and_restores_it(office, tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "PACK_WEIGHT", 4000)
    content = office.workbook(table())
    files = {"a.xlsx": content, "b.xls": content, "c.zip": office.patched(b"PK\5\6" + bytes(18), {"d.xlsx": content})}
    result = run(tmp_path, files, config=NO_TAGGER, workers=1)
    assert result.report.fully_reconciled
    assert len(list(read_edits(RecordsFolder(str(result.records))))) > 3 * len(files)
    assert not any(shows(one, value) for one in read_files(result.output).values() for value in (NAME, DOCTOR, PHONE))
    assert not any(path.is_file() for path in result.records.rglob("workbooks/*"))
    assert scan(tmp_path / "in", config=NO_TAGGER, workers=1).counts_by_kind == result.report.counts_by_kind

    monkeypatch.setattr(XLSX, "in_units", None)
    whole = run(tmp_path, {}, output="whole", config=NO_TAGGER, workers=1)
    monkeypatch.undo()  # a restore needs none of it
    assert cells(result.bytes("a.xlsx")) == cells(result.bytes("b.xlsx")) == cells(whole.bytes("a.xlsx"))

    restore(result.output, tmp_path / "back", workers=1)
    back = read_files(tmp_path / "back")
    for restored in (back["a.xlsx"], back["b.xlsx"], office.parts(back["c.zip"])["d.xlsx"]):
        assert office.parts(restored) == office.parts(content)
