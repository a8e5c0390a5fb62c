"""The program under test, outside data, and OSMP's three integers."""

import ctypes
import os
import struct
import subprocess
from contextlib import contextmanager
from pathlib import Path

import fmpy
import pytest
from fmpy.fmi2 import FMU2Slave

TRACES = Path(os.environ["OSIRAY_TEST_DATA"]).resolve() / "traces"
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


@contextmanager
def fmpy_slave(fmu, folder, sensor=""):
    slave = FMU2Slave(
        guid=fmpy.read_model_description(fmu).guid,
        unzipDirectory=fmpy.extract(fmu, folder / "un packed é"),
        modelIdentifier="osiray",
    )
    slave.instantiate()
    slave.setString(references(fmu)["sensor"], [sensor])
    slave.setupExperiment(startTime=0)
    slave.enterInitializationMode()
    slave.exitInitializationMode()
    yield slave
    slave.terminate()
    slave.freeInstance()


@pytest.fixture(scope="session")
def fmu(tmp_path_factory):
    path = tmp_path_factory.mktemp("fmu") / "osiray.fmu"
    osiray("pack", "-o", path)
    return str(path)
