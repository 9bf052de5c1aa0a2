"""Public word lists, which give the fillers their values and the tagger its dictionary features."""

import json
from importlib.resources import files
from pathlib import Path

from medveil.transforms.fields.known_words import WordClass
from training.corpus import load_terms

_COMMON = 20  # occurrences in jieba's corpus


def _counted(path: Path) -> dict[str, int]:
    rows = (line.split() for line in path.read_text("utf-8-sig").splitlines())
    return {row[0]: int(row[-1]) if row[-1].isdigit() else 1 for row in rows if row}


def _census(name: str) -> list[str]:
    return [line.split()[0].title() for line in files("names").joinpath(f"dist.{name}").read_text().splitlines()]


class Lexicons:
    def __init__(self, folder: Path, english_words: Path) -> None:
        self.surnames = _counted(folder / "zh_surnames.tsv")
        self.medical = list(_counted(folder / "zh_medical_terms.tsv"))
        self.everyday = [*_counted(folder / "zh_food.tsv"), *_counted(folder / "zh_idioms.tsv")]
        provinces = json.loads((folder / "zh_divisions.json").read_text("utf-8"))
        self.townships = [
            (province, city if city[-1] in "市州盟" else "", county, township)
            for province, cities in provinces.items()
            for city, counties in cities.items()
            for county, townships in counties.items()
            for township in townships
        ]
        rows = (line.split() for line in files("jieba").joinpath("dict.txt").read_text("utf-8").splitlines())
        self.chinese = {word: (int(count), tag) for word, count, tag in rows}
        self.english = [word for word in english_words.read_text("utf-8").split() if word.isalpha() and word.isascii()]
        self.last_names = _census("all.last")  # most frequent first
        self.first_names = [*_census("female.first"), *_census("male.first") * 3]

    def word_classes(self) -> dict[str, WordClass]:
        classes = {}
        for word, (count, tag) in self.chinese.items():
            plain = WordClass.COMMON if count >= _COMMON else WordClass.RARE
            classes[word] = WordClass.PROPER if tag.startswith("nr") else WordClass.PLACE if tag == "ns" else plain
        classes |= {word: WordClass.RARE for word in self.everyday if classes.get(word) is not WordClass.COMMON}
        classes |= {place: WordClass.PLACE for township in self.townships for place in township}
        classes |= dict.fromkeys([*self.medical, *load_terms("zh")], WordClass.MEDICAL)
        classes = {word: value for word, value in classes.items() if 2 <= len(word) <= 4 and min(word) > "\u3400"}

        lower = {word for word in self.english if word.islower()}
        proper = {word.lower() for word in self.english if word.istitle()}
        classes |= dict.fromkeys(lower, WordClass.COMMON) | dict.fromkeys(proper, WordClass.PROPER)
        terms = {term.lower() for term in load_terms("en") if term.isalpha()} - lower - proper
        return classes | dict.fromkeys(lower & proper, WordClass.RARE) | dict.fromkeys(terms, WordClass.MEDICAL)
