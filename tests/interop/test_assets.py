"""An FMU that carries its own 3D assets."""

import json
import shutil
import struct

from conftest import TRACES, fmpy_slave, frames, from_integers, osiray, references, to_integers
from osi3.osi_groundtruth_pb2 import GroundTruth

MESHES = TRACES.parent / "meshes"
# One found through a folder, with its mapping and tables, and one of each other format through the table.
MODELS = ["../models/example_asset.osgb", "truck.osgb", "suv", "bench"]


def frame(step):
    truth = GroundTruth(timestamp={"nanos": step * 100_000_000}, host_vehicle_id={"value": 1})
    places = [(0, 0), (9 + step, 0), (0, 6), (-9, 0), (0, -6)]
    for number, (model, (x, y)) in enumerate(zip(["", *MODELS], places, strict=True), start=1):
        base = {"position": {"x": x, "y": y, "z": 1}, "dimension": {"length": 4.5, "width": 2, "height": 2}}
        truth.moving_object.add(id={"value": number}, base=base, model_reference=model)
    return truth.SerializeToString()


def test_packed_assets_give_the_bytes_of_osiray_run_once_the_originals_are_gone(tmp_path, capfd):
    source, trace, fmu = tmp_path / "source", tmp_path / "gt.osi", str(tmp_path / "assets.fmu")
    shutil.copytree(MESHES, source, copy_function=shutil.copyfile)
    # A copy of a read-only folder could be neither added to nor deleted.
    for folder in [source, *source.glob("**/")]:
        folder.chmod(0o700)
    files = ["CesiumMilkTruck.glb", "gazebo/suv.obj", "kaykit/bench.gltf"]
    assets = {"folders": ["openmaterial"], "models": dict(zip(MODELS[1:], files, strict=True))}
    sensor = source / "sensor.json"
    sensor.write_text(json.dumps({"extends": "generic-64", "world": {"assets": assets}}))
    inputs = [frame(step) for step in range(3)]
    trace.write_bytes(b"".join(struct.pack("<I", len(message)) + message for message in inputs))

    osiray("run", trace, "--sensor", sensor, "-o", tmp_path / "meshes.osi")
    osiray("pack", "--sensor", sensor, "-o", fmu)
    assert "asset" not in capfd.readouterr().err.replace(fmu, "").replace(str(tmp_path), "")
    osiray("run", trace, "-o", tmp_path / "boxes.osi")
    shutil.rmtree(source)

    names = references(fmu)
    scans = zip(inputs, frames(tmp_path / "meshes.osi"), frames(tmp_path / "boxes.osi"), strict=True)
    with fmpy_slave(fmu, tmp_path) as slave:
        for step, (message, meshes, boxes) in enumerate(scans):
            slave.setInteger(names["GroundTruthIn"], to_integers(message))
            slave.doStep(step * 0.1, 0.1)
            is_equal = from_integers(*slave.getInteger(names["OSMPSensorDataOut"])) == meshes != boxes
            assert is_equal, f"step {step}"
