"""Group public word vectors, so that the tagger knows that Santyl is like a drug and Iker like a name."""

from pathlib import Path
from typing import NamedTuple

import torch
from spacy.vocab import Vocab

from medveil.transforms.fields.folding import has_han
from medveil.transforms.tagger.tokens import CLUSTERS

_ROUNDS, _SAMPLE = 4, 60_000


class Clusters(NamedTuple):
    of_word: dict[str, int]  # from 1; an English word is listed in lower case, and again with a capital
    centres: torch.Tensor  # the Chinese ones, then the English ones


def _nearest(vectors: torch.Tensor, centres: torch.Tensor) -> torch.Tensor:
    return torch.cat([(chunk @ centres.T).argmax(1) for chunk in vectors.split(10_000)])


def _cluster(model: Path, is_chinese: bool) -> tuple[dict[str, int], torch.Tensor]:
    vocabulary = Vocab().from_disk(next(model.rglob("vocab")))
    rows = {vocabulary.strings[key]: row for key, row in vocabulary.vectors.key2row.items()}
    if is_chinese:
        rows = {word: row for word, row in rows.items() if 2 <= len(word) <= 4 and all(map(has_han, word))}
    else:
        # The most frequent spelling comes last, and so speaks for a word's capitalized forms.
        words = [word for word in sorted(rows, key=rows.__getitem__, reverse=True) if word.isascii() and word.isalpha()]
        rows = {word if word.islower() else word.capitalize(): rows[word] for word in words}
    used, places = torch.tensor(list(rows.values())).unique(return_inverse=True)
    vectors = torch.from_numpy(vocabulary.vectors.data)[used]
    vectors = torch.nn.functional.normalize(vectors - vectors.mean(0))
    sample = vectors[torch.randperm(len(vectors))[:_SAMPLE]]
    centres = sample[: CLUSTERS // 2]
    for _ in range(_ROUNDS):
        centres = torch.nn.functional.normalize((centres * 1e-3).index_add(0, _nearest(sample, centres), sample))
    return dict(zip(rows, _nearest(vectors, centres)[places].tolist(), strict=True)), centres / centres.std()


def make_clusters(spacy_models: Path) -> Clusters:
    chinese, chinese_centres = _cluster(spacy_models / "zh_core_web_md", True)
    english, english_centres = _cluster(spacy_models / "en_core_web_lg", False)
    of_word = {word: 1 + number for word, number in chinese.items()}
    of_word |= {word: 1 + CLUSTERS // 2 + number for word, number in english.items()}
    return Clusters(of_word, torch.cat([chinese_centres, english_centres]))
