#!/usr/bin/env bash
# Types in the tutorial's commands. With no GPU it runs only those that compile.
# Usage: tutorial.sh SOURCE PREFIX
set -euo pipefail
source=$1
HOME=$(mktemp -d)
trap 'rm -rf "$HOME"' EXIT
ln -s "$2" "$HOME/launchfit"
PATH=$HOME/launchfit/bin:$PATH
git config --global user.name test
git config --global user.email test@localhost
cp -r "$source/examples/tutorial" "$HOME/tutorial"
cd "$HOME/tutorial"

sed -n '/^```sh/,/^```$/{/^```/!p}' "$source/docs/tutorial.md" > ../commands
if ! nvidia-smi -L > /dev/null 2>&1; then
  grep -E '^(nvcc|cmake) ' ../commands | bash -ev
  test -x before -a -x build/after
  echo "There is no GPU, so the tutorial's programs are built and not run."
  exit
fi
bash -ev ../commands 2>&1 | tee ../output
[[ $(grep -o '^peak [0-9]*' ../output | sort -u | wc -l) == 1 ]]
grep -q '^histogram .* grid_stride ' ../output
grep -q '^calibrate .* thread_per_item ' ../output
[[ $(git show HEAD:sizes.json | grep -c '"origin": "learned"') == 2 ]]
