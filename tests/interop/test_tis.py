"""The Technology Independent Sensor under FMPy, against the ground truth."""

import csv
import json
import subprocess
import sys
import zipfile

import fmpy
import numpy as np
import pytest
from conftest import TRACES, fmpy_slave, frames, from_integers, osiray, references, to_integers
from fmpy.validation import validate_fmu
from google.protobuf import descriptor_pb2, message_factory
from osi3.osi_groundtruth_pb2 import GroundTruth
from osi3.osi_sensordata_pb2 import SensorData
from test_formats import rotation, vector

CUT_IN = TRACES / "esmini_gt_highway_cutin.osi"
MOUNTING_M = np.array([1.5, 0.0, 0.3])
SLOTS = 4
# One beam all round that sees cars alone, as boxes, so that a car's reading is the nearest point of its box.
SENSOR = json.dumps(
    {
        "mounting": dict(zip(("x_m", "y_m", "z_m"), MOUNTING_M, strict=True)),
        "scan": {"rate_hz": 10, "azimuth": {"fov_deg": 360, "count": 1}, "elevation": {"fov_deg": 40}},
        "beam": {"shape": "pyramid", "azimuth_width_deg": 360, "elevation_width_deg": 40},
        "world": {"shapes": "box"},
        "tis": {
            "max_targets": SLOTS,
            "slots": "stable",
            "responses": [{"remove": True}, {"class": "car", "rcs_dbsm": 10}],
        },
    }
)


@pytest.fixture(scope="module")
def tis(tmp_path_factory):
    path = tmp_path_factory.mktemp("tis") / "tis.fmu"
    osiray("pack", "--sensor", SENSOR, "--slots", SLOTS, "-o", path)
    return str(path)


def steps(tis, folder):
    """Each frame of the trace, and a function that reads the outputs after it."""
    names = references(tis)
    with fmpy_slave(tis, folder) as slave:

        def get(name):
            if name.endswith("Out"):
                return from_integers(*slave.getInteger(names[name]))
            return (slave.getInteger if "_id" in name or "_type" in name else slave.getReal)(names[name])[0]

        for step, frame in enumerate(frames(CUT_IN)):
            slave.setInteger(names["GroundTruthIn"], to_integers(frame))
            slave.doStep(step * 0.1, 0.1)
            assert slave.getBoolean(names["fresh"])[0]
            yield GroundTruth.FromString(frame), get


def velocity_at(base, point):
    spin = np.array([0, 0, base.orientation_rate.yaw])
    return vector(base.velocity) + np.cross(spin, point - vector(base.position))


def test_fmpy_finds_no_fault_and_every_real_output_has_its_unit(tis):
    assert validate_fmu(tis) == []
    units = {v.name: v.unit for v in fmpy.read_model_description(tis).modelVariables if v.name.startswith("slot[")}
    assert len(units) == SLOTS * 22
    assert [units[f"slot[4].{name}"] for name in ("range_m", "alpha_deg", "doppler_m_s")] == ["m", "deg", "m/s"]
    assert all(unit or "_id" in name or "_type" in name for name, unit in units.items())


def test_range_and_doppler_follow_the_ground_truth_over_the_cut_in(tis, tmp_path):
    ranges_m, dopplers_m_s = [], []
    for truth, get in steps(tis, tmp_path):
        host, other = sorted(truth.moving_object, key=lambda mover: mover.id.value)
        on_host = vector(host.vehicle_attributes.bbcenter_to_rear) + MOUNTING_M
        sensor = vector(host.base.position) + rotation(host.base.orientation) @ on_host
        size, centre, axes = other.base.dimension, vector(other.base.position), rotation(other.base.orientation)
        half = np.array([size.length, size.width, size.height]) / 2
        nearest = centre + axes @ np.clip(axes.T @ (sensor - centre), -half, half)
        range_m = np.linalg.norm(nearest - sensor)
        doppler_m_s = (velocity_at(host.base, sensor) - velocity_at(other.base, nearest)) @ (nearest - sensor) / range_m

        assert [get("slot[1].beam_id"), get("slot[1].target_id"), get("slot[2].beam_id")] == [1, other.id.value, 0]
        assert get("slot[1].range_m") == pytest.approx(range_m, abs=1e-3)
        assert get("slot[1].doppler_m_s") == pytest.approx(doppler_m_s, abs=0.01)
        ranges_m.append(range_m)
        dopplers_m_s.append(doppler_m_s)
    assert np.ptp(ranges_m) > 10
    assert min(dopplers_m_s) < -1 < 1 < max(dopplers_m_s)


def test_the_packed_schema_reads_the_table_and_all_outputs_agree(tis, tmp_path):
    (tmp_path / "tis.proto").write_bytes(zipfile.ZipFile(tis).read("documentation/tis.proto"))
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", "--descriptor_set_out=schema", "tis.proto"]
    subprocess.run(protoc, cwd=tmp_path, check=True)
    schema = descriptor_pb2.FileDescriptorSet.FromString((tmp_path / "schema").read_bytes())
    tis_data = message_factory.GetMessages(schema.file)["osiray.TisData"]
    osiray("run", CUT_IN, "--sensor", SENSOR, "-o", tmp_path / "out.csv")
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())

    for (_, get), row in zip(steps(tis, tmp_path), rows, strict=True):
        table = tis_data.FromString(get("TisDataOut"))
        columns = {field.name: values[0] for field, values in table.ListFields() if field.number > 3}
        assert len(columns) == 21
        assert columns == {name: get(f"slot[1].{name}") for name in columns}
        assert (row["target_type"], float(row["time_s"])) == ("car", table.scan_end_ns / 1e9)
        assert all(np.float32(row[name]) == columns[name] for name in columns.keys() - {"target_type", "time_s"})

        (detection,) = SensorData.FromString(get("OSMPSensorDataOut")).feature_data.radar_sensor[0].detection
        place = detection.position
        assert [place.distance, np.degrees(place.azimuth), -np.degrees(place.elevation)] == pytest.approx(
            [columns["range_m"], columns["azimuth_deg"], columns["elevation_deg"]]
        )
        assert (detection.radial_velocity, detection.rcs) == (columns["doppler_m_s"], 10)
