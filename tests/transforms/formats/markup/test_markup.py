import time
from urllib.parse import unquote

import pytest
from support import DOCTOR, ID, NAME, NO_TAGGER, PHONE, edits_replacing, marks, plain, read_document, run

from medveil.schemas.errors import Unreadable

TEXTS = {
    "names.xml": f"<r PID='⟦P0048213⟧'><!-- 电话⟦{PHONE}⟧ --><姓名>\n ⟦{NAME}⟧\n</姓名>"
    f"<v><![CDATA[⟦{NAME}⟧<1]]></v></r>",
    "parents.xml": "<r><patient><name>⟦Ilse Vasquez⟧</name></patient><drug><name>Lisinopril</name></drug></r>",
    "pairs.xml": '<r><f name="姓名">⟦甘露露⟧</f><f key="联系人" value="⟦滕文彬⟧"/><患者姓名 value="⟦卜春兰⟧"/>'
    "<i><name>姓名</name><value>⟦磨秋菊⟧</value></i><i><name>血糖</name><value>5.60</value></i></r>",
    "keyed.xml": f'<r xmlns="http://example.org/export"><⟦{NAME}⟧ a="1">5.6</⟦{NAME}⟧></r>',
    "sheet.xml": "<Table><Row><Cell><Data>姓名</Data></Cell><Cell><Data>血糖</Data></Cell></Row>"
    "<Row><Cell><Data>⟦班秀英⟧</Data></Cell><Cell><Data>5.60</Data></Cell></Row></Table>",
    "sloppy.html": f"<P CLASS=a>姓名：<B>⟦莫家栋⟧</b>&nbsp;<a href=tel:⟦{PHONE}⟧>致电<p>BP<140, x<y <⟦Ilse Vasquez⟧>",
    "hidden.html": f'<title>⟦{NAME}⟧</title><meta name="author" content="⟦{DOCTOR}⟧"><!-- ⟦{ID}⟧ -->'
    f'<script>var p = {{"PTT_NM": "⟦农振华⟧"}}; if (a<b) go("⟦{NAME}⟧")</script><img alt="⟦{NAME}⟧" width=20240318>',
    "labels.html": "<dl><dt>Patient name<dd>⟦Tiernan Okonjo⟧</dl><div>患者姓名</div><div>⟦蒙丽娟⟧</div>"
    '<p><label>姓名</label><span>⟦岑宝珠⟧</span></p><p class="patient-name">⟦Renée Lefèvre⟧</p>'
    '<input name="xm" value="⟦闭国强⟧"><input type=submit name="xm" value="查询">',
    "table.html": "<table><tr><th rowspan=2>科室<th>姓名<th>血糖<tr><td>⟦覃小莲⟧<td>5.60"
    "<tr><td>内科<td>\n  <span>⟦韦桂芳⟧</span>\n<td>007</table>",
    "form.html": "<table><tr><td>姓名</td><td>⟦黎晓岚⟧</td><td>性别</td><td>女</td></tr>"
    "<tr><td>住院号</td><td>⟪20931877⟫</td><td>科室</td><td>内科</td></tr></table>",
    "fragment.txt": f"导出：<姓名>⟦蓝玉梅⟧</姓名><血糖>5.60</血糖><⟦{NAME}⟧>1</⟦{NAME}⟧>",
    "typed.xml": '<Table xmlns:ss="urn:s"><Row><Cell><Data>电话</Data></Cell><Cell><Data>血糖</Data></Cell></Row>'
    f'<Row><Cell><Data ss:Type="Number">⟪{PHONE}⟫</Data></Cell><Cell><Data>5.60</Data></Cell></Row></Table>',
    "typed_contact.xml": '<r><contact type="phone">⟦555-0142⟧</contact><mrn type="code">⟦K7731⟧</mrn></r>',
    "signed.html": "<p>医师签名：<img src=a.png>⟦谭景澄⟧"
    "<li><b>Attending</b> ⟦Sunniva Brandvold⟧<li><b>Patient</b> denies pain",
    "neighbours.html": "<span>seen</span><span>⟦Vasquez⟧</span><span>Room 4</span>",
}
SPELLINGS = {
    "split.html": (f"<p>告知{NAME[0]}<b>{NAME[1:]}</b>。", "<p>告知⟦x⟧<b></b>。"),
    "split.xml": (f"<p>告知{NAME[0]}<b>{NAME[1:]}</b>。</p>", "<p>告知⟦x⟧<b></b>。</p>"),
    "source_lines.html": ("<p>Name: <i>Marlo\n    Thorsby</i>", "<p>Name: <i>⟦x⟧</i>"),
    "entities.html": (f"&lt;{NAME.encode('ascii', 'xmlcharrefreplace').decode()}&gt;", "&lt;⟦x⟧&gt;"),
    "link.html": ('<a href="find?q=%E9%A1%BE%E7%A7%8B%E8%90%8D&amp;n=1">', '<a href="find?q=⟦x⟧&amp;n=1">'),
    "picture.html": ('<img src="data:image/gif;base64,R0lGODlhAQABAAAAACw=">', '<img src="data:image/gif;base64,">'),
}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    files = TEXTS | {name: source for name, (source, _) in SPELLINGS.items()}
    return run(tmp_path_factory.mktemp("markup"), files, config=NO_TAGGER)


