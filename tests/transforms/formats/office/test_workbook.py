import datetime
import io
import re
import time

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import NAME, PHONE, edits_replacing, read_document, shows

from medveil.schemas.report import Hint
from medveil.schemas.segments import Edit, Form

NEW = "化名-0A1B2C3D4E"
SHEET = "xl/worksheets/sheet1.xml"


def opened(content, **options):
    return openpyxl.load_workbook(io.BytesIO(content), **options)


def values(content, name):
    columns = read_document("a.xlsx", content).columns
    return [(column.field.form, value) for column in columns if column.field.name == name for value in column.values]


def with_cells(office, rows):
    empty = office.workbook(lambda book: book.add_worksheet())
    return office.patched(empty, {SHEET: ("<sheetData/>", f"<sheetData>{rows}</sheetData>")})


def chart_titled(book, sheet, text):
    chart = book.add_chart({"type": "line"})
    chart.add_series({"categories": "=Data!$A$2:$A$2", "values": "=Data!$B$2:$B$2", "name": text})
    chart.set_title({"name": text})
    sheet.insert_chart("H2", chart)


def sheet_named(book, sheet, text):
    book.add_worksheet(text).hide()
    sheet.write_formula("D4", f"='{text}'!A1+SUM('Data:{text}'!B1)")
    sheet.write_url("D5", f"internal:'{text}'!A1", string="go")
    book.define_name("Other", f"='{text}'!$A$1")


PLACES = {
    "cell": lambda book, sheet, text: sheet.write("D4", text),
    "runs": lambda book, sheet, text: sheet.write_rich_string("D4", text[:2], book.add_format({"bold": 1}), text[2:]),
    "literal": lambda book, sheet, text: sheet.write_formula("D4", f'=IF(A1="{text}",1,0)'),
    "constant": lambda book, sheet, text: sheet.write_formula("D4", f'="{text[:2]}"&"{text[2:]}"'),
    "cached": lambda book, sheet, text: sheet.write_formula("D4", "=A9", None, text),
    "comment": lambda book, sheet, text: sheet.write_comment("A1", text, {"author": text}),
    "link": lambda book, sheet, text: sheet.write_url("D4", f"https://example.org/{text}", string="go", tip=text),
    "file link": lambda book, sheet, text: sheet.write_url("D4", f"external:c:\\{text}\\{text}.xlsx", string="go"),
    "header": lambda book, sheet, text: sheet.set_header(f"&L&12&B{text}&R&P"),
    "text box": lambda book, sheet, text: sheet.insert_textbox("H2", text, {"description": text}),
    "chart": chart_titled,
    "sheet": sheet_named,
    "choices": lambda book, sheet, text: sheet.data_validation(
        "A2", {"validate": "list", "source": [text, "x"], "input_message": text}
    ),
    "highlight": lambda book, sheet, text: sheet.conditional_format(
        "A2", {"type": "text", "criteria": "containing", "value": text}
    ),
    "filter": lambda book, sheet, text: (sheet.autofilter("A1:B2"), sheet.filter_column_list(0, [text, "x"])),
    "table": lambda book, sheet, text: sheet.add_table(
        "J1:K3", {"columns": [{"header": text}, {"header": "b", "formula": f"=[@[{text}]]*2"}]}
    ),
    "properties": lambda book, sheet, text: book.set_properties({"title": text, "author": text, "company": text}),
    "custom property": lambda book, sheet, text: book.set_custom_property("case", text),
    "number format": lambda book, sheet, text: sheet.write("D4", 1, book.add_format({"num_format": f'0"{text}"'})),
    "range": lambda book, sheet, text: (book.define_name(f"{NAME}_x", "=Data!$A$1"), sheet.write("D4", f"={NAME}_x")),
}


