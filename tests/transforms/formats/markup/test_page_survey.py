"""A large page is cut between the rows of its tables, and must come out as it does when read whole."""

import dataclasses
import gzip
import io
import random
import zipfile

import pytest
from large_tables import compare_with_whole, random_rows, stretches_of
from support import DOCTOR, NAME, NO_TAGGER, PHONE, context_for, read_files, run, shows

from medveil.pipelines import restore
from medveil.transforms.formats import delimited, framing
from medveil.transforms.formats.markup import page_survey

WRAPPERS = [
    "<font size=2>{}</font>",
    "<p><span style='font-family:\"宋体\"'>\r\n  {}<o:p></o:p></span></p>",
    "<div>{}<br></div>",
    '<a href="/view?id=7712045&n=1" title="a>b">{}</a>',
    '<span class="name">{}</span>',
    "<b>医生</b><i>{}</i>",
    "<p>电话</p><p>{}</p>",
    "{}<br>{}",
    "<mine>{}",
    "<input value='{}'>",
    "<table><tr><td>姓名</td><td>{}</td></tr><tr><td>1</td></tr></table>",
    "{}<!-- </td></tr><tr><td> -->",
    "{}<script>row('<tr><td>姓名</td></tr>')</script>",
    "&nbsp;",
    "",
]
ATTRIBUTES = [" rowspan=2", ' rowspan="40"', " colspan='2'", ' x:num="7" colspan=2', ' class="phone"', " nowrap"]
ASIDES = ["<p>姓名：</p>", f"<p>{NAME}</p>", "<p>name</p>", "<p>Alma Whitlock</p>", "</mine>", "<h1>出院记录</h1>", ""]
AROUND = [
    "<table>{}</table>",
    "<table border=1><tbody>{}</tbody></table>",
    "<table><tr><td><h2>名单</h2><table>{}</table></td><td>姓名</td></tr></table>",
    f"<table><tr><td>姓名</td><td><table>{{}}</table><p>{NAME}</p><p>{DOCTOR}</p></td></tr></table>",
    "<table>{}",
    "{}",
]


def random_table(rng):
    closes, oddness, usual = rng.random() < 0.7, rng.choice([0, 0.02, 0.2]), rng.choice(["{}", *WRAPPERS[:4]])
    tr, td = rng.choice([("tr", "td"), ("TR", "TD"), ("tr", "th")])

    def cell(text):
        wrapper = rng.choice(WRAPPERS) if rng.random() < oddness else usual
        attribute = rng.choice(ATTRIBUTES) * (rng.random() < oddness / 2)
        return f"<{td}{attribute}>{wrapper.replace('{}', text)}" + f"</{td}>" * closes

    between = rng.choice(["", "\r\n  "])
    texts = (f"<{tr}>{between.join(map(cell, row))}" + f"</{tr}>" * closes for row in random_rows(rng))
    return rng.choice(AROUND).format(between.join(text + rng.choice(ASIDES) * (rng.random() < 0.01) for text in texts))


def random_page(rng):
    tables = "".join(rng.choice(ASIDES) + random_table(rng) for _ in range(rng.randint(1, 2)))
    codec = rng.choice(["utf-8", "utf-8-sig", "gb18030", "utf-16"])
    head = rng.choice(["<html>", "<meta charset=gb2312>"])
    return (head + tables + "".join(rng.sample(ASIDES, 2))).encode(codec)


def rows(count, cell=f"<td>{NAME}</td>"):
    return "<tr><th>姓名</th><th>结果</th></tr>" + f"<tr>{cell}<td>5.6</td></tr>" * count


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    monkeypatch.setattr(framing, "STRETCH_BYTES", 1500)
    monkeypatch.setattr(delimited, "_STRETCH_BYTES", 1500)


def test_stretches_show_and_change_what_the_whole_does():
    counts = [compare_with_whole(("a.html", "a.xls")[seed % 2], random_page(random.Random(seed))) for seed in range(60)]
    assert sum(count > 2 for count in counts) > 45


