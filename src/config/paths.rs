//! The settings that name files or folders.

use std::path::Path;

use serde_json::Value;

/// `*` stands for every member of a list or a map.
const PATH_KEYS: [&str; 2] = ["scan.calibration", "tis.responses.*.file"];

/// Calls `visit` with the key and the text of every path in a tree of settings.
pub fn visit_paths(tree: &mut Value, mut visit: impl FnMut(&'static str, &mut String)) {
    fn descend(value: &mut Value, rest: &[&str], visit: &mut dyn FnMut(&mut String)) {
        match (value, rest) {
            (Value::String(path), []) => visit(path),
            (Value::Array(members), ["*", rest @ ..]) => {
                members.iter_mut().for_each(|member| descend(member, rest, visit))
            }
            (Value::Object(members), [name, rest @ ..]) => {
                members
                    .iter_mut()
                    .filter(|(key, _)| key == name || *name == "*")
                    .for_each(|(_, member)| descend(member, rest, visit));
            }
            _ => {}
        }
    }
    for key in PATH_KEYS {
        descend(tree, &key.split('.').collect::<Vec<_>>(), &mut |path| visit(key, path));
    }
}

/// Makes the paths in a file's settings count from that file's `folder`.
pub(super) fn anchor_paths(tree: &mut Value, folder: &Path) {
    visit_paths(tree, |_, path| {
        let joined = folder.join(&path);
        *path = std::path::absolute(&joined).unwrap_or(joined).to_string_lossy().into();
    });
}
