"""What workbooks and Word documents have in common: a package of parts, each of which is checked or left out."""

import dataclasses
import posixpath
import re
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping

from medveil.schemas.errors import Held, Unreadable
from medveil.schemas.records import Reversal
from medveil.schemas.report import Hint
from medveil.schemas.segments import Edit, Edits, Field, Form
from medveil.transforms.formats.base import Context, Document, Rewritten
from medveil.transforms.formats.office import attachments
from medveil.transforms.formats.office.authors import read_properties
from medveil.transforms.formats.office.links import add_link
from medveil.transforms.formats.office.package import SAVE_AGAIN, pack
from medveil.transforms.formats.office.part import XmlPart
from medveil.transforms.formats.office.pictures import open_picture
from medveil.transforms.formats.office.relationships import (
    CONTENT_TYPES,
    Relationship,
    forget_content_types,
    forget_references,
    read_relationships,
    rels_name,
)
from medveil.transforms.formats.office.sweep import Sweep
from medveil.transforms.formats.rows.model import cannot_cut
from medveil.transforms.formats.splicing import ColumnBuilder

# Reads an embedded file, or returns None if no format can vouch for it.
OpenEmbedded = Callable[[bytes, Context], Document | None]

_PART_NAME = Field(form=Form.PATH, position=-1)
_WITH_PSEUDONYMS = (".xml", ".rels", ".vml", ".xlsx", ".docx")
_MACROS = re.compile(r"(?i)macroEnabled(?:Template)?\.main|macrosheet")


