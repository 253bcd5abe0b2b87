"""Runs clang-tidy on each unit of a build whose inputs have changed since it last passed.

Usage: tidy.py BUILD JOBS SOURCE…, in the top folder. It takes the units that hold those sources.
"""

import functools
import hashlib
import json
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"


class Unit:
    """One run of the compiler: a batch of sources, or a source alone."""

    def __init__(self, entry: dict[str, str], build: Path) -> None:
        self.file = Path(entry["file"])
        self.compiler, *arguments = shlex.split(entry["command"])
        self.flags = [each for each in arguments[:arguments.index("-o")] if not each.startswith("--param")]
        self.sources = [self.file]
        if self.file.parent == build / "batches":
            included = re.findall(r'#include "(.*)"', self.file.read_text())
            self.sources = [(self.file.parent / each).resolve() for each in included]
        self.joined = build / "tidy" / self.file.name
        self.passed = self.joined.with_suffix(".passed")

    def digest(self, tool: str) -> str:
        """Of all that can change the findings."""
        rule = subprocess.run([self.compiler, *self.flags, "-M", self.file], capture_output=True, text=True).stdout
        inputs = shlex.split(rule.replace("\\\n", " "))[1:] or [str(each) for each in self.sources]
        return hashlib.sha256(json.dumps([tool, self.flags, [digest_of(each) for each in inputs]]).encode()).hexdigest()

    def findings(self) -> str:
        """The sources are joined and not included, as some checks look only at the file that they are given."""
        texts = [each.read_text() for each in self.sources]
        self.joined.write_text("".join(texts))
        done = subprocess.run([TIDY, "--config-file=.clang-tidy", "--quiet", self.joined, "--", *self.flags,
                               "-fno-caret-diagnostics"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if done.returncode == 0:
            return ""
        places = [f"{source}:{number}" for source, text in zip(self.sources, texts)
                  for number in range(1, text.count("\n") + 1)]
        return re.sub(rf"{re.escape(str(self.joined))}:(\d+)", lambda found: places[int(found[1]) - 1],
                      done.stdout or f"{TIDY} has failed on {self.file}\n")


@functools.cache
def digest_of(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def lint(unit: Unit, tool: str) -> str:
    digest = unit.digest(tool)
    if unit.passed.exists() and unit.passed.read_text() == digest:
        return "unchanged"
    if findings := unit.findings():
        print(findings, end="", flush=True)
        return "failed"
    unit.passed.write_text(digest)
    return "passed"


def main(build: Path, jobs: int, wanted: set[Path]) -> int:
    (build / "tidy").mkdir(exist_ok=True)
    entries = json.loads((build / "compile_commands.json").read_text())
    units = [unit for entry in entries if wanted & set((unit := Unit(entry, build)).sources)]
    if unbuilt := wanted.difference(*(unit.sources for unit in units)):
        sys.exit(f"no target builds these, so they cannot be linted: {' '.join(map(str, sorted(unbuilt)))}")
    units.sort(key=lambda unit: -sum(each.stat().st_size for each in unit.sources))
    tool = subprocess.check_output([TIDY, "--version"], text=True) + digest_of(".clang-tidy") + digest_of(__file__)
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(lambda unit: lint(unit, tool), units))
    print(f"clang-tidy, {len(wanted)} sources in {len(units)} units:",
          ", ".join(f"{results.count(each)} {each}" for each in ("passed", "unchanged", "failed")))
    return 1 if "failed" in results else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), int(sys.argv[2]), {Path(each).resolve() for each in sys.argv[3:]}))
