"""Find the dictionary's values in text: an automaton for words, and a hash table for codes."""

import functools
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import pyarrow as pa

from medveil.schemas.findings import Detector, Reach, Span
from medveil.schemas.kinds import KEYS, NUMBERS, PEOPLE, Kind
from medveil.schemas.segments import Field, Form, ReadText
from medveil.schemas.settings import Settings
from medveil.transforms.batches import Joined, unmatched
from medveil.transforms.detect import context
from medveil.transforms.dictionary.canonical import canonical
from medveil.transforms.dictionary.code_table import CodeCollector, Known
from medveil.transforms.dictionary.pinyin import PinyinFinder
from medveil.transforms.dictionary.uids import UidFinder
from medveil.transforms.dictionary.words import WordFinder
from medveil.transforms.fields import lexicon
from medveil.transforms.fields.folding import HAN, LATIN, fold, has_han
from medveil.transforms.fields.vocabulary import may_hold_keys

if TYPE_CHECKING:
    from medveil.transforms.blueprints.spreading import Claims
    from medveil.transforms.dictionary.near import NearFinder

_CONFIDENCE = {Reach.EVERYWHERE: 0.9, Reach.IN_CONTEXT: 0.8}
_PINYIN_CONFIDENCE = 0.97  # outranks a label, so that the spelling gets its owner's pseudonym
_TITLE_WORD = re.compile("dr|mrs?|ms|miss")
_MOST_RUNS = 8
_FEW_TEXTS, _FEW_CHARACTERS, _MOST_RECENT = 64, 1000, 4096
# Cells that can hold no known value: a decimal, or a time on a date, which the residue check may have blotted out.
# A decimal with more digits may be a number that pandas gave a ".0".
_MEASUREMENT = re.compile(
    r"[-+<>]?\d{0,5}\.\d+|(?:\d{4}[-/]\d\d?[-/]\d\d?|0\ufffd0)(?:[ T]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?Z?)?"
)
_TITLE = re.compile("副?主任|医生|大夫|医师|护士|教授|院长|老师|先生|女士|小姐|阿姨|大爷|大妈|爷爷|奶奶")
_RUN = re.compile("[A-Za-z0-9]+")
_CHAIN = re.compile(
    r"(?<![A-Za-z0-9])(?=[A-Za-z_./-]{0,24}\d)(?=[A-Za-z0-9_./-]{6})[A-Za-z0-9]++(?:[-_./][A-Za-z0-9]++)*+"
)
_SPACED_NUMBER = re.compile(r"(?<![A-Za-z0-9])\(?\d{2,8}(?:(?:[ .-]|\) ?)\d{2,8}){1,4}[Xx]?(?![A-Za-z0-9])")
_LATIN_WORD = re.compile(rf"[{LATIN}][{LATIN}']*(?<!')")
_NAME_GAP = re.compile(r"(?:[ _.^-]|, ?|\r?\n| {2,3})(?:[A-Za-z]\.? )?")
_SPACED_NAME = re.compile(rf"(?=([{HAN}](?: {{1,3}}[{HAN}]{{1,2}}){{1,2}}))")