def planted(office, places, text):
    def fill(book):
        sheet = book.add_worksheet("Data")
        sheet.write_row("A1", ["项目", "血糖"])
        sheet.write_row("A2", ["空腹", 5.6])
        for place in places:
            PLACES[place](book, sheet, text)

    return office.workbook(fill)


@pytest.mark.parametrize("place", PLACES)
def test_a_name_is_replaced_in(office, place):
    content = office.rewritten("a.xlsx", planted(office, [place], f"见{NAME}处"), NAME, NEW)
    assert not shows(content, NAME[1:]) and shows(content, NEW[3:])
    assert opened(content)["Data"]["B2"].value == 5.6


@settings(max_examples=15)
@given(st.sets(st.sampled_from(sorted(PLACES)), max_size=4), st.text("aZ9 &<>_病é", max_size=4), st.booleans())
def test_a_planted_name_never_survives_and_nothing_else_changes(office, places, filler, is_planted):
    content = planted(office, sorted(places), f"x{filler}{NAME if is_planted else '随访'}{filler}x")
    result = office.rewritten("a.xlsx", content, NAME, NEW)
    assert not shows(result, NAME)
    undated = {name: re.sub(rb"<dcterms:.*</dcterms:\w+>", b"", part) for name, part in office.parts(content).items()}
    assert shows(content, NAME) or office.parts(result) == undated


def test_numbers_and_dates_are_shown_as_their_reader_sees_them(office):
    def fill(book):
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["住院号", "入院日期", "时长"])
        sheet.write("A2", 712045, book.add_format({"num_format": "00000000"}))
        sheet.write("B2", datetime.datetime(2024, 3, 18, 6), book.add_format({"num_format": 31}))
        sheet.write("C2", 0.5, book.add_format({"num_format": "h:mm"}))
        sheet.write("C3", 400, book.add_format({"num_format": "[h]:mm"}))

    content = office.workbook(fill, date_1904=True)
    assert values(content, "住院号") == [(Form.NUMBER, "00712045")]
    assert values(content, "入院日期") == [(Form.DATE, "2024-03-18")]
    assert values(content, "时长") == [(Form.NUMBER, "0.5"), (Form.NUMBER, "400")]
    moved = office.rewritten("a.xlsx", content, "2024-03-18", "2023-11-02")
    assert b"<v>43770.25</v>" in office.parts(moved)[SHEET]


@pytest.mark.parametrize(("new", "wanted"), [("2047718890", 2047718890), ("136****8842", "136****8842"), ("", None)])
@pytest.mark.parametrize("cell", ["<c><v>1.3605718842E10</v></c>", f"<c t='n' r='A1'>\n <v>{PHONE}.0</v>\n</c>"])
def test_a_number_stays_one_if_it_can(office, cell, new, wanted):
    content = office.rewritten("a.xlsx", with_cells(office, f"<row>{cell}</row>"), PHONE, new)
    assert opened(content).active["A1"].value == wanted


def test_a_shared_string_under_two_fields_gets_two_results(office):
    def fill(book):
        sheet = book.add_worksheet()
        for row, cells in enumerate([["药品", "姓名"], ["白芷", "白芷"], ["当归", NAME]]):
            sheet.write_row(row, 0, cells)

    document = read_document("a.xlsx", office.workbook(fill))
    edits = [{0: [Edit(0, 2, NEW)]} if column.field.name == "姓名" else {} for column in document.columns]
    assert document.write(edits).content == document.write(edits).content
    assert [cell.value for cell in opened(document.write(edits).content).active[2]] == ["白芷", NEW]


def test_unused_strings_and_phonetic_guides_go(office):
    content = office.patched(
        office.workbook(lambda book: book.add_worksheet().write("A1", NAME)),
        {
            "xl/sharedStrings.xml": (
                "</t></si>",
                '</t><rPh sb="0" eb="3"><t>gu qiu ping</t></rPh></si><si><t>温启航</t></si>',
            )
        },
    )
    result = office.rewritten("a.xlsx", content, NAME, NEW)
    assert not shows(result, "qiu") and not shows(result, "温启航")


