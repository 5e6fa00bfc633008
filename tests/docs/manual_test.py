"""Runs what the manual and `--help` tell people to type, with no GPU and no Slurm in reach."""

import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
TESTED_FILES = [*ROOT.glob("examples/*/*.*"), ROOT / "tests/package/consumer/CMakeLists.txt"]
INSTALLERS = {"cmake", "conda", "rattler-build", "spack"}
PRESETS = re.findall('"name": "(.*?)"', (ROOT / "CMakePresets.json").read_text())
# What the manual's problem files take as given.
SOURCES = {
    "scale.cu": "__global__ void scale(float*, const float*, int) {}",
    "saxpy.cu": "__global__ void saxpy(float*, const float*, int) {}",
    "masks.cu": """struct View { float* data; int* mask; int count; };
                   __global__ void count_masked(int*, View, int*) {}""",
}
CAPTURE = {
    **dict(launchfit_capture=1, symbol="saxpy", code="", gpu="", shared_bytes=0),
    **dict(grid=[1, 1, 1], block=[1, 1, 1], cooperative=False, had_textures=False),
    "parameters": [[8, *[0] * 7], [12, *[0] * 7], [1, 0, 0, 0]],
    "regions": [dict(variable="", address=8, bytes=8, before=["zeros"], after=["zeros"])],
}
COMMAND = Path(os.environ["LAUNCHFIT_TESTED_COMMAND"])
MAY_SAY_NO = ("profile diff", "campaign collect", "survey")
NEEDS_HARDWARE = re.compile("no CUDA driver|CUDA_ERROR_NO_DEVICE|no GPU|Slurm does not answer")


