"""Print the figures of docs/accuracy.md. It shows no mistakes, so that the blind notes stay blind."""

import tempfile
import time
from pathlib import Path

from medveil.pipelines import anonymize, evaluate
from medveil.runners.terminal import score_sheet
from medveil.transforms.evaluate.samples import load_sample
from medveil.transforms.evaluate.scoring import edited_places
from medveil.transforms.fields.folding import fold
from medveil.transforms.records.folder import RecordsFolder
from medveil.transforms.records.vault import read_edits
from medveil.transforms.tagger.built_in import BuiltInTagger

HERE = Path(__file__).parent


def lost_characters(prose: Path) -> tuple[int, int]:
    """Return how many characters were replaced in paragraphs that hold no identifier, and of how many."""
    paragraphs = prose.read_text("utf-8").splitlines()
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "in").mkdir()
        for number, paragraph in enumerate(paragraphs):
            Path(scratch, "in", f"{number}.txt").write_text(paragraph, "utf-8")
        anonymize(Path(scratch, "in"), Path(scratch, "out"))
        rows = read_edits(RecordsFolder(str(Path(scratch, "_medveil"))))
        lost = sum(end - start for row in rows for start, end, _ in edited_places(row["reversals"][0]))
    return lost, sum(map(len, paragraphs))


def characters_a_second(sample: Path) -> float:
    tagger, texts = BuiltInTagger(), [fold(note.text) for note in load_sample(sample)] * 20
    began = time.process_time()
    tagger.tag(texts)
    return sum(map(len, texts)) / (time.process_time() - began)


if __name__ == "__main__":
    for language in ("zh", "en"):
        blind = HERE / "blind" / f"{language}.txt"
        for model in ("off", "built-in"):
            scores = evaluate(blind, config={"tagger": {"model": model}})
            print(f"\n== {language}, tagger {model}\n{score_sheet(scores.model_copy(update={'mistakes': []}))}")
        print("Clean prose: {} of {} characters lost.".format(*lost_characters(HERE / "clean" / f"{language}.txt")))
        print(f"Tagger: {characters_a_second(blind):,.0f} characters a second on one core.")
