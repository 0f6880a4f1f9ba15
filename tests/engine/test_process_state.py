"""What fits share: the compiled solver's cache, and BLAS's number of threads."""

import os
import subprocess
import sys

import numpy as np
import pytest
import scipy
from threadpoolctl import threadpool_info, threadpool_limits

from reportgen.engine.lapack import integer_type
from reportgen.engine.threads import single_threaded_blas

KERNEL = """
import sys
from reportgen.engine.jit import compiled, on_compiling
if sys.argv[1:]:
    import resource
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
@compiled
def double(x):
    return 2 * x
with on_compiling(lambda: print("compiling")):
    print(double(21))
"""


@pytest.fixture
def run_kernel(tmp_path):
    def run(*arguments):
        cache = {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DEBUG_CACHE": "1"}
        command = [sys.executable, "-B", tmp_path / "kernel.py", *arguments]
        done = subprocess.run(command, env=os.environ | cache, capture_output=True, text=True)
        assert (done.stdout.split()[-1:], done.stderr) == (["42"], "")
        return done.stdout

    (tmp_path / "kernel.py").write_text(KERNEL)
    return run


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_passed_over_and_then_filled_again(run_kernel, tmp_path, pattern):
    run_kernel()
    [file] = tmp_path.rglob(pattern)
    file.write_bytes(file.read_bytes()[:40])
    run_kernel()
    assert "data saved" in run_kernel()


def test_only_the_first_run_says_that_it_compiles(run_kernel):
    assert ["compiling" in run_kernel() for _ in range(2)] == [True, False]


def test_a_cache_without_room_is_passed_over(run_kernel):
    pytest.importorskip("resource")
    assert "data saved" not in run_kernel("full")


def test_overlapping_fits_hold_blas_to_one_thread_until_the_last_ends():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        first, second = single_threaded_blas(), single_threaded_blas()
        first.__enter__(), second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}


def test_lapacks_integers_are_as_wide_as_scipy_says():
    built = scipy.show_config("dicts")["Build Dependencies"]["blas"]
    assert integer_type() is (np.int64 if built.get("cython blas ilp64") else np.int32)
