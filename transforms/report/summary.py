"""Build the report from the documents' outcomes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from importlib.metadata import version

from medveil.schemas.findings import Detector
from medveil.schemas.job import Job
from medveil.schemas.report import (
    HINT_MESSAGES,
    WORTH_A_LOOK,
    CheckResult,
    FileEntry,
    Hint,
    HintEntry,
    Outcome,
    Report,
    ReviewEntry,
    Status,
    Tally,
)


def summarize(run_id: str, job: Job, outcomes: Iterable[Outcome], hints: Counter[Hint]) -> Report:
    outcomes = sorted(outcomes, key=lambda outcome: outcome.path)
    total = Tally(hints=hints.copy())
    checks: dict[str, Counter[CheckResult]] = defaultdict(Counter)
    for outcome in outcomes:
        if outcome.status is not Status.DELIVERED:
            outcome.tally = Tally()  # nothing was replaced in what was not delivered
        total.add(outcome.tally)
        for name, result in outcome.checks.items():
            checks[name][result] += 1
    total.hints.update(hint for hint, _ in total.shared_hints)
    statuses = Counter(outcome.status for outcome in outcomes)
    replaced, matched = total.by_kind.total(), total.by_detector[Detector.DICTIONARY]
    quasi = job.settings.quasi.model_dump(exclude={"date_order"})
    return Report(
        run_id=run_id,
        started=job.started.isoformat(timespec="seconds"),
        medveil_version=version("medveil"),
        key="new" if job.new_key else "reused",
        profile=job.settings.profile,
        treatment={
            **job.settings.identifiers.model_dump(),
            **quasi,
            "codes": job.settings.policy.codes,
            "tagger": job.settings.tagger.model,
        },
        documents_submitted=len(outcomes),
        documents_output=statuses[Status.DELIVERED],
        documents_held=statuses[Status.HELD],
        documents_failed=len(outcomes) - statuses[Status.DELIVERED],
        fully_reconciled=statuses[Status.DELIVERED] == len(outcomes),
        total_pages=total.pages,
        total_pii_fields=replaced,
        total_pii_blueprint_count=replaced - matched,
        total_pii_match_count=matched,
        average_confidence=round(total.confidence / replaced, 4) if replaced else None,
        pipeline_duration_seconds=round((datetime.now(UTC) - job.started).total_seconds(), 2),
        counts_by_kind=dict(total.by_kind.most_common()),
        counts_by_detector=dict(total.by_detector.most_common()),
        checks={name: {"passed": counts["passed"], "failed": counts["failed"]} for name, counts in checks.items()},
        hints=[
            HintEntry(code=hint, count=count, message=HINT_MESSAGES[hint])
            for hint, count in (+total.hints).most_common()
        ],
        review=[entry for outcome in outcomes for entry in _to_review(outcome)],
        files=list(map(_file_entry, outcomes)),
    )


def _to_review(outcome: Outcome) -> Iterator[ReviewEntry]:
    if outcome.status is not Status.DELIVERED:
        yield ReviewEntry(path=outcome.path, reason=f"{outcome.status.capitalize()}: {outcome.reason}.")
    for hint, count in outcome.tally.hints.items():
        if hint in WORTH_A_LOOK and count:
            yield ReviewEntry(path=outcome.path, reason=f"{HINT_MESSAGES[hint]} ({count})")


def _file_entry(outcome: Outcome) -> FileEntry:
    return FileEntry(
        path=outcome.path,
        status=outcome.status,
        reason=outcome.reason or None,
        format=outcome.format or None,
        counts_by_kind=dict(outcome.tally.by_kind.most_common()),
        checks=outcome.checks,
        hints=dict(+outcome.tally.hints),
    )
