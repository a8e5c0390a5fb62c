"""The program under test, outside data, and OSMP's three integers."""

import ctypes
import os
import re
import struct
import subprocess
import zipfile
from contextlib import contextmanager
from pathlib import Path

import fmpy
import pytest

TRACES = Path(os.environ["OSIRAY_TEST_DATA"]).resolve() / "traces"
FIXTURES = Path(__file__).parent / "fixtures"
# The standard's own, which FMPy carries.
HEADERS = Path(fmpy.__file__).parent / "c-code"
ROLES = ("base.lo", "base.hi", "size")


def osiray(*arguments):
    subprocess.run([os.environ["OSIRAY_PROGRAM"], *map(str, arguments)], check=True)


def frames(path):
    with open(path, "rb") as file:
        while prefix := file.read(4):
            yield file.read(struct.unpack("<I", prefix)[0])


def to_integers(message):
    address = ctypes.cast(ctypes.c_char_p(message), ctypes.c_void_p).value
    return [*struct.unpack("<ii", struct.pack("<Q", address)), len(message)]


def from_integers(low, high, size):
    return ctypes.string_at(struct.unpack("<Q", struct.pack("<ii", low, high))[0], size) if size else b""


def references(fmu):
    """The value reference of each variable, and the three of each binary one."""
    plain = {variable.name: variable.valueReference for variable in fmpy.read_model_description(fmu).modelVariables}
    ports = [name.removesuffix(".size") for name in plain if name.endswith(".size")]
    return {name: [reference] for name, reference in plain.items()} | {
        port: [plain[f"{port}.{role}"] for role in ROLES] for port in ports
    }


def fmi_functions(version):
    """The names of all functions that a co-simulation FMU must export."""
    header = (HEADERS / f"fmi{version}Functions.h").read_text()
    if version == 2:
        header = re.sub(
            r"Functions for FMI2 for Model Exchange.*?Functions for FMI2 for Co-Sim", "", header, flags=re.DOTALL
        )
    return re.findall(r"_Export +\w+TYPE +(\w+);", header)


def start(fmu, folder, **texts):
    """An initialised instance of either version, with these string parameters."""
    description = fmpy.read_model_description(fmu)
    slave = fmpy.instantiate_fmu(fmpy.extract(fmu, folder), description)
    for name, text in texts.items():
        slave.setString(references(fmu)[name], [str(text)])
    slave.enterInitializationMode()
    slave.exitInitializationMode()
    return slave


@contextmanager
def fmpy_slave(fmu, folder, sensor=""):
    slave = start(fmu, folder / "un packed é", sensor=sensor)
    yield slave
    slave.terminate()
    slave.freeInstance()


def pack(folders, *options):
    path = folders.mktemp("fmu") / "osiray.fmu"
    osiray("pack", *options, "-o", path)
    return str(path)


@pytest.fixture(scope="session")
def fmu(tmp_path_factory):
    return pack(tmp_path_factory)


@pytest.fixture(scope="session")
def fmu3(tmp_path_factory):
    return pack(tmp_path_factory, "--fmi", 3)


@pytest.fixture(scope="session")
def replay(tmp_path_factory):
    """An OSMP FMU in C++ that plays back a trace as esmini's FMU would give it."""
    folder, source = tmp_path_factory.mktemp("replay"), FIXTURES / "replay.cpp"
    # The functions that it has no use for must exist all the same.
    unused = [name for name in fmi_functions(2) if f" {name}(" not in source.read_text()]
    (folder / "unused.cpp").write_text("".join(f'extern "C" int {name}() {{ return 0; }}\n' for name in unused))
    options = ["-std=c++17", "-shared", "-fPIC", f"-I{HEADERS}", "-o", folder / "replay.so"]
    subprocess.run(["g++", *options, source, folder / "unused.cpp"], check=True)
    with zipfile.ZipFile(folder / "replay.fmu", "w") as archive:
        archive.write(FIXTURES / "replay.xml", "modelDescription.xml")
        archive.write(folder / "replay.so", "binaries/linux64/replay.so")
    return str(folder / "replay.fmu")
