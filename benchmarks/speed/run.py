"""Print a line of docs/performance.md: python run.py WORK COUNT [--peer PYTHON] [--workers N]

Whole processes are timed, from start to exit. PYTHON is an interpreter that has the peer.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import inputs
import psutil


def timed(commands: list[list[object]]) -> tuple[float, int]:
    """Run commands side by side. Return the seconds, and the most MiB that they and their children held at once."""
    began, most, quiet = time.monotonic(), 0, subprocess.DEVNULL
    running = [subprocess.Popen(list(map(str, command)), stdout=quiet, stderr=quiet) for command in commands]
    for process in running:
        while process.returncode is None:
            with contextlib.suppress(psutil.Error):
                most = max(most, sum(child.memory_info().rss for child in psutil.Process().children(recursive=True)))
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
        if process.returncode:
            sys.exit(f"{process.args} ended with status {process.returncode}.")
    return time.monotonic() - began, most // 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=["notes", "table", "workbook", "dicom", "files"])
    parser.add_argument("count", type=int, help="of notes, rows, slices or files")
    parser.add_argument("--peer", metavar="PYTHON")
    parser.add_argument("--workers", metavar="N")
    arguments = parser.parse_args()
    if arguments.peer and arguments.work in ("workbook", "files"):
        parser.error(f"there is no peer for {arguments.work}")
    with tempfile.TemporaryDirectory() as scratch:
        source, output, records = (Path(scratch, name) for name in ("in", "out", "_medveil"))
        source.mkdir()
        getattr(inputs, arguments.work)(source, arguments.count)
        command = [sys.executable, "-m", "medveil.runners", "run", source, output]
        command += ["--workers", arguments.workers] * bool(arguments.workers)
        seconds, memory = timed([command])
        sizes = [sum(path.stat().st_size for path in top.rglob("*") if path.is_file()) for top in (source, records)]
        print(
            f"{arguments.work} {arguments.count:,}: {sizes[0] / 2**20:,.1f} MiB in, {sizes[1] / 2**20:,.1f} of records"
        )
        print(f"medveil: {seconds:.1f} s, {memory:,} MiB; unchanged rerun: {timed([command])[0]:.1f} s")
        if arguments.peer:
            shares = 1 if arguments.work == "table" else os.cpu_count() or 1
            peer = [arguments.peer, Path(__file__).with_name("peers.py"), arguments.work, source, Path(scratch, "peer")]
            theirs, memory = timed([[*peer, share, shares] for share in range(shares)])
            print(f"peer: {theirs:.1f} s, {memory:,} MiB; medveil is {theirs / seconds:.2f} times as fast")


if __name__ == "__main__":
    main()