@pytest.mark.parametrize("name", TEXTS)
def test_only_identifiers_change(done, name):
    marks(TEXTS[name], done.text(name))


@pytest.mark.parametrize("name", SPELLINGS)
def test_an_identifier_is_found_however_it_is_spelt(done, name):
    marks(SPELLINGS[name][1], unquote(done.text(name)))


@pytest.mark.parametrize(
    ("declared", "codec", "name", "holds_chinese"),
    [
        ("GB2312", "gb18030", "喆", True),
        ("GBK", "utf-8", NAME, True),
        ("UTF-8", "gb18030", NAME, True),
        ("UTF-16", "utf-16", NAME, True),
        ("Big5", "cp950", "陳", False),
        ("ISO-8859-1", "ascii", "Ilse", False),
        ("ISO-8859-2", "iso8859-2", "Łucja", False),
    ],
)
def test_declared_encodings(declared, codec, name, holds_chinese):
    text = f'<?xml version="1.0" encoding="{declared}"?><a>{name}</a>'
    document = read_document("a.xml", text.encode(codec))
    assert document.holds_chinese == holds_chinese
    assert document.write(edits_replacing(document, name, "&")).content == text.replace(name, "&amp;").encode(codec)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("<a>" * 201 + "</a>" * 201, "200 levels"),
        ('<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', "entities"),
        (f"<a>{NAME}", "not well-formed"),
    ],
)
def test_refusals(text, reason):
    with pytest.raises(Unreadable, match=reason):
        read_document("a.xml", text)


@pytest.mark.parametrize("root", ["a", "a xmlns='http://hl7.org/fhir'", "a xmlns='urn:hl7-org:v3'"])
def test_the_deepest_allowed_nesting_is_read(root):
    document = read_document("a.xml", f"<{root}>" + "<b>" * 199 + NAME + "</b>" * 199 + "</a>")
    assert [NAME] in [column.values for column in document.columns]


@pytest.mark.parametrize("namespace", ["urn:x", "http://hl7.org/fhir", "urn:hl7-org:v3"])
def test_a_wide_element_takes_linear_time(namespace):
    started = time.process_time()
    read_document("a.xml", f'<a xmlns="{namespace}">' + '<value value="a"/><name/>' * 3000 + "</a>")
    assert time.process_time() - started < 2


def test_unclosed_tags_are_no_nesting():
    document = read_document("a.html", plain("<font><div><table><tr><td>x" * 1000))
    assert sum(sum(column.counts) for column in document.columns) == 1000
