"""The C boundary under a careless master in C++, with valgrind watching."""

import json
import re
import subprocess
from pathlib import Path

import fmpy
import pytest
from conftest import FIXTURES, HEADERS, TRACES, fmi_functions, osiray

OK, WARNING, DISCARD, ERROR = range(4)
TINY = json.dumps({"extends": "ideal", "threads": 2, "scan": {"azimuth": {"count": 16}, "elevation": {"count": 4}}})
TRACE = TRACES / "osi-validation__20240618T122540Z_sv_370_244_20_minimal_valid_example.osi"
PHASES = {"instantiated", "initialising", "stepping", "terminated", "failed"}
# With all arguments zero: the phases in which a function succeeds. Any other has no such phase.
ALLOWED = {
    "SetDebugLogging|Reset|FreeFMUstate": PHASES,
    r"Get(Real|Integer|Boolean|String|Float\d+|U?Int\d+|Binary|Clock)": PHASES,
    # An empty list is harmless at any time.
    r"Set(Real|Integer|Boolean|String|Float\d+|U?Int\d+|Binary|Clock)": PHASES,
    "SetupExperiment": {"instantiated", "initialising"},
    "EnterInitializationMode": {"instantiated"},
    "ExitInitializationMode": {"initialising"},
    "DoStep": {"stepping"},
    "Terminate": PHASES - {"instantiated"},
}


@pytest.fixture(scope="module", params=[2, 3])
def careless(request, tmp_path_factory):
    """Runs the master under valgrind, which must find no bad access and no lost memory. Gives both outputs."""
    version, folder = request.param, tmp_path_factory.mktemp("careless")
    osiray("pack", "--fmi", version, "--sensor", TINY, "-o", folder / "tiny.fmu")
    unpacked = Path(fmpy.extract(str(folder / "tiny.fmu"), folder / "tiny"))
    names = [name for name in fmi_functions(version) if not re.search("Instan|GetVersion|TypesPlatform", name)]
    (folder / "functions.inc").write_text("".join(f"EACH({name})\n" for name in names))
    sources = [FIXTURES / "careless.cpp", *unpacked.glob("binaries/*/osiray.so")]
    options = ["-std=c++17", f"-DFMI={version}", f"-I{HEADERS}", f"-I{folder}", "-o", folder / "careless"]
    subprocess.run(["g++", *options, *sources], check=True)
    resources = (unpacked / "resources").as_uri() if version == 2 else f"{unpacked}/resources/"
    valgrind = ["valgrind", "--error-exitcode=9", "--leak-check=full", "--errors-for-leak-kinds=definite,indirect"]
    valgrind.append(f"--suppressions={FIXTURES}/valgrind.supp")
    token = fmpy.read_model_description(unpacked).guid

    def run(*mode):
        command = [*valgrind, folder / "careless", resources, token, TRACE, *map(str, mode)]
        done = subprocess.run(command, check=False, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stderr[:3000]
        assert "panicked" not in done.stderr
        return done.stdout, done.stderr

    run.version, run.names = version, names
    return run


def test_every_call_in_every_phase_with_any_arguments(careless):
    rows = [line.split() for line in careless("sweep")[0].splitlines()]
    assert len(rows) == len(PHASES) * len(careless.names) * 4
    for row in rows:
        (phase, name, style), (status, errors, has_changed, without_instance) = row[:3], map(int, row[3:])
        assert without_instance == ERROR, row
        assert errors == (status == ERROR), row
        assert not (has_changed and status >= DISCARD), row
        allowed = next(
            (phases for names, phases in ALLOWED.items() if re.fullmatch(names, name[4:], re.IGNORECASE)), set()
        )
        if name.endswith("Status"):
            assert status == DISCARD, row
        elif style == "zeros":
            assert status == (OK if phase in allowed else ERROR), row
        elif re.search(r"et(Real|Integer|Boolean|String|Float|U?Int|Binary|Clock)|DoStep|[eE]SerializeFMU", name):
            assert status == ERROR, row


@pytest.mark.parametrize("seed", [1, 2])
def test_calls_in_a_random_order(careless, seed):
    assert int(careless("wander", seed)[0]) > 10


def test_particular_mistakes_are_named_and_text_stays_text(careless):
    outcomes = dict(line.split(": ", 1) for line in careless("cases")[0].splitlines())
    for case, (outcome, part) in {
        "wrong token": (0, "is for %n##, and this library is osiray-"),
        "null token": (0, "the model description is for ,"),
        "other interface": (0, "only co-simulation" if careless.version == 3 else ""),
        "format": (ERROR, "%s%n%999$s##r1## ."),
        "not UTF-8": (ERROR, "sensor: is not UTF-8"),
        "negative size": (WARNING, "size is negative: -5")
        if careless.version == 2
        else (ERROR, "cannot have -5 bytes"),
        "input in a state": (1, ""),
        "no resources": (OK, "generic-64 stands in"),
    }.items():
        assert outcomes[case].startswith(f"{outcome} ") and part in outcomes[case], outcomes


def test_the_calls_of_a_step_allocate_nothing(careless):
    few, many = (re.search(r"([\d,]+) allocs", careless("idle", steps)[1])[1] for steps in (5, 1005))
    assert int(many.replace(",", "")) - int(few.replace(",", "")) < 20
