import pyarrow as pa
import pytest
from lake_files import avro, parquet, record, records_of, table_of
from support import NAME, NO_TAGGER, context_for, read_files, run

from medveil.pipelines import restore
from medveil.transforms.formats.columnar import units
from medveil.transforms.formats.registry import find_format

ADMISSIONS = [("住院号", "结果"), *((str(7712045 + number), "5.6") for number in range(3000))]
ABOVE = {
    "nothing": [],
    "rows without a header": [("4.1", "5.6")] * 3000,
    "another table": [("结果", "单位"), *[("4.1", "g/L")] * 3000],
}
FORMATS = {
    "a.parquet": (lambda rows: parquet(pa.Table.from_pylist(rows)), lambda content: table_of(content).to_pylist()),
    "a.avro": (lambda rows: avro(record("Row", _c0="string", _c1="string"), rows), records_of),
}


@pytest.mark.parametrize("above", ABOVE)
@pytest.mark.parametrize("name", FORMATS)
def test_a_header_in_a_row_holds_in_every_later_unit(tmp_path, monkeypatch, name, above):
    monkeypatch.setattr(units, "UNIT_BYTES", 10_000)
    file_of, rows_of = FORMATS[name]
    rows, first = [{"_c0": left, "_c1": right} for left, right in ABOVE[above] + ADMISSIONS], len(ABOVE[above]) + 1
    result = run(tmp_path, {name: file_of(rows)}, config=NO_TAGGER)
    delivered = rows_of(read_files(result.output)[name])
    assert delivered[:first] == rows[:first] and [row["_c1"] for row in delivered[first:]] == ["5.6"] * 3000
    assert {row["_c0"] for row in delivered[first:]}.isdisjoint(row["_c0"] for row in rows)
    restore(result.output, tmp_path / "back", records=result.records)
    assert rows_of(read_files(tmp_path / "back")[name]) == rows


@pytest.mark.parametrize("cut", range(19, 25))
def test_a_second_header_is_found_wherever_a_unit_ends(cut):
    lines = [("姓名", "结果", "费用"), *[(NAME, "5.6", "12")] * 20, (None, None, None), ("甲项", "住院号", "乙项")]
    rows = [dict(zip(("_c0", "_c1", "_c2"), line, strict=True)) for line in lines + [("4.1", "7712046", "9")] * 20]
    own, context = find_format("a.parquet", b""), context_for("a.parquet")
    first = own.read(parquet(pa.Table.from_pylist(rows[:cut])), context)
    second = own.read(parquet(pa.Table.from_pylist(rows[cut:])), context, units.UnitLayout(None, first.headers))
    assert {column.field.name for column in first.columns + second.columns if "7712046" in column.values} == {"住院号"}
