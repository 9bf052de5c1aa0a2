"""A large JSON or XML document is cut between its records, and must come out as it does when read whole."""

import io
import json
import random

import pytest
from large_tables import cells_of, compare_with_whole, random_rows, stretches_of
from support import NAME, NO_TAGGER, PHONE, context_for, edits_replacing, read_files, run

from medveil.pipelines import restore
from medveil.transforms.formats import decoding, framing, json_text
from medveil.transforms.formats.registry import find_format

TRAPS = ['"}]', "[{}", "\\", "<row>", "</row>", "]]>", "-->", "😀", "\n", NAME]


def records(rng, count):
    return [
        {"name": NAME, "电话": int(PHONE), "remark": "".join(rng.choices(TRAPS, k=3)), "tests": [{"value": 5.6}]}
        for _ in range(count)
    ]


def row(rng, name="row"):
    text = "".join(rng.choices(TRAPS, k=3))
    remark = rng.choice(
        [
            text.replace("<", "&lt;").replace(">", "&gt;"),
            f"<![CDATA[{text.replace(']]>', '')}]]>",
            f"<!--{text.replace('-->', '')}-->",
        ]
    )
    inner = f"<姓名>{NAME}</姓名><remark>{remark}</remark><{name}><{name} n='>'/></{name}>"
    return rng.choice([f"<{name}>{inner}</{name}>", f'<{name} phone="{PHONE}" doctor="{NAME}"/>'])


def dumped(rng, value):
    return json.dumps(value, ensure_ascii=False, indent=rng.choice([None, 1]))


def rows(rng, count, names=("row",)):
    return rng.choice(["", "\r\n  "]).join(row(rng, rng.choice(names)) for _ in range(count))


def bundle(rng):
    def resources(number):
        number_type = {"coding": [{"code": "SS"}]}
        return [
            {"resourceType": "Practitioner", "name": [{"text": NAME}]},
            {"resourceType": "Patient", "identifier": [{"system": "urn:own", "type": number_type, "value": "7712045"}]},
            *[
                {
                    "resourceType": "Observation",
                    "subject": {"reference": f"Patient?identifier=urn:own|{7712045 + number}"},
                    "focus": [{"reference": f"urn:uuid:{rng.randrange(90)}", "display": NAME}],
                    "valueQuantity": {"value": 5.6},
                }
            ]
            * 20,
        ]

    entries = [{"fullUrl": f"urn:uuid:{n}", "resource": rng.choice(resources(n)[2 * (n > 40) : 4])} for n in range(90)]
    return {
        "resourceType": "Bundle",
        "link": [{"url": f"http://a.test/Patient?name={NAME}"}],
        "entry": entries,
        "id": "77",
    }


CUT = {
    "bundle.json": lambda rng: dumped(rng, bundle(rng)),
    "bundles.json": lambda rng: dumped(rng, [{"resourceType": "Bundle", "entry": records(rng, 2)} for _ in range(60)]),
    "array.json": lambda rng: dumped(rng, records(rng, 150)),
    "envelope.json": lambda rng: dumped(rng, {"by": NAME, "drug": records(rng, 150), "sex": "F", "name": NAME, "n": 1}),
    "tables.json": lambda rng: dumped(rng, [{"type": "table", "data": records(rng, 80), "mrn": 7712045} for _ in "ab"]),
    "mixed.json": lambda rng: dumped(rng, [*records(rng, 80), NAME, [1], *records(rng, 80)]),
    "lines.json": lambda rng: "\n".join(dumped(rng, record) for record in records(rng, 150)),
    "indented.jsonl": lambda rng: json.dumps(records(rng, 150), ensure_ascii=False, indent=1),
    "grid.json": lambda rng: dumped(rng, [["姓名", "电话"], *[[NAME, PHONE]] * 900]),
    "rows.xml": lambda rng: f'<?xml version="1.0"?>\n<!--{NAME}--><rows by="{NAME}">{rows(rng, 200)}</rows>\n',
    "tables.xml": lambda rng: (
        f"<export><name>{NAME}</name><a>{rows(rng, 100)}</a><b>{rows(rng, 100, ('行', 'v:r'))}</b><sex>F</sex></export>"
    ),
}
WHOLE = {
    "resource.json": lambda rng: dumped(rng, {"resourceType": "Group", "member": records(rng, 150)}),
    "long_entry.json": lambda rng: dumped(
        rng, {"resourceType": "Bundle", "entry": [{"resource": {"a": records(rng, 150)}}]}
    ),
    "rows.json": lambda rng: dumped(rng, [[NAME, PHONE]] * 900).replace("],", "]", 1),
    "comma.json": lambda rng: f"{dumped(rng, records(rng, 80))[:-1]} {dumped(rng, records(rng, 80))[1:]}",
    "cut.json": lambda rng: dumped(rng, records(rng, 150))[:-9],
    "grid.xml": lambda rng: f"<t><row><cell>姓名</cell></row>{f'<row><cell>{NAME}</cell></row>' * 900}</t>",
    "page.xml": lambda rng: f"<t><tr><td>1</td></tr>{rows(rng, 200)}</t>",
    "named.xml": lambda rng: f"<{NAME}>{rows(rng, 200)}</{NAME}>",
    "text.xml": lambda rng: f"<note>{NAME[0]}{rows(rng, 200)}{NAME[1:]}</note>",
    "document.xml": lambda rng: f'<a xmlns="urn:hl7-org:v3">{rows(rng, 200)}</a>',
    "broken.xml": lambda rng: f"<a>{rows(rng, 100)}<row><b></row>{rows(rng, 100)}</a>",
}


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    monkeypatch.setattr(framing, "STRETCH_BYTES", 3000)
    monkeypatch.setattr(json_text, "_STRETCH_BYTES", 3000)


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("name", CUT)
def test_stretches_show_and_change_what_the_whole_does(name, codec):
    for seed in range(3):
        content, context, own = CUT[name](random.Random(seed)).encode(codec), context_for(name), find_format(name, b"")
        whole, stretches = own.read(content, context), stretches_of(name, content)
        parts = [own.read(content[at : at + size], context, layout) for at, size, layout, _ in stretches]
        assert len(parts) > 3 and cells_of(parts) == cells_of([whole])
        first, *others = (one.write(edits_replacing(one, NAME, "化名")).content for one in (whole, *parts))
        assert b"".join(others) == first != content


