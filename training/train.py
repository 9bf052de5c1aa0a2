"""Train the tagger: python -m training.train LEXICONS ENGLISH_WORDS SPACY_MODELS. See docs/tagger.md."""

import argparse
import math
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from medveil.transforms.fields.known_words import DATA, KnownWords
from medveil.transforms.tagger.chain import forward_backward
from medveil.transforms.tagger.tokens import KINDS, UNKNOWN_HAN, Tokenizer
from training.clusters import make_clusters
from training.corpus import Note, load_notes
from training.examples import make_epoch
from training.export import export
from training.fillers import Filler
from training.lexicons import Lexicons
from training.network import Network, Table
from training.rewording import Reworder
from training.tables import write_tables

Example = tuple[NDArray[np.int64], NDArray[np.int64]]  # rows and tags
_IGNORED = -100
_BATCH_TOKENS, _BATCHES_A_STEP = 1500, 2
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


def infer(network: Network, scores: torch.Tensor, lengths: torch.Tensor) -> list[torch.Tensor]:
    arrays = (tensor.detach().numpy() for tensor in (scores.softmax(-1), lengths, network.transitions()))
    return list(map(torch.from_numpy, forward_backward(*arrays)))


def loss_of(network: Network, scores: torch.Tensor, tags: torch.Tensor) -> torch.Tensor:
    """Return a value that has the gradient of the CRF's loss: the expected counts less the true ones."""
    expected, expected_pairs = infer(network, scores, (tags != _IGNORED).sum(0))
    count, truth = scores.shape[-1], tags.clamp(min=0)
    path = torch.nn.functional.pad(truth, (0, 0, 1, 1))
    pairs = torch.bincount((path[:-1] * count + path[1:]).flatten(), minlength=count**2).view(count, count)
    surplus = expected - torch.nn.functional.one_hot(truth, count)
    return ((surplus * scores).sum() + ((expected_pairs - pairs) * network.transition_scores).sum()) / _BATCH_TOKENS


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
        probabilities, _ = infer(network, network(torch.from_numpy(rows)[:, None]), torch.tensor([len(rows)]))
        tagged = (probabilities[:, 0, 0] < 0.6).tolist()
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
    classes, clusters = lexicons.word_classes(), make_clusters(arguments.spacy_models)
    vectors = write_tables(arguments.output, classes, clusters)
    tokenizer = Tokenizer(arguments.output, KnownWords(arguments.output))
    notes = load_notes()
    held_out, notes = [encode(note, tokenizer) for note in notes[:_HELD_OUT]], notes[_HELD_OUT:][: arguments.notes]
    reworder = Reworder(classes, clusters.of_word, rng)
    filler = Filler(notes, lexicons, reworder.listed_names, rng)
    print(f"{len(notes)} notes, {sum(len(piece.text) for note in notes for piece in note)} characters")

    network = Network(Table(tokenizer, vectors))
    optimizer = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    parameters = list(network.parameters())

    def gradients(batch: tuple[torch.Tensor, torch.Tensor]) -> tuple[torch.Tensor, ...]:
        rows, tags = batch
        return torch.autograd.grad(loss_of(network, network(hide_some(rows, tags)), tags), parameters)

    # A batch a thread: the LSTMs are too small for threads to share one.
    pool, began = (
        ThreadPoolExecutor(_BATCHES_A_STEP, initializer=torch.set_num_threads, initargs=(1,)),
        time.monotonic(),
    )
    torch.set_num_threads(1)
    for epoch in range(arguments.epochs):
        network.train()
        steps = batches([encode(note, tokenizer) for note in make_epoch(notes, filler, reworder)], rng)
        for step in range(0, len(steps), _BATCHES_A_STEP):
            done = (epoch + step / len(steps)) / arguments.epochs
            optimizer.param_groups[0]["lr"] = 4e-3 * min(done * 40 + 0.02, (1 + math.cos(math.pi * done)) / 2)
            shares = pool.map(gradients, steps[step : step + _BATCHES_A_STEP])
            for parameter, *own in zip(parameters, *shares, strict=True):
                parameter.grad = sum(own)
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
            optimizer.step()
        print(f"epoch {epoch + 1}, {time.monotonic() - began:.0f} s: {measure(network, held_out)}", flush=True)
        export(network, arguments.output / "tagger.onnx")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lexicons", type=Path, help="the folder of Chinese word lists")
    parser.add_argument("english_words", type=Path, help="an English word list that keeps capitals")
    parser.add_argument("spacy_models", type=Path, help="the folder that holds zh_core_web_md and en_core_web_lg")
    parser.add_argument("--output", type=Path, default=DATA)
    parser.add_argument("--epochs", type=int, default=19)
    parser.add_argument("--notes", type=int, help="train on only this many, to draw a learning curve")
    parser.add_argument("--seed", type=int, default=0)
    train(parser.parse_args())
