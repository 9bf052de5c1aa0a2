"""Install medveil outside the checkout, from a built wheel and from a git URL, and run the main job with each."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
UV = [sys.executable, "-m", "uv", "--quiet", "--system-certs"]


def try_install(requirement, home):
    scripts = home / "venv" / ("Scripts" if os.name == "nt" else "bin")
    subprocess.run([*UV, "venv", "--python", sys.executable, home / "venv"], check=True)
    subprocess.run([*UV, "pip", "install", "--python", home / "venv", requirement], check=True, cwd=home)
    shutil.copytree(ROOT / "examples" / "export", home / "export")
    command = [scripts / "medveil", "run", "export", "output", "--json", "--workers", "2"]
    report = json.loads(subprocess.run(command, check=True, cwd=home, stdout=subprocess.PIPE).stdout)
    assert report["fully_reconciled"] and report["counts_by_detector"]["tagger"], report
    leaks = (
        "import importlib.util as u; assert not any(map(u.find_spec, ['schemas', 'transforms', 'training', 'torch']))"
    )
    subprocess.run([scripts / "python", "-c", leaks], check=True, cwd=home)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([*UV, "build", "--out-dir", scratch, ROOT], check=True)
        (wheel,) = Path(scratch).glob("*.whl")
        for name, requirement in (("wheel", wheel), ("git", f"medveil @ git+{ROOT.as_uri()}")):
            try_install(requirement, Path(scratch, name))
            print(f"The install from {name} runs the main job.")