@pytest.mark.parametrize(
    "text",
    [
        f"<r><t>{NAME[0]}</t></r><r><t>{NAME[1:]}</t></r>",
        f"<t><![CDATA[{NAME}]]></t>",
        f"<t>_x{ord(NAME[0]):04X}_&#{ord(NAME[1])};{NAME[2]}</t>",
    ],
)
def test_inline_strings_in_any_spelling(office, text):
    content = with_cells(office, f'<row r="1"><c r="A1" t="inlineStr"><is>{text}</is></c></row>')
    assert opened(office.rewritten("a.xlsx", content, NAME, NEW)).active["A1"].value == NEW


def test_sheet_names_stay_legal_and_apart(office):
    first, second = f"{NAME}{'甲' * 27}a", f"{NAME}{'甲' * 27}b"

    def fill(book):
        book.add_worksheet(first).write("A1", f'={second}!A1+SUM({first}:{second}!B1)+INDIRECT("{second}!A2")')
        book.add_worksheet(second)

    book = opened(office.rewritten("a.xlsx", office.workbook(fill), NAME, "[姓名]"))
    one, other = book.sheetnames
    assert one != other and max(len(one), len(other)) == 31 and one.startswith("(姓名)")
    assert book[one]["A1"].value == f"""='{other}'!A1+SUM('{one}:{other}'!B1)+INDIRECT("'{other}'!A2")"""


def test_table_columns_keep_step_with_their_header_cells(office):
    book = opened(office.rewritten("a.xlsx", planted(office, ["table"], NAME), NAME, "[姓名]"))
    sheet = book["Data"]
    assert sheet.tables["Table1"].tableColumns[0].name == sheet["J1"].value == "[姓名]"
    assert "['[姓名']]" in sheet["K2"].value


def test_formulas_follow_a_key_but_not_into_arithmetic(office):
    def fill(book):
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["住院号", 100000])
        other = book.add_worksheet()
        other.write_formula("A1", "=VLOOKUP(100000,Sheet1!A:A,1,0)", None, 100000)
        other.write_formula("A2", "=B2*100000", None, 100000)
        other.write_formula("A3", "=DATE(2024,3,18)")

    document = read_document("a.xlsx", office.workbook(fill))
    edits = edits_replacing(document, "2024-03-18", "2023-11-02")
    for own, column in zip(edits, document.columns, strict=True):
        own.update({0: [Edit(0, 6, "2047718890")]} if column.field.name == "住院号" else {})
    content = document.write(edits).content
    formulas, cached = ([row[0] for row in opened(content, data_only=only)["Sheet2"].values] for only in (False, True))
    assert formulas == ["=VLOOKUP(2047718890,Sheet1!A:A,1,0)", "=B2*100000", "=DATE(2023,11,2)"]
    assert cached[:2] == [2047718890, 100000]


def test_a_chart_s_cache_goes_under_its_cells_fields(office):
    def fill(book):
        sheet = book.add_worksheet("Data")
        sheet.write_row("A1", ["入院日期", "住院号"])
        sheet.write("A2", datetime.date(2024, 3, 18), book.add_format({"num_format": "yyyy-mm-dd"}))
        sheet.write("B2", 7712045)
        chart_titled(book, sheet, "趋势")

    content = office.rewritten("a.xlsx", office.workbook(fill), "2024-03-18", "2023-11-02")
    content = office.rewritten("a.xlsx", content, "7712045", "2047718890")
    cached = re.findall(rb"<c:v>(\d+)</c:v>", office.parts(content)["xl/charts/chart1.xml"])
    assert cached == [b"45232", b"2047718890"]


