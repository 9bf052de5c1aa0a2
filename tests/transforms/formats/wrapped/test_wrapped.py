import base64
import csv
import gzip
import hashlib
import html
import io
import json
import random
import time

import pytest
from support import NAME, NO_TAGGER, NOTE, edits_replacing, marks, plain, read_document, run

from medveil.schemas.errors import Held, Unreadable
from medveil.schemas.findings import ColumnFindings
from medveil.schemas.report import Hint
from medveil.schemas.settings import load_settings
from medveil.transforms.deliver.checks import check_residue, check_structure
from medveil.transforms.dictionary.matcher import Matcher

NOISE = random.Random(1).randbytes(600)


def b64(content):
    return base64.b64encode(content).decode()


WRAPPINGS = {
    "base64": (lambda text: b64(text.encode()), lambda field: base64.b64decode(field).decode()),
    "gbk": (lambda text: b64(text.encode("gbk")), lambda field: base64.b64decode(field).decode("gbk")),
    "wide": (lambda text: b64(text.encode("utf-16")), lambda field: base64.b64decode(field).decode("utf-16")),
    "lines": (lambda text: base64.encodebytes(text.encode()).decode(), lambda field: base64.b64decode(field).decode()),
    "url": (
        lambda text: base64.urlsafe_b64encode(text.encode()).decode().rstrip("="),
        lambda field: base64.urlsafe_b64decode(field + "==").decode(),
    ),
    "gzip": (
        lambda text: b64(gzip.compress(text.encode())),
        lambda field: gzip.decompress(base64.b64decode(field)).decode(),
    ),
    "hex": (lambda text: text.encode().hex(), lambda field: bytes.fromhex(field).decode()),
    "json": (lambda text: json.dumps({"a": text}), lambda field: json.loads(field)["a"]),
    "xml": (lambda text: f"<doc>{html.escape(text)}</doc>", lambda field: html.unescape(field[5:-6])),
    "uri": (
        lambda text: f"see data:text/plain;base64,{b64(text.encode())} now",
        lambda field: base64.b64decode(field[27:-4]).decode(),
    ),
}
STACKS = [[name] for name in WRAPPINGS] + [["json", "gzip", "xml", "base64", "json"], ["base64"] * 3]
NOT_BLOBS = [
    hashlib.sha512(b"a").hexdigest(),
    b64(hashlib.sha256(b"a").digest()),
    base64.urlsafe_b64encode(NOISE[:96]).decode(),
    "ACGT" * 500,
    "acgtNNACGTTTGA" * 100,
    "MKTAYIAKQRQISFVKSHFSRQLEERLGLIEVQ" * 20,
    "Pneumonoultramicroscopicsilicovolcanoconiosis",
    "archive/Radiology/2019/Series4/" * 12,
    "1234567890" * 200,
    "-" * 300,
]


def wrap(text, stack):
    for name in stack:
        text = WRAPPINGS[name][0](text)
    return text


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    table = io.StringIO()
    csv.writer(table).writerows([["kind", "payload"], *(["x", wrap(plain(NOTE), stack)] for stack in STACKS)])
    named = {"姓名": b64("岑宝珠".encode()), "联系人姓名": '["闭国强"]', "cut": json.dumps({"备注": NAME})[:-2]}
    files = {"table.csv": table.getvalue(), "named.json": json.dumps(named)}
    return run(tmp_path_factory.mktemp("wrapped"), files, config=NO_TAGGER)


@pytest.mark.parametrize("number", range(len(STACKS)))
def test_content_is_cleaned_and_wrapped_again(done, number):
    field = list(csv.reader(io.StringIO(done.text("table.csv"))))[number + 1][1]
    for name in reversed(STACKS[number]):
        field = WRAPPINGS[name][1](field)
    marks(NOTE, field)


def test_a_plain_value_goes_by_the_field_that_wraps_it(done):
    fields = json.loads(done.text("named.json"))
    marks("⟦x⟧", base64.b64decode(fields["姓名"]).decode())
    marks('["⟦x⟧"]', fields["联系人姓名"])
    marks("⟦x⟧", json.loads(fields["cut"] + '"}')["备注"])


def unedited(value):
    document = read_document("a.json", json.dumps({"payload": value}))
    return json.loads(document.write([{} for _ in document.columns]).content)["payload"], document.hints


@pytest.mark.parametrize("value", NOT_BLOBS, ids=range(len(NOT_BLOBS)))
def test_hashes_tokens_sequences_and_words_stay(value):
    assert unedited(value) == (value, {})


BLOBS = [
    b64(NOISE),
    base64.encodebytes(NOISE).decode().strip(),
    NOISE.hex(),
    b64(b"%PDF-1.4 short"),
    b64(gzip.compress(NOISE)),
    b64(gzip.compress(plain(NOTE).encode())[:-9]),
    b64(b"\x08\x01\x12\x09" + NAME.encode() + b"\x18\x02"),
    "{\\rtf1 \\'b9\\'cb}",
]


@pytest.mark.parametrize("value", BLOBS, ids=range(len(BLOBS)))
def test_a_blob_is_emptied(value):
    assert unedited(value) == ("", {Hint.REMOVED_BLOB: 1})


def test_what_lies_too_deep_is_emptied():
    value, hints = unedited(wrap(plain(NOTE), ["base64"] * 12))
    assert value == "" and hints == {Hint.REMOVED_BLOB: 1}


def test_the_file_name_in_a_gzip_header_goes():
    packed = io.BytesIO()
    with gzip.GzipFile("Vasquez.txt", "wb", fileobj=packed) as file:
        file.write(b"no findings")
    content = base64.b64decode(unedited(b64(packed.getvalue()))[0])
    assert b"Vasquez" not in content and gzip.decompress(content) == b"no findings"


def test_a_field_that_swells_is_refused():
    with pytest.raises(Unreadable, match="document_mib"):
        read_document("a.json", json.dumps([b64(gzip.compress(b"a " * 2**20))]), limits={"document_mib": 1})


def test_the_checks_see_through_the_wrapping():
    def document_of(inner):
        return read_document("a.json", json.dumps([wrap(json.dumps(inner), ["gzip"])]))

    before = document_of({"a": NAME})
    with pytest.raises(Held, match="structure"):
        check_structure(before, document_of({"a": NAME, "b": 1}))
    findings, edits = [ColumnFindings() for _ in before.columns], edits_replacing(before, NAME, "x")
    with pytest.raises(Held, match="residue"):
        check_residue(before, findings, edits, before, Matcher([], load_settings()))


REPEATED = ["<a ", '<a b="', "<!--", "</a", '{"', '{"a":', "&#", "Aa1+", "Aa1" * 30 + "\n", ";base64,", "MSH|^~\\&"]


@pytest.mark.parametrize("name", ["a.txt", "a.html", "a.hl7"])
def test_repetitive_text_takes_linear_time(name):
    for unit in REPEATED:
        started = time.process_time()
        read_document(name, "MSH|^~\\&|x\r" * name.endswith("hl7") + "x " + unit * (60_000 // len(unit)) + "</b>")
        assert time.process_time() - started < 1.5, unit
