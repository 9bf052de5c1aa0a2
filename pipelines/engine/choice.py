"""Choose where a graph runs."""

import contextlib
import io
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import apache_beam as beam
from apache_beam.options.pipeline_options import DirectOptions, PipelineOptions, StandardOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from medveil.pipelines.engine.failures import as_run_failure
from medveil.pipelines.engine.processes import PipeEnvironment
from medveil.schemas.errors import WrongCall
from medveil.transforms import storage

# Starting workers takes about two seconds, which only a larger job wins back.
_SMALL_JOB_BYTES = 1 << 20
_SMALL_JOB_FILES = 1000
_PACKED, _PACKING = (".zip", ".gz", ".xlsx"), 8
_LOCAL_RUNNERS = ("", "direct", "fnapi", "switchingdirect", "bundlebaseddirect")
_CLUSTER_SHARDS = 256


class Engine:
    def __init__(self, beam_options: Sequence[str], workers: int | None, input: Path) -> None:
        if workers is not None and workers < 1:
            raise WrongCall("--workers must be 1 or more.")
        self._options = PipelineOptions(list(beam_options))
        try:
            with contextlib.redirect_stderr(io.StringIO()) as complaint:
                runner = self._options.view_as(StandardOptions).runner or ""
                direct = self._options.view_as(DirectOptions)
        except SystemExit:
            raise WrongCall(
                f"A Beam option is wrong: {complaint.getvalue().rpartition('error: ')[2].strip()}"
            ) from None
        # Beam's DirectRunner would download Prism, and its other running modes listen on every address.
        self._is_local = runner.lower().removesuffix("runner") in _LOCAL_RUNNERS
        self._workers = workers or (direct.direct_num_workers if direct.direct_num_workers > 1 else _workers_for(input))
        if self._is_local:
            direct.direct_num_workers, direct.direct_running_mode = self._workers, "in_memory"
        else:
            try:
                beam.runners.create_runner(runner)
            except (ValueError, ImportError):
                raise WrongCall(f"Beam has no runner {runner}, or its extra is not installed.") from None
        self.shards = max(8, 2 * self._workers) if self._is_local else _CLUSTER_SHARDS

    def run(self, graph: beam.PTransform) -> None:
        runner = FnApiRunner(PipeEnvironment() if self._workers > 1 else None) if self._is_local else None
        try:
            with _beam_silenced(), beam.Pipeline(runner, self._options) as pipeline:
                pipeline | graph
        except Exception as error:
            raise as_run_failure(error) from None


def _workers_for(input: Path) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    entries = storage.walk(str(input)) if input.is_dir() else [storage.describe("", str(input))]
    size = 0
    for entry in entries:
        size += (
            entry.size * (_PACKING if entry.path.lower().endswith(_PACKED) else 1)
            + _SMALL_JOB_BYTES // _SMALL_JOB_FILES
        )
        if size >= _SMALL_JOB_BYTES * cores:
            return cores
    return min(cores, 1 + size // _SMALL_JOB_BYTES)


@contextlib.contextmanager
def _beam_silenced() -> Iterator[None]:
    """Beam logs the exceptions of a step, and their messages may quote the data."""
    logger = logging.getLogger("apache_beam")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        logger.setLevel(level)