class Matcher:
    def __init__(self, tables: Iterable[pa.Table], settings: Settings) -> None:
        self.claims: Claims | None = None
        if settings.blueprint:
            from medveil.transforms.blueprints import spreading

            self.claims = spreading.Claims(tables := list(tables), settings.blueprint)
        self.people: dict[str, Known] = {}
        self.uids = UidFinder()
        self._recent: dict[Hashable, dict[int, list[Span]]] = {}
        self._phrases: dict[str, tuple[Known, str]] = {}
        kept = settings.identifiers.kept()
        coded = (KEYS | NUMBERS) - kept
        shared = {(kind.value, int(reach)): (kind, reach) for kind in Kind for reach in Reach}
        codes = CodeCollector(coded)
        rows = (
            row
            for table in map(codes.take_out, tables)
            for row in zip(*(table[name].to_pylist() for name in ("value", "spelling", "kind", "reach")), strict=True)
        )
        for value, spelling, name, reach in rows:
            known = kind, _ = shared[name, reach]
            if kind in PEOPLE:
                self.people[value] = known
            elif reach and kind in coded and value.isascii() and _CHAIN.fullmatch(value):
                codes.add(value, known)
            elif kind is Kind.UID:
                if not settings.dicom.retain_uids:
                    self.uids.add(value, known[1])
            elif reach and kind not in kept:
                phrase = fold(spelling).lower()
                self._phrases[phrase] = min((known, spelling), self._phrases.get(phrase, (known, spelling)))
        self._codes = codes.table()
        self.people = {value: known for value, known in self.people.items() if known[0] not in kept}
        self._chinese_names = {
            fold(value): value for value, known in self.people.items() if known[1] and has_han(value)
        }
        self._has_latin_names = not all(map(has_han, self.people))
        self._pinyin = PinyinFinder(
            [name for name in self._chinese_names.values() if self.people[name][1] is Reach.EVERYWHERE]
        )
        self._words = WordFinder({*self._chinese_names, *self._phrases})

    def find(self, texts: Sequence[str], field: Field) -> dict[int, list[Span]]:
        """Return the matches in some values of one field, by the value's index. They may overlap."""
        if len(texts) > _FEW_TEXTS or sum(map(len, texts)) > _FEW_CHARACTERS or field.on_page:
            return self._find(texts, field)
        # Small files of one kind ask the same again and again.
        if (found := self._recent.get(key := (field, *texts))) is None:
            if len(self._recent) > _MOST_RECENT:
                self._recent.clear()
            found = self._recent[key] = self._find(texts, field)
        return {index: spans.copy() for index, spans in found.items()}

    def _find(self, texts: Sequence[str], field: Field) -> dict[int, list[Span]]:
        is_cell = field.form in (Form.CELL, Form.NUMBER)
        numbers = unmatched(_MEASUREMENT.fullmatch, texts, r"^-?\d{0,5}\.\d+$") if is_cell else range(len(texts))
        joined = Joined([texts[number] for number in numbers])
        text = fold(joined.text)
        is_path = field.form is Form.PATH
        spans = [*self._find_codes(text, is_path), *self._find_words(text, is_path), *self._find_chinese_variants(text)]
        spans += self.uids.find(text, is_path)
        if self._has_latin_names:
            spans += self._find_latin_names(text, is_path)
        found = {numbers[at]: own for at, own in joined.share_out(spans).items()}
        for index, value in enumerate(texts) if field.on_page else ():
            if isinstance(value, ReadText) and (near := self._near.find(value)):
                found[index] = found.get(index, []) + near
        if is_cell and field.kind is None and may_hold_keys(field.name):
            keys = self._codes.look_up(texts)
            if field.name or len(keys) >= 0.8 * len(texts):
                found.update(
                    {index: [_span(0, len(texts[index]), known, texts[index])] for index, known in keys.items()}
                )
        if self.claims:
            return {
                index: going for index, own in found.items() if (going := self.claims.going(own, texts[index], field))
            }
        return found

    def namesakes(self, text: str) -> list[str]:
        """Return people whose names a text spells in pinyin."""
        return [name for _, _, bearers in self._pinyin.find(fold(text)) for name in bearers]

    @functools.cached_property
    def _near(self) -> "NearFinder":
        from medveil.transforms.dictionary.near import NearFinder

        return NearFinder(self.people, self._codes.spelt_out(), self._phrases)

    def _find_codes(self, text: str, is_path: bool) -> Iterator[Span]:
        if not self._codes:
            return
        candidates = [
            (*match.span(), "".join(filter(str.isalnum, match[0]))) for match in _SPACED_NUMBER.finditer(text)
        ]
        for chain in _CHAIN.finditer(text):
            if chain[0].isalnum():
                candidates.append((*chain.span(), chain[0]))
                continue
            runs = [run.span() for run in _RUN.finditer(text, *chain.span())]
            for number, (start, _) in enumerate(runs):
                candidates += ((start, end, text[start:end]) for _, end in runs[number : number + _MOST_RUNS])
        spellings = [spelling for _, _, code in candidates for spelling in (code, code.upper())]
        found = self._codes.look_up(spellings)
        for at, known in found.items():
            (start, end, _), code = candidates[at // 2], spellings[at]
            if not (at % 2 and at - 1 in found) and not context.is_in_a_decimal(text, start):
                is_as_written = end - start == len(code)
                if (
                    known[1] is Reach.EVERYWHERE
                    or (is_path and is_as_written)
                    or context.says_identifier(text, start, end)
                ):
                    yield _span(start, end, known, code)

    def _find_words(self, text: str, is_path: bool) -> Iterator[Span]:
        for start, end, word in self._words.find(text.lower()):
            if word in self._phrases:
                yield _span(start, end, *self._phrases[word])
                continue
            known = self.people[self._chinese_names[word]]
            is_plain = known[1] is Reach.EVERYWHERE and not (
                len(word) == 2 and context.straddles_words(text, start, end)
            )
            if is_plain or context.says_person(text, start, end) or (is_path and _stands_alone(text, start, end)):
                yield _span(start, end, known, self._chinese_names[word])

    def _find_chinese_variants(self, text: str) -> Iterator[Span]:
        """Find names in pinyin, as a surname with a title, and spaced out."""
        for start, end, bearers in self._pinyin.find(text):
            person = bearers[0] if len(bearers) == 1 else ""  # a shared spelling stands for none of them
            kind = self.people[person][0] if person else Kind.NAME
            yield Span(start, end, kind, Detector.DICTIONARY, _PINYIN_CONFIDENCE, person)
        for title in _TITLE.finditer(text):
            end = title.start()
            for start in (end - 2, end - 1):
                surname = text[max(0, start) : end]
                if (
                    surname in self.people
                    and surname in lexicon.SURNAMES
                    and context.is_surname(text, end - len(surname), end)
                ):
                    yield _span(end - len(surname), end, self.people[surname], surname)
        for match in _SPACED_NAME.finditer(text):
            for end in range(match.end(1), match.start() + 2, -1):
                name = self._chinese_names.get(text[match.start() : end].replace(" ", ""))
                if name and text[end - 1] != " " and (len(name) > 2 or _stands_alone(text, match.start(), end)):
                    yield _span(match.start(), end, self.people[name], name)
                    break

    def _find_latin_names(self, text: str, is_path: bool) -> Iterator[Span]:
        words = [
            (match.start(), match.start() + len(word), value)
            for match in _LATIN_WORD.finditer(text)
            if (value := (word := match[0].removesuffix("'s").removesuffix("'S")).casefold().replace("'", ""))
            in self.people
            and not text[match.end() : match.end() + 1].isdigit()
            and not text[match.start() - 1 : match.start()].isdigit()
        ]
        for number, (start, end, value) in enumerate(words):
            for last in range(number + 1, min(number + 4, len(words))):
                if not _NAME_GAP.fullmatch(text, words[last - 1][1], words[last][0]):
                    break
                parts = [word[2] for word in words[number : last + 1]]
                if all(len(part) < 3 for part in parts) or _TITLE_WORD.fullmatch(value):  # "to be" is not Tobe
                    continue
                spellings = (
                    canonical(Kind.NAME, text[start : words[last][1]]),
                    "".join(parts),
                    "".join([*parts[1:], value]),
                )
                if whole := next((spelling for spelling in spellings if spelling in self.people), None):
                    yield _span(start, words[last][1], self.people[whole], whole)
            known = self.people[value]
            if known[1] and not context.says_eponym(text, end):
                is_named = (
                    len(value) > 3 and value not in lexicon.ORDINARY_WORDS and context.is_capitalized_alone(text, start)
                )
                is_cued = text[start].isupper() and (
                    (is_named and lexicon.is_ordinary(value))
                    or context.says_person(text, start, end)
                    or (is_path and len(value) > 3)
                )
                if known[1] is Reach.EVERYWHERE or is_cued:
                    yield _span(start, end, known, value)


def _stands_alone(text: str, start: int, end: int) -> bool:
    return not has_han(text[max(0, start - 1) : start] + text[end : end + 1])


def _span(start: int, end: int, known: Known, value: str) -> Span:
    return Span(start, end, known[0], Detector.DICTIONARY, _CONFIDENCE.get(known[1], 0.8), value)
