"""`osiray batch` on a real Dask scheduler and two worker processes, all on loopback."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest
from conftest import osiray

PROGRAM = os.environ["OSIRAY_PROGRAM"]
PATIENCE_S = 180
SMALL = {"extends": "ideal", "scan": {"azimuth": {"count": 90}, "elevation": {"count": 8}}}
# Seconds of work, so that a test can step in while it is being written.
SLOW = {"extends": "velodyne-vlp32c", "scan": {"rate_hz": 40}}


def wait_for(probe):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (found := probe()):
        assert time.monotonic() < deadline_s, "waited in vain"
        time.sleep(0.005)
    return found


def kill_group(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Cluster:
    def __init__(self, folder, stack, tls):
        self.folder, self.stack, self.tls, self.workers = folder, stack, tls, {}
        contact = folder / "scheduler.json"
        self.scheduler = self.dask("scheduler", "--port=0", f"--scheduler-file={contact}")
        self.address = json.loads(wait_for(lambda: contact.exists() and contact.read_text()))["address"]

    def start(self, *command, **options):
        process = subprocess.Popen(command, start_new_session=True, **options)
        self.stack.callback(kill_group, process)
        return process

    def dask(self, kind, *arguments, **options):
        local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", *local, *self.tls, *arguments]
        # Workers start elsewhere than the batch, and find the program on their PATH.
        path = f"{os.path.dirname(PROGRAM)}{os.pathsep}{os.environ['PATH']}"
        return self.start(*command, cwd=self.folder, env=os.environ | {"PATH": path}, **options)

    def add(self, *names):
        logs = [self.folder / f"{name}.log" for name in names]
        for name, log in zip(names, logs, strict=True):
            with log.open("w") as stderr:
                options = [f"--name={name}", "--nthreads=1", "--no-nanny", "--memory-limit=0", "--local-directory=."]
                self.workers[name] = self.dask("worker", self.address, *options, stderr=stderr)
        wait_for(lambda: all("Registered to" in log.read_text() for log in logs))

    def batch(self, manifest, *options):
        command = [PROGRAM, "batch", manifest, "--scheduler", self.address, "--python", sys.executable, *options]
        return self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def freeze_a_run(self, folder):
        """Stops a run that has written part of its output. Gives its worker's name and that output's path."""
        partial = wait_for(lambda: next(folder.glob("out/.osiray-batch/work/*/*/new/*/000001.pcd"), None))
        mark = partial.parents[2].name
        for name, worker in self.workers.items():
            for child in psutil.Process(worker.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    if any(mark in argument for argument in child.cmdline()):
                        child.suspend()
                        return name, folder / "out" / partial.parent.name
        raise AssertionError("no worker has the run")


@contextmanager
def started(folder, *tls):
    with ExitStack() as stack:
        yield Cluster(folder, stack, tls)


@pytest.fixture(scope="module")
def running_cluster(tmp_path_factory):
    with started(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add("left", "right")
        yield cluster


@pytest.fixture
def cluster(running_cluster):
    running_cluster.add(*(name for name, worker in running_cluster.workers.items() if worker.poll() is not None))
    return running_cluster


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    osiray("demo", "-o", folder)
    return folder / "street.osi"


@pytest.fixture
def folder(tmp_path, trace):
    folder = tmp_path / "a campaign é; $(true)"
    folder.mkdir()
    shutil.copy(trace, folder)
    return folder


def write_manifest(folder, sensors, seeds, pins=None, root="out"):
    manifest = {
        "traces": "*.osi",
        "sensors": sensors,
        "sweep": {"seed": list(range(seeds))},
        "output": root + "/{trace}-{sensor}-{seed}/{frame}.pcd",
        "assignment": [{"worker": worker, "sensors": names} for worker, names in (pins or {}).items()],
    }
    (folder / f"{root}.json").write_text(json.dumps(manifest))
    return folder / f"{root}.json"


def ends(batch, code, message=""):
    stdout, stderr = batch.communicate(timeout=PATIENCE_S)
    assert batch.returncode == code and message in stdout + stderr, stdout + stderr


def jobs(folder):
    return json.loads((folder / "out/out.report.json").read_text())["jobs"]


def assert_equals_a_local_run(folder, sensors, seeds):
    subprocess.run([PROGRAM, "batch", write_manifest(folder, sensors, seeds, root="local")], check=False)
    ours, local = (
        {file.relative_to(folder / root): file.read_bytes() for file in (folder / root).rglob("*.pcd")}
        for root in ("out", "local")
    )
    assert len({file.parent for file in ours}) == len(sensors) * seeds
    assert ours.keys() == local.keys() and all(ours[file] == local[file] for file in ours)


def test_outputs_equal_a_local_run_and_pinned_sensors_run_where_assigned(cluster, folder):
    sensors = {"front": SMALL, "rear": SMALL, "radar": "tis", "free": "ibeo-lux"}
    (folder / "empty.osi").touch()
    manifest = write_manifest(folder, sensors, 3, {"left": ["front", "rear"], "right": ["radar"]})
    ends(cluster.batch(manifest), 1, "24 jobs: 12 ran, 12 failed")
    placed = {(job["sensor"], job["worker"]) for job in jobs(folder) if job["sensor"] != "free"}
    assert placed == {("front", "left"), ("rear", "left"), ("radar", "right")}
    assert all("is empty" in job["error"] for job in jobs(folder) if job["trace"] == "empty.osi")
    assert_equals_a_local_run(folder, sensors, 3)
    (folder / "empty.osi").unlink()
    ends(cluster.batch(manifest), 0, "12 jobs: 12 up to date")


def test_what_the_cluster_lacks_is_told_before_anything_runs(cluster, folder):
    manifest = write_manifest(folder, {"front": SMALL, "rear": SMALL}, 1, {"left": ["front"], "middle": ["rear"]})
    ends(cluster.batch(manifest, "--wait=0"), 1, 'it has "left", "right", but the assignment needs "middle"')
    manifest = write_manifest(folder, {"front": SMALL}, 1)
    ends(cluster.batch(manifest, f"--worker-program={folder / 'absent'}"), 1, 'worker "left": cannot start')
    ends(cluster.batch(manifest, "--tls-ca", manifest, "--tls-cert", manifest), 2, "is not encrypted")
    # A worker with other storage sees other content at the same path.
    stranger = folder / "stranger"
    stranger.write_text(f'#!/bin/bash\nexec "{PROGRAM}" "$1" "${{2//.osiray-batch/elsewhere}}"\n')
    stranger.chmod(0o755)
    ends(cluster.batch(manifest, f"--worker-program={stranger}"), 1, "does not share the batch's storage")
    assert not list(folder.rglob("*.pcd"))


def test_a_worker_that_ends_in_the_middle_of_a_job_costs_nothing(cluster, folder):
    batch = cluster.batch(write_manifest(folder, {"slow": SLOW}, 2))
    victim, output = cluster.freeze_a_run(folder)
    end_before_output(cluster.workers[victim], output)
    ends(batch, 0, "2 jobs: 2 ran")
    assert victim not in {job["worker"] for job in jobs(folder)}
    assert_equals_a_local_run(folder, {"slow": SLOW}, 2)


def end_before_output(worker, output):
    assert not output.exists()
    kill_group(worker)


def test_the_jobs_of_a_pinned_worker_that_ends_fail_or_wait_for_its_return(cluster, folder):
    sensors = {"slow": SLOW, "small": SMALL}
    manifest = write_manifest(folder, sensors, 1, {"left": ["slow"], "right": ["small"]})

    def lose_left(batch):
        wait_for(lambda: (folder / "out/street-small-0").exists())
        end_before_output(cluster.workers["left"], cluster.freeze_a_run(folder)[1])
        return batch

    ends(lose_left(cluster.batch(manifest, "--wait=1")), 1, 'its worker "left" has left')
    assert [job["status"] for job in jobs(folder)] == ["failed", "ran"]
    assert not (folder / "out/street-slow-0").exists()

    cluster.add("left")
    batch = lose_left(cluster.batch(manifest, f"--wait={PATIENCE_S}"))
    cluster.add("left")
    ends(batch, 0, "1 up to date, 1 ran")
    assert jobs(folder)[0]["worker"] == "left"
    assert_equals_a_local_run(folder, sensors, 1)


def test_a_scheduler_behind_tls_and_its_loss(tmp_path, folder):
    def certify(name):
        key, certificate = tmp_path / f"{name}.key", tmp_path / f"{name}.pem"
        request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}"]
        subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
        return [f"--tls-cert={certificate}", f"--tls-key={key}"]

    ours, strangers, authority = certify("ours"), certify("strangers"), tmp_path / "ours.pem"
    with started(tmp_path, "--protocol=tls", f"--tls-ca-file={authority}", *ours) as cluster:
        cluster.add("only")
        manifest = write_manifest(folder, {"small": SMALL}, 1)
        ends(cluster.batch(manifest, "--wait=1", f"--tls-ca={authority}", *strangers), 1, cluster.address)
        assert not list(folder.rglob("*.pcd"))
        ends(cluster.batch(manifest, f"--tls-ca={authority}", *ours), 0, "1 job: 1 ran")

        manifest = write_manifest(folder, {"small": SMALL, "slow": SLOW}, 1)
        batch = cluster.batch(manifest, "--wait=1", f"--tls-ca={authority}", *ours)
        cluster.freeze_a_run(folder)
        kill_group(cluster.scheduler)
        ends(batch, 1, "the connection to the scheduler is lost")
