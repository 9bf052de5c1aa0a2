"""The process of a background run. It reads its order from standard input, and writes lines of JSON."""

import dataclasses
import json
import os
import sys
import threading
from typing import Any, TextIO

from medveil.schemas.errors import RunFailed, WrongCall


def main() -> None:
    channel = os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(2, 1)  # a library's stray print must not land in the channel
    order = json.loads(sys.stdin.buffer.readline())
    # On Windows, a read that waits on standard input itself blocks each library that looks at it while it loads.
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_end_with_the_parent, args=(lifeline,), daemon=True).start()
    _run(order, channel)


def _end_with_the_parent(lifeline: int) -> None:
    try:
        os.read(lifeline, 1)
    finally:
        os._exit(1)  # the workers follow, as their pipes close


def _run(order: dict[str, Any], channel: TextIO) -> None:
    from medveil.pipelines.engine.failures import as_run_failure
    from medveil.pipelines.launch import anonymize

    def send(verb: str, content: Any) -> None:
        print(json.dumps([verb, content]), file=channel, flush=True)

    try:
        report = anonymize(
            **order,
            only_stopped=True,
            on_progress=lambda progress: send("progress", dataclasses.asdict(progress)),
            on_notes=lambda notes: send("notes", notes),
        )
    except Exception as error:
        send("failed", str(error if isinstance(error, RunFailed | WrongCall) else as_run_failure(error)))
    else:
        report.files, report.review, report.outputs_without_source = [], [], []
        send("finished", report.model_dump(mode="json"))
