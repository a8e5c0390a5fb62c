//! The settings that name files or folders.

use std::path::Path;

use serde_json::Value;

/// `*` stands for every member of a list or a map.
const PATH_KEYS: [&str; 6] = [
    "scan.calibration",
    "scan.firing_times",
    "tis.responses.*.file",
    "world.assets.folders.*",
    "world.assets.models.*",
    "world.assets.models.*.file",
];

/// Calls `visit` with the key and the text of every path in a tree of settings.
pub fn visit_paths(tree: &mut Value, mut visit: impl FnMut(&'static str, &mut String)) {
    for key in PATH_KEYS {
        visit_strings(tree, key, &mut |path| visit(key, path));
    }
}

/// Calls `visit` with every string that a key with dots leads to. A number in the key picks one member of a list.
pub fn visit_strings(value: &mut Value, key: &str, visit: &mut dyn FnMut(&mut String)) {
    let (name, rest) = key.split_once('.').unwrap_or((key, ""));
    match value {
        Value::String(text) if key.is_empty() => visit(text),
        Value::Array(members) => {
            let picked = members.iter_mut().enumerate().filter(|(index, _)| name == "*" || name.parse() == Ok(*index));
            picked.for_each(|(_, member)| visit_strings(member, rest, visit));
        }
        Value::Object(members) if !key.is_empty() => {
            let picked = members.iter_mut().filter(|(key, _)| name == "*" || *key == name);
            picked.for_each(|(_, member)| visit_strings(member, rest, visit));
        }
        _ => {}
    }
}

/// Makes the paths in a file's settings count from that file's `folder`.
pub(super) fn anchor_paths(tree: &mut Value, folder: &Path) {
    visit_paths(tree, |_, path| {
        let joined = folder.join(&path);
        *path = std::path::absolute(&joined).unwrap_or(joined).to_string_lossy().into();
    });
}
