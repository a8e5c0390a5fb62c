//! Which object carries the sensor.

use std::borrow::Cow;

use crate::osi::StaticMemory;
use osiray_base::warnings::Warnings;
use osiray_config::TargetType;
use osiray_world::{Host, Moment, Mover, Object, Vec3};

/// An object with the host's id but of another class, or where another was, is the host only this near to its place.
const SAME_PLACE_M: f64 = 5.0;

/// What tells the host from other objects with its id.
#[derive(Debug, Clone, Copy)]
pub struct Sighting {
    /// The number of its [`TargetType`].
    pub class: u32,
    pub position_m: Vec3,
    /// Of the nearest other moving object with its id.
    pub rival_m: Option<Vec3>,
}

impl Sighting {
    fn of(object: &Object) -> Self {
        Self { class: TargetType::from(object.class) as u32, position_m: object.pose.translation.vector, rival_m: None }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct HostChoice {
    /// The SensorView's and the GroundTruth's word, from the latest frame that had one.
    pub stated: [Option<u64>; 2],
    pub id: Option<u64>,
    pub is_stationary: bool,
    /// From the latest frame that had the host.
    pub sighting: Option<Sighting>,
}

impl HostChoice {
    /// The setting decides; else the input, if its id names an object; else the host so far; else the first mover.
    pub fn update(
        &mut self,
        setting: Option<u64>,
        stated: [Option<u64>; 2],
        movers: &[Mover],
        statics: &StaticMemory,
        warnings: &mut Warnings,
    ) {
        if stated != [None; 2] {
            self.stated = stated;
        }
        let named = if setting.is_some() { [setting, None] } else { self.stated }.into_iter().flatten();
        // Ids are reused across types, so a moving host never becomes a post, nor a post a car.
        let is_stopgap = setting.is_none() && self.is_stationary && self.sighting.is_none();
        let may_be = |id: u64, is_stationary| self.id != Some(id) || self.is_stationary == is_stationary || is_stopgap;
        let moving = named.clone().find(|&id| may_be(id, false) && movers.iter().any(|mover| mover.object.id == id));
        let stationary = || named.clone().find(|&id| may_be(id, true) && statics.objects(id).next().is_some());
        let before = self.id;

        if let Some(id) = moving.or_else(stationary) {
            (self.id, self.is_stationary) = (Some(id), moving.is_none());
            if self.is_stationary && setting.is_none() {
                warnings.once("stationary host", || {
                    format!("the input's host {id} is a stationary object, so the sensor stands on it; set host_id to choose another")
                });
            }
        } else if let (None, None, Some(first)) =
            (setting, self.id, movers.iter().find(|mover| mover.object.class.is_vehicle()).or(movers.first()))
        {
            (self.id, self.is_stationary) = (Some(first.object.id), false);
            warnings.once("no host", || {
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
        let Some(id) = self.id else { return };
        self.sighting = self.sighting.filter(|_| self.id == before);
        let namesakes = movers.iter().map(|mover| &mover.object).filter(|it| it.id == id && !self.is_stationary);
        let host = match self.is_stationary {
            // Before anything moves, the vehicle that the input means may be yet to come.
            true if setting.is_none() && movers.is_empty() => None,
            true => self.pick(statics.objects(id), |object| object),
            false => self.pick(namesakes.clone(), |object| object),
        };
        let rivals = namesakes.filter(|&it| host.is_none_or(|host| !std::ptr::eq(host, it)));
        self.sighting = host.map(Sighting::of).or(self.sighting).map(|sighting| {
            let rivals_m = rivals.map(|rival| rival.pose.translation.vector);
            Sighting { rival_m: rivals_m.min_by_key(|it| (it - sighting.position_m).norm().to_bits()), ..sighting }
        });
    }

    /// Of the objects with the host's id, the one that is most like its last sighting. At first a vehicle is taken.
    fn pick<'a, T: Copy>(&self, namesakes: impl Iterator<Item = T>, object: impl Fn(T) -> &'a Object) -> Option<T> {
        let unlikeness = |candidate: T| {
            let Sighting { class, position_m, .. } = Sighting::of(object(candidate));
            let Some(last) = self.sighting else { return Some((!object(candidate).class.is_vehicle(), 0)) };
            let away_m = (position_m - last.position_m).norm();
            let is_rival = last.rival_m.is_some_and(|rival_m| (position_m - rival_m).norm() < away_m);
            (class == last.class && !is_rival || away_m <= SAME_PLACE_M)
                .then_some((class != last.class, away_m.to_bits()))
        };
        let ranked = namesakes.filter_map(|candidate| Some((unlikeness(candidate)?, candidate)));
        ranked.min_by_key(|(unlikeness, _)| *unlikeness).map(|(_, candidate)| candidate)
    }

    pub fn warn_if_missing(&self, setting: Option<u64>, is_present: bool, warnings: &mut Warnings) {
        let Some(id) = setting.or(self.id).filter(|_| !is_present) else { return };
        let message = || format!("the host, object {id}, is not in the input; there are no scans until it is");
        match setting {
            Some(_) => warnings.once_for_sensor("host missing", message),
            None => warnings.once("host missing", message),
        }
    }

    pub fn find<'a>(&self, moment: Moment<'a>, statics: &'a StaticMemory) -> Option<Host<'a>> {
        if self.is_stationary {
            let object = self.pick(statics.objects(self.id?), |object| object)?;
            return Some(Host { object: Cow::Borrowed(object), entry: None, rear_axle_m: None });
        }
        let entry = self.pick(moment.frame.namesakes(self.id?), |entry| &moment.frame.entries[entry].mover.object)?;
        let mover = &moment.frame.entries[entry].mover;
        Some(Host { object: Cow::Borrowed(&mover.object), entry: Some(entry), rear_axle_m: mover.rear_axle_m })
    }
}
