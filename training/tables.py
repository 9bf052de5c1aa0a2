"""The tokenizer's tables, and the pretrained vectors of its pieces."""

import json
import string
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from opencc import OpenCC
from safetensors import safe_open

from medveil.transforms.fields.folding import has_han
from medveil.transforms.fields.known_words import WordClass, hash_word
from medveil.transforms.tagger.tokens import NUMBER_PIECES
from training.clusters import Clusters

_WIDTH = 320
_MARKS = [*string.punctuation, *"。、“”‘《》【】「」—…·℃°×→↑↓±≥≤μ〇"]


def _embeddings(model: str) -> dict[str, torch.Tensor]:
    vocabulary = Path(hf_hub_download(model, "vocab.txt")).read_text("utf-8").split("\n")
    with safe_open(hf_hub_download(model, "model.safetensors"), "pt") as weights:
        return dict(zip(vocabulary, weights.get_tensor("bert.embeddings.word_embeddings.weight"), strict=False))


def _reduce(vectors: list[torch.Tensor]) -> torch.Tensor:
    matrix = torch.stack(vectors)
    matrix -= matrix.mean(0)
    reduced = matrix @ torch.linalg.eigh(matrix.T @ matrix).eigenvectors[:, -_WIDTH:]
    return reduced / reduced.std()


def write_tables(folder: Path, classes: dict[str, WordClass], clusters: Clusters) -> dict[str, torch.Tensor]:
    """Write pieces.json and words.npz. Return the vectors that the embedding table is computed from."""
    convert = OpenCC("t2s").convert
    pairs = {old: new for old in map(chr, range(0x4E00, 0xA000)) if (new := convert(old)) != old and len(new) == 1}
    chinese = {
        piece: vector
        for piece, vector in _embeddings("google-bert/bert-base-chinese").items()
        if len(piece) == 1 and has_han(piece) and piece not in pairs
    }
    english = _embeddings("google-bert/bert-base-uncased")
    heads = [piece for piece in english if piece.isascii() and piece.isalpha()]
    tails = [piece for piece in english if piece.startswith("##") and piece.isascii() and piece[2:].isalpha()]
    tables = {
        "pieces": ["[padding]", "[unknown]", "[unknown han]", "\n", *NUMBER_PIECES, *_MARKS, *chinese, *heads],
        "tails": ["[none]", "[unknown]", *(piece[2:] for piece in tails)],
        "traditional": "".join(pairs),
        "simplified": "".join(pairs.values()),
    }
    (folder / "pieces.json").write_text(json.dumps(tables, ensure_ascii=False, separators=(",", ":")), "utf-8")

    words = classes.keys() | clusters.of_word.keys()
    by_hash = {hash_word(word): (classes.get(word, 0), clusters.of_word.get(word, 0)) for word in sorted(words)}
    hashes, kinds, numbers = np.array([(hashed, *by_hash[hashed]) for hashed in sorted(by_hash)]).T
    steps = np.diff(hashes, prepend=0).astype("<u4")
    np.savez_compressed(folder / "words.npz", steps=steps, classes=kinds.astype("u1"), clusters=numbers.astype("<u2"))
    return {
        **dict(zip(("chinese clusters", "english clusters"), clusters.centres.chunk(2), strict=True)),
        "chinese": _reduce(list(chinese.values())),
        "english": _reduce([english[piece] for piece in heads]),
        "tails": _reduce([english[piece] for piece in tails]),
    }
