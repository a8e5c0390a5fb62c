"""The code of docs/masters.md and docs/tutorial.md, run as it stands there."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import TRACES, frames, osiray, references
from plyfile import PlyData

PAGE = (Path(__file__).parents[2] / "docs/masters.md").read_text()
TUTORIAL = (Path(__file__).parents[2] / "docs/tutorial.md").read_text()
ESMINI = TRACES / "esmini_sv_fmu_highway_cutin.osi"
# The tutorial's commands that install something or open a window.
NOT_RUN = re.compile(r"cargo |pip |python3 -m venv |CloudCompare ")
# Stands in for esmini: it writes a recording of the tutorial's scenario to the file that --osi_file names.
PLAYER = f"""#!/bin/sh -e
until [ "$1" = --osi_file ]; do shift; done
cp '{TRACES / "esmini_gt_highway_cutin.osi"}' "$2"
"""


def environment():
    """The program under test and this Python come first on the path."""
    folders = [Path(os.environ["OSIRAY_PROGRAM"]).parent, Path(sys.executable).parent, os.environ["PATH"]]
    return os.environ | {"PATH": os.pathsep.join(map(str, folders))}


@pytest.fixture
def follow(tmp_path, replay):
    """Runs the blocks under a heading in a folder where a recording stands in for esmini. Gives the printed lines."""
    shutil.copy(replay, tmp_path / "esmini.fmu")
    shutil.copy(ESMINI, tmp_path / "cut-in.xosc")

    def run(heading):
        section, printed = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0], []
        for language, code in re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL):
            if language == "xml":
                (tmp_path / "OspSystemStructure.xml").write_text(code)
                continue
            command = {"sh": ["sh", "-ec", code], "python": [sys.executable, "-c", code]}[language]
            output = subprocess.check_output(command, cwd=tmp_path, env=environment(), text=True)
            printed += output.splitlines() if language == "python" else []
        return printed

    return run


def scans_of_run(folder):
    osiray("run", ESMINI, "--sensor", "velodyne-vlp16", "--set", "mounting.z_m=1.6", "-o", folder / "run.osi")
    return list(frames(folder / "run.osi"))


def test_fmpy(follow):
    *counts, again = follow("FMPy")
    assert len(counts) == 10
    assert all(int(line.split()[0]) > 5000 for line in counts)
    assert again == "the same again: True"


def test_esmini(follow, tmp_path):
    printed, expected = follow("esmini"), scans_of_run(tmp_path)
    counts = [int(line.split()[-2]) for line in printed if line.endswith(" detections")]
    assert len(counts) == len(expected) == 8 and min(counts) > 5000
    is_equal = list(frames(tmp_path / "scans.osi")) == expected
    assert is_equal


def test_libcosim(follow, tmp_path):
    follow("libcosim")
    is_equal = list(frames(tmp_path / "scans.osi")) == scans_of_run(tmp_path)[:6]
    assert is_equal


def test_the_fmus_for_simulink_and_vtd_have_the_variables_that_the_page_names(follow, tmp_path):
    for heading in ("Simulink", "VTD"):
        follow(heading)
        section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
        named = set(re.findall(r"`(OSMP(?!SensorViewOut)\w+|sector\[[^`]+|record|valid|fresh)`", section))
        assert named and named <= references(str(tmp_path / "lidar.fmu")).keys()


def test_the_tutorial(tmp_path):
    player = tmp_path / "esmini-demo/bin/esmini"
    player.parent.mkdir(parents=True)
    player.write_text(PLAYER)
    player.chmod(0o755)
    for prose, language, code in re.findall(r"(.*?)```(\w+)\n(.*?)```", TUTORIAL, re.DOTALL):
        if language != "sh":
            (tmp_path / re.search(r"Save this.*? as `(.+?)`", prose)[1]).write_text(code)
            continue
        for command in code.splitlines():
            if not NOT_RUN.match(command):
                printed = subprocess.check_output(["sh", "-ec", command], cwd=tmp_path, env=environment(), text=True)

    for name in re.findall(r"[\w/-]+\.(?:png|ply)", TUTORIAL):
        assert (tmp_path / name).is_file(), name
    # The last command steps the FMU, which must agree with `osiray run`.
    clouds = [PlyData.read(path)["vertex"] for path in sorted(tmp_path.glob("clouds/*.ply"))]
    steps = [line for line in printed.splitlines() if not line.startswith("[WARNING]")]
    assert steps == [f"step {step}: {cloud.count} detections" for step, cloud in enumerate(clouds[:10])]
    # "The other car is about 17 m ahead and a little to the left."
    car = clouds[80][clouds[80]["class"] == 1]
    assert 16 < np.median(car["x"]) < 18 and 0 < np.median(car["y"]) < 4
    shutil.rmtree(tmp_path / "clouds")
