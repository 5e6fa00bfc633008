"""The programs that the package holds, and how they find NVIDIA's libraries."""

import importlib.util
import os
import signal
import sys
from pathlib import Path

FOLDER = Path(__file__).parent / "bin"
COMMAND = FOLDER / "launchfit"


def list_nvidia_wheels() -> None:
    """Tells this process and its children where NVIDIA's wheels are, if any are installed."""
    package = importlib.util.find_spec("nvidia")
    roots = [
        str(folder)
        for location in (package and package.submodule_search_locations) or []
        for folder in sorted(Path(location).glob("cu*"))
    ]
    if roots:
        os.environ.setdefault("LAUNCHFIT_CUDA_WHEELS", ":".join(roots))


def _become(program: Path) -> None:
    # Python ignores these, which the program and those that it surveys would inherit.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [str(program), *sys.argv[1:]])


def command_main() -> None:
    _become(COMMAND)


def worker_main() -> None:
    _become(FOLDER / "launchfit-worker")
