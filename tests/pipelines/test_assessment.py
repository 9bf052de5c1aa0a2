import csv
import io
import json
import random
import tomllib
import zipfile
from collections import Counter, defaultdict
from datetime import date, timedelta

import fastavro
import lxml.html
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import NO_TAGGER, read_files, run, write_files

from medveil.pipelines import assess
from medveil.runners.cli import main
from medveil.schemas.errors import WrongCall
from medveil.transforms.assess import conclusion
from medveil.transforms.formats import delimited, framing, json_text

QUASI = ["birth_date", "sex", "zip"]


def people(count=240, seed=3, days=3 * 365):
    pick = random.Random(seed)
    return [
        {
            "patient_id": f"P{7100000 + number}",
            "birth_date": date(1981, 1, 1) + timedelta(pick.randrange(days)),
            "sex": pick.choice(["M", "F", "F", None]),
            "zip": pick.choice(["31001", "31002", "20003"]),
            "diagnosis": pick.choice(["E11", "I10", "J45"]),
            "hba1c": pick.choice([5.5, 6.0, 7.25, 9.1]),
        }
        for number in range(count)
    ]


def with_column(rows, name):
    """Files with the same columns would be one table."""
    return [{**row, name: 1} for row in rows]


def as_csv(rows, separator=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=separator)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_lines(rows):
    return "".join(
        json.dumps({key: value for key, value in row.items() if value is not None}, default=str) + "\n" for row in rows
    )


def saved(write):
    write(target := io.BytesIO())
    return target.getvalue()


def as_parquet(rows):
    return saved(lambda target: pq.write_table(pa.Table.from_pylist(rows), target, row_group_size=70))


def as_xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in [["Patients of the trial"], list(rows[0]), *(list(row.values()) for row in rows)]:
            sheet.append(row)
    return saved(book.save)


def as_avro(rows):
    types = {"birth_date": {"type": "int", "logicalType": "date"}, "hba1c": "double", "in_avro": "int"}
    fields = [{"name": name, "type": ["null", types.get(name, "string")]} for name in rows[0]]
    return saved(lambda target: fastavro.writer(target, {"type": "record", "name": "Row", "fields": fields}, rows))


def as_zip(name, content):
    def write(target):
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(name, content)

    return saved(write)


def partitioned(folder, rows, key):
    groups = defaultdict(list)
    for row in rows:
        groups[row[key] or "__HIVE_DEFAULT_PARTITION__"].append({name: row[name] for name in row if name != key})
    return {f"{folder}/{key}={value}/part-0.parquet": as_parquet(own) for value, own in groups.items()}


def by_name(result):
    return {table.name: table for table in result.tables}


ROWS = people(days=12)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    rows, home = ROWS, tmp_path_factory.mktemp("formats")
    untidy = as_csv(with_column(rows, "untidy"), ";").replace("\r\n", "\r\n;;;;;;\r\n", 3)
    files = {
        "plain.csv": as_csv(rows),
        "untidy.csv": f"Export of March\r\n\r\n{untidy}Total;;;;;;240\r\nNote: a draft\r\n".encode("utf-16"),
        "tabs.txt": as_csv(with_column(rows, "tabs"), "\t"),
        "lines.jsonl": as_lines(with_column(rows, "lines")),
        "list.json": json.dumps({"count": 240, "data": with_column(rows, "listed")}, default=str),
        "book.xlsx": as_xlsx(one=with_column(rows, "one"), two=with_column(rows, "two")),
        "rows.avro": as_avro(with_column(rows, "in_avro")),
        "packed.zip": as_zip("inner/rows.csv", as_csv(with_column(rows, "zipped"))),
        "parts/a.parquet": as_parquet(with_column(rows[:100], "parts")),
        "parts/b.csv": as_csv([dict(reversed(row.items())) for row in with_column(rows[100:], "parts")]),
        **partitioned("lake", with_column(rows, "lake"), "sex"),
        "visits.csv": as_csv(with_column(rows * 6, "visit")),
        "fees.csv": "item,price\nX-ray,40\n",
        "note.txt": "A cough for two weeks.",
        "picture.png": b"never opened",
    }
    write_files(home / "in", files)
    return home


@pytest.fixture(scope="module")
def result(home):
    before = read_files(home)
    with pytest.MonkeyPatch.context() as patch:
        for module in (delimited, json_text):
            patch.setattr(module, "_STRETCH_BYTES", 8000)
        patch.setattr(framing, "STRETCH_BYTES", 8000)
        patch.setattr("medveil.transforms.inventory.packing.PACK_WEIGHT", 8000)
        result = assess(home / "in", sensitive=["Diagnosis", "HbA1c"], workers=1)
    assert read_files(home) == before and [path.name for path in home.iterdir()] == ["in"]
    return result


