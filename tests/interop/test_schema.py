"""The JSON Schema of sensor files and rig files, under another validator."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

ROOT = Path(__file__).parents[2]


def printed(*arguments):
    command = [os.environ["OSIRAY_PROGRAM"], "sensors", *arguments]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


@pytest.fixture(scope="module")
def validator():
    schema = printed("--schema")
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


def test_every_preset_is_valid_as_written_and_in_full(validator):
    presets = {
        path.stem.replace("-", "_"): json.loads(path.read_text())
        for path in (ROOT / "crates/config/presets").glob("*.json")
    }
    assert len(presets) >= 20
    rig = {"$schema": "osiray.schema.json", "sensors": presets}
    for file in [*presets.values(), rig, printed("--rig", json.dumps(rig))]:
        validator.validate(file)


def test_the_manuals_examples_are_valid(validator):
    pages = ["sensor-file", "rigs", "patterns", "lidar", "tis", "assets", "shapes", "world", "presets"]
    text = "".join((ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8") for page in pages)
    examples = re.findall(r"```json\n(.*?)```", text, re.DOTALL)
    assert len(examples) >= 6
    for example in examples:
        # The TIS's page also shows single keys of "tis".
        validator.validate(json.loads(example if example.startswith("{") else f'{{"tis": {{{example}}}}}'))


def test_short_forms_and_parts_are_valid(validator):
    models = {"a": "a.glb", "b": {"up": "+Z"}}
    validator.validate(
        {"$schema": "x", "world": {"assets": {"models": models}}, "lidar": {"detection": {"spread_db": 1}}}
    )
    validator.validate({"scan": {"channels": [3, {"elevation_deg": [1, 2]}], "directions": None}})


@pytest.mark.parametrize(
    "file",
    [
        {"sed": 1},
        {"scan": {"azimuth": {"cuont": 4}}},
        {"scan": {"order": "spiral"}},
        {"scan": {"channels": [{"count": 2}]}},
        {"scan": {"directions": [[1]]}},
        {"lidar": {"materials": {"asphalte": {}}}},
        {"world": {"assets": {"models": {"a": {"fiel": "a.glb"}}}}},
        {"tis": {"responses": [{"class": "lorry"}]}},
        {"seed": -1},
        {"sensors": {}},
        {"sensors": {"front-left": "tis"}},
        {"sensors": {"a": {"output": {"object": True}}}},
        {"sensors": {"a": "tis"}, "seed": 1},
    ],
)
def test_what_the_program_refuses_for_its_form_is_invalid(validator, file):
    assert not validator.is_valid(file)
    with pytest.raises(subprocess.CalledProcessError):
        printed(*["--rig"] * ("sensors" in file), json.dumps(file))
