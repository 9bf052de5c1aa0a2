"""The stages that only a job which tells patients apart has."""

import apache_beam as beam

from medveil.schemas.job import JobRef
from medveil.transforms.job_stage import Collections
from medveil.transforms.patients.link_stage import FollowLinks
from medveil.transforms.patients.stage import FindNumbers, Reconsider, TieToPatients


class PatientStages:
    """Links are learnt from the `findings` of the new files. The vault has those of the others."""

    def __init__(self, findings: beam.PCollection, ref: JobRef) -> None:
        self._ref, self._numbers = ref, findings | FindNumbers(ref)
        self._known = self._numbers["links"] | FollowLinks(ref)
        self.hints = [self._known["hints"]]

    def reconsider(self, rechecked: Collections) -> Collections:
        kept = (rechecked["finished"], rechecked["untouched"]) | "All kept" >> beam.Flatten()
        own = {"finished": kept, "table": self._known["table"]} | Reconsider(self._ref)
        return {"redo": (rechecked["redo"], own["redo"]) | "All to redo" >> beam.Flatten(), "finished": own["finished"]}

    def tie(self, redone: beam.PCollection | None = None) -> beam.PCollection:
        """Return all findings, with those of the files that are made again."""
        numbers = self._numbers
        if redone is not None:
            more = redone | "Find numbers again" >> FindNumbers(self._ref)
            numbers = {
                name: (numbers[name], more[name]) | f"All {name}" >> beam.Flatten() for name in ("packs", "questions")
            }
        inputs = {name: numbers[name] for name in ("packs", "questions")}
        return {**inputs, "table": self._known["table"], "keys": self._known["keys"]} | TieToPatients(self._ref)
