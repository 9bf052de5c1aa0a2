"""Masks leave enough to recognize a value that one already knows."""

import re

from medveil.schemas.kinds import WORDS, Kind


def mask(kind: Kind, text: str, star: str = "*") -> str:
    if kind is Kind.EMAIL and "@" in text:
        local, _, domain = text.rpartition("@")
        return f"{local[:1]}{star * 3}@{domain}"
    places = [index for index, character in enumerate(text) if character.isalnum()]
    if kind in WORDS:
        initials = [word.start() for word in re.finditer(r"[A-Za-zÀ-ɏ']{2,}", text)] if kind is not Kind.ADDRESS else []
        shown = initials or places[: len(places) > 1]
    else:
        shown = [*places[:3], *places[-4:]] if len(places) >= 11 else places[-2:] if len(places) >= 6 else []
    hidden = set(places) - set(shown)
    return "".join(star if index in hidden else character for index, character in enumerate(text))
