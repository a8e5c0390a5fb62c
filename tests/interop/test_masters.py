"""The packed FMU under other people's masters."""

import json
import re
import subprocess
import sys
import zipfile
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

import fmpy
import pytest
from conftest import ROLES, TRACES, fmi_functions, frames, from_integers, osiray, pack, references, start, to_integers
from fmpy.fmi2 import FMU2Slave
from fmpy.validation import validate_fmu
from libcosimpy.CosimExecution import CosimExecution
from libcosimpy.CosimManipulator import CosimManipulator
from libcosimpy.CosimObserver import CosimObserver
from libcosimpy.CosimSlave import CosimLocalSlave

OSMP = "{http://xsd.pmsf.net/OSISensorModelPackaging}"
ESMINI = TRACES / "esmini_sv_fmu_highway_cutin.osi"
SMALL = json.dumps({"scan": {"azimuth": {"count": 200}}})
PORTS = [
    ("OSMPSensorViewIn", "SensorView", "input"),
    ("OSMPSensorDataOut", "SensorData", "output"),
    ("OSMPSensorViewInConfigRequest", "SensorViewConfiguration", "calculatedParameter"),
    ("OSMPSensorViewInConfig", "SensorViewConfiguration", "parameter"),
    ("OSMPGroundTruthInit", "GroundTruth", "parameter"),
]


@pytest.fixture(params=["fmu", "fmu3"])
def either(request):
    return request.getfixturevalue(request.param)


def advance(slave, names, step, frame, port="OSMPSensorViewIn", step_s=0.1):
    """One step in either version. Gives the output."""
    if isinstance(slave, FMU2Slave):
        slave.setInteger(names[port], to_integers(frame))
        slave.doStep(step * step_s, step_s)
        return from_integers(*slave.getInteger(names["OSMPSensorDataOut"]))
    slave.setBinary(names[port], [frame])
    slave.doStep(step * step_s, step_s)
    return slave.getBinary(names["OSMPSensorDataOut"])[0]


def small_scans(folder):
    osiray("run", ESMINI, "--sensor", SMALL, "-o", folder / "run.osi")
    return list(frames(folder / "run.osi"))


def in_another_process(code, *arguments):
    command = [sys.executable, "-c", f"from test_masters import *\n{code}", *map(str, arguments)]
    return subprocess.check_output(command, cwd=Path(__file__).parent, text=True)


def test_fmpy_finds_no_fault(either):
    assert validate_fmu(either) == []


@pytest.mark.parametrize("version", [2, 3])
def test_fmpy_finds_no_fault_in_a_rig_with_plain_outputs(tmp_path_factory, version):
    rig = json.dumps({"sensors": {"roof": "velodyne-vlp16", "radar": "tis"}})
    fmu = pack(tmp_path_factory, "--fmi", version, "--rig", rig, "--slots", 2, "--sectors", 3)
    assert validate_fmu(fmu) == []
    outputs = ["sector[1,3].range_m", "valid[2]", "slot[2,2].beam_id"]
    assert set(fmpy.simulate_fmu(fmu, stop_time=0.2, output=outputs).dtype.names) == {"time", *outputs}


def test_it_runs_with_nothing_connected(either):
    result = fmpy.simulate_fmu(either, stop_time=0.5, output=["valid", "count"])
    assert result["time"][-1] == pytest.approx(0.5)
    assert not result["valid"].any()


@pytest.mark.parametrize(("port", "message", "causality"), PORTS)
def test_binary_variables_follow_osmp(fmu, fmu3, port, message, causality):
    two, three = (ElementTree.fromstring(zipfile.ZipFile(path).read("modelDescription.xml")) for path in (fmu, fmu3))
    tool, annotation = "Tool[@name='net.pmsf.osmp']", "Annotation[@type='net.pmsf.osmp']"
    for model, path in [(two, f"VendorAnnotations/{tool}"), (three, f"Annotations/{annotation}")]:
        assert model.get("variableNamingConvention") == "structured"
        assert model.find(f"{path}/{OSMP}osmp").get("osi-version") == "3.8.0"
    mime = f"application/x-open-simulation-interface; type={message}; version=3.8.0"
    binary = three.find(f"ModelVariables/Binary[@name='{port}']")
    assert binary.get("mimeType") == mime
    parts = [(two.find(f"ModelVariables/ScalarVariable[@name='{port}.{role}']"), tool, role) for role in ROLES]
    for variable, holder, role in [*parts, (binary, annotation, "full")]:
        assert variable.get("causality") == causality
        found = variable.find(f"Annotations/{holder}/{OSMP}osmp-binary-variable").attrib
        assert found == {"name": port, "role": role, "mime-type": mime}


def test_the_library_exports_the_fmi_functions_alone_and_needs_only_the_c_runtime(fmu, tmp_path):
    library = zipfile.ZipFile(fmu).extract("binaries/linux64/osiray.so", tmp_path)
    symbols = subprocess.check_output(["nm", "--dynamic", "--defined-only", "--just-symbols", library], text=True)
    assert [len(fmi_functions(version)) for version in (2, 3)] == [34, 75]
    assert set(symbols.split()) == {*fmi_functions(2), *fmi_functions(3)}
    needed = re.findall(r"NEEDED +(\w+)", subprocess.check_output(["objdump", "-p", library], text=True))
    assert "libc" in needed
    assert set(needed) <= {"libc", "libm", "libgcc_s", "ld"}