def test_filters_and_validations_move_with_their_dates(office):
    def fill(book):
        sheet, day = book.add_worksheet(), datetime.date(2024, 3, 18)
        sheet.write("A1", "入院日期")
        sheet.write("A2", day, book.add_format({"num_format": 14}))
        sheet.data_validation("A2", {"validate": "date", "criteria": ">", "value": day})
        sheet.autofilter("A1:A2")
        sheet.filter_column(0, "x > 45369")

    group = '<filters><dateGroupItem year="2024" month="3" day="18"/></filters><customFilters>'
    content = office.patched(office.workbook(fill), {SHEET: ("<customFilters>", group)})
    sheet = office.parts(office.rewritten("a.xlsx", content, "2024-03-18", "2023-11-02"))[SHEET]
    assert sheet.count(b"45232") == 3 and b'year="2023" month="11" day="2"' in sheet


def test_markup_with_a_namespace_prefix(office):
    content = office.workbook(lambda book: book.add_worksheet().write_column("A1", ["姓名", NAME]))
    prefixed = {
        name: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", part).replace(b"xmlns=", b"xmlns:x=")
        for name, part in office.parts(content).items()
        if name in (SHEET, "xl/sharedStrings.xml", "xl/workbook.xml", "xl/styles.xml")
    }
    assert opened(office.rewritten("a.xlsx", office.patched(content, prefixed), NAME, NEW)).active["A2"].value == NEW


MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
RELATIONSHIP = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def rels(kind, target, mode="Internal"):
    return (
        '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        f'<Relationship Id="rId9" Type="{RELATIONSHIP}/{kind}" Target="{target}" TargetMode="{mode}"/></Relationships>'
    )


def test_a_pivot_cache_goes_by_its_fields(office):
    pivot = {
        "xl/pivotCache/d.xml": f'<pivotCacheDefinition {MAIN} refreshedDate="45369.5"><cacheFields>'
        f'<cacheField name="姓名"><sharedItems><s v="{NAME}"/></sharedItems></cacheField>'
        '<cacheField name="住院号"><sharedItems containsNumber="1" minValue="7712045" maxValue="7712045"/></cacheField>'
        '<cacheField name="入院日期"><sharedItems minDate="2024-03-18T00:00:00"/></cacheField>'
        "</cacheFields></pivotCacheDefinition>",
        "xl/pivotCache/_rels/d.xml.rels": rels("pivotCacheRecords", "r.xml"),
        "xl/pivotCache/r.xml": f'<pivotCacheRecords {MAIN}><r><x v="0"/><n v="7712045"/>'
        '<d v="2024-03-18T06:00:00"/></r></pivotCacheRecords>',
    }
    content = office.patched(planted(office, [], ""), pivot)
    assert values(content, "姓名") == [(Form.CELL, NAME)]
    content = office.rewritten("a.xlsx", content, "7712045", "[CODE]")
    content = office.rewritten("a.xlsx", content, "2024-03-18", "2023-11-02")
    assert b'<s v="[CODE]"/><d v="2023-11-02T06:00:00"/>' in office.parts(content)["xl/pivotCache/r.xml"]
    assert not any(shows(content, old) for old in ("7712045", "2024-03-18", "45369"))


def test_a_pivot_table_s_labels_follow_its_source_and_its_totals_stay(office):
    def fill(book):
        pivot, source = book.add_worksheet(), book.add_worksheet()
        pivot.write_row("A1", ["行标签", "计数项:住院号"])
        pivot.write_row("A2", [12, 12])
        source.write_column("A1", ["住院号", 12])

    pivot = {
        "xl/worksheets/_rels/sheet1.xml.rels": rels("pivotTable", "../t.xml"),
        "xl/t.xml": f'<pivotTableDefinition {MAIN}><location ref="A1:B2" firstDataRow="1" firstDataCol="1"/>'
        '<pivotFields><pivotField axis="axisRow"/></pivotFields></pivotTableDefinition>',
        "xl/_rels/t.xml.rels": rels("pivotCacheDefinition", "d.xml"),
        "xl/d.xml": f'<pivotCacheDefinition {MAIN}><worksheetSource ref="A1:A2" sheet="Sheet2"/>'
        '<cacheField name="住院号"><sharedItems><n v="12"/></sharedItems></cacheField></pivotCacheDefinition>',
    }
    document = read_document("a.xlsx", office.patched(office.workbook(fill), pivot))
    edits = [{0: [Edit(0, 2, "2047718890")]} if "住院号" in column.field.name else {} for column in document.columns]
    parts = office.parts(document.write(edits).content)
    assert re.findall(rb"<v>(\d\d+)</v>", parts[SHEET]) == [b"2047718890", b"12"]
    assert b'<n v="2047718890"/>' in parts["xl/d.xml"]


