"""A file's own patient, wherever its text repeats them.

The dictionary does not spread short numbers or ordinary words, as they may mean anything in another file.
In the header that names them, they mean the patient.
"""

import re
from collections.abc import Callable

from medveil.schemas.segments import Edit, Edits
from medveil.transforms.fields import lexicon
from medveil.transforms.fields.folding import LATIN

Renewal = Callable[[Edits], str]  # gives a value's new text

_LATIN_LETTER = re.compile(f"[{LATIN}]")


class Echoes:
    def __init__(self) -> None:
        self._known: dict[str, Renewal] = {}

    def add(self, text: str, renewal: Renewal) -> None:
        self._known.setdefault(text.lower(), renewal)

    def join(self, value: str, own: list[Edit], edits: Edits, is_free_text: bool) -> list[Edit]:
        """Add to a value's own edits. Outside free text, a name that is an ordinary word is that word."""
        lowered, found = value.lower(), list(own)
        for text in sorted((text for text in self._known if text in lowered), key=len, reverse=True):
            if not is_free_text and _may_be_a_term(text):
                continue
            new = self._known[text](edits)
            if new.lower() == text:  # the settings keep it
                continue
            for match in re.finditer(_pattern(text), value, re.I):
                if not any(edit.start < match.end() and match.start() < edit.end for edit in found):
                    found.append(Edit(*match.span(), new))
        return sorted(found)


def _may_be_a_term(text: str) -> bool:
    return text.isalpha() and ((len(text) < 5 and text.isascii()) or lexicon.is_ordinary(text))


def _pattern(text: str) -> str:
    def run_of(character: str) -> str:
        return r"\d" if character.isdigit() else f"[{LATIN}]" if _LATIN_LETTER.match(character) else r"\0"

    return f"(?<!{run_of(text[0])}){re.escape(text)}(?!{run_of(text[-1])})"
