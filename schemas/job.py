"""One run's order. The graph carries only a `JobRef`; workers load the rest from the records folder."""

import os
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import BaseModel

from medveil.schemas.settings import Settings

PASSPHRASE, PASSPHRASE_FROM = "MEDVEIL_PASSPHRASE", "MEDVEIL_PASSPHRASE_FROM"  # environment variables


@dataclass(frozen=True)
class JobRef:
    records: str
    run_id: str
    shards: int = 8  # how many groups the dictionary, the pseudonym table and the names are combined in
    is_later_run: bool = False  # the output has files, or had some
    has_model: bool = False
    verifications: int = 0  # how often the verifier may read: once for each round of repair, and once to check
    may_slice: bool = False  # the dictionary; on one machine, the engine holds all of it anyway
    tells_patients_apart: bool = False
    is_assessment: bool = False
    # It names a file or a secret, and is never the passphrase itself.
    passphrase_from: str | None = field(default_factory=lambda: os.environ.get(PASSPHRASE_FROM))


class Job(BaseModel):
    input: str  # always a folder; empty if all are among the `named_inputs`
    only_file: str | None  # the one file in it to take, if the user named a file
    output: str
    settings: Settings
    started: datetime
    new_key: bool
    prune: bool = False
    has_file_list: bool = False  # only the files that the scratch lists are taken
    finished_runs: list[str] = []  # into the same output, oldest first
    undone_runs: list[str] = []
    # By the first name of its path in the output: the folder that has that name, and the input's path below it.
    named_inputs: dict[str, tuple[str, str]] = {}
    is_followed: bool = False  # the workers keep a journal

    def root_of(self, path: str) -> str:
        """Return the folder that a source's path starts in."""
        return self.named_inputs.get(path.partition("/")[0], (self.input,))[0]


@dataclass(frozen=True)
class Progress:
    """A run's state, in the weights of its parts."""

    files: int = 0
    listed: int = 0
    searched: int = 0
    written: int = 0
    asked: int = 0  # segments, for a language model
    answered: int = 0

    @property
    def stage(self) -> str:
        if not self.listed:
            return "Listing"
        if self.answered < self.asked:
            return "Asking"
        return "Searching" if self.searched < self.listed else "Writing" if self.written < self.listed else "Finishing"

    @property
    def fraction(self) -> float:
        return min(1.0, (0.7 * self.searched + 0.3 * self.written) / self.listed) if self.listed else 0.0
