"""Launchfit's files as plain Python data, and its report."""

import html
import json
import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import _native
from ._errors import InputError
from ._programs import COMMAND

AnyPath = str | os.PathLike[str]

SHIPPED_PROFILES = Path(__file__).parent / "profiles"
"""The folder of the profiles that come with Launchfit, for `kernel_size_input`."""


def load_profile(file: AnyPath) -> list[dict[str, Any]]:
    """The entries of a `sizes.json`, in the current format."""
    entries: list[dict[str, Any]] = json.loads(_native.profile_text(file))
    return entries


def load_results(file: AnyPath) -> list[dict[str, Any]]:
    """Each configuration in a T4 file or a Kernel Tuner cache, plain or gzipped.

    Beside its parameters, each has its `time` in milliseconds, which is None if it failed.
    """
    return [
        parameters | {"time": None if time_us is None else time_us / 1e3}
        for parameters, time_us in _native.read_history(file)
    ]


@dataclass(frozen=True)
class Report:
    """One whole HTML page. A notebook shows it."""

    html: str = field(repr=False)
    """Its text."""

    def _repr_html_(self) -> str:
        return (
            f'<iframe sandbox="allow-scripts" srcdoc="{html.escape(self.html)}" '
            'style="width: 100%; height: 800px; border: 0"></iframe>'
        )


def report(*files: AnyPath) -> Report:
    """What `launchfit report` draws for these profiles, results, surveys or campaigns."""
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "report.html"
        words = [COMMAND, "report", "-o", page, "--", *files]
        outcome = subprocess.run(words, capture_output=True, text=True, errors="replace")
        if outcome.returncode != 0:
            raise InputError(outcome.stderr.strip())
        return Report(page.read_text(encoding="utf-8"))