@pytest.mark.parametrize(
    "xml",
    [
        f"<chart><patient note='{NAME}'>{NAME}</patient><!-- {NAME} --></chart>",
        f"<?xml version='1.0' encoding='UTF-16'?><a>{NAME}</a>".encode("utf-16"),
        f'<slicerCacheDefinition {MAIN}><level sourceCaption="Gu {NAME}"/></slicerCacheDefinition>',
        f'<xml><div><font face="Arial">{NAME}</font></div></xml>',
        f'<personList {MAIN}><person displayName="{NAME}" userId="{NAME}@example.org"/></personList>',
        f'<connections {MAIN}><connection><dbPr connection="UID={NAME}" command="select {NAME}"/>'
        "</connection></connections>",
    ],
)
def test_any_other_part_is_searched(office, xml):
    content = office.rewritten(
        "a.xlsx", office.patched(planted(office, [], ""), {"customXml/item1.xml": xml}), NAME, NEW
    )
    assert not shows(content, NAME) and shows(content, NEW)


def test_another_file_s_cached_cells_are_removed(office):
    link = {
        "xl/externalLinks/externalLink1.xml": f"<externalLink {MAIN}><externalBook><sheetDataSet>"
        '<sheetData sheetId="0">'
        '<row r="1"><cell r="A1"><v>7712045</v></cell></row></sheetData></sheetDataSet></externalBook></externalLink>',
        "xl/externalLinks/_rels/externalLink1.xml.rels": rels(
            "externalLinkPath", "%E9%A1%BE%E7%A7%8B%E8%90%8D.xlsx", "External"
        ),
    }
    content = office.patched(planted(office, [], ""), link)
    assert read_document("a.xlsx", content).hints == {Hint.REMOVED_OBJECT: 1}
    result = office.rewritten("a.xlsx", content, NAME, NEW)
    assert not shows(result, "7712045") and shows(result, "%E5%8C%96%E5%90%8D-0A1B2C3D4E.xlsx")


def test_printer_settings_go_with_every_reference_to_them(office):
    content = office.patched(
        planted(office, [], ""),
        {
            SHEET: ("</worksheet>", '<pageSetup paperSize="9" r:id="rId9"/></worksheet>'),
            "xl/worksheets/_rels/sheet1.xml.rels": rels("printerSettings", "../printerSettings/printerSettings1.bin"),
            "xl/printerSettings/printerSettings1.bin": NAME.encode("utf-16-le"),
        },
    )
    result = office.rewritten("a.xlsx", content, "absent", "")
    assert not shows(result, NAME) and not shows(result, "rId9")
    assert opened(result).active.page_setup.paperSize == 9


def test_time_grows_in_step_with_the_rows(office):
    def seconds(rows):
        cells = (
            f'<row><c t="inlineStr"><is><t>{NAME}{n}</t></is></c><c><f>A{n}&amp;"x"</f><v>{n}</v></c></row>'
            for n in range(rows)
        )
        content, start = with_cells(office, "".join(cells)), time.process_time()
        document = read_document("a.xlsx", content)
        document.write(edits_replacing(document, NAME, NEW))
        return time.process_time() - start

    assert seconds(8000) < 24 * seconds(1000)
