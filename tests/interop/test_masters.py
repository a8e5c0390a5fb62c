"""The packed FMU under other people's masters."""

import re
import subprocess
import sys
import zipfile
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

import fmpy
import pytest
from conftest import ROLES, TRACES, fmpy_slave, frames, from_integers, osiray, references, to_integers
from fmpy.validation import validate_fmu
from libcosimpy.CosimExecution import CosimExecution
from libcosimpy.CosimManipulator import CosimManipulator
from libcosimpy.CosimObserver import CosimObserver
from libcosimpy.CosimSlave import CosimLocalSlave

OSMP = "{http://xsd.pmsf.net/OSISensorModelPackaging}"


def test_fmpy_finds_no_fault(fmu):
    assert validate_fmu(fmu) == []


def test_it_runs_with_nothing_connected(fmu):
    result = fmpy.simulate_fmu(fmu, stop_time=0.5, output=["valid", "count"])
    assert result["time"][-1] == pytest.approx(0.5)
    assert not result["valid"].any()


def test_binary_variables_follow_osmp(fmu):
    model = ElementTree.fromstring(zipfile.ZipFile(fmu).read("modelDescription.xml"))
    assert model.get("variableNamingConvention") == "structured"
    assert model.find(f"VendorAnnotations/Tool[@name='net.pmsf.osmp']/{OSMP}osmp").get("osi-version") == "3.8.0"
    for port, message, causality in [
        ("OSMPSensorViewIn", "SensorView", "input"),
        ("OSMPSensorDataOut", "SensorData", "output"),
        ("OSMPSensorViewInConfigRequest", "SensorViewConfiguration", "calculatedParameter"),
        ("OSMPSensorViewInConfig", "SensorViewConfiguration", "parameter"),
        ("OSMPGroundTruthInit", "GroundTruth", "parameter"),
    ]:
        for role in ROLES:
            variable = model.find(f"ModelVariables/ScalarVariable[@name='{port}.{role}']")
            assert variable.get("causality") == causality
            assert variable.find(f"Annotations/Tool[@name='net.pmsf.osmp']/{OSMP}osmp-binary-variable").attrib == {
                "name": port,
                "role": role,
                "mime-type": f"application/x-open-simulation-interface; type={message}; version=3.8.0",
            }


def test_the_library_exports_34_fmi_functions_and_needs_only_the_c_runtime(fmu, tmp_path):
    library = zipfile.ZipFile(fmu).extract("binaries/linux64/osiray.so", tmp_path)
    symbols = subprocess.check_output(["nm", "--dynamic", "--defined-only", "--just-symbols", library], text=True)
    assert len(symbols.split()) == 34
    assert all(symbol.startswith("fmi2") for symbol in symbols.split())
    needed = re.findall(r"NEEDED +(\w+)", subprocess.check_output(["objdump", "-p", library], text=True))
    assert "libc" in needed
    assert set(needed) <= {"libc", "libm", "libgcc_s", "ld"}


@pytest.mark.parametrize(
    ("trace", "port", "step_s"),
    [
        ("esmini_sv_fmu_highway_cutin.osi", "OSMPSensorViewIn", 0.1),
        ("esmini_gt_urban_junction_pedestrian.osi", "GroundTruthIn", 0.1),
        ("omega-prime__alks_cut-in.osi", "GroundTruthIn", 0.033),
    ],
)
def test_fmpy_gets_the_bytes_of_osiray_run(fmu, tmp_path, trace, port, step_s):
    osiray("run", TRACES / trace, "-o", tmp_path / "out.osi")
    expected, names, fresh = frames(tmp_path / "out.osi"), references(fmu), 0
    with fmpy_slave(fmu, tmp_path) as slave:
        for step, frame in enumerate(frames(TRACES / trace)):
            slave.setInteger(names[port], to_integers(frame))
            slave.doStep(step * step_s, step_s)
            if slave.getBoolean(names["fresh"])[0]:
                is_equal = from_integers(*slave.getInteger(names["OSMPSensorDataOut"])) == next(expected)
                assert is_equal, f"step {step}"
                fresh += 1
    assert fresh >= 8
    assert next(expected, None) is None
    (tmp_path / "out.osi").unlink()


def test_libcosim_gets_the_bytes_of_osiray_run_from_two_instances(fmu, tmp_path):
    trace, names = TRACES / "esmini_sv_fmu_highway_cutin.osi", references(fmu)
    osiray("run", trace, "-o", tmp_path / "out.osi")
    execution = CosimExecution.from_step_size(100_000_000)
    slaves = [execution.add_local_slave(CosimLocalSlave(fmu_path=fmu, instance_name=name)) for name in "ab"]
    observer, manipulator = CosimObserver.create_last_value(), CosimManipulator.create_override()
    execution.add_observer(observer)
    execution.add_manipulator(manipulator)
    for frame, expected in islice(zip(frames(trace), frames(tmp_path / "out.osi"), strict=True), 5):
        for slave in slaves:
            manipulator.slave_integer_values(slave, names["OSMPSensorViewIn"], to_integers(frame))
        assert execution.step()
        for slave in slaves:
            is_equal = from_integers(*observer.last_integer_values(slave, names["OSMPSensorDataOut"])) == expected
            assert is_equal


def test_the_manuals_fmpy_example_runs(tmp_path):
    example = re.search(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/fmu.md").read_text(), re.DOTALL)[1]
    osiray("demo", "-o", tmp_path / "osiray-demo")
    lines = subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path, text=True).splitlines()
    assert len(lines) == 10
    assert all(int(line.split()[0]) > 50_000 for line in lines)
