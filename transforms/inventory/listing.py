"""Decide what in the input is a document."""

import re
from collections import Counter
from collections.abc import Iterator

from medveil.schemas.job import Job
from medveil.schemas.report import Hint
from medveil.schemas.sources import Part
from medveil.transforms import storage
from medveil.transforms.records.folder import is_records_folder

_LITTER = re.compile(
    r"(?i)(?:^|/)(?:__MACOSX/|(?:\.DS_Store|Thumbs\.db|ehthumbs\.db|desktop\.ini|_SUCCESS|\.[^/]*\.crc|\._[^/]*"
    r"|~\$[^/]*|\.~lock\.[^/]*#)$)"
)


def is_litter(path: str) -> bool:
    return bool(_LITTER.search(path))


def list_files(job: Job, hints: Counter[Hint]) -> Iterator[Part]:
    """Yield each file as one part, and count in `hints` what is passed over."""
    entries = (
        [storage.describe(job.input, job.only_file)] if job.only_file else storage.walk(job.input, is_records_folder)
    )
    for entry in entries:
        if entry.skipped_folder:
            hints[Hint.RECORDS_IN_INPUT] += 1
        elif is_litter(entry.path):
            hints[Hint.LITTER] += 1
        else:
            yield Part((entry.path,), entry.size, refusal=entry.problem)