def test_the_figures_are_those_of_counting_by_hand(result):
    sizes = Counter(tuple(row[name] for name in QUASI) for row in ROWS).values()
    table = by_name(result)["plain.csv"]
    assert (table.rows, table.patients, table.patient_key, table.quasi_identifiers) == (240, 240, "patient_id", QUASI)
    assert (table.delivered.k, table.delivered.classes) == (min(sizes), len(sizes))
    assert table.delivered.unique_rows == list(sizes).count(1) > 0
    assert table.delivered.rows_below_k == sum(size for size in sizes if size < 5) < 240


def test_every_format_gives_the_same(result):
    tables = by_name(result)
    assert set(tables) == {
        *("plain.csv", "untidy.csv", "tabs.txt", "lines.jsonl", "list.json", "book.xlsx [one]", "book.xlsx [two]"),
        *("rows.avro", "packed.zip/inner/rows.csv", "parts/a.parquet …", "lake/", "visits.csv"),
    }
    plain = tables["plain.csv"]
    for name in set(tables) - {"visits.csv"}:
        assert (tables[name].delivered, tables[name].sensitive) == (plain.delivered, plain.sensitive), name
    assert (tables["lake/"].files, tables["lines.jsonl"].files) == (3, 1)
    assert (result.other_tables, result.other_documents, result.unread) == (1, 2, [])


def test_a_patient_with_many_rows_counts_once(result):
    plain, visits = by_name(result)["plain.csv"], by_name(result)["visits.csv"]
    assert (visits.rows, visits.patients, visits.delivered.k) == (1440, 240, 1)
    assert visits.delivered.unique_rows == 6 * plain.delivered.unique_rows
    assert visits.sensitive == plain.sensitive


def test_no_value_is_quoted(result):
    assert not any(value in result.model_dump_json() for value in ("1981-", "31001", "P71", "E11"))


def test_without_the_key_a_change_of_dates_is_an_estimate(result):
    assert "dates" in result.advice.quasi and "--records" in result.advice.doubts[0]


def follow_advice(home, files, config, **question):
    run(home, files, config=config)
    before = assess(home / "out", config=config, write_settings=home / "advice.toml", **question)
    assert run(home, {}, config=home / "advice.toml").report.fully_reconciled
    after = by_name(assess(home / "out", **question))
    assert before.advice.doubts == []
    assert {table.name: table.advised for table in before.tables} == {
        name: one.delivered for name, one in after.items()
    }
    assert before.advice.k == min(table.delivered.k for table in after.values()) >= before.target_k > before.k
    return before.advice


def test_advice_holds_for_shifted_dates_in_every_spelling(tmp_path):
    rows = people(600, days=2 * 365)
    for row in rows[:120]:  # their birth dates are capped, and not shifted
        row["birth_date"] -= timedelta(60 * 365)

    def spelt(name, spelling):
        return as_csv(with_column([row | {"birth_date": spelling(row["birth_date"])} for row in rows], name))

    files = {
        "iso.csv": as_csv(rows),
        "zh.csv": spelt("zh", lambda day: f"{day.year}年{day.month}月{day.day}日"),
        "day-first.csv": spelt("uk", lambda day: f"{day:%d/%m/%Y}"),
        "compact.csv": spelt("compact", lambda day: f"{day:%Y%m%d}"),
        "book.xlsx": as_xlsx(one=with_column(rows, "one")),
        "mixed/a.parquet": as_parquet(with_column(rows, "mixed")),
        "mixed/b.jsonl": as_lines(with_column(people(600, seed=4, days=2 * 365), "mixed")),
    }
    config = {**NO_TAGGER, "identifiers": {"phone": "mask"}, "policy": {"deny_values": {"Harbor House": "address"}}}
    advice = follow_advice(tmp_path, files, config)
    assert (advice.quasi, advice.blank) == ({"dates": "year"}, [])
    settings = tomllib.loads(advice.settings)
    assert all(section.items() <= settings[name].items() for name, section in config.items())


def test_months_are_preferred_where_they_are_enough(tmp_path):
    advice = follow_advice(tmp_path, {"a.csv": as_csv(people(900, days=90))}, NO_TAGGER)
    assert (advice.quasi, advice.blank) == ({"dates": "month"}, [])


