"""Helpers for tests. In a marked text, ⟦value⟧ must become a pseudonym, ⟪value⟫ other digits, and the rest stay."""

import io
import json
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

from medveil.pipelines import anonymize
from medveil.schemas.report import Report
from medveil.schemas.segments import Edit
from medveil.schemas.settings import load_settings
from medveil.transforms.fields.vocabulary import Vocabulary
from medveil.transforms.formats.base import HEAD_BYTES, Context
from medveil.transforms.formats.registry import find_format, read_with
from medveil.transforms.records.folder import RecordsFolder
from medveil.transforms.records.shards import read_shard

PSEUDONYM = re.compile(
    r"(?:化名|职工|证件|电话|邮箱|地址|社保|银行卡|机构|NAME|STAFF|ID|PHONE|EMAIL|ADDR|INS|CARD|ORG|CODE)-[0-9A-F]{10}"
)
# Invented, like every person and number in these tests.
NAME, DOCTOR, PHONE, ID = "顾秋萍", "温启航", "13605718842", "330102197111084523"
NO_TAGGER = {"tagger": {"model": "off"}}
NOTE = f"姓名：⟦{NAME}⟧\n联系电话：⟦{PHONE}⟧\n主诉：咳嗽两周。\n"


def plain(marked):
    return re.sub("[⟦⟧⟪⟫]", "", marked)


def marks(marked, output):
    """Assert that the output fits the marked text, and return what stands at the marks."""
    pattern = ""
    for number, piece in enumerate(re.split("([⟦⟪].*?[⟧⟫])", marked)):
        literal = re.escape(plain(piece))
        if number % 2 == 0:
            pattern += literal
        elif piece[0] == "⟦":
            pattern += f"({PSEUDONYM.pattern})"
        else:
            other_digits = re.sub(r"\d+", r"\\d+", literal)
            pattern += rf"((?!{literal}(?!\d)){other_digits})"
    match = re.fullmatch(pattern, output)
    assert match, f"\nwanted {marked[:800]!r}\ngot    {output[:800]!r}"
    return match.groups()


def shows(content, value):
    """Say whether the value can be read in the bytes, in a usual encoding or escaping, inside archives too."""
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return any(value in name or shows(archive.read(name), value) for name in archive.namelist())
    forms = [value.encode(codec) for codec in ("utf-8", "gb18030", "utf-16-le", "utf-16-be")]
    forms += [json.dumps(value).strip('"').encode(), value.encode("ascii", "xmlcharrefreplace")]
    return any(form in content for form in forms)


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else plain(content).encode())


def read_files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def contents_of(records, passphrase=None):
    """Open each sealed file of a records folder, and spell out the rows of its shards."""
    folder, contents = RecordsFolder(str(records)), {}
    if passphrase:
        folder.passphrase = passphrase
    for name, stored in folder.sealed_files(but=["index"]):
        content = folder.unseal(name, stored)
        contents[name] = repr(read_shard(folder, folder.path(name))).encode() if name.endswith(".avro") else content
    return contents


@dataclass
class Result:
    report: Report
    output: Path
    records: Path

    def bytes(self, name):
        assert (self.output / name).is_file(), [
            (entry.path, entry.reason) for entry in self.report.files if entry.reason
        ]
        return (self.output / name).read_bytes()

    def text(self, name, codec="utf-8"):
        return self.bytes(name).decode(codec)

    def reason(self, name):
        """Assert that the file was not delivered, and return why."""
        assert not (self.output / name).exists()
        (entry,) = [entry for entry in self.report.files if entry.path == name]
        assert entry.status != "delivered"
        return entry.reason

    def hints(self):
        return {hint.code: hint.count for hint in self.report.hints}


def run(home, files, /, output="out", **options):
    """Add the files to home/in, and run the whole graph. A run costs a second, so give it many files."""
    (home / "in").mkdir(parents=True, exist_ok=True)
    write_files(home / "in", files)
    return Result(anonymize(home / "in", home / output, **options), home / output, home / "_medveil")


def context_for(name, **config):
    settings = load_settings(config)
    return Context(name, settings, Vocabulary(settings.policy))


def read_document(name, content, **config):
    """Read with the format alone, without the graph."""
    content = content if isinstance(content, bytes) else content.encode()
    return read_with(find_format(name, content[:HEAD_BYTES]), content, context_for(name, **config))


def edits_replacing(document, old, new):
    """Return the edits that replace a text wherever a value of the document holds it."""
    return [
        {
            index: [Edit(*match.span(), new) for match in re.finditer(re.escape(old), value)]
            for index, value in enumerate(column.values)
            if old in value
        }
        for column in document.columns
    ]
