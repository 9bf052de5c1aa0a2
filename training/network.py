"""Summed embeddings, one convolution, two bidirectional LSTMs and a CRF."""

import torch
from torch import nn

from medveil.transforms.tagger.tokens import CLUSTERS, KINDS, Tokenizer

EMBEDDING, CONVOLUTION, HIDDEN = 128, 160, 96


class Table(nn.Module):
    """The embedding table. Rows are computed from public vectors, so pieces never seen have a good one too."""

    def __init__(self, tokenizer: Tokenizer, vectors: dict[str, torch.Tensor]) -> None:
        super().__init__()
        _, second, last, first_cluster, second_cluster, features, *_ = tokenizer.offsets
        english = second - len(vectors["english"])
        chinese = english - len(vectors["chinese"])
        self.blocks = [(chinese, "chinese"), (english, "english"), (second + 2, "tails"), (last + 2, "tails")]
        for start in (first_cluster + 1, second_cluster + 1):
            self.blocks += ((start, "chinese clusters"), (start + CLUSTERS // 2, "english clusters"))
        self.vectors, self.size = vectors, tokenizer.table_size
        self.networks = nn.ModuleList(
            nn.Sequential(
                nn.Dropout(0.1), nn.Linear(vectors[name].shape[1], width), nn.GELU(), nn.Linear(width, EMBEDDING)
            )
            for (_, name), width in zip(self.blocks, (384, 256, 64, 64, 128, 128, 128, 128), strict=True)
        )
        # Marks, numbers and features have no vector, and get rows of their own. Row 0 is padding.
        self.own_rows = torch.zeros(self.size, dtype=torch.long)
        learnt = [*range(1, chinese), *range(features, self.size)]
        self.own_rows[learnt] = torch.arange(1, len(learnt) + 1)
        self.own = nn.Embedding(len(learnt) + 1, EMBEDDING, padding_idx=0)
        self.own.weight.data *= 0.1

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        result = self.own(self.own_rows[rows])
        for (start, name), network in zip(self.blocks, self.networks, strict=True):
            (places,) = torch.where((rows >= start) & (rows < start + len(self.vectors[name])))
            result = result.index_add(0, places, network(self.vectors[name][rows[places] - start]))
        return result


class Network(nn.Module):
    def __init__(self, table: Table) -> None:
        super().__init__()
        self.table = table
        self.convolution = nn.Linear(3 * EMBEDDING, CONVOLUTION)
        self.lstms = nn.ModuleList(nn.LSTM(size, HIDDEN, bidirectional=True) for size in (CONVOLUTION, 2 * HIDDEN))
        self.output = nn.Linear(2 * HIDDEN, 1 + 2 * len(KINDS))
        tags = torch.arange(self.output.out_features)
        continues = (tags > 0) & (tags % 2 == 0)
        self.is_allowed = ~continues | (tags[:, None] == tags) | (tags[:, None] == tags - 1)
        self.transition_scores = nn.Parameter(torch.zeros(len(tags), len(tags)))

    def transitions(self) -> torch.Tensor:
        """A continuation may follow only its own kind."""
        return self.transition_scores.exp() * self.is_allowed

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        """`rows` is time × batch × slots."""
        distinct, picks = rows.unique(return_inverse=True)
        summed = nn.functional.embedding_bag(picks.flatten(0, 1), self.table(distinct), mode="sum")
        padded = nn.functional.pad(self._drop(summed.unflatten(0, rows.shape[:2]), 0.1), (0, 0, 0, 0, 1, 1))
        near = self.convolution(torch.cat([padded[:-2], padded[1:-1], padded[2:]], -1)).relu()
        first = self.lstms[0](self._drop(near, 0.15))[0]
        return self.output(self._drop(first + self.lstms[1](self._drop(first, 0.15))[0], 0.15))

    def _drop(self, values: torch.Tensor, share: float) -> torch.Tensor:
        """One mask for all of a text's tokens: it regularizes as well, and costs far less to draw."""
        return values * nn.functional.dropout(torch.ones_like(values[:1]), share, self.training)
