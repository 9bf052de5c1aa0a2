"""Apply a part's edits, check the result, and stage it."""

import hashlib
from dataclasses import dataclass

from medveil.schemas.errors import Held
from medveil.schemas.findings import PartFindings
from medveil.schemas.report import Hint, Outcome, Status, Tally
from medveil.schemas.sources import Part
from medveil.transforms import storage
from medveil.transforms.deliver.checks import check_residue, check_structure
from medveil.transforms.deliver.naming import veiled_path
from medveil.transforms.formats.base import Rewritten
from medveil.transforms.formats.registry import read_with
from medveil.transforms.reading import OpenPart, changed_meanwhile, explain
from medveil.transforms.records import vault
from medveil.transforms.replace.editor import Editor
from medveil.transforms.workspace import Workspace


@dataclass(slots=True)
class Staged:
    """A rewritten part, waiting in the records folder. `file` is empty if it was stopped."""

    part: Part
    source_id: str
    outcome: Outcome
    file: str = ""


def stage_pack(pack: list[PartFindings], editor: Editor, renamed: dict[str, str], workspace: Workspace) -> list[Staged]:
    """The vault holds the way back for each part before this returns."""
    storage.make_private_folder(workspace.scratch("staged"))
    results, rows = [], []
    for found in pack:
        part, source_id = found.part, workspace.source_id(found.part.path)
        outcome = Outcome("", found.status, found.reason, tally=Tally(hints=found.hints.copy()))
        outcome.path = veiled_path(found, editor, Tally() if part.index else outcome.tally)
        if source_id in renamed:
            outcome.path, outcome.tally.hints[Hint.RENAMED] = renamed[source_id], int(not part.index)
        results.append(staged := Staged(part, source_id, outcome))
        if outcome.status is not Status.DELIVERED:
            continue
        try:
            content, reversals = rewrite(found, editor, outcome, workspace)
            path = workspace.scratch("staged", f"{source_id}-{part.index}")
            with storage.create(path) as file:
                file.write(content)
        except Exception as error:
            outcome.status, outcome.reason = explain(error)
        else:
            staged.file = path
            rows.append(vault.edits_row(source_id, part, outcome.format, content, reversals))
    vault.write_edits(workspace.records, workspace.ref.run_id, rows)
    return results


def rewrite(found: PartFindings, editor: Editor, outcome: Outcome, workspace: Workspace) -> Rewritten:
    opened = OpenPart(found.part, workspace)
    if hashlib.sha256(opened.content).digest() != found.digest:
        raise changed_meanwhile()
    outcome.format = opened.format.name
    before = opened.read(found.layout)
    edits = editor.edit(before.columns, found.columns, before.holds_chinese, outcome.tally)
    rewritten = before.write(edits)

    outcome.checks["structure"] = "failed"
    try:
        is_same = rewritten.content == opened.content
        after = before if is_same else read_with(opened.format, rewritten.content, opened.context, found.layout)
    except Exception:
        raise Held(
            "the structure check failed: it could not be read again once rewritten; please report this"
        ) from None
    check_structure(before, after)
    outcome.checks.update(structure="passed", residue="failed")
    check_residue(before, found.columns, edits, after, editor.matcher)
    outcome.checks["residue"] = "passed"
    return rewritten
