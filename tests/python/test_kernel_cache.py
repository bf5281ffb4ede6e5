"""Compiled kernels outlive their process, and a damaged cache only costs a compilation."""

import os
import stat

import pytest
from support.machine import run_script

pytestmark = pytest.mark.gpu


def assert_inverts(cache):
    script = "import shoal; print(shoal.inv(shoal.to_device([[4.0]])).get())"
    assert run_script(script, SHOAL_CACHE_DIR=cache) == "[[0.25]]\n"


def test_a_second_process_uses_the_first_ones_kernel(tmp_path):
    cache = tmp_path / "new" / "cache"
    assert_inverts(cache)
    (entry,) = cache.iterdir()
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700
    assert stat.S_IMODE(entry.stat().st_mode) == 0o600

    # A hit marks the file as used, whereas a compilation would replace it with another.
    os.utime(entry, (0, 0))
    (tmp_path / "original").hardlink_to(entry)
    assert_inverts(cache)
    assert list(cache.iterdir()) == [entry]
    assert entry.samefile(tmp_path / "original")
    assert entry.stat().st_mtime > 0


def test_a_corrupt_entry_is_replaced(tmp_path):
    assert_inverts(tmp_path)
    (entry,) = tmp_path.iterdir()
    corrupt = entry.read_bytes()[:-2000] + b"\xff" * 2000
    entry.write_bytes(corrupt)
    assert_inverts(tmp_path)
    assert entry.read_bytes() != corrupt


def test_a_cache_that_cannot_be_created_is_done_without(tmp_path):
    (tmp_path / "file").touch()
    assert_inverts(tmp_path / "file" / "cache")
