#!/usr/bin/env bash
# Builds the manual and the API reference into build/site. Needs build/ as tools/test.sh leaves it.
# It fails on a broken link, a page that the contents lack, or a public name with no description.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
source tools/dependencies.sh

need_packages doxygen
need_python_packages 'sphinx==9.0.*' 'myst-parser==5.*' 'breathe==5.*' 'furo==2025.*' 'sphinx-external-toc==1.*'

work=build/site-work
rm -rf build/site $work
cmake --install build --component python --prefix $work > /dev/null
PYTHONPATH=$PWD/$work "$python_tools"/bin/python -B -m sphinx --quiet --fail-on-warning \
  --conf-dir docs --doctree-dir $work/doctrees . build/site
