"""The risk of re-identification as one Beam graph, and the function that runs it."""

import dataclasses
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import apache_beam as beam

from medveil.pipelines.engine.choice import Engine
from medveil.pipelines.launch import watching
from medveil.pipelines.preflight import PathLike, locate_input
from medveil.pipelines.throwaway import new_file, throwaway_place, throwaway_run
from medveil.schemas.assessment import Assessment, Question
from medveil.schemas.errors import WrongCall
from medveil.schemas.job import Progress
from medveil.schemas.settings import Settings, gather_settings, load_settings
from medveil.transforms import storage
from medveil.transforms.inventory.stage import CutIntoPacks, ListFiles
from medveil.transforms.job_stage import JobStage

Names = str | Sequence[str]


class Assess(JobStage):
    @beam.typehints.no_annotations
    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        from medveil.transforms.assess.stage import Conclude, CountClasses, Measure

        ref = self.ref
        packs = ((begin | ListFiles(ref))["files"] | CutIntoPacks(ref))["packs"]
        counted = packs | CountClasses(ref)
        return {**counted, "measured": counted | Measure(ref)} | Conclude(ref)


def assess(
    input: PathLike,
    *,
    k: int = 5,
    quasi: Names = (),
    also: Names = (),
    sensitive: Names = (),
    patient: Names = (),
    keep: Names = (),
    show_rare: int = 0,
    records: PathLike | None = None,
    config: str | Path | Mapping[str, Any] | None = None,
    profile: str | None = None,
    plot: PathLike | None = None,
    write_settings: PathLike | None = None,
    scratch: PathLike | None = None,
    workers: int | None = None,
    beam_options: Sequence[str] = (),
    on_progress: Callable[[Progress], None] | None = None,
) -> Assessment:
    """Measure the tables in a delivery, and find the mildest settings that reach `k`, as `medveil assess` does.

    `config` and `profile` are those of the run. `plot` and `write_settings` name new files outside the delivery.
    Raises `WrongCall` if the call cannot be right, as when no table has a column that was named.
    """
    from medveil.transforms.assess import origin, page, roles, stage

    given = gather_settings(config, profile)
    asked = load_settings(given)
    question = _question(k, show_rare, quasi=quasi, also=also, sensitive=sensitive, patient=patient, keep=keep)
    source = locate_input(input)
    root = throwaway_place(source, scratch)
    plot_file = plot and new_file(plot, source, "--plot")
    settings_file = write_settings and new_file(write_settings, source, "--write-settings")
    named_records = storage.resolve(os.fspath(records)) if records else None
    traced = origin.trace(source, named_records, given, has_config=config is not None)
    engine = Engine(beam_options, workers, source, root, *filter(None, [traced.origin.records]))
    if not (engine.is_local or scratch):
        raise WrongCall("On a cluster, an assessment needs --scratch: a private folder that all workers reach.")
    reading = Settings(limits=asked.limits, policy=roles.reading_policy(asked.policy, question))
    with throwaway_run(root, source, reading, engine) as (folder, started):
        ref = dataclasses.replace(started, is_assessment=True)
        for name, order in ((stage.QUESTION, question), (stage.ORIGIN, traced.origin)):
            folder.write(folder.scratch(ref.run_id, name), order.model_dump_json().encode(), durable=False)
        with watching(folder, ref, on_progress):
            engine.run(Assess(ref))
        result = Assessment.model_validate_json(folder.read(folder.scratch(ref.run_id, stage.RESULT)))
    if result.unknown_names and not result.unread:
        raise WrongCall(f"No table has a column {', '.join(map(repr, result.unknown_names))}. Check the spelling.")
    if advice := result.advice:
        advice.settings = origin.settings_file(traced.given, advice)
        result.notes += traced.notes if advice.quasi or advice.blank or settings_file else []
        if settings_file:
            storage.write_private(os.fspath(settings_file), advice.settings.encode())
    if plot_file:
        storage.write_private(os.fspath(plot_file), page.render(result).encode())
    return result


def _question(k: int, show_rare: int, **columns: Names) -> Question:
    names = {option: [own] if isinstance(own, str) else list(own) for option, own in columns.items()}
    if k < 2:
        raise WrongCall("--k must be 2 or more: it is how many patients must look alike.")
    if show_rare < 0:
        raise WrongCall("--show-rare must be 0 or more.")
    for option, own in names.items():
        if not all(any(map(str.isalnum, name)) for name in own):
            raise WrongCall(f"A name for --{option} has no letter or digit. Give the column's header.")
    if both := set(names["sensitive"]) & {*names["quasi"], *names["also"]}:
        raise WrongCall(f"{min(both)!r} is named as a quasi-identifier and as sensitive. Choose one.")
    return Question(k=k, show_rare=show_rare, **names)