def test_advice_holds_for_ages_postal_codes_and_emptied_columns(tmp_path):
    pick = random.Random(5)
    rows = [
        {
            "patient_id": f"P{7100000 + number % 300}",  # each is in several classes
            "age": pick.randrange(70, 104),
            "zip": f"{pick.choice([310, 200])}{pick.randrange(100):02}",
            "occupation": "nurse" if number == 7 else pick.choice(["farmer", "doctor", "teacher"]),
            "veteran": number == 11,
            "hba1c": 5.5,
            "fasting": number % 2 == 0,
        }
        for number in range(500)
    ]
    files = {
        "a.csv": as_csv(rows),
        "b.jsonl": as_lines(with_column(rows, "lines")),
        "c.xlsx": as_xlsx(one=with_column(rows, "one")),
        "d.parquet": as_parquet(with_column(rows, "typed")),
    }
    config = {**NO_TAGGER, "profile": "direct-only", "policy": {"skip_fields": ["Occupation", "ward"]}}
    advice = follow_advice(tmp_path, files, config, also="veteran", k=10)
    assert (advice.quasi, advice.blank) == ({"ages": "band", "postal": "prefix"}, ["occupation", "veteran"])
    assert advice.k_without_blanking == 1
    assert tomllib.loads(advice.settings)["policy"]["skip_fields"] == ["ward"]
    sheet = list(openpyxl.load_workbook(tmp_path / "out" / "c.xlsx").active.values)[2:]
    lines = map(json.loads, (tmp_path / "out" / "b.jsonl").read_text().splitlines())
    wanted = [(None, row["fasting"]) for row in rows]
    assert [(row[4], row[6]) for row in sheet] == [(row["veteran"], row["fasting"]) for row in lines] == wanted
    assert not any(b"nurse" in content for content in read_files(tmp_path / "out").values())


def test_a_partition_is_emptied_and_the_run_s_profile_kept(tmp_path):
    rows = people(90, days=300)
    rows[0]["sex"] = "U"
    run(tmp_path, partitioned("lake", rows, "sex"), profile="safe-harbor", config=NO_TAGGER)
    advice = assess(tmp_path / "out" / "lake", write_settings=tmp_path / "advice.toml").advice
    assert (advice.quasi, advice.blank) == ({}, ["sex"])
    report = run(tmp_path, {}, config=tmp_path / "advice.toml").report
    assert report.fully_reconciled and report.profile == "safe-harbor"
    assert assess(tmp_path / "out").k == advice.k >= 5


def test_the_command_says_how_near_it_gets(tmp_path, capsys):
    odd = "<script>alert(1)</script>"
    rows = [{"性别": "男" if number > 1 else "女", odd: "<b>" if number else "", "诊断": number} for number in range(9)]
    write_files(
        tmp_path / "in",
        {"a&b.csv": as_csv(rows).encode("gbk"), "few.csv": "age,x\n41,1\n52,2\n", "cut.parquet": b"PAR1"},
    )
    words = ["assess", str(tmp_path / "in"), "--also", odd, "--keep", "性别", "--show-rare", "1", "--json"]
    assert main([*words, "--plot", str(tmp_path / "risk.html")]) == 3
    printed = capsys.readouterr()
    result = json.loads(printed.out)
    assert (result["advice"]["blank"], result["advice"]["k"], result["advice"]["reaches_k"]) == ([odd], 1, False)
    assert [(table["best_k"], table["advised"]["k"]) for table in result["tables"]] == [(2, 2), (2, 1)]
    assert result["tables"][0]["rare"] == [{"size": 1, "values": {"性别": "女", odd: ""}}]
    assert "No settings reach 5" in printed.err and "Not read: cut.parquet" in printed.err
    page = lxml.html.fromstring((tmp_path / "risk.html").read_text("utf-8"))
    assert not page.xpath("//script") and odd in page.text_content() and len(page.xpath("//svg")) == 4


def test_past_the_limit_there_are_figures_but_no_advice(tmp_path, monkeypatch):
    monkeypatch.setattr(conclusion, "MOST_LINES", 100)
    write_files(tmp_path, {"a.csv": as_csv(people())})
    result = assess(tmp_path / "a.csv")
    assert (result.k, result.advice) == (1, None) and "no advice" in result.notes[0]


def test_a_folder_without_tables_is_not_called_safe(tmp_path):
    write_files(tmp_path, {"note.txt": "A cough."})
    assert assess(tmp_path).exit_status == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 1}, "2 or more"),
        ({"quasi": ["agee"]}, "No table has a column 'agee'"),
        ({"quasi": "age", "sensitive": "age"}, "Choose one"),
        ({"plot": "in/risk.html"}, "inside the input"),
        ({"records": "in"}, "not a records folder"),
    ],
)
def test_a_wrong_call_is_refused(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {"in/a.csv": "age,sex\n41,F\n"})
    with pytest.raises(WrongCall, match=message):
        assess("in", **options)
    assert list(read_files(tmp_path)) == ["in/a.csv"]
