"""The `medveil` command. Beam is imported only by a command that needs it, so `--help` is quick."""

import argparse
import io
import json
import logging
import sys
from collections.abc import Sequence
from typing import Any

from medveil.schemas.errors import RunFailed, WrongCall

_RUN_EPILOG = """\
Options after a bare -- go to Beam.

exit status:
  0  every document was delivered
  1  nothing was delivered
  2  the call was wrong, and nothing was created
  3  some documents were held or failed; the report says why
"""


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("medveil", description="De-identify medical archives, in Chinese and English.")
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")

    run = commands.add_parser(
        "run",
        help="write a de-identified copy of a folder or file",
        description="Write a de-identified copy of INPUT into OUTPUT. INPUT is never changed.",
        epilog=_RUN_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    run.add_argument("input", metavar="INPUT", help="a folder, or one file")
    run.add_argument("output", metavar="OUTPUT", help="a new folder, or one that these records delivered to")
    run.add_argument(
        "--records", metavar="DIR", help="the private folder for key, vault and reports (_medveil beside OUTPUT)"
    )
    _add_shared_options(run)
    run.set_defaults(command=_run)

    evaluate = commands.add_parser(
        "evaluate",
        help="score medveil on a labelled sample of your own notes",
        description="Run the main job on a labelled sample, and print recall and precision by kind, and the mistakes.",
        epilog="The output quotes the sample, so treat it as you treat the sample.",
    )
    evaluate.add_argument("sample", metavar="SAMPLE", help="marked notes, JSON Lines with spans, or a folder of such")
    _add_shared_options(evaluate)
    evaluate.set_defaults(command=_evaluate)
    return parser


def _add_shared_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE.toml", help="settings")
    parser.add_argument("--profile", metavar="NAME", help="default, direct-only or safe-harbor")
    parser.add_argument("--workers", metavar="N", type=int, help="processes to use (all cores, or one for a small job)")
    parser.add_argument("--json", action="store_true", help="print the report, and nothing else, on standard output")


class _PrintVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print(f"medveil {version('medveil')}")
        parser.exit()


def main(words: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # the console may not know Chinese
    logging.getLogger().addHandler(logging.NullHandler())  # libraries log noise, and may log data
    words = list(sys.argv[1:] if words is None else words)
    cut = words.index("--") if "--" in words else len(words)
    arguments = build_parser().parse_args(words[:cut], argparse.Namespace(beam_options=words[cut + 1 :]))
    try:
        status: int = arguments.command(arguments)
    except (WrongCall, RunFailed) as error:
        print(f"medveil: {error}", file=sys.stderr)
        return 2 if isinstance(error, WrongCall) else 1
    except OSError as error:
        print(f"medveil: The system reported: {error.strerror}.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("medveil: Cancelled. The same command finishes the job.", file=sys.stderr)
        return 130
    return status


def _run(arguments: argparse.Namespace) -> int:
    from medveil.pipelines import anonymize
    from medveil.pipelines.preflight import locate
    from medveil.runners.terminal import progress_display, summary

    with progress_display() as show:
        report = anonymize(
            arguments.input,
            arguments.output,
            records=arguments.records,
            **_shared_options(arguments),
            on_progress=show,
        )
    places = locate(arguments.input, arguments.output, arguments.records)
    print(summary(report, places.output, places.records), file=sys.stderr if arguments.json else sys.stdout)
    if arguments.json:
        print(json.dumps(report.model_dump(mode="json")))
    return report.exit_status


def _evaluate(arguments: argparse.Namespace) -> int:
    from medveil.pipelines import evaluate
    from medveil.runners.terminal import progress_display, score_sheet

    with progress_display() as show:
        scores = evaluate(arguments.sample, **_shared_options(arguments), on_progress=show)
    print(json.dumps(scores.model_dump(mode="json")) if arguments.json else score_sheet(scores))
    return 0


def _shared_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in ("config", "profile", "workers", "beam_options")}
