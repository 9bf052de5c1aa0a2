"""De-identify the rows or strings of a user's own pipeline, with the records of `medveil run`."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import apache_beam as beam

from medveil.pipelines.preflight import PathLike
from medveil.pipelines.search import Search
from medveil.pipelines.starting import check_named_models, checked_records, completed, ending_models, start_run
from medveil.schemas.blueprint import BlueprintSource
from medveil.schemas.errors import WrongCall
from medveil.schemas.job import Job, JobRef
from medveil.schemas.settings import load_settings
from medveil.transforms import storage
from medveil.transforms.dictionary.stage import ReadVault
from medveil.transforms.elements.stage import ReportElements, Spool, Unspool, refuse
from medveil.transforms.job_stage import Collections
from medveil.transforms.pseudonyms.stage import AssignPseudonyms, ChooseLanguage

_ONLY_COLLECTION = "elements"
_COLLECTION_NAME = re.compile(r"\w[\w -]{0,63}")
_SHARDS = 32


@dataclass
class OpenRun:
    """A run that holds its records folder."""

    ref: JobRef
    is_usable: bool = True

    @property
    def run_id(self) -> str:
        return self.ref.run_id


@contextlib.contextmanager
def open_run(
    records: PathLike,
    *,
    config: str | Path | Mapping[str, Any] | None = None,
    profile: str | None = None,
    blueprint: BlueprintSource | None = None,
    shards: int = _SHARDS,
) -> Iterator[OpenRun]:
    """Hold a records folder for one pipeline, which must end inside this block. The folder is made if need be.

    The settings are left in the folder for the workers, so the graph carries none of them.
    """
    settings = completed(load_settings(config, profile, blueprint))
    folder = checked_records(storage.resolve(os.fspath(records)), settings)
    check_named_models(settings, workers_are_here=not storage.is_remote(folder.root))
    with folder.locked():
        started = datetime.now(UTC)
        new_key = folder.initialize(started.date())
        job = Job(input="", only_file=None, output="", settings=settings, started=started, new_key=new_key)
        run = OpenRun(start_run(folder, job, shards, is_local=not storage.is_remote(folder.root)))
        try:
            with ending_models(run.ref):
                yield run
        finally:
            run.is_usable = False


class Deidentify(beam.PTransform):
    """A bounded PCollection of strings, dicts, NamedTuples or `beam.Row`s in; the same, de-identified, out.

    A dict of PCollections gives a dict, and what is found in one of them is replaced in all.
    An element that cannot be checked fails the pipeline, unless `with_stopped` is used.
    """

    def __init__(self, run: OpenRun) -> None:
        super().__init__()
        self._run, self._sets_aside = run, False

    def with_stopped(self) -> "Deidentify":
        """Return a pair instead: the result, and a PCollection of `Stopped`, which hold originals."""
        self._sets_aside = True
        return self

    @beam.typehints.no_annotations
    def expand(self, given: beam.PCollection | Collections) -> Any:
        collections = given if isinstance(given, dict) else {_ONLY_COLLECTION: given}
        self._check(collections)
        ref, pipeline = self._run.ref, next(iter(collections.values())).pipeline
        coders = {name: beam.coders.registry.get_coder(own.element_type) for name, own in collections.items()}

        spooled, stored = collections | Spool(ref, coders), pipeline | ReadVault(ref)
        found = {"files": spooled["files"], "dictionary": stored["entries"]} | Search(ref)
        findings = found["findings"]
        if ref.tells_patients_apart:
            from medveil.pipelines.patients import PatientStages

            findings = PatientStages(findings, ref).tie()
        done = {
            "findings": findings,
            "dictionary": found["dictionary"],
            "exceptions": {"dictionary": found["dictionary"], "reserved": stored["reserved"]} | AssignPseudonyms(ref),
            "language": found["language"] | ChooseLanguage(ref),
        } | Unspool(ref, coders)
        counted = (spooled["counted"], done["counted"]) | "All counts" >> beam.Flatten()
        {"counted": counted, **({"usage": found["usage"]} if ref.has_model else {})} | ReportElements(ref)
        stopped = (spooled["stopped"], done["stopped"]) | "All stopped" >> beam.Flatten()

        results = {
            name: done[str(number)] | f"Type {number}" >> beam.Map(_same).with_output_types(own.element_type)
            for number, (name, own) in enumerate(collections.items())
        }
        result = results if isinstance(given, dict) else results[_ONLY_COLLECTION]
        if self._sets_aside:
            return result, stopped
        stopped | "Refuse" >> beam.Map(refuse)
        return result

    def _check(self, collections: Collections) -> None:
        if not self._run.is_usable:
            raise WrongCall(
                "This run has ended, or has its Deidentify already. Build and run the pipeline inside open_run, "
                "and give one Deidentify all collections as a dict, so that they share a dictionary."
            )
        if not collections or not all(
            isinstance(name, str) and _COLLECTION_NAME.fullmatch(name) for name in collections
        ):
            raise WrongCall("Name each collection as a table would be, in letters, digits and underscores.")
        if not all(own.is_bounded and own.windowing.is_default() for own in collections.values()):
            raise WrongCall(
                "Deidentify reads all before it replaces anything: give it bounded data in the global window."
            )
        self._run.is_usable = False


def _same(element: Any) -> Any:
    return element
