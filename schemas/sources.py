"""References to the input. They cross the graph's barriers in place of its content."""

from dataclasses import dataclass
from typing import Any

# A file's path below the input, then the member's name at each level of archive.
SourcePath = tuple[str, ...]

# Opening a file costs about as much as reading this many bytes of it.
_BYTES_PER_FILE = 1000


@dataclass(frozen=True, slots=True)
class Part:
    """The unit of work: a small document, or a stretch of a large one."""

    path: SourcePath
    size: int
    start: int = 0
    index: int = 0
    count: int = 1
    layout: Any = None  # what the format learnt from the whole document, such as its header
    refusal: str = ""  # why the inventory could not take it

    @property
    def weight(self) -> int:
        return _BYTES_PER_FILE + (0 if self.refusal else self.size)

    @property
    def is_whole_file(self) -> bool:
        return self.count == 1 and len(self.path) == 1
