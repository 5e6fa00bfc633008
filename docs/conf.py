"""Sphinx's settings. tools/site.sh builds the site, with the project's root as its source."""

import os
import subprocess
from pathlib import Path
from typing import Any

import launchfit
from sphinx.application import Sphinx
from sphinx.util import logging

ROOT = Path(__file__).parents[1]
PUBLIC_SECTIONS = (
    "briefdescription detaileddescription innernamespace innerclass define enum typedef func var "
    "public-type public-func public-static-func public-attrib public-static-attrib friend"
)

project = "Launchfit"
release = launchfit.__version__
extensions = ["breathe", "myst_parser", "sphinx.ext.autodoc", "sphinx_external_toc"]
include_patterns = ["*.md", "docs/**"]
external_toc_path = "docs/contents.yaml"
myst_heading_anchors = 3
html_theme = "furo"
html_show_copyright = False
html_copy_source = False

breathe_default_project = "launchfit"
breathe_domain_by_extension = {"h": "c"}
breathe_show_include = False
# Each header's section opens the namespace again.
suppress_warnings = ["duplicate_declaration.cpp"]
default_role = "code"
autodoc_member_order = "bysource"
maximum_signature_line_length = 100


def run_doxygen(app: Sphinx) -> None:
    """Doxygen fails on a public name that has no comment."""
    folder = app.doctreedir / "doxygen"
    folder.mkdir(parents=True, exist_ok=True)
    variables = os.environ | {"LAUNCHFIT_DOXYGEN_OUTPUT": str(folder)}
    subprocess.run(["doxygen", "docs/Doxyfile"], cwd=ROOT, env=variables, check=True)
    app.config.breathe_projects = {"launchfit": folder / "xml"}


def list_headers(_: Sphinx, page: str, source: list[str]) -> None:
    """Gives each public header a section, so that a new one cannot be forgotten."""
    if page != "docs/api/cpp":
        return
    for name in sorted(header.name for header in ROOT.glob("*/include/launchfit/*.hpp")):
        source[0] += f"\n{name}\n{'-' * len(name)}\n\n.. doxygenfile:: {name}\n"
        source[0] += f"   :sections: {PUBLIC_SECTIONS}\n"


def require_docstring(*event: Any) -> None:
    _, _, name, _, _, lines = event
    if not any(lines):
        logging.getLogger(__name__).warning("%s is public, and has no docstring", name)


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", run_doxygen)
    app.connect("source-read", list_headers)
    app.connect("autodoc-process-docstring", require_docstring)
