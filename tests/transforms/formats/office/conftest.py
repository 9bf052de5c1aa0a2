import io
import zipfile

import pytest
import xlsxwriter
from lxml import etree
from support import edits_replacing, read_document

from medveil.transforms.records import vault


class Office:
    """Build, take apart and rewrite Office files."""

    @staticmethod
    def parts(content):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    @staticmethod
    def saved(document):
        buffer = io.BytesIO()
        document.save(buffer)
        return buffer.getvalue()

    @staticmethod
    def workbook(fill, **options):
        buffer = io.BytesIO()
        with xlsxwriter.Workbook(buffer, options or {"in_memory": True}) as book:
            fill(book)
        return buffer.getvalue()

    def patched(self, content, changes):
        """A change is a part's new content, or an old and a new text in it."""
        parts = self.parts(content)
        for name, change in changes.items():
            if isinstance(change, tuple):
                assert change[0].encode() in parts[name]
                change = parts[name].decode().replace(*change, 1)
            parts[name] = change.encode() if isinstance(change, str) else change
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, part in parts.items():
                archive.writestr(name, part)
        return buffer.getvalue()

    def rewritten(self, name, content, old, new):
        """Replace a text, and check what holds for every rewrite: it is well-formed, reads alike, and can be undone."""
        document = read_document(name, content)
        result = document.write(edits_replacing(document, old, new))
        assert read_document(name, result.content).structure == document.structure
        before, after = self.parts(content), self.parts(result.content)
        for part, data in after.items():
            if part.endswith((".xml", ".rels", ".vml")):
                etree.fromstring(data)
        own = [reversal for reversal in result.reversals if reversal.place in before]
        assert {name for name in before if name.endswith(".xml")} <= {reversal.place for reversal in own}
        for reversal in own:
            delivered = after.get(reversal.place, b"").decode(reversal.encoding).removeprefix("\ufeff")
            assert vault.revert(delivered, reversal) == before[reversal.place].decode(reversal.encoding).removeprefix(
                "\ufeff"
            )
        return result.content


@pytest.fixture(scope="session")
def office():
    return Office()
