"""The main job as one Beam graph, the same on every runner."""

from typing import TYPE_CHECKING

import apache_beam as beam

from medveil.pipelines.search import Search
from medveil.transforms.changes.stage import Compare, Recheck, Survey
from medveil.transforms.deliver.stage import Deliver, Withdraw
from medveil.transforms.dictionary.stage import ReadVault
from medveil.transforms.inventory.stage import ListFiles, WalkInput
from medveil.transforms.job_stage import Collections, JobStage
from medveil.transforms.pseudonyms.stage import AssignPseudonyms, ChooseLanguage
from medveil.transforms.report.stage import WriteReport

if TYPE_CHECKING:
    from medveil.pipelines.patients import PatientStages


class Anonymize(JobStage):
    @beam.typehints.no_annotations
    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        run = self._later_run if self.ref.is_later_run else self._first_run
        return run(begin) | WriteReport(self.ref)

    def _first_run(self, begin: beam.pvalue.PBegin) -> Collections:
        listed, stored = begin | ListFiles(self.ref), begin | ReadVault(self.ref)
        found = {"files": listed["files"], "dictionary": stored["entries"]} | Search(self.ref)
        patients = self._patient_stages(found["findings"])
        finished = self._deliver(found, stored, {"findings": patients.tie() if patients else found["findings"]})
        hints = [listed["hints"], found["hints"], *(patients.hints if patients else ())] | "All hints" >> beam.Flatten()
        return {"finished": finished, "hints": hints, **self._usage(found)}

    def _later_run(self, begin: beam.pvalue.PBegin) -> Collections:
        """Search the files that are new or changed, and then those in which these reveal an identifier.

        Most deliveries are untouched, and go straight to the report.
        """
        ref, listed, survey = self.ref, begin | WalkInput(self.ref), begin | Survey(self.ref)
        compared = {**listed, "standing": survey["standing"]} | Compare(ref)
        stored = compared["work"] | ReadVault(ref)
        new = {"files": compared["changed"], "dictionary": stored["entries"]} | "Search new files" >> Search(ref)
        rechecked = {"kept": compared["kept"], "dictionary": new["dictionary"]} | Recheck(ref)
        in_doubt = {"stale": compared["stale"], "searched": rechecked["doubted"]}
        untouched = {"untouched": rechecked["untouched"]}
        if patients := self._patient_stages(new["findings"]):
            rechecked, in_doubt, untouched = patients.reconsider(rechecked), in_doubt | untouched, {}
        old = {"files": rechecked["redo"], "dictionary": new["dictionary"]} | "Search again" >> Search(ref)
        if patients:
            findings = patients.tie(old["findings"])
        else:
            findings = (new["findings"], old["findings"]) | "All findings" >> beam.Flatten()
        kept = {"searched": rechecked["finished"]}
        work = {"findings": findings, "work": compared["work"]}
        work |= _under("standing", in_doubt | untouched) | _under("kept", kept | untouched)
        finished = {"new": self._deliver({**old, "language": new["language"]}, stored, work), **kept}
        withdrawn = _under("finished", finished) | _under("in doubt", in_doubt) | Withdraw(ref)
        own = [*(stage["hints"] for stage in (listed, compared, new, old)), withdrawn]
        hints = [*own, *(patients.hints if patients else ())] | "All hints" >> beam.Flatten()
        others = {"hints": hints, "markers": survey["markers"], **self._usage(new, old)}
        return _under("finished", finished | untouched) | others

    def _patient_stages(self, findings: beam.PCollection) -> "PatientStages | None":
        if not self.ref.tells_patients_apart:
            return None
        from medveil.pipelines.patients import PatientStages

        return PatientStages(findings, self.ref)

    def _usage(self, *searches: Collections) -> Collections:
        if not self.ref.has_model:
            return {}
        return {"usage": [search["usage"] for search in searches] | "All usage" >> beam.Flatten()}

    def _deliver(self, found: Collections, stored: Collections, work: Collections) -> beam.PCollection:
        known = {"dictionary": found["dictionary"], "reserved": stored["reserved"]}
        return {
            **work,
            "dictionary": found["dictionary"],
            "exceptions": known | AssignPseudonyms(self.ref),
            "language": found["language"] | ChooseLanguage(self.ref),
        } | Deliver(self.ref)


def _under(start: str, collections: Collections) -> Collections:
    return {f"{start}: {name}": own for name, own in collections.items()}
