"""Score the main job on a labelled sample."""

import os
import tempfile
from pathlib import Path
from typing import Any

from medveil.pipelines.launch import anonymize
from medveil.pipelines.preflight import PathLike
from medveil.schemas.evaluation import Evaluation
from medveil.transforms.evaluate.samples import load_sample
from medveil.transforms.evaluate.scoring import edited_places, score_note
from medveil.transforms.records.folder import RecordsFolder
from medveil.transforms.records.vault import read_edits


def evaluate(sample: PathLike, **options: Any) -> Evaluation:
    """Run the real job with a throwaway key, and read its edits from the vault. `options` are `anonymize`'s."""
    notes, scores = load_sample(Path(sample)), Evaluation()
    with tempfile.TemporaryDirectory(prefix="medveil-") as private:
        source = Path(private, "sample")
        source.mkdir()
        for number, note in enumerate(notes):
            (source / f"{number}.txt").write_bytes(note.text.encode())
        anonymize(source, Path(private, "output"), **options)
        rows = read_edits(RecordsFolder(os.path.join(private, "_medveil")))
        edits = {os.fsdecode(row["source_path"][0]): list(edited_places(row["reversals"][0])) for row in rows}
    for number, note in enumerate(notes):
        score_note(note, edits.get(f"{number}.txt"), scores)
    scores.by_kind = dict(sorted(scores.by_kind.items()))
    return scores
