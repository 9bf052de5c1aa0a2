"""Whatever the format and the wrapping: without edits the bytes stay, and a planted name is always within reach."""

import base64
import gzip
import html
import json

from hypothesis import given, settings
from hypothesis import strategies as st
from support import NAME, edits_replacing, read_document

from medveil.transforms.records.vault import revert

QUICK = settings(max_examples=250)
ESCAPES = str.maketrans({"|": "\\F\\", "^": "\\S\\", "~": "\\R\\", "\\": "\\E\\", "&": "\\T\\", "\n": "\\.br\\"})
KEYS = st.sampled_from(["id", "value", "text", "code", "system", "name", "url", "reference", "display", "other"])
FILLER = st.text(" ab5.,;<>&\"'\\|^/=%{}[]血糖é\n", max_size=8)


def as_hl7(text, segment, field, component):
    return f"MSH|^~\\&|A\r{segment}{'|' * field}{'^' * component}{text.translate(ESCAPES)}"


@st.composite
def files(draw, text):
    """Return the name and the text of a file that holds the given text somewhere."""
    key, outer, escaped = draw(KEYS), draw(KEYS), html.escape(text)
    namespace = draw(st.sampled_from(["urn:x", "urn:hl7-org:v3", "http://hl7.org/fhir"]))
    in_xml = [f"<{key}>{escaped}</{key}>", f'<{outer} {key}="{escaped}"/>', f'<{key} value="{escaped}"/>']
    in_html = [f"<td>{escaped}", f'<a {key}="{escaped}">', f"<b>{escaped}</b>", f"<textarea>{escaped}</textarea>"]
    place = (
        draw(st.sampled_from(["PID", "OBX", "PV1", "NTE", "ZZ1"])),
        draw(st.integers(1, 20)),
        draw(st.integers(0, 8)),
    )
    choices = [
        ("a.json", json.dumps({outer: {key: text}}, ensure_ascii=draw(st.booleans()))),
        ("a.json", json.dumps({"resourceType": "Patient", outer: [{key: text}]})),
        ("a.xml", f'<Root xmlns="{namespace}"><{outer}>{draw(st.sampled_from(in_xml))}</{outer}></Root>'),
        ("a.html", f"<div>{draw(st.sampled_from(in_html))}</div>"),
        ("a.hl7", as_hl7(text, *place)),
    ]
    return draw(st.sampled_from(choices))


@st.composite
def nested_files(draw, planted):
    name, text = draw(files(draw(FILLER) + planted + draw(FILLER)))
    for pack in draw(st.lists(st.sampled_from([None, bytes, gzip.compress]), max_size=2)):
        text = base64.b64encode(pack(text.encode())).decode() if pack else text
        name, text = draw(st.sampled_from([("a.json", json.dumps([text])), ("a.xml", f"<a>{html.escape(text)}</a>")]))
    return name, text


def shown(document):
    return "\n".join(value for column in document.columns for value in column.values)


@QUICK
@given(nested_files("5.60"))
def test_without_edits_every_byte_stays(file):
    document = read_document(*file)
    assert document.write([{} for _ in document.columns]).content == file[1].encode()


@QUICK
@given(nested_files(NAME))
def test_a_planted_name_is_shown_replaced_and_restored(file):
    name, text = file
    before = read_document(name, text)
    assert NAME in shown(before)
    content, (reversal,) = before.write(edits_replacing(before, NAME, "NAME-0123456789"))
    after = read_document(name, content)
    assert NAME not in shown(after) and after.structure == before.structure
    assert revert(content.decode(), reversal) == text