@pytest.mark.parametrize(
    "page",
    [
        f"<p>姓名：</p><table>{rows(200)}</table><p>{NAME}</p>",
        f"<p>联系电话</p><table>{rows(200)}</table><input value={PHONE}>",
        f"<table>{rows(200, '<td>男</td>')}</table><b class=name>Alma Whitlock</b>",
        f"<p>name</p><p>Alma Whitlock</p><table>{'<tr><td>1</td></tr>' * 400}<tr><td>性别</td></tr></table>",
        f"<mine><table>{rows(200)}</table></mine>",
    ],
    ids=["label", "input", "person before", "person behind", "unknown tag"],
)
def test_what_stands_in_one_stretch_tells_about_another(page):
    assert compare_with_whole("a.html", page.encode()) > 2


def test_a_cell_that_its_tag_names_does_not_stand_between_a_label_and_its_value():
    form = f"<table><tr><td>医生：</td><td class=phone>{PHONE}</td><td>小温</td></tr></table>"
    assert compare_with_whole("a.html", f"{form}<table>{rows(200)}</table>".encode()) > 2


WHOLE = {
    "one cell around it": f"<table><tr><td>{NAME[0]}<table>{rows(200)}</table>{NAME[1:]}</td></tr></table>",
    "labels around it": f"<table><tr><td>姓名<p>电话</p><table>{rows(200)}</table></table><input value={PHONE}>",
    "open quote": f"<table><tr><td title='a>1</td></tr>{rows(200)}<tr><td>it's</td></tr></table>",
    "binary stretch": f"<table>{rows(300)}<tr><td>{chr(1) * 60}</td></tr></table>",
    "little plain": f"<table>{rows(200, '<td>a<br>b<br>c</td>')}</table>",
    "no table": f"<p>{NAME}</p>" * 500,
}


@pytest.mark.parametrize("name", WHOLE)
def test_what_cannot_be_read_in_parts_stays_whole(name, monkeypatch):
    monkeypatch.setattr(page_survey, "_FREE_TOKENS", 100)
    assert compare_with_whole("a.html", WHOLE[name].encode()) == 1


@pytest.mark.parametrize("text", [f"<table>{rows(200)}</table>", "姓名\t结果\n" + f"{NAME}\t5.6\n" * 400], ids="ht")
def test_a_job_that_needs_rows_reads_it_whole(text):
    context = dataclasses.replace(context_for("a.xls"), needs_rows=True)
    assert len(stretches_of("a.xls", text.encode(), context)) == 1 < len(stretches_of("a.xls", text.encode()))


def test_delimited_text_is_not_taken_for_a_page_where_a_stretch_starts_like_one():
    assert compare_with_whole("a.xls", ("结果\t姓名\n" + f"<0.5\t{NAME}\n" * 400).encode("gbk")) > 2


def test_delimited_text_stays_whole_where_a_stretch_would_be_held():
    first, second = f"{NAME}\t5.6\t7\n" * 300, f"1\t{PHONE}\t{NAME}\n" * 300
    assert compare_with_whole("a.xls", f"姓名\t结果\t次数\n{first}2023\t电话\t医生\n{second}".encode()) == 1


def test_large_pages_are_delivered_and_restored(tmp_path, monkeypatch):
    monkeypatch.setattr(framing, "STRETCH_BYTES", 1 << 17)
    padded = f"<td>{NAME}</td>{' ' * 1000}"
    page = f"<table>{rows(600, padded)}<tr><td>制表人：{DOCTOR}</td></tr></table>".encode("gbk")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as target:
        target.writestr("b.html", page)
    files = {"a.xls": page, "b.zip": archive.getvalue(), "c.html.gz": gzip.compress(page)}
    result = run(tmp_path, files, config=NO_TAGGER, workers=1)
    delivered = result.bytes("a.xls")
    assert len(stretches_of("a.xls", page)) > 2 and delivered.count(b"<td>5.6</td>") == 600
    assert not shows(delivered, NAME) and not shows(delivered, DOCTOR)
    assert zipfile.ZipFile(result.output / "b.zip").read("b.html") == delivered
    assert gzip.decompress(result.bytes("c.html.gz")) == delivered

    restore(result.output, tmp_path / "back", records=result.records)
    assert read_files(tmp_path / "back")["a.xls"] == page
    (result.output / "a.xls").write_bytes(delivered.replace(b"5.6", b"6.5"))
    restore(result.output, tmp_path / "edited", records=result.records)
    assert read_files(tmp_path / "edited")["a.xls"] == page.replace(b"5.6", b"6.5")
