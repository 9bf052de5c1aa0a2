"""Search earlier deliveries for the identifiers that were learnt since."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from medveil.schemas.errors import Held, Unreadable
from medveil.schemas.findings import Detector, PartFindings, Span
from medveil.schemas.kinds import Kind
from medveil.schemas.records import moment_of
from medveil.schemas.report import Status
from medveil.schemas.segments import Column, Edit, apply_edits
from medveil.schemas.settings import Policy
from medveil.transforms.detect.by_policy import PolicyValues
from medveil.transforms.dictionary.canonical import canonical
from medveil.transforms.dictionary.entries import Allowed, is_unsaved
from medveil.transforms.dictionary.matcher import Matcher
from medveil.transforms.overlaps import resolve_overlaps
from medveil.transforms.reading import names_column, read_again, split_names
from medveil.transforms.records.vault import run_of
from medveil.transforms.review.rulings import spelling_of
from medveil.transforms.workspace import Workspace


def learnt_at(dictionary: pa.Table, run_id: str) -> pa.ChunkedArray:
    """Return for each value the moment of the run that found it, or that let it spread further."""
    return pc.if_else(is_unsaved(dictionary), moment_of(run_id), dictionary["saved_at"])


def may_have_learnt(workspace: Workspace) -> bool:
    """Tell whether the records may know something that the last run into this output did not."""
    if workspace.decisions.rulings or workspace.ref.tells_patients_apart:
        return True
    last = max(workspace.job.finished_runs, default="")
    return any(run_of(shard) > last for shard in workspace.earlier_shards("mappings-"))


class Rechecker:
    def __init__(self, workspace: Workspace, dictionary: Iterable[pa.Table]) -> None:
        self._workspace = workspace
        # The whole dictionary, since a new name may be made of known parts.
        self._matcher = Matcher(dictionary, workspace.settings)
        self._allowed = Allowed(workspace.settings).by_kind
        # The steward may name a value that the dictionary cannot match, or passed over.
        ruled = [one for one in workspace.decisions.rulings.values() if one.action == "replace" and one.is_everywhere]
        self._denied = PolicyValues(Policy(deny_values={ruling.text: ruling.kind for ruling in ruled}))
        self._ruled_at = {spelling_of(ruling.text): ruling.moment for ruling in ruled}
        self._learnt: dict[str, int] = {}
        since = max(map(moment_of, workspace.job.finished_runs), default=0)
        for table in dictionary:
            moments = learnt_at(table, workspace.ref.run_id)
            is_recent = pc.greater(moments, since)
            values = table["value"].filter(is_recent).to_pylist()
            for value, moment in zip(values, moments.filter(is_recent).to_pylist(), strict=True):
                self._learnt[value] = max(moment, self._learnt.get(value, 0))
        self._newest = max(self._learnt.values(), default=0)

    def newest_in(self, found: PartFindings) -> int:
        """Return the moment at which the newest identifier in a part was learnt, or 0."""
        part, columns = found.part, [names_column(found.part.path)]
        try:
            if found.status is not Status.DELIVERED:
                raise Unreadable(found.reason)
            columns += read_again(found, self._workspace).columns
        except Exception as error:
            # A source is redone, and fails with its reason. An output may have been set aside by an earlier attempt.
            if not part.in_output or isinstance(error, FileNotFoundError):
                return moment_of(self._workspace.ref.run_id)
            if not isinstance(error, Held | Unreadable):
                raise
        return max((self._moment_of(span, text) for column in columns for text, span in self._find(column)), default=0)

    def blotted_path(self, path: str) -> str:
        """Make an earlier delivery's path fit for the report."""
        column = names_column((path,))
        found = self._matcher.find(column.values, column.field)
        names = []
        for index, (stem, suffix) in enumerate(split_names((path,))):
            spans = resolve_overlaps(found.get(index, []), stem)
            names.append(apply_edits(stem, (Edit(span.start, span.end, "[…]") for span in spans)) + suffix)
        return "/".join(names)

    def _find(self, column: Column) -> Iterable[tuple[str, Span]]:
        label = self._workspace.vocabulary.of_field(column.field)
        if label and label.kind is Kind.KEEP:
            return ()
        found = self._matcher.find(column.values, column.field)
        for index, value in enumerate(column.values) if self._denied else ():
            found.setdefault(index, []).extend(self._denied.find(value))
        return ((column.values[index], span) for index, spans in found.items() for span in spans)

    def _moment_of(self, span: Span, text: str) -> int:
        if span.detector is Detector.POLICY:
            return self._ruled_at[spelling_of(text[span.start : span.end])]
        if span.kind is Kind.NAME and not span.stands_for:  # pinyin that several people share
            return self._newest
        value = canonical(span.kind, span.stands_for or text[span.start : span.end])
        return 0 if value in self._allowed[span.kind] else self._learnt.get(value, 0)
