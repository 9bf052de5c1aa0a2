"""The report as JSON, Markdown and HTML. File names come from the user, and stay text."""

import re

import jinja2

from medveil.schemas.report import FileEntry, Report
from medveil.transforms.report.totals import Line

_MOST_FILES = 2000  # report.json lists them all
_FILES = ',\n "files": ['


def _markdown_text(value: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~!$]|(?<=\w):(?=//)", r"\\\g<0>", re.sub(r"[\x00-\x1f]", " ", str(value)))


def render(report: Report, files: list[Line]) -> dict[str, str]:
    """Return each page by its file name, and last the one that marks the run as finished."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["text"] = _markdown_text
    environment.filters["counts"] = lambda counts: ", ".join(f"{name} {count:,}" for name, count in counts.items())
    stopped_first = sorted(files, key=lambda line: line[1])[:_MOST_FILES]
    shown = [FileEntry.model_validate_json(text) for _, _, text in stopped_first]
    values = {"report": report, "files": shown, "listed": len(files), "review": report.review[:_MOST_FILES]}
    pages = {name: environment.get_template(name).render(values) for name in ("report.md", "report.html")}
    rest = report.model_dump_json(indent=1, exclude={"files"}).removesuffix("\n}")
    lines = ",".join(f"\n  {text}" for _, _, text in files)
    return {**pages, "report.json": f"{rest}{_FILES}{lines}\n ]\n}}"}


def parse(page: str, only_stopped: bool) -> Report:
    """Read `report.json` as `render` wrote it, with a line for each file."""
    if only_stopped:
        rest, _, lines = page.partition(_FILES)
        stopped = (line.removesuffix(",") for line in lines.split("\n")[1:-2] if '"status":"delivered"' not in line)
        page = f"{rest}{_FILES}{','.join(stopped)}]}}"
    return Report.model_validate_json(page)
