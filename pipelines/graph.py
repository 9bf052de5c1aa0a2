"""The main job as one Beam graph, the same on every runner."""

import apache_beam as beam

from medveil.transforms.deliver.stage import Deliver
from medveil.transforms.detect.stage import Detect
from medveil.transforms.dictionary.stage import BuildDictionary
from medveil.transforms.inventory.stage import Inventory
from medveil.transforms.job_stage import JobStage
from medveil.transforms.pseudonyms.stage import AssignPseudonyms, ChooseLanguage
from medveil.transforms.report.stage import WriteReport


class Anonymize(JobStage):
    @beam.typehints.no_annotations
    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        inventory = begin | Inventory(self.ref)
        detected = inventory["packs"] | Detect(self.ref)
        known = detected["entries"] | BuildDictionary(self.ref)
        delivered = {
            "findings": detected["findings"],
            "dictionary": known["dictionary"],
            "exceptions": known | AssignPseudonyms(self.ref),
            "language": detected["language"] | ChooseLanguage(self.ref),
        } | Deliver(self.ref)
        hints = (inventory["hints"], delivered["hints"]) | beam.Flatten()
        return {"outcomes": delivered["outcomes"], "hints": hints} | WriteReport(self.ref)
