import csv
import io
import random
from datetime import date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import NAME, NO_TAGGER, context_for, edits_replacing, read_document, run

from medveil.transforms.formats import delimited, prose
from medveil.transforms.records.vault import revert

CELLS = st.lists(st.sampled_from([NAME, "a", "5.60", " ", '"', ",", ";", "\n", "\r\n", "😀", "\t"]), max_size=4).map(
    "".join
)


@given(
    st.lists(st.lists(CELLS, min_size=1, max_size=3), max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "gb18030", "utf-16"]),
)
def test_a_planted_name_goes_and_every_other_byte_stays(rows, separator, quoting, codec):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, quoting=quoting).writerows([["姓名", "电话", "备注"], *rows])
    document = read_document("t.csv", buffer.getvalue().encode(codec))
    values = {value for column in document.columns for value in column.values}
    assert values == {cell for row in rows for cell in row if cell.strip()} | {"姓名", "电话", "备注"}
    content, (reversal,) = document.write(edits_replacing(document, NAME, "X-1"))
    assert content == buffer.getvalue().replace(NAME, "X-1").encode(codec)
    assert revert(content.decode(codec), reversal) == buffer.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        f"sep=;\n姓名;值\n{NAME};1,5\n",
        f"姓名，值\n{NAME}，1\n",
        f'姓名,身高\n甲,5"4\n{NAME},6"1\n',
        f'备注,姓名\n"未闭合,甲\n无,{NAME}\n',
        f'备注,姓名\n"他说\\"好\\", 走了",{NAME}\n',
        f'备注, 姓名\n无, "{NAME}"\n',
        f"姓名,值\r{NAME},1\r",
    ],
)
def test_odd_dialects_keep_the_name_under_its_header(text):
    (column,) = [column for column in read_document("t.csv", text).columns if NAME in column.values]
    assert column.field.name == "姓名"


@pytest.mark.parametrize("codec", ["utf-8", "gb18030", "utf-16"])
def test_a_large_table_is_cut_between_rows_and_keeps_its_header(monkeypatch, codec):
    monkeypatch.setattr(delimited, "_STRETCH_BYTES", 101)
    content = ("名单\r\n姓名,备注\r\n" + f'{NAME},"一行\r\n又一行"\r\n' * 50).encode(codec)
    context = context_for("t.csv")
    stretches = list(delimited.Delimited().split(io.BytesIO(content), len(content), context))
    documents = [
        delimited.Delimited().read(content[start : start + size], context, layout)
        for start, size, layout, _ in stretches
    ]
    assert len(stretches) > 5
    names = [column for document in documents for column in document.columns if NAME in column.values]
    assert {column.field.name for column in names} == {"姓名"} and sum(column.counts[0] for column in names) == 50
    assert b"".join(document.write([{}] * len(document.columns)).content for document in documents) == content


@pytest.mark.parametrize(
    ("separator", "line_end", "codec"), [(",", "\n", "utf-8"), ("，", "\r\n", "gb18030"), ("^", "\r", "utf-16")]
)
def test_a_second_table_keeps_its_header_in_later_stretches(monkeypatch, separator, line_end, codec):
    monkeypatch.setattr(delimited, "_STRETCH_BYTES", 400)
    rows = [("结果", "住院号"), *[("5.60", "7712045")] * 150, (), ("姓名", "电话"), *[(NAME, "13800138000")] * 150]
    content, context = line_end.join(map(separator.join, rows)).encode(codec), context_for("t.csv")
    fields = {
        (column.field.name, value)
        for start, size, layout, _ in delimited.Delimited().split(io.BytesIO(content), len(content), context)
        for column in delimited.Delimited().read(content[start : start + size], context, layout).columns
        for value in column.values
    }
    assert {name for name, value in fields if value == NAME} == {"姓名"}
    assert {name for name, value in fields if value == "5.60"} == {"结果"}


@pytest.mark.parametrize(("above", "quote"), [(("第二张表",), ""), ((), '"')])
def test_a_second_header_is_found_wherever_a_stretch_would_end(monkeypatch, above, quote):
    monkeypatch.setattr(delimited, "_STRETCH_BYTES", 1500)
    csv, context = delimited.Delimited(), context_for("t.csv")
    for count in range(100, 220):
        first = [("姓名", "结果", "费用"), *[(NAME, "5.60", "12")] * count]
        second = [("甲项", "住院号", "乙项"), *[("4.10", "7712046", "9")] * (400 - count)]
        content = "\n".join(",".join(quote + cell + quote for cell in row) for row in [*first, above, *second]).encode()
        stretches = csv.split(io.BytesIO(content), len(content), context)
        apart = [csv.read(content[start : start + size], context, layout) for start, size, layout, _ in stretches]
        assert {column.field.name for one in apart for column in one.columns if "7712046" in column.values} == {
            "住院号"
        }


def test_a_header_that_cannot_be_carried_on_holds_the_file(monkeypatch, tmp_path):
    monkeypatch.setattr(delimited, "_STRETCH_BYTES", 1 << 17)
    table = (
        "结果,住院号,费用\n"
        + "5.60,7712045,12.5\n" * 20_000
        + "\n姓名,电话,2023\n"
        + f"{NAME},13800138000,1\n" * 20_000
    )
    (file,) = run(tmp_path, {"t.csv": table}, config=NO_TAGGER).report.files
    assert file.status == "held" and "a file of its own" in file.reason


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y"])
def test_stretches_share_the_order_of_day_and_month(monkeypatch, tmp_path, spelling):
    monkeypatch.setattr(delimited, "_STRETCH_BYTES", 1 << 17)
    days = [date(2024, 3, day) for day in (4, 5, 6, 14) for _ in range(12_000)]
    table = "visit_date,result\n" + "".join(f"{day.strftime(spelling)},5.6\n" for day in days)
    result = run(tmp_path, {"t.csv": table}, config=NO_TAGGER)
    moved = [datetime.strptime(line[:10], spelling).date() for line in result.text("t.csv").splitlines()[1:]]
    (offset,) = {new - old for old, new in zip(days, moved, strict=True)}
    assert offset < timedelta(0) and not result.report.review


def test_long_prose_is_not_cut_inside_a_table_or_after_a_label(monkeypatch):
    monkeypatch.setattr(prose, "_STRETCH_BYTES", 60)
    content = ("病情平稳。\n姓名：\n甲\n| 姓名 |\n| 乙 |\n\n" * 30).encode()
    stretches = list(prose.Prose().split(io.BytesIO(content), len(content), context_for("t.md")))
    assert len(stretches) > 5 and sum(stretch.size for stretch in stretches) == len(content)
    assert not [start for start, *_ in stretches if content[start:].decode().startswith(("甲", "| 乙"))]


def test_a_later_reading_names_the_cells_as_the_first_did():
    rng = random.Random(0)
    rows = [f"{rng.choice([NAME, ''])},{number},{rng.choice(['', '无'])}" for number in range(2000)]
    rows[900] = "联系电话：,13800138000,"
    lines, context = ["随访表", "姓名,结果,备注", *rows], context_for("t.csv")
    first = delimited.Delimited().read("\n".join(lines).encode(), context)
    assert first.layout.naming.exceptions
    for own in (lines, [line.replace("无", "") for line in lines], lines[:500] + lines[600:]):
        content = "\n".join(own).encode()
        assert (
            delimited.Delimited().read(content, context, first.layout).columns
            == read_document("t.csv", content).columns
        )