class OfficeDocument(Document):
    """Parts are keyed by their names in lower case, as Office compares them."""

    def __init__(self, contents: dict[str, bytes], context: Context, open_embedded: OpenEmbedded) -> None:
        super().__init__()
        self.context, self.builder = context, ColumnBuilder(self.columns)
        self.parts: dict[str, XmlPart] = {}
        self.embedded: dict[str, Document] = {}
        self._pictures: dict[str, tuple[Document, int]] = {}  # each with its first column
        self._first_columns: dict[str, int] = {}  # of the embedded documents
        self._order = {name.lower(): name for name in contents}
        self._swapped: dict[str, tuple[bytes, bytes | None]] = {}  # what a part held, and what takes its place
        if len(self._order) < len(contents) or CONTENT_TYPES not in contents:
            raise Unreadable(f"it is a zip, but not a sound Office file; {SAVE_AGAIN}")
        if _MACROS.search(contents[CONTENT_TYPES].decode("latin-1")) or any("vbaproject" in key for key in self._order):
            raise Unreadable("it is macro-enabled, and macros cannot be checked; save it as .xlsx or .docx")
        for name in list(contents):
            self._open(name, contents.pop(name), open_embedded)
        self._relationships = {
            key: read_relationships(part) for key, part in self.parts.items() if key.endswith(".rels")
        }
        self._forget_removed()
        self.holds_chinese = all(part.source.holds_chinese for part in self.parts.values()) and all(
            inner.holds_chinese for inner in self.embedded.values()
        )

        main = next(iter(self.related("", "officeDocument")), None)
        if main is None:
            raise Unreadable("its main part is missing; export it again")
        own_structure = self.read_parts(main)
        self._sweep()
        inner_structures = tuple(inner.structure for inner in self.embedded.values())
        self.structure = tuple(self._kept()), own_structure, inner_structures

    @abstractmethod
    def read_parts(self, main: XmlPart) -> Hashable:
        """Claim what this sort of document knows the meaning of. Return what must not change."""

    @abstractmethod
    def prepare(self, edits: Edits) -> dict[str, Iterable[Edit]]:
        """Bring the edits into step with each other. Return those raw edits that no splicer makes, by part name."""

    def relationships(self, name: str) -> list[Relationship]:
        return self._relationships.get(rels_name(name), [])

    def related(self, name: str, kind: str) -> list[XmlPart]:
        targets = (link.target for link in self.relationships(name) if link.type == kind)
        return [self.parts[target] for target in targets if target in self.parts]

    def rooted(self, *local_names: str) -> list[XmlPart]:
        return [part for part in self.parts.values() if part.root.local_name in local_names]

    def _kept(self) -> list[str]:
        return [key for key in self._order if key not in self._swapped or self._swapped[key][1]]

    def _open(self, name: str, content: bytes, open_embedded: OpenEmbedded) -> None:
        key, placeholder = name.lower(), attachments.placeholder_for(name)
        if self.context.is_restoring and not key.endswith(_WITH_PSEUDONYMS):
            self._swapped[key] = content, content
            return
        if attachments.is_trace(name) and not self.context.is_restoring:
            self._swapped[key] = content, None
            return
        # Written pictures were checked as they were written.
        if (
            placeholder not in (None, content)
            and not self.context.is_rereading
            and (picture := open_picture(content, self.context))
        ):
            self._pictures[key] = picture, len(self.columns)
            self.columns += picture.columns
            self._swapped[key] = content, content
            return
        if not placeholder and not attachments.is_uncheckable(name):
            if key.endswith((".xml", ".rels", ".vml", ".psmdcp")):
                try:
                    self.parts[key] = XmlPart(name, content, self.builder, self.context.settings.limits.nesting_levels)
                    return
                except Unreadable:
                    if key.endswith(".rels") or name == CONTENT_TYPES or re.match(r"(?:xl|word)/.*\.xml", key):
                        raise
            elif inner := open_embedded(content, dataclasses.replace(self.context, name=posixpath.basename(name))):
                self.embedded[key], self._first_columns[key] = inner, len(self.columns)
                self.columns += inner.columns
                self.hints += inner.hints
                return
        self._swapped[key] = content, content if self.context.is_restoring else placeholder
        if content != placeholder and not key.endswith(".rels"):
            self.hints[Hint.REMOVED_OBJECT] += 1

    def _forget_removed(self) -> None:
        for key, (_, placeholder) in list(self._swapped.items()):
            if not placeholder and (rels := self.parts.pop(rels_name(key), None)):
                self._swapped[rels_name(key)] = rels.source.encode(rels.text), None
                del self._relationships[rels_name(key)]
        removed = self._order.keys() - self._kept()
        forget_content_types(self.parts[CONTENT_TYPES.lower()], removed)
        owners = {rels_name(key): part for key, part in self.parts.items()}
        for key, links in self._relationships.items():
            gone = [link for link in links if link.target in removed]
            for link in gone:
                self.parts[key].drop(link.element)
            if key in owners:
                forget_references(owners[key], (link.id for link in gone))

    def _sweep(self) -> None:
        for key, links in self._relationships.items():
            for link in links:
                target = self.parts[key].attribute(link.element, "Target")
                if link.target in self._order or (target and target[0].start in self.parts[key].claimed):
                    self.parts[key].claim(target)
                else:
                    add_link(self.parts[key], target)
        for part in self.parts.values():
            read_properties(part)
            Sweep(part, self.context.vocabulary).run()
        names = (word for key in self._kept() for word in attachments.unusual_names(self._order[key]))
        self._name_places = [self.builder.add(_PART_NAME, word) for word in names]

    def _source_with(self, texts: Mapping[str, str]) -> bytes:
        """Pack the file as it came, but for the texts of some parts, which are given by name."""
        if self.embedded or self.rooted("chartSpace", "pivotCacheDefinition"):
            raise cannot_cut("its charts, pivot tables or embedded files may repeat them")
        contents = {key: old for key, (old, _) in self._swapped.items()}
        contents |= {key: part.source.encode(texts.get(part.name, part.text)) for key, part in self.parts.items()}
        return pack({name: contents[key] for key, name in self._order.items()})

    def write(self, edits: Edits) -> Rewritten:
        contents, reversals = self.write_parts(edits)
        return Rewritten(pack(contents), reversals)

    def write_parts(self, edits: Edits) -> tuple[dict[str, bytes], list[Reversal]]:
        if self.context.is_restoring:
            for part in self.parts.values():
                part.edits.clear()
        elif any(index in edits[number] for number, index in self._name_places):
            raise Held(f"a part inside it is named after an identifier; {SAVE_AGAIN}")
        edits = [dict(own) for own in edits]
        raw_edits = self.prepare(edits)
        contents: dict[str, bytes] = {}
        reversals: list[Reversal] = []
        for key, name in self._order.items():
            if key in self.parts:
                contents[name], reversal = self.parts[key].write(edits, raw_edits.pop(name, ()))
                reversals.append(reversal)
            elif key in self.embedded:
                inner, first = self.embedded[key], self._first_columns[key]
                contents[name], own = inner.write(edits[first : first + len(inner.columns)])
                reversals += (back._replace(place=posixpath.join(name, back.place).rstrip("/")) for back in own)
            else:
                old, new = self._swapped[key]
                if key in self._pictures:
                    picture, first = self._pictures[key]
                    new = picture.write(edits[first : first + len(picture.columns)]).content
                reversals.append(attachments.swapped(name, old, new or b""))
                if new:
                    contents[name] = new
        return contents, reversals
