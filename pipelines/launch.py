"""Set a run up, hand its graph to a runner, and return its report."""

import contextlib
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from medveil.pipelines.engine.choice import Engine
from medveil.pipelines.graph import Anonymize
from medveil.pipelines.preflight import PathLike, Places, locate, standing_deliveries
from medveil.schemas.errors import WrongCall
from medveil.schemas.job import Job, JobRef, Progress
from medveil.schemas.report import Report
from medveil.schemas.settings import Settings, load_settings
from medveil.transforms import storage
from medveil.transforms.deliver.stage import STANDING
from medveil.transforms.records.folder import RecordsFolder, is_records_folder
from medveil.transforms.records.ledger import write_deliveries
from medveil.transforms.records.progress import read_progress
from medveil.transforms.tagger.choice import check_installed

_PROGRESS_SECONDS = 0.25


def anonymize(
    input: PathLike,
    output: PathLike,
    *,
    records: PathLike | None = None,
    config: str | Path | Mapping[str, Any] | None = None,
    profile: str | None = None,
    workers: int | None = None,
    beam_options: Sequence[str] = (),
    on_progress: Callable[[Progress], None] | None = None,
) -> Report:
    """De-identify a folder or a file into `output`, as `medveil run` does.

    `config` is a TOML file, or a mapping of the same shape. `on_progress` is called from another thread.
    Raises `WrongCall` before anything is created, and `RunFailed` if the run as a whole cannot go on.
    A document that fails is no error: see the report's `files` and `exit_status`.
    """
    settings, places = load_settings(config, profile), locate(input, output, records)
    check_installed(settings.tagger)
    engine = Engine(beam_options, workers, places.input)
    folder = RecordsFolder(str(places.records))
    folder.check()
    if is_records_folder(folder.root):
        _check_language(folder, settings)
    else:
        standing_deliveries(places.output, folder)
    with folder.locked():
        ref = _prepare(folder, places, settings, engine.shards)
        with _watching(folder, ref, on_progress):
            engine.run(Anonymize(ref))
        return Report.model_validate_json(storage.read(folder.path("runs", ref.run_id, "report.json")))


def _check_language(folder: RecordsFolder, settings: Settings) -> None:
    fixed, wanted = folder.manifest().language, settings.policy.language
    if fixed and wanted and fixed != wanted:
        raise WrongCall(
            f'The prefixes of {folder.root} are in "{fixed}", and changing them would break joins. '
            "Remove language from [policy], or name a new folder with --records."
        )


def _prepare(folder: RecordsFolder, places: Places, settings: Settings, shards: int) -> JobRef:
    standing, partial = standing_deliveries(places.output, folder)
    for path in partial:
        storage.remove(str(places.output), path)
    started = datetime.now(UTC)
    # Ids sort by time, and so do the vault's and the ledger's folders.
    ref = JobRef(folder.root, f"{started:%Y%m%d-%H%M%S}-{started.microsecond // 1000:03}{secrets.token_hex(2)}", shards)
    is_folder = places.input.is_dir()
    job = Job(
        input=str(places.input if is_folder else places.input.parent),
        only_file=None if is_folder else places.input.name,
        output=str(places.output),
        settings=settings,
        started=started,
        new_key=folder.initialize(started.date()),
    )
    folder.write(folder.scratch(ref.run_id, "job.json"), job.model_dump_json().encode(), durable=False)
    write_deliveries(folder, folder.scratch(ref.run_id, STANDING), standing)
    storage.make_folder(job.output)
    return ref


@contextlib.contextmanager
def _watching(folder: RecordsFolder, ref: JobRef, on_progress: Callable[[Progress], None] | None) -> Iterator[None]:
    done = threading.Event()

    def watch() -> None:
        while on_progress and not done.wait(_PROGRESS_SECONDS):
            on_progress(read_progress(folder, ref.run_id))

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
