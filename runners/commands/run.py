import argparse
import json
import sys

from medveil.runners.options import Commands, add_job_options, job_options

_EPILOG = """\
Options after a bare -- go to Beam.

exit status:
  0  every document was delivered
  1  nothing was delivered
  2  the call was wrong, and nothing was created
  3  some documents were held or failed; the report says why
"""


def add_to(commands: Commands) -> None:
    run = commands.add_parser(
        "run",
        help="write a de-identified copy of a folder or file",
        description="Write a de-identified copy of INPUT into OUTPUT. INPUT is never changed.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    run.add_argument(
        "input", metavar="INPUT", nargs="+", help="a folder or a file; several each get their name in OUTPUT"
    )
    run.add_argument("output", metavar="OUTPUT", help="a new folder, or one that these records delivered to")
    run.add_argument(
        "--records", metavar="DIR", help="the private folder for key, vault and reports (_medveil beside OUTPUT)"
    )
    run.add_argument("--files", metavar="LIST", help="take only these files of INPUT: a text file, one path a line")
    run.add_argument("--prune", action="store_true", help="withdraw earlier deliveries whose source is gone")
    add_job_options(run)
    run.set_defaults(command=_run)


def _run(arguments: argparse.Namespace) -> int:
    from medveil.pipelines import anonymize
    from medveil.pipelines.preflight import resolve_places
    from medveil.runners.terminal import progress_display, summary

    with progress_display() as show:
        report = anonymize(
            arguments.input,
            arguments.output,
            records=arguments.records,
            files=arguments.files,
            prune=arguments.prune,
            only_stopped=not arguments.json,
            **job_options(arguments),
            on_progress=show,
        )
    places = resolve_places(arguments.input[0], arguments.output, arguments.records)
    print(summary(report, places.output, places.records), file=sys.stderr if arguments.json else sys.stdout)
    if arguments.json:
        print(json.dumps(report.model_dump(mode="json")))
    return report.exit_status
