"""Train the tagger: python -m training.train LEXICONS ENGLISH_WORDS. See docs/tagger.md."""

import argparse
import math
import random
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from medveil.transforms.fields.known_words import DATA, KnownWords
from medveil.transforms.tagger.tokens import KINDS, UNKNOWN_HAN, Tokenizer
from training.corpus import Note, load_notes
from training.examples import make_epoch
from training.export import export
from training.fillers import Filler
from training.lexicons import Lexicons
from training.network import Network, Table
from training.tables import write_tables

Example = tuple[NDArray[np.int64], NDArray[np.int64]]  # rows and tags
_IGNORED = -100
_BATCH_TOKENS = 1500
_HELD_OUT = 200


def encode(note: Note, tokenizer: Tokenizer) -> Example:
    tokens = tokenizer.tokenize("".join(piece.text for piece in note))
    tags, at = np.zeros(len(tokens.rows), np.int64), 0
    for text, kind in note:
        if kind:
            (inside,) = np.where((tokens.ends > at) & (tokens.starts < at + len(text)))
            tags[inside] = 2 + 2 * KINDS.index(kind)
            tags[inside[:1]] -= 1
        at += len(text)
    return tokens.rows, tags


def batches(examples: list[Example], rng: random.Random) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """Group examples of about one length."""
    examples = sorted(examples, key=lambda example: -len(example[1]) - rng.random())
    result, at = [], 0
    while at < len(examples):
        group = examples[at : at + min(256, max(1, _BATCH_TOKENS // len(examples[at][1])))]
        at += len(group)
        rows, tags = (
            torch.nn.utils.rnn.pad_sequence([torch.from_numpy(one[part]) for one in group], padding_value=padding)
            for part, padding in ((0, 0), (1, _IGNORED))
        )
        result.append((rows, tags))
    rng.shuffle(result)
    return result


def hide_some(rows: torch.Tensor, tags: torch.Tensor) -> torch.Tensor:
    """Blank some pieces, more of them inside identifiers, so that the context has to do the work."""
    hidden = (torch.rand(tags.shape) < torch.where(tags > 0, 0.06, 0.02)) & (tags != _IGNORED)
    rows = rows.clone()
    rows[..., 0][hidden] = UNKNOWN_HAN
    return rows


def loss_of(scores: torch.Tensor, tags: torch.Tensor) -> torch.Tensor:
    """Whether a token is an identifier matters more than of which kind."""
    logs, truth = scores.log_softmax(-1)[tags != _IGNORED], tags[tags != _IGNORED]
    exact = torch.nn.functional.nll_loss(logs, truth, reduction="sum")
    either = -torch.where(truth > 0, logs[:, 1:].logsumexp(-1), logs[:, 0]).sum()
    return (0.5 * exact + either) / _BATCH_TOKENS


def _runs(inside: list[bool], starts: list[bool]) -> Iterator[range]:
    first = None
    for at, is_inside in enumerate([*inside, False]):
        if first is not None and (not is_inside or starts[at]):
            yield range(first, at)
            first = None
        if is_inside and first is None:
            first = at


@torch.no_grad()
def measure(network: Network, examples: list[Example]) -> str:
    """Count the people who are covered whole, and the findings that touch no identifier."""
    network.eval()
    people = found = findings = false = 0
    for rows, tags in examples:
        tagged = (network(torch.from_numpy(rows)[:, None])[:, 0].softmax(-1)[:, 0] < 0.6).tolist()
        for run in _runs(((tags > 0) & (tags < 5)).tolist(), (tags % 2 == 1).tolist()):
            people, found = people + 1, found + all(tagged[at] for at in run)
        for run in _runs(tagged, [False] * len(tagged)):
            findings, false = findings + 1, false + (not tags[run].any())
    return f"people found {found / max(1, people):.3f}, false findings {false / max(1, findings):.3f}"


def train(arguments: argparse.Namespace) -> None:
    rng = random.Random(arguments.seed)
    torch.manual_seed(arguments.seed)
    lexicons = Lexicons(arguments.lexicons, arguments.english_words)
    arguments.output.mkdir(parents=True, exist_ok=True)
    vectors = write_tables(arguments.output, lexicons)
    tokenizer = Tokenizer(arguments.output, KnownWords(arguments.output))
    notes = load_notes()
    held_out, notes = [encode(note, tokenizer) for note in notes[:_HELD_OUT]], notes[_HELD_OUT:][: arguments.notes]
    filler = Filler(notes, lexicons, rng)
    print(f"{len(notes)} notes, {sum(len(piece.text) for note in notes for piece in note)} characters")

    network = Network(Table(tokenizer, vectors))
    optimizer = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.05)
    began = time.monotonic()
    for epoch in range(arguments.epochs):
        network.train()
        steps = batches([encode(note, tokenizer) for note in make_epoch(notes, filler)], rng)
        for step, (rows, tags) in enumerate(steps):
            done = (epoch + step / len(steps)) / arguments.epochs
            optimizer.param_groups[0]["lr"] = 4e-3 * min(done * 40 + 0.02, (1 + math.cos(math.pi * done)) / 2)
            optimizer.zero_grad()
            loss_of(network(hide_some(rows, tags)), tags).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimizer.step()
        print(f"epoch {epoch + 1}, {time.monotonic() - began:.0f} s: {measure(network, held_out)}", flush=True)
        export(network, arguments.output / "tagger.onnx")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lexicons", type=Path, help="the folder of Chinese word lists")
    parser.add_argument("english_words", type=Path, help="an English word list that keeps capitals")
    parser.add_argument("--output", type=Path, default=DATA)
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--notes", type=int, help="train on only this many, to draw a learning curve")
    parser.add_argument("--seed", type=int, default=0)
    train(parser.parse_args())
