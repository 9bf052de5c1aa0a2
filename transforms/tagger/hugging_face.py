"""Any Hugging Face token-classification model, in place of the built-in tagger."""

import os
import re
from collections.abc import Sequence

from medveil.schemas.errors import RunFailed
from medveil.schemas.findings import Detector, Span
from medveil.schemas.kinds import Kind
from medveil.schemas.settings import TaggerSettings

# The labels of CoNLL, OntoNotes, CLUENER and the i2b2 de-identification task.
_USUAL_LABELS = {
    label: kind
    for kind, labels in (
        (Kind.NAME, "PER PERSON NAME PATIENT"),
        (Kind.STAFF, "STAFF DOCTOR HCW"),
        (Kind.ORG, "ORG ORGANIZATION HOSP HOSPITAL PATORG COMPANY GOVERNMENT"),
        (Kind.ADDRESS, "LOC LOCATION GPE FAC ADDRESS STREET CITY"),
        (Kind.DATE, "DATE"),
        (Kind.PHONE, "PHONE FAX"),
        (Kind.RECORD, "ID IDNUM MEDICALRECORD"),
    )
    for label in labels.split()
}
_SCHEME_PREFIX = re.compile("^[BILUES]-")
_MOST_TOKENS, _OVERLAP_TOKENS = 512, 64


class HuggingFaceTagger:
    def __init__(self, settings: TaggerSettings) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self._pipeline = transformers.pipeline("token-classification", settings.model, trust_remote_code=False)
        except (OSError, ValueError):
            raise RunFailed(
                f"The tagger {settings.model} cannot be loaded. Name a token-classification model "
                "that is cached or can be downloaded, or a folder that holds one."
            ) from None
        # Many tokenizers state no limit, and a long text would then not be cut into windows.
        self._pipeline.tokenizer.model_max_length = min(self._pipeline.tokenizer.model_max_length, _MOST_TOKENS)
        self._kinds = _USUAL_LABELS | {label.upper(): kind for label, kind in settings.labels.items()}
        if not any(map(self._kind_of, self._pipeline.model.config.id2label.values())):
            raise RunFailed(f"No label of {settings.model} names a kind. Map them with labels under [tagger].")

    def _kind_of(self, label: str) -> Kind | None:
        return self._kinds.get(_SCHEME_PREFIX.sub("", label).upper())

    def tag(self, texts: Sequence[str]) -> dict[int, list[Span]]:
        results = self._pipeline(list(texts), aggregation_strategy="first", stride=_OVERLAP_TOKENS, batch_size=8)
        return {
            index: [
                Span(entity["start"], entity["end"], kind, Detector.TAGGER, float(entity["score"]))
                for entity in entities
                if (kind := self._kind_of(entity["entity_group"]))
            ]
            for index, entities in enumerate(results)
        }
