"""The code of docs/masters.md, run as it stands there."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import TRACES, frames, osiray, references

PAGE = (Path(__file__).parents[2] / "docs/masters.md").read_text()
ESMINI = TRACES / "esmini_sv_fmu_highway_cutin.osi"


@pytest.fixture
def follow(tmp_path, replay):
    """Runs the blocks under a heading in a folder where a recording stands in for esmini. Gives the printed lines."""
    shutil.copy(replay, tmp_path / "esmini.fmu")
    shutil.copy(ESMINI, tmp_path / "cut-in.xosc")
    environment = os.environ | {"PATH": f"{Path(os.environ['OSIRAY_PROGRAM']).parent}:{os.environ['PATH']}"}

    def run(heading):
        section, printed = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0], []
        for language, code in re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL):
            if language == "xml":
                (tmp_path / "OspSystemStructure.xml").write_text(code)
                continue
            command = {"sh": ["sh", "-ec", code], "python": [sys.executable, "-c", code]}[language]
            output = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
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
