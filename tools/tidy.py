"""Runs clang-tidy on every C++ file of a build, and on the headers of the GPU's kernels.

Usage: tidy.py BUILD_FOLDER [CLANG_TIDY_OPTION ...]
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ONLY_GCC = {"-fschedule-insns", "-fsched-pressure", "-fvect-cost-model=dynamic"}
INCLUDE = f"-I{ROOT / 'include'}"


def flags_by_file(build: Path) -> dict[Path, list[str]]:
    """Return how to compile each file. One that is built several times is checked once."""
    found: dict[Path, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file, words = Path(entry["file"]), shlex.split(entry["command"])
        if file.is_relative_to(ROOT) and not file.is_relative_to(build.parent):
            found.setdefault(file, [x for x in words[1 : words.index("-o")] if x not in ONLY_GCC])
    for example in ("main.cpp", "pointers.cpp"):
        found[ROOT / "examples/cmake" / example] = ["-std=c++17", INCLUDE]
    found[ROOT / "tools/tidy_gufunc.cpp"] = ["-std=c++20", INCLUDE, f"-I{ROOT / 'src'}"]
    cuda = ["-xcuda", "--cuda-device-only", "--cuda-gpu-arch=sm_90", "-nocudainc", "-nocudalib"]
    found[ROOT / "tools/tidy_kernels.cpp"] = ["-std=c++17", INCLUDE, *cuda]
    return found


def passes(file: Path, flags: list[str]) -> bool:
    command = ["clang-tidy", "--quiet", *sys.argv[2:], str(file), "--", *flags]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        print(finished.stdout, finished.stderr, flush=True)
    return finished.returncode == 0


def main() -> int:
    files = flags_by_file(Path(sys.argv[1]).resolve())
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = list(pool.map(passes, files, files.values())).count(False)
    print(f"clang-tidy: {len(files)} files checked, {failed} with findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
