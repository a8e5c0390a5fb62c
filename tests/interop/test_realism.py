"""Simulated cars against real ones, which the model was tuned on. These bounds keep it from getting worse."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from conftest import TRACES

REAL = TRACES.parent / "real"
SETS = ["argoverse2-down", "argoverse2-up", "astyx-os1", "astyx-vlp16", "kitti"]


def output(*command):
    return json.loads(subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout)


def test_a_classifier_cannot_be_sure_which_cars_are_real():
    script = Path(__file__).parents[2] / "benches" / "tell_apart.py"
    found = output(sys.executable, script, os.environ["OSIRAY_PROGRAM"], REAL, "--", "--fit-boxes")
    assert found["objects"]["all"] > 90
    assert found["geometry"]["all"] <= 0.85
    assert found["intensity"]["all"] <= 0.8


def test_fitted_cars_have_the_ranges_and_the_drop_outs_of_real_ones(tmp_path):
    errors_m, excess_percent = [], []
    for folder in (REAL / name for name in SETS):
        options = ["--sensor", folder / "sensor.json", "--fit-boxes", "--json", "-o", tmp_path]
        report = output(os.environ["OSIRAY_PROGRAM"], "resimulate", folder, *options)
        errors_m.append(report["point_cloud"]["objects"]["classes"]["Car"]["median_range_error_m"])
        lost = report["distributions"]["classes"]["Car"]["no_return_percent"]
        excess_percent.append(lost["simulated"] - lost["real"])
    assert np.median(errors_m) <= 0.08
    assert abs(np.mean(excess_percent)) <= 6
