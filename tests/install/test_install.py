"""shoal installs as a user would install it, with no CUDA toolkit, and runs from anywhere."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def run(*command, cwd):
    environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "CUDA_HOME")}
    folders = environment["PATH"].split(os.pathsep)
    environment["PATH"] = os.pathsep.join(f for f in folders if "cuda" not in f.lower())
    finished = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, check=False
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the files as they are now, committed or not."""
    copy = tmp_path_factory.mktemp("source") / "shoal"
    shutil.copytree(
        ROOT, copy, ignore=shutil.ignore_patterns(".*", "build", "dist", "*.so", "__pycache__")
    )
    run("git", "init", "--quiet", cwd=copy)
    run("git", "add", "--all", cwd=copy)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    run("git", *author, "commit", "--quiet", "--message=Add everything", cwd=copy)
    return copy


def test_the_wheel_from_a_git_url_runs_the_main_job(repository, tmp_path):
    home = tmp_path / "a folder with spaces"
    home.mkdir()
    run(sys.executable, "-m", "venv", "venv", cwd=home)
    python = home / "venv/bin/python"
    # The release preset's folder, flags and compiler let a compiler cache serve both builds.
    settings = ["-Cbuild-dir=build/release", "-Ccmake.define.SHOAL_WERROR=ON"]
    settings.append(f"-Ccmake.define.CMAKE_CXX_COMPILER={os.environ.get('CXX', 'c++')}")
    run(
        python, "-m", "pip", "wheel", "--no-deps", *settings, f"git+{repository.as_uri()}", cwd=home
    )
    (wheel,) = home.glob("shoal-*.whl")
    run(python, "-m", "pip", "install", wheel, cwd=home)

    assert str(home) in run(python, "-c", "import shoal; print(shoal.__file__)", cwd=home)
    assert "Inverted 1,000,000" in run(python, ROOT / "examples/demo.py", cwd=home)
    include = run(python, "-c", "import shoal; print(shoal.get_include(), end='')", cwd=home)
    assert Path(include).is_relative_to(home)
    assert Path(include, "shoal/matrix.hpp").is_file()
    script = "import shoal; print(shoal.gufunc('(n,n) a -> ()', 'return det(a);')([[3.0]]))"
    assert run(python, "-c", script, cwd=home) == "3.0\n"
    assert "NVRTC" in run(python, "-m", "shoal", "info", cwd=home)
