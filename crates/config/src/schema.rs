//! The JSON Schema of sensor files and rig files, for editors.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::{MAX_SENSORS, SensorConfig, preset_names};

const NAME_PATTERN: &str = "^[A-Za-z](_?[A-Za-z0-9])*_?$";
/// These stand in lists, which are replaced whole. Of anything else a file may give a part.
const WHOLE_TYPES: [&str; 4] = ["ChannelGroup", "Direction", "ResponseTable", "Series"];

/// One schema for both kinds of file. It checks keys and types; ranges are checked when a file is loaded.
pub fn json_schema() -> String {
    let mut generator = SchemaSettings::draft07().into_generator();
    let sensor = generator.subschema_for::<SensorConfig>();
    let mut types = generator.take_definitions(true);
    for (name, schema) in &mut types {
        if let Some(schema) = schema.as_object_mut().filter(|_| !WHOLE_TYPES.contains(&name.as_str())) {
            schema.shift_remove("required");
        }
        // The default of a key is whatever the file extends.
        for key in
            schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flat_map(|keys| keys.values_mut())
        {
            key.as_object_mut().and_then(|key| key.shift_remove("default"));
        }
    }

    let number = json!({"type": "number"});
    for (name, short_form) in [
        ("ChannelGroup", number.clone()),
        ("Direction", json!({"type": "array", "items": number, "minItems": 2, "maxItems": 3})),
        ("ModelConfig", json!({"type": "string"})),
        ("ModelAxis", json!({"type": "string", "pattern": "^[+-]?[xyzXYZ]$"})),
    ] {
        types[name] = json!({"anyOf": [types[name], short_form]});
    }
    let link = json!({"description": "Where an editor finds this schema.", "type": "string"});
    let source = json!({
        "description": "A preset's name, or the path of a sensor file.",
        "anyOf": [{"enum": Vec::from_iter(preset_names())}, {"type": "string"}]
    });
    types["SensorConfig"]["properties"]["$schema"] = link.clone();
    types["SensorConfig"]["properties"]["extends"] = source.clone();

    let rig = json!({
        "additionalProperties": false,
        "properties": {
            "$schema": link,
            "description": {"description": "Free text.", "type": "string"},
            "sensors": {
                "description": "The sensors of a rig, by name.",
                "type": "object",
                "minProperties": 1,
                "maxProperties": MAX_SENSORS,
                "propertyNames": {"pattern": NAME_PATTERN},
                "additionalProperties": {"if": {"type": "string"}, "then": source, "else": sensor}
            }
        }
    });
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "An osiray sensor file or rig file",
        "type": "object",
        "if": {"required": ["sensors"]},
        "then": rig,
        "else": sensor,
        "definitions": types
    });
    format!("{schema:#}")
}
