"""A real Dask scheduler and two worker processes on loopback."""

import os
import socket
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from batch.sales import QUICK, sales, save, start, statuses

from reportgen.analysis.study import run_study
from reportgen.batch.cluster import cluster_executor
from reportgen.data.load import load_dataset
from reportgen.errors import OutputError
from reportgen.settings import Settings

distributed = pytest.importorskip("distributed")


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.launch("scheduler", "--port=0", "--no-dashboard")
        self.client = distributed.Client(
            scheduler_file=str(folder / "scheduler.json"), timeout=60, set_as_default=False
        )
        self.address = self.client.scheduler.address

    def launch(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host=127.0.0.1"]
        command += ["--dashboard-address=127.0.0.1:0", "--scheduler-file=scheduler.json"]
        self.processes.append(subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL))

    def workers(self):
        return [process for process in self.processes[1:] if process.poll() is None]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.client.close()
    for process in cluster.processes:
        process.kill()
        process.wait()


@pytest.fixture
def cluster(running):
    for _ in range(2 - len(running.workers())):
        running.launch("worker", "--nthreads=1", "--no-nanny", "--no-dashboard")
    running.client.wait_for_workers(2, timeout=60)
    return running


def assert_agree(found, expected):
    np.testing.assert_array_equal(found.assignment.rows, expected.assignment.rows)
    np.testing.assert_array_equal(found.assignment.folds, expected.assignment.folds)
    assert found.results.chosen.family == expected.results.chosen.family
    close = partial(pytest.approx, rel=1e-8, abs=1e-10)
    for key, model in expected.results.models.items():
        other = found.results.models[key]
        assert other.coefficients == close(model.coefficients)
        assert [other.intercept, other.cv_mse, other.test.mse, other.test.mae] == close(
            [model.intercept, model.cv_mse, model.test.mse, model.test.mae]
        )


def messy():
    frame = sales(900)
    frame["revenue"] += 0.3 * (frame.price - 10) ** 2
    for step, column in ((7, "ads"), (11, "region"), (53, "revenue")):
        frame.loc[::step, column] = None
    frame.loc[850:, "region"] = "west"  # a level of the last block alone
    return frame


SETTINGS = Settings.parse({"target": "revenue", "degrees": [1, 2], "folds": 3})


def study(path, executor=None):
    dataset = load_dataset(path, SETTINGS, executor)
    assert dataset.streamed == ("REPORTGEN_BLOCK_ROWS" in os.environ)
    return run_study(dataset, SETTINGS, executor=executor)


@pytest.mark.parametrize("frame", [sales(900).drop(columns="region"), messy()])
def test_in_memory_streamed_and_dask_runs_agree(cluster, tmp_path, monkeypatch, frame):
    data = save(tmp_path / "a.csv", frame)
    in_memory = study(data)
    monkeypatch.setenv("REPORTGEN_BLOCK_ROWS", "300")
    assert_agree(study(data), in_memory)
    with cluster_executor(cluster.address) as executor:
        assert_agree(study(data, executor), in_memory)


def test_a_worker_that_dies_on_a_block_loses_nothing(cluster, tmp_path, monkeypatch):
    data, fuse = save(tmp_path / "a.csv", messy()), tmp_path / "fuse"
    in_memory, here = study(data), os.getpid()
    monkeypatch.setenv("REPORTGEN_BLOCK_ROWS", "300")
    dataset = load_dataset(data, SETTINGS)
    first, middle, *rest = dataset.blocks

    def fatal_once():
        if os.getpid() != here and not fuse.exists():
            fuse.write_text(str(os.getpid()))
            os._exit(9)
        return middle.load()

    dataset = replace(dataset, blocks=(first, replace(middle, load=fatal_once), *rest))
    with cluster_executor(cluster.address) as executor:
        assert_agree(run_study(dataset, SETTINGS, executor=executor), in_memory)
    assert [each.wait() for each in cluster.processes if each.pid == int(fuse.read_text())] == [9]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes")
def test_a_worker_that_is_killed_in_a_study_loses_nothing(cluster, tmp_path, out):
    data, pipe = save(tmp_path / "a.csv"), tmp_path / "slow.csv"
    os.mkfifo(pipe)
    batch = start(data, pipe, *QUICK, "-o", out, "--scheduler", cluster.address)
    with pipe.open("w"):  # which returns once a worker has begun to read
        assert batch.stderr.readline() == "[1/2] a\n"
        [busy] = [worker for worker, tasks in cluster.client.processing().items() if tasks]
        pid = cluster.client.run(os.getpid, workers=[busy])[busy]
        save(tmp_path / "whole.csv").replace(pipe)
        next(each for each in cluster.workers() if each.pid == pid).kill()
        batch.communicate()
    assert (batch.returncode, statuses(out)) == (0, {"a": "done", "slow": "done"})
    assert (out / "slow/model.json").read_bytes() == (out / "a/model.json").read_bytes()


def test_a_batch_runs_on_workers_that_have_a_nanny(reportgen, out):
    local = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**local) as cluster:
        reportgen("batch", save(Path("a.csv")), *QUICK, "--scheduler", cluster.scheduler_address)
    assert statuses(out) == {"a": "done"}


@pytest.fixture
def deserted(monkeypatch):
    """The address of a scheduler whose one worker leaves once a client has connected."""

    def check_then_stop_workers(client, address):
        client.retire_workers(list(client.nthreads()), close_workers=True)

    monkeypatch.setattr("reportgen.batch.cluster._NO_WORKER_SECONDS", 0.15)
    monkeypatch.setattr("reportgen.batch.cluster._check_workers", check_then_stop_workers)
    local = {"n_workers": 1, "processes": False, "protocol": "tcp", "host": "127.0.0.1"}
    with distributed.LocalCluster(**local, dashboard_address="127.0.0.1:0") as cluster:
        yield cluster.scheduler_address


@pytest.mark.parametrize("command", ["batch", "run"])
def test_losing_the_last_worker_ends_the_command(reportgen, out, monkeypatch, deserted, command):
    monkeypatch.setenv("REPORTGEN_BLOCK_ROWS", "50")
    call = [command, save(Path("a.csv")), *QUICK, "--scheduler", deserted]
    assert "lost its last worker" in reportgen(*call, status=1).stderr
    if command == "batch":
        assert statuses(out) == {"a": "failed"}


def test_work_that_is_sent_after_the_wait_for_a_worker_ends_too(deserted):
    with pytest.raises(OutputError, match="last worker"), cluster_executor(deserted) as executor:
        time.sleep(0.3)
        list(executor.map(abs, [-1]))


def test_no_scheduler_or_no_dask_is_one_clear_refusal(reportgen, out, monkeypatch):
    monkeypatch.setattr("reportgen.batch.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        call = ["batch", save(Path("a.csv")), "--scheduler", "{}:{}".format(*closed.getsockname())]
        assert "No Dask scheduler answers" in reportgen(*call, status=2).stderr
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "pip install '.[dask]'" in reportgen(*call, status=2).stderr
    assert not out.exists()