def random_grids(rng):
    def grid():
        odd = [None, True, 5.6, int(PHONE), "", *TRAPS]
        return [[rng.choice(odd) if rng.random() < 0.05 else text for text in row] for row in random_rows(rng)]

    short, names = [["医生", "次数"], [], [NAME, 3]], ["姓名", "结果", None, "电话"]
    shapes = [
        lambda: grid(),
        lambda: {"columns": names, "rows": grid(), "by": NAME},
        lambda: {"staff": short, "rows": grid(), "more": short, "header": names},
        lambda: [{"title": "名单", "rows": grid()}, short, grid()],
        lambda: {"电话": grid(), "rows": [*grid(), {"姓名": NAME}, *grid()]},
        lambda: {"result": grid(), "入院日期": grid(), "医院": grid()},
    ]
    text = json.dumps(rng.choice(shapes)(), ensure_ascii=rng.random() < 0.3, indent=rng.choice([None, 1]))
    return text.encode(rng.choice(["utf-8", "utf-8-sig", "gb18030", "utf-16"]))


def test_arrays_of_arrays_are_cut_between_their_rows(monkeypatch):
    monkeypatch.setattr(framing, "STRETCH_BYTES", 300)
    counts = [compare_with_whole("a.json", random_grids(random.Random(seed))) for seed in range(60)]
    assert sum(count > 2 for count in counts) > 35


@pytest.mark.parametrize("codec", ["utf-8-sig", "gb18030", "utf-16"])
def test_lines_that_are_arrays_keep_their_header(codec):
    lines = [["名单"], ["姓名", "住院号", "血钾"], *[[NAME, 7712045, 4.1]] * 500]
    content = "\r\n".join(json.dumps(line, ensure_ascii=False) for line in lines).encode(codec)
    assert compare_with_whole("a.jsonl", content) > 2


@pytest.mark.parametrize("name", WHOLE)
def test_what_cannot_be_read_in_parts_stays_whole(name):
    content = WHOLE[name](random.Random(0)).encode()
    assert stretches_of(name, content) == [(0, len(content), None, None)]


def test_a_job_that_tells_patients_apart_reads_it_whole(tmp_path):
    visits = [{"patient_id": f"P{7100000 + n}", "remark": " " * 2000} for n in range(600)]
    config = NO_TAGGER | {"limits": {"document_mib": 1}, "quasi": {"dates": "shift-per-patient"}}
    config["patients"] = {"key": "patient_id"}
    result = run(tmp_path, {"a.json": json.dumps(visits), "b.json": json.dumps(visits[:2])}, config=config, workers=1)
    assert ["must be read whole" in (file.reason or "") for file in result.report.files] == [True, False]


def test_a_declared_encoding_holds_for_every_stretch():
    content = f'<?xml version="1.0" encoding="GBK"?><a>{"<b><c/></b>" * 2000}</a>'.encode()
    assert {stretch.layout.encoding for stretch in stretches_of("a.xml", content)} == {"gb18030"}


@pytest.mark.parametrize("codec", ["utf-8", "gb18030"])
@pytest.mark.parametrize("lead", range(3))
def test_the_sample_of_one_long_line_ends_between_characters(monkeypatch, codec, lead):
    monkeypatch.setattr(decoding, "_SAMPLE_BYTES", 64)
    content = (" " * lead + '"患者一般情况可，继续观察",' * 200).encode(codec)
    assert {stretch[2] for stretch in decoding.cut_text(io.BytesIO(content), None, 500, len, 10**6)} == {codec}


def test_large_documents_are_delivered_past_the_limit_and_restored(tmp_path, monkeypatch):
    monkeypatch.setattr(framing, "STRETCH_BYTES", 1 << 18)
    rng = random.Random(1)
    spaced = (" " * 2000).join(row(rng) for _ in range(600))
    files = {
        "a.json": json.dumps(
            {"姓名": NAME, "RECORDS": records(rng, 600), "电话": PHONE}, ensure_ascii=False, indent=100
        ).encode(),
        "a.xml": f"<rows><姓名>{NAME}</姓名>{spaced}<phone>{PHONE}</phone></rows>".encode(),
    }
    result = run(tmp_path, files, config=NO_TAGGER | {"limits": {"document_mib": 1}}, workers=1)
    delivered = read_files(result.output)
    assert min(map(len, files.values())) > 1 << 20 and delivered.keys() == files.keys()
    assert not any(value.encode() in content for content in delivered.values() for value in (NAME, PHONE))
    assert len(json.loads(delivered["a.json"])["RECORDS"]) == 600
    restore(result.output, tmp_path / "back", records=result.records)
    assert read_files(tmp_path / "back") == files
