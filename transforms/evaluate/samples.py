"""Read labelled notes: text with ⟦kind|text⟧ marks, or JSON Lines with spans."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from medveil.schemas.errors import Unreadable, WrongCall
from medveil.schemas.evaluation import LabelledNote, Mark
from medveil.transforms.formats.decoding import decode

_MARK = re.compile(r"⟦(\w+)\|([^⟦⟧]+)⟧")
_LONGEST_NOTE = 100_000  # so that each is read as one part
_BETWEEN_NOTES = re.compile(r"(?m)^===.*\n?")


def load_sample(path: Path) -> list[LabelledNote]:
    if not path.exists():
        raise WrongCall(f"The sample {path} does not exist.")
    files = (
        [file for file in sorted(path.rglob("*")) if file.suffix.lower() in (".txt", ".jsonl")]
        if path.is_dir()
        else [path]
    )
    notes: list[LabelledNote] = []
    for file in files:
        try:
            content = decode(file.read_bytes()).body
        except Unreadable as error:
            raise WrongCall(f"{file} cannot be read: {error}.") from None
        notes += (_span_notes if file.suffix.lower() == ".jsonl" else _marked_notes)(file.name, content)
    if not any(note.marks for note in notes):
        raise WrongCall(f"{path} has no labels. Mark each identifier in the text, as in ⟦name|Ada Quill⟧.")
    if any(len(note.text) > _LONGEST_NOTE for note in notes):
        raise WrongCall(f"A note has more than {_LONGEST_NOTE:,} characters. Put a line of === between the notes.")
    return notes


def _marked_notes(file: str, content: str) -> Iterator[LabelledNote]:
    for number, marked in enumerate(filter(str.strip, _BETWEEN_NOTES.split(content)), 1):
        marks, removed = [], 0
        for match in _MARK.finditer(marked):
            start = match.start() - removed
            marks.append(Mark(start, start + len(match[2]), match[1].lower()))
            removed += len(match[0]) - len(match[2])
        text = _MARK.sub(r"\2", marked)
        if "⟦" in text or "⟧" in text:
            raise WrongCall(f"Note {number} of {file} has a broken mark. Write each as ⟦kind|text⟧, and nest none.")
        yield LabelledNote(f"{file}#{number}", text, marks)


def _span_notes(file: str, content: str) -> Iterator[LabelledNote]:
    for number, line in enumerate(content.split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            marks = [Mark(int(start), int(end), kind.lower()) for start, end, kind in row["spans"]]
            is_sound = isinstance(row["text"], str) and all(
                0 <= start < end <= len(row["text"]) for start, end, _ in marks
            )
        except (ValueError, KeyError, TypeError, AttributeError):
            is_sound = False
        if not is_sound:
            raise WrongCall(f'Line {number} of {file} must be {{"text": …, "spans": [[start, end, kind], …]}}.')
        yield LabelledNote(f"{file}#{number}", row["text"], marks)