def blocks(language, pages=PAGES):
    pattern = re.compile(f"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [block for page in pages for block in pattern.findall(page.read_text())]


def is_excerpt(block):
    words = " ".join(block.split())
    return any(words in " ".join(file.read_text().split()) for file in TESTED_FILES)


class Manual(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.variables = {"PATH": str(self.folder), "CUDA_VISIBLE_DEVICES": ""}
        self.variables["LAUNCHFIT_CACHE_MB"] = "0"
        self.variables["LD_LIBRARY_PATH"] = os.environ.get("LD_LIBRARY_PATH", "")
        (self.folder / "examples").symlink_to(ROOT / "examples")
        shutil.copytree(ROOT / "profiles/data", self.folder / "profiles")
        shutil.copytree(ROOT / "profiles/data", self.folder / "profiles/data")
        for name in ("sizes", "sizes.node1", "old", "new", "mine"):
            shutil.copy(ROOT / "profiles/data/h100.json", self.folder / f"{name}.json")
        (self.folder / "program").symlink_to(shutil.which("true"))
        shutil.copy(ROOT / "tests/package/consumer/tuned.json", self.folder)
        result = {"configuration": {"x": 1}, "invalidity": "correct", "times": {"runtimes": [1]}}
        for name in ("A100.json.gz", "A4000.json.gz", "W6600.json.gz", "convolution.t4.json"):
            (self.folder / name).write_bytes(
                gzip.compress(json.dumps({"results": [result]}).encode())
            )
        campaign = blocks("yaml", [ROOT / "docs/guides/campaign.md"])[0]
        (self.folder / "smm.yaml").write_text(campaign)
        self.launchfit("campaign", "plan", "smm.yaml")

    def launchfit(self, *words, more=None):
        """It must work, or fail only for want of hardware or because the answer here is no."""
        variables = self.variables | (more or {})
        outcome = subprocess.run(
            [COMMAND, *words], cwd=self.folder, env=variables, capture_output=True, text=True
        )
        is_excused = " ".join(words).startswith(MAY_SAY_NO) or NEEDS_HARDWARE.search(outcome.stderr)
        self.assertIn(outcome.returncode, (0, 1) if is_excused else (0,), (words, outcome.stderr))
        return outcome.stdout

    def type_in(self, line):
        words = shlex.split(line.split(" > ")[0], comments=True)
        if "=" in words[0] or words[0] == "export":
            assigned = dict(word.split("=", 1) for word in words if "=" in word)
            for name in assigned:
                self.assertTrue(f"{name}\0".encode() in COMMAND.read_bytes(), name)
            self.launchfit("demo", "-o", "demo.json", more=assigned)
        elif Path(words[0]).name == "launchfit":
            matches = [
                [str(p) for p in self.folder.glob(w)] if "*" in w else [w] for w in words[1:]
            ]
            self.launchfit(*sum(matches, []))
        elif words[0] in INSTALLERS:
            # These take many minutes or need a network, so only what they name is checked.
            for word in words:
                self.assertTrue(not word.startswith("packaging/") or (ROOT / word).exists(), line)
            if "--preset" in words:
                self.assertIn(words[words.index("--preset") + 1], PRESETS)
        else:
            # The project's scripts and benchmarks take minutes, so they only have to be there.
            is_built = words[0].startswith("build/bin/")
            program = COMMAND.with_name(Path(words[0]).name) if is_built else ROOT / words[0]
            self.assertTrue(os.access(program, os.X_OK), line)

    def test_Commands(self):
        # tutorial.sh runs that page's commands.
        pages = [page for page in PAGES if page.name != "tutorial.md"]
        lines = "".join(blocks("sh", pages)).splitlines()
        self.assertTrue(lines)
        for line in filter(None, lines):
            self.type_in(line)

    def test_Files(self):
        for name, text in SOURCES.items():
            (self.folder / name).write_text(text)
        (self.folder / "kept/pieces").mkdir(parents=True)
        (self.folder / "kept/pieces/zeros").write_bytes(bytes(8))
        (self.folder / "kept/saxpy-1.json").write_text(json.dumps(CAPTURE))
        compiling = ["tune", "--compile-only", "--arch", "sm_90"]
        for text in blocks("yaml"):
            if is_excerpt(text):
                continue
            (self.folder / "block.yaml").write_text(text)
            if text.startswith("KernelLimits:"):
                self.launchfit("demo", "-o", "demo.json", more={"LAUNCHFIT_CONFIG": "block.yaml"})
                continue
            command = compiling if "kernel:" in text else ["campaign", "plan"]
            self.assertTrue(self.launchfit(*command, "block.yaml"))
        entry = '{"device": "G", "name": "T", "kernels": [], "tuned_variants": [VARIANT]}'
        for text in blocks("json"):
            whole = text if text.startswith("[") else entry.replace("VARIANT", text)
            (self.folder / "block.json").write_text(whole)
            self.assertIn(
                "256" if whole != text else "264", self.launchfit("profile", "show", "block.json")
            )

    def test_Code(self):
        snippets = (ROOT / "tests/docs/snippets.cu").read_text()
        checked = {"", "sh", "yaml", "json", "c", "cpp", "cmake", "python", "text"}
        for page in PAGES:
            self.assertLessEqual(
                set(re.findall("^```(.*)", page.read_text(), re.MULTILINE)), checked
            )
            name = str(page.relative_to(ROOT).with_suffix("")).removeprefix("docs/")
            for number, block in enumerate(blocks("cpp", [page]), 1):
                is_included = f'"blocks/{name}_{number}.inc"' in snippets
                self.assertTrue(is_included or is_excerpt(block), (name, block))
        for block in blocks("c") + blocks("cmake"):
            self.assertTrue(is_excerpt(block), block)
        for block in blocks("python"):
            compile(block, "the manual", "exec")

    def test_Help(self):
        commands = [[]]
        for words in commands:
            text = self.launchfit(*words, "--help")
            listed = re.search(
                "^subcommands:\n(.*?)\n\n", text, re.DOTALL | re.MULTILINE | re.IGNORECASE
            )
            if listed:
                commands += [
                    [*words, name] for name in re.findall(r"^  (\w+)", listed[1], re.MULTILINE)
                ]
            if words:
                example = re.search(rf"Example:\s+(launchfit {' '.join(words)}\b.*)", text)
                self.assertTrue(example, words)
                self.type_in(example[1])
        self.assertIn(["campaign", "collect"], commands)


if __name__ == "__main__":
    unittest.main()
