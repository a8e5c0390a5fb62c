//! Which object each body of a scene belongs to.

use super::responses::{ResponseModel, Responses};
use osiray_config::TargetType;
use osiray_world::{Body, Kinematics, Moment, NO_OBJECT, Object, Pose, Scene, StaticContent, placed};

/// An object that the sensor can see.
#[derive(Debug, Clone, Copy)]
pub struct Target {
    pub id: u64,
    pub kind: TargetType,
    pub model: ResponseModel,
    /// Equal for the bodies of one object. Ids will not do, since objects of different types may share them.
    pub group: usize,
    pub is_ground: bool,
    /// Of its centre, unless its bodies have a track.
    pose: Pose,
}

impl Target {
    /// Of its centre. `body` is one of its own.
    pub fn at(&self, scene: &Scene, body: &Body, time_s: f64) -> Kinematics {
        let at_rest = Kinematics { pose: self.pose, ..Kinematics::default() };
        body.track.as_ref().map_or(at_rest, |track| scene.track(track).at(time_s))
    }
}

/// Fills `targets` with an entry for each body: `None` if it only blocks.
pub fn find(
    scene: &Scene,
    moment: Moment,
    statics: &StaticContent,
    responses: &Responses,
    targets: &mut Vec<Option<Target>>,
) {
    targets.clear();
    // Static objects come first among the groups, after the ground.
    let mut mover_group = 1 + statics.objects.len() + statics.signs.len() + statics.lights.len();
    let mut last_track = None;
    targets.extend(scene.bodies.iter().enumerate().map(|(index, body)| {
        let (group, object) = if body.track.is_some() {
            mover_group += usize::from(last_track != body.track.as_ref());
            last_track = body.track.as_ref();
            (mover_group, moment.frame.find(body.object_id).map(|entry| &moment.frame.entries[entry].mover.object))
        } else {
            owner(body, statics).map_or((0, None), |(place, object)| (1 + place, Some(object)))
        };
        let (kind, model) = responses.of(object);
        let model = model.filter(|_| index >= scene.shadow_bodies);
        let pose = object.map_or(Pose::identity(), |object| object.pose);
        Some(Target { id: body.object_id, kind, model: model?, group, is_ground: index >= scene.first_ground, pose })
    }));
}

/// Of the static objects with a body's id, the one nearest to it, and the place of the first in its list with that id.
fn owner<'a>(body: &Body, statics: &'a StaticContent) -> Option<(usize, &'a Object)> {
    if body.object_id == NO_OBJECT {
        return None;
    }
    let mut earlier = 0;
    let namesakes = [&statics.objects, &statics.signs, &statics.lights].into_iter().flat_map(|list| {
        let first = list.partition_point(|object| object.id < body.object_id);
        let place = earlier + first;
        earlier += list.len();
        list[first..].iter().take_while(|object| object.id == body.object_id).map(move |object| (place, &**object))
    });
    let distance_m = |object: &Object| {
        (object.pose.translation.vector - placed(&body.part.pose, body.part.local_bounds().centre())).norm()
    };
    namesakes.min_by(|a, b| distance_m(a.1).total_cmp(&distance_m(b.1)))
}
