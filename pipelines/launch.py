"""Set a run up, hand its graph to a runner, and return its report."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from medveil.pipelines.engine.choice import Engine
from medveil.pipelines.preflight import PathLike, holds_files, locate_all
from medveil.pipelines.starting import check_named_models, checked_records, completed, ending_models, start_run
from medveil.schemas.blueprint import BlueprintSource
from medveil.schemas.errors import WrongCall
from medveil.schemas.job import Job, JobRef, Progress
from medveil.schemas.report import Report
from medveil.schemas.settings import Settings, load_settings
from medveil.transforms import storage
from medveil.transforms.changes.survey import foreign_file
from medveil.transforms.inventory.file_list import load_file_list, save_file_list
from medveil.transforms.records import runs
from medveil.transforms.records.folder import RecordsFolder, is_records_folder
from medveil.transforms.records.journal import Journal, Note, Topic
from medveil.transforms.records.placing import place_inputs
from medveil.transforms.records.progress import progress_seconds, read_progress
from medveil.transforms.review.store import drop_old_pictures, note_output

_GRAPH = "medveil.pipelines.graph"


def anonymize(
    input: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    records: PathLike | None = None,
    config: str | Path | Mapping[str, Any] | None = None,
    profile: str | None = None,
    blueprint: BlueprintSource | None = None,
    model: str | None = None,
    endpoint: str | None = None,
    verifier: str | None = None,
    rounds: int | None = None,
    think: bool | None = None,
    files: PathLike | Iterable[str] | None = None,
    prune: bool = False,
    only_stopped: bool = False,
    workers: int | None = None,
    beam_options: Sequence[str] = (),
    on_progress: Callable[[Progress], None] | None = None,
    on_notes: Callable[[list[Note]], None] | None = None,
) -> Report:
    """De-identify a folder, a file or several of them into `output`, as `medveil run` does.

    `config` is a TOML file, or a mapping of the same shape. `blueprint` is a name, a JSON file or a mapping.
    `files` are the only ones to take from the input: their paths, or a text file with one a line.
    `only_stopped` leaves the delivered out of the `files` that are returned, which spares a large job time and memory.
    `on_progress` and `on_notes` are called from another thread. The notes of the journal hold source paths.
    Raises `WrongCall` before anything is created, and `RunFailed` if the run as a whole cannot go on.
    A document that fails is no error: see the report's `files` and `exit_status`.
    """
    of_model = {"name": model, "endpoint": endpoint, "verifier": verifier, "rounds": rounds, "think": think}
    settings = load_settings(config, profile, blueprint, of_model)
    places, inputs = locate_all([input] if isinstance(input, str | os.PathLike) else input, output, records)
    if files is not None and inputs[1:]:
        raise WrongCall("--files chooses among the files of one folder. Name only that as INPUT.")
    if prune and not inputs[1:] and not storage.is_folder(places.input):
        raise WrongCall("--prune would leave only this one file in the output. Name its folder as INPUT.")
    listed = None if files is None else load_file_list(files, places.input)
    settings = completed(settings, (*inputs, places.output))
    engine = Engine(beam_options, workers, inputs, places.output, places.records)
    folder = checked_records(places.records, settings)
    if not is_records_folder(folder.root) and holds_files(places.output):
        raise foreign_file(places.output, folder.root)
    check_named_models(settings, workers_are_here=engine.is_local)
    with folder.locked():
        ref = _prepare(folder, inputs, places.output, settings, engine, prune, listed, is_followed=bool(on_notes))
        try:
            with ending_models(ref), watching(folder, ref, on_progress, on_notes), engine.started(_GRAPH):
                from medveil.pipelines.graph import Anonymize  # while the workers import it too
                from medveil.transforms.report.pages import parse

                engine.run(Anonymize(ref))
        except WrongCall:  # the survey of the output refused it, before anything was written
            storage.remove_folder(folder.path("runs", ref.run_id))
            raise
        return parse(storage.read(folder.path("runs", ref.run_id, "report.json")).decode(), only_stopped)


def _prepare(
    folder: RecordsFolder,
    inputs: list[str],
    output: str,
    settings: Settings,
    engine: Engine,
    prune: bool,
    listed: list[str] | None,
    is_followed: bool,
) -> JobRef:
    started = datetime.now(UTC)
    is_unused = is_records_folder(folder.root) and not runs.run_ids(folder)  # it may have only saved settings
    new_key = folder.initialize(started.date()) or is_unused
    output_id = runs.output_id(folder, output)
    placed = place_inputs(folder, output_id, inputs)
    root = placed.pop("", "")
    if listed is not None and not root:
        raise WrongCall("--files needs an OUTPUT that mirrors INPUT alone, and this one has several. Name another.")
    input, only_file = storage.split(root) if root and not storage.is_folder(root) else (root, None)
    job = Job(
        input=input,
        only_file=only_file,
        output=output,
        settings=settings,
        started=started,
        new_key=new_key,
        named_inputs={
            path.partition("/")[0]: (storage.lineage(source)[path.count("/") + 1], path)
            for path, source in placed.items()
        },
        is_followed=is_followed,
        prune=prune,
        has_file_list=listed is not None,
        finished_runs=runs.finished_runs(folder, output_id),
        undone_runs=[run_id for run_id in runs.run_ids(folder) if runs.is_undone(folder, run_id)],
    )
    storage.make_folder(output)
    is_later_run = bool(job.finished_runs) or any(storage.walk(output))
    ref = start_run(folder, job, engine.shards, engine.is_local, output_id, is_later_run)
    if listed is not None:
        save_file_list(folder, ref.run_id, listed)
    note_output(folder, ref.run_id, job)
    drop_old_pictures(folder, job.finished_runs)
    return ref


@contextlib.contextmanager
def watching(
    folder: RecordsFolder,
    ref: JobRef,
    on_progress: Callable[[Progress], None] | None,
    on_notes: Callable[[list[Note]], None] | None = None,
) -> Iterator[None]:
    done, journal = threading.Event(), Journal(folder, ref.run_id, bool(on_notes))
    if on_notes:
        on_notes([Note(Topic.RUN, [[ref.run_id]])])

    def watch() -> None:
        while (on_progress or on_notes) and not done.wait(progress_seconds(folder)):
            with contextlib.suppress(storage.StoreError):
                if on_progress:
                    on_progress(read_progress(folder, ref.run_id))
                if on_notes:
                    on_notes(journal.take())

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        if on_notes:
            on_notes(journal.take())
