"""Runs `launchfit tune` on a script's problem, shows its progress, and answers its questions."""

import fcntl
import json
import os
import pty
import re
import selectors
import shutil
import struct
import subprocess
import sys
import termios
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ._configurations import Point
from ._errors import Error, InputError
from ._programs import COMMAND
from ._script_problem import ScriptProblem

Judge = Callable[[list[Any]], bool]

# Where a run that has a winner leaves it, in the problem's folder.
PROFILE = "sizes.json"

# For one launch.
_DEADLINE_SECONDS = 60

# A worker runs this with the outputs' files. It names their folder in one pipe, and takes its exit
# status from the other.
_ASKING_COMMAND = [
    "/bin/sh",
    "-c",
    'printf "%s\\n" "${1%/*}" > question; read status < reply; exit "$status"',
    "sh",
]


def in_script_terms(message: str) -> str:
    """Replaces the remedies that only the command's users have."""
    message = re.sub(r"; raise --(compile-)?deadline[^;\n]*", "", message)
    message = re.sub(r'set "compiler: nvcc"', 'use `launchfit tune` with "compiler: nvcc"', message)
    return message.replace("give --device", "give device")


class _Messages:
    """Passes the command's progress and warnings on to `sys.stderr`, and keeps its error."""

    def __init__(self, problem_file: Path, quiet: bool) -> None:
        self._place = re.compile(rf"{re.escape(str(problem_file))}(:\d+)*: ")
        self._quiet = quiet
        self._pending = b""
        self.error = ""

    def take(self, data: bytes) -> None:
        # A piece is a line, or one state of the progress bar.
        *pieces, self._pending = re.split(rb"(?<=\n)|(?<=\x1b\[K)", self._pending + data)
        for piece in pieces:
            # The problem file is none of the script's business.
            text = self._place.sub("", piece.decode(errors="replace").replace("\r\n", "\n"))
            text = in_script_terms(text)
            if self.error or text.startswith("launchfit: error: "):
                self.error += text.removeprefix("launchfit: error: ")
            elif not self._quiet or text.startswith("launchfit: warning: "):
                print(text, end="", file=sys.stderr, flush=True)


def _error_channel() -> tuple[int, int]:
    """The command draws its bar only on a terminal. A notebook is none, but can show the bar."""
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        return os.pipe()
    ours, theirs = pty.openpty()
    fcntl.ioctl(
        theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, shutil.get_terminal_size()[0], 0, 0)
    )
    return ours, theirs


def _read_some(descriptor: int) -> bytes:
    try:
        return os.read(descriptor, 1 << 16)
    except OSError:  # A terminal ends in this way.
        return b""


def run_tuning(
    problem: ScriptProblem,
    table: Mapping[Point, list[int]],
    flags: Sequence[str | Path],
    judge: Judge,
    quiet: bool,
) -> dict[str, Any]:
    """Gives the T4 results. An exception, such as Ctrl-C's, ends the command and its workers.

    The journal has every result by then.
    """
    folder = problem.folder
    file = problem.write(table, _ASKING_COMMAND)
    results = folder / "results.json"
    for old in results, folder / PROFILE:
        old.unlink(missing_ok=True)
    words: list[str | Path] = [
        COMMAND,
        "tune",
        file,
        "-o",
        folder / PROFILE,
        "--results",
        results,
    ]
    words += ["--deadline", str(_DEADLINE_SECONDS), *flags]
    messages = _Messages(file, quiet)
    with ExitStack() as stack:

        def opened_pipe(name: str) -> int:
            os.mkfifo(folder / name)
            stack.callback(os.unlink, folder / name)
            descriptor = os.open(folder / name, os.O_RDWR)
            stack.callback(os.close, descriptor)
            return descriptor

        question, reply = opened_pipe("question"), opened_pipe("reply")
        errors, their_errors = _error_channel()
        stack.callback(os.close, errors)
        with open(their_errors, "wb") as theirs:
            process = subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=theirs,
                env=os.environ | {"TMPDIR": str(folder)},
            )
        stack.callback(process.wait)
        stack.callback(process.kill)
        with selectors.DefaultSelector() as waiting:
            for descriptor in errors, question:
                waiting.register(descriptor, selectors.EVENT_READ)
            while data := _read_some(ready := waiting.select()[0][0].fd):
                if ready == errors:
                    messages.take(data)
                else:
                    outputs = problem.outputs_in(Path(os.fsdecode(data.rstrip(b"\n"))))
                    os.write(reply, b"0\n" if judge(outputs) else b"1\n")
        status = process.wait()

    if not results.exists():
        text = messages.error.strip()
        raise (InputError if status == 2 else Error)(text or f"the tuner ended with {status}")
    document: dict[str, Any] = json.loads(results.read_text(encoding="utf-8"))
    return document
