"""Edit and check a pack as a run would, and keep only the figures."""

from collections import Counter

from medveil.schemas.findings import PartFindings
from medveil.schemas.report import Outcome, Status, Tally
from medveil.schemas.scan import StoppedFile
from medveil.schemas.settings import Identifiers, Policy, Quasi, Settings
from medveil.schemas.sources import Part, Role, SourcePath
from medveil.transforms.deliver.naming import veil_names
from medveil.transforms.deliver.rewriting import Staged, rewrite
from medveil.transforms.detect.finder import Finder
from medveil.transforms.model.cutting import encodable
from medveil.transforms.pins.pinned import Pinned
from medveil.transforms.pseudonyms.codes import Codes
from medveil.transforms.reading import OpenPart, explain, names_column
from medveil.transforms.replace.editor import Editor
from medveil.transforms.scan.describing import Description
from medveil.transforms.scan.totals import SeenShape, Totals
from medveil.transforms.scan.vouching import Voucher
from medveil.transforms.workspace import Workspace

# A pseudonym from a key that is thrown away would tell nobody anything.
_REDACTING = Settings(
    identifiers=Identifiers.model_validate(dict.fromkeys(Identifiers.model_fields, "redact")),
    quasi=Quasi(dates="redact"),
    policy=Policy(codes="random"),
)


class Rehearsal:
    def __init__(self, editor: Editor, finder: Finder, workspace: Workspace) -> None:
        self._editor, self._workspace = editor, workspace
        first_run = workspace.job.started.date()
        self._redactor = Editor(_REDACTING, editor.matcher, Codes(workspace.key, []), workspace.key, "en", first_run)
        self._finder, self._archives = finder, dict[SourcePath, str]()
        self._voucher = Voucher(finder, editor.matcher, workspace.vocabulary)
        self._pinned = Pinned(workspace.settings, workspace.vocabulary) if workspace.settings.pins else None
        self.totals = Totals()

    def add(self, found: PartFindings) -> StoppedFile | None:
        """Return what would stop the part."""
        part, tally = found.part, Tally(hints=found.hints.copy())
        path = self._path_of(found)
        outcome = Outcome(path, found.status, found.reason, tally=tally)
        if part.role is Role.DOCUMENT and found.status is not Status.EXCLUDED:
            try:
                if found.digest:
                    self._describe(found, path)
                if found.status is Status.DELIVERED:
                    staged = Staged(part, self._workspace.source_id(part.key), [], outcome)
                    rewrite(found, self._editor, staged, self._workspace)
            except Exception as error:
                outcome.status, outcome.reason = explain(error)
        if outcome.status is Status.EXCLUDED:
            return None
        self.totals.documents += part.role is Role.DOCUMENT and not part.index
        self.totals.hints.update(tally.hints)
        self.totals.shared_hints |= tally.shared_hints
        return StoppedFile(path=path, status=outcome.status, reason=outcome.reason) if outcome.is_missing else None

    def _path_of(self, found: PartFindings) -> str:
        own, outer = "/".join(veil_names(found, self._redactor, Tally()).names), found.part.path[:-1]
        if outer and outer not in self._archives:  # its findings may be in another pack
            (names,) = self._finder.find([(names_column(outer), Counter())])
            self._archives[outer] = self._path_of(PartFindings(Part(outer, 0), names))
        return encodable(f"{self._archives[outer]}/{own}" if outer else own)

    def _describe(self, found: PartFindings, path: str) -> None:
        opened = OpenPart(found.part, self._workspace)
        document, replaced = opened.read(found.layout), []
        for column, findings in zip(document.columns, found.columns, strict=True):
            self._editor.edit([column], [findings], document.holds_chinese, tally := Tally())
            replaced.append(tally.by_kind)
            self.totals.replaced.update(tally.by_kind)
        shape = SeenShape(path, files=not found.part.index)
        own = Description(
            document.columns, found.columns, replaced, opened.context.stem, self._voucher, self._pinned, self._workspace
        )
        lines = own.lines
        if opened.format.name == "dicom":
            from medveil.transforms.scan.attributes import describe_attributes

            is_head = found.part.count > 1
            lines = [] if found.part.index else list(describe_attributes(opened.content, is_head, opened.context))
            own.places.clear()
        for line, figures in lines:
            shape.count(line, figures)
        self.totals.pins.add(own.pins)
        self.totals.add_shape((opened.format.name, frozenset(own.places)), shape)