@pytest.mark.parametrize(
    ("trace", "port", "step_s"),
    [
        (ESMINI.name, "OSMPSensorViewIn", 0.1),
        ("esmini_gt_urban_junction_pedestrian.osi", "GroundTruthIn", 0.1),
        ("omega-prime__alks_cut-in.osi", "GroundTruthIn", 0.033),
    ],
)
def test_fmpy_gets_the_bytes_of_osiray_run_from_both_versions(fmu, fmu3, tmp_path, trace, port, step_s):
    osiray("run", TRACES / trace, "--sensor", SMALL, "-o", tmp_path / "out.osi")
    for path in (fmu, fmu3):
        slave, names, fresh = start(path, tmp_path / "un packed é" / path[1:], sensor=SMALL), references(path), []
        for step, frame in enumerate(frames(TRACES / trace)):
            output = advance(slave, names, step, frame, port, step_s)
            fresh += [output] if slave.getBoolean(names["fresh"])[0] else []
        slave.terminate()
        slave.freeInstance()
        is_equal = fresh == list(frames(tmp_path / "out.osi"))
        assert len(fresh) >= 8 and is_equal


def state_function(slave, verb):
    """FMPy follows each version's spelling."""
    name = next(name for name in dir(slave) if name.lower() == f"{verb}fmustate")
    return getattr(slave, name)


def test_fmpy_rolls_back_and_another_process_goes_on_in_the_other_version(either, fmu, fmu3, tmp_path):
    slave, names = start(either, tmp_path / "a", sensor=SMALL), references(either)
    inputs, expected = list(enumerate(frames(ESMINI))), small_scans(tmp_path)
    for step, frame in inputs[:3]:
        advance(slave, names, step, frame)
    state = state_function(slave, "get")()
    (tmp_path / "state").write_bytes(state_function(slave, "serialize")(state))
    for _ in range(2):
        is_equal = [advance(slave, names, step, frame) for step, frame in inputs[3:]] == expected[3:]
        assert is_equal
        state_function(slave, "set")(state)
    state_function(slave, "free")(state)
    slave.freeInstance()

    code = """
fmu, folder = sys.argv[1], Path(sys.argv[2])
slave = start(fmu, folder / "b", record=folder / "rest.osi")
state_function(slave, "set")(state_function(slave, "deserialize")((folder / "state").read_bytes()))
for step, frame in list(enumerate(frames(ESMINI)))[3:]:
    advance(slave, references(fmu), step, frame)
"""
    in_another_process(code, fmu if either == fmu3 else fmu3, tmp_path)
    is_equal = list(frames(tmp_path / "rest.osi")) == expected[3:]
    assert is_equal


def test_a_full_disk_stops_the_recording_at_a_whole_scan_and_not_the_simulation(fmu, tmp_path):
    expected = small_scans(tmp_path)
    code = """
import resource
fmu, folder = sys.argv[1], Path(sys.argv[2])
slave = start(fmu, folder / "a", sensor=SMALL, record=folder / "cut.osi")
resource.setrlimit(resource.RLIMIT_FSIZE, [int(sys.argv[3])] * 2)
print(sum(bool(advance(slave, references(fmu), step, frame)) for step, frame in enumerate(frames(ESMINI))), "scans")
with pytest.raises(Exception, match="fmi2Terminate failed"):
    slave.terminate()
"""
    log = in_another_process(code, fmu, tmp_path, len(b"".join(expected[:3])) - 1000)
    assert f"{len(expected)} scans" in log
    assert log.count("cut.osi has stopped after 2 scans: File too large") == 2
    is_equal = list(frames(tmp_path / "cut.osi")) == expected[:2]
    assert is_equal


def test_two_copies_share_a_process_with_an_osmp_fmu_in_cpp(fmu, replay, tmp_path):
    first = start(fmu, tmp_path / "a", sensor=SMALL)
    producer = start(replay, tmp_path / "producer", xosc_path=ESMINI)
    sensors, names = [first, start(fmu, tmp_path / "b", sensor=SMALL)], references(fmu)
    maps = Path("/proc/self/maps").read_text()
    assert all(f"{tmp_path}/{copy}/binaries/linux64/osiray.so" in maps for copy in "ab")
    for step, expected in enumerate(small_scans(tmp_path)):
        producer.doStep(step * 0.1, 0.1)
        for sensor in sensors:
            sensor.setInteger(names["OSMPSensorViewIn"], producer.getInteger(references(replay)["OSMPSensorViewOut"]))
            sensor.doStep(step * 0.1, 0.1)
            is_equal = from_integers(*sensor.getInteger(names["OSMPSensorDataOut"])) == expected
            assert is_equal
    for slave in [producer, *sensors]:
        slave.freeInstance()


def test_libcosim_gets_the_bytes_of_osiray_run_from_two_instances(fmu, tmp_path):
    names = references(fmu)
    osiray("run", ESMINI, "-o", tmp_path / "out.osi")
    execution = CosimExecution.from_step_size(100_000_000)
    slaves = [execution.add_local_slave(CosimLocalSlave(fmu_path=fmu, instance_name=name)) for name in "ab"]
    observer, manipulator = CosimObserver.create_last_value(), CosimManipulator.create_override()
    execution.add_observer(observer)
    execution.add_manipulator(manipulator)
    for frame, expected in islice(zip(frames(ESMINI), frames(tmp_path / "out.osi"), strict=True), 5):
        for slave in slaves:
            manipulator.slave_integer_values(slave, names["OSMPSensorViewIn"], to_integers(frame))
        assert execution.step()
        for slave in slaves:
            is_equal = from_integers(*observer.last_integer_values(slave, names["OSMPSensorDataOut"])) == expected
            assert is_equal
