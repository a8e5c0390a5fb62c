//! Which object carries the sensor.

use crate::notes::Notes;
use crate::world::{Host, Moment, Mover, Object, StaticContent};

#[derive(Debug, Clone, Copy, Default)]
pub struct HostChoice {
    /// The SensorView's and the GroundTruth's word, from the latest frame that had one.
    pub stated: [Option<u64>; 2],
    pub id: Option<u64>,
    pub is_stationary: bool,
}

impl HostChoice {
    /// The setting decides; else the input, if its id names an object; else the host so far; else the first mover.
    pub fn update(
        &mut self,
        setting: Option<u64>,
        stated: [Option<u64>; 2],
        movers: &[Mover],
        statics: &StaticContent,
        notes: &mut Notes,
    ) {
        if stated != [None; 2] {
            self.stated = stated;
        }
        let named = if setting.is_some() { [setting, None] } else { self.stated }.into_iter().flatten();
        let moving = named.clone().find(|&id| movers.iter().any(|mover| mover.object.id == id));
        // Ids are reused across types, so a moving host that is missing for a while must not become a post.
        let is_new = |id: &u64| self.id != Some(*id) || self.is_stationary;
        let stationary = || named.clone().filter(is_new).find(|&id| stationary_object(statics, id).is_some());

        if let Some(id) = moving.or_else(stationary) {
            (self.id, self.is_stationary) = (Some(id), moving.is_none());
            if self.is_stationary && setting.is_none() {
                notes.once("stationary host", || {
                    format!("the input's host {id} is a stationary object, so the sensor stands on it; set host_id to choose another")
                });
            }
        } else if setting.is_some() {
            self.id = setting;
        } else if let (None, Some(first)) =
            (self.id, movers.iter().find(|mover| mover.object.class.is_vehicle()).or(movers.first()))
        {
            self.id = Some(first.object.id);
            notes.once("no host", || {
                let lack = match named.clone().next() {
                    Some(id) => format!("the input's host id {id} matches no object"),
                    None => "the input names no host".into(),
                };
                format!(
                    "{lack}, so the sensor rides on the first vehicle, {}; set host_id to choose another",
                    first.object.id
                )
            });
        }
    }

    pub fn note_if_missing(&self, setting: Option<u64>, is_present: bool, notes: &mut Notes) {
        let Some(id) = self.id.filter(|_| !is_present) else { return };
        let message = || format!("the host, object {id}, is not in the input; there are no scans until it is");
        match setting {
            Some(_) => notes.once_for_sensor("host missing", message),
            None => notes.once("host missing", message),
        }
    }

    pub fn find<'a>(&self, moment: Moment<'a>, statics: &'a StaticContent) -> Option<Host<'a>> {
        if self.is_stationary {
            return stationary_object(statics, self.id?).map(|object| Host { object, entry: None, rear_axle_m: None });
        }
        let entry = moment.frame.find(self.id?)?;
        let mover = &moment.frame.entries[entry].mover;
        Some(Host { object: &mover.object, entry: Some(entry), rear_axle_m: mover.rear_axle_m })
    }
}

fn stationary_object(statics: &StaticContent, id: u64) -> Option<&Object> {
    statics.objects.iter().map(|object| &**object).find(|object| object.id == id)
}
