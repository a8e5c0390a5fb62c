//! Finds the objects that a scan's returns came from, and follows them from scan to scan.

use std::{ops::Range, sync::Arc};

use super::{SensorModel, lookup::namesakes};
use crate::osi::DetectedObject;
use osiray_base::warnings::Warnings;
use osiray_models::cloud::Point;
use osiray_models::lidar::Lidar;
use osiray_world::{
    Bounds, Class, Kinematics, Moment, Object, Pose, Sample, Scene, StaticContent, TrackId, Vec3, placed,
};

/// In one scan.
pub const MAX_DETECTED_OBJECTS: usize = 1_000_000;
/// Of objects that share one id, only so many are told apart.
const MAX_NAMESAKES: usize = 16;

/// An object's id, whether it is static, and its place among those that are alike in both.
pub type Identity = (u64, bool, u32);

#[derive(Debug, Clone, Copy)]
pub struct Track {
    pub identity: Identity,
    pub tracking_id: u64,
    pub first_seen_ns: i64,
}

/// Those of the last scan, in order of identity.
pub type Tracks = Arc<Vec<Track>>;

/// What a scan was made from.
pub struct Sight<'a> {
    pub scene: &'a Scene,
    pub moment: Moment<'a>,
    pub statics: &'a StaticContent,
    pub host: &'a Object,
    /// The virtual mounting, in the frame of the host's box.
    pub mounting: Pose,
    pub end_ns: i64,
    pub duration_s: f64,
    /// The points are all in the frame of the scan's end.
    pub is_deskewed: bool,
}

/// An object that returns may have come from.
struct TrackCandidate {
    identity: Identity,
    class: Class,
    /// OSI's object lists hold neither signs and lights nor the host.
    is_listed: bool,
    /// In `Tracker::paths`, for a moving object.
    path: Option<TrackId>,
    pose: Pose,
    /// In its own frame.
    bounds: Bounds,
    returns: u32,
}

impl TrackCandidate {
    fn at(&self, paths: &Scene, time_s: f64) -> Kinematics {
        let at_rest = || Kinematics { pose: self.pose, ..Kinematics::default() };
        self.path.as_ref().map_or_else(at_rest, |path| paths.track(path).at(time_s))
    }
}

/// The pose of `body` in `frame`, and the rates at which that changes.
fn seen_from(frame: &Kinematics, body: &Kinematics) -> Kinematics {
    let into_frame = frame.pose.rotation.inverse();
    Kinematics {
        pose: frame.pose.inv_mul(&body.pose),
        velocity_m_s: into_frame * (body.velocity_m_s - frame.velocity_at(body.position_m())),
        angular_velocity_rad_s: into_frame * (body.angular_velocity_rad_s - frame.angular_velocity_rad_s),
    }
}

#[derive(Default)]
pub struct Tracker {
    /// Of the latest scan, in order of the ground truth's id.
    pub objects: Vec<DetectedObject>,
    ids: Vec<u64>,
    candidates: Vec<TrackCandidate>,
    paths: Scene,
    tracks: Vec<Track>,
}

impl Tracker {
    pub fn update(
        &mut self,
        sight: &Sight,
        model: &SensorModel,
        min_returns: u32,
        tracks: &Tracks,
        warnings: &mut Warnings,
    ) {
        self.list_candidates(sight);
        let are_ids_enough = self.candidates.windows(2).all(|pair| pair[0].identity.0 != pair[1].identity.0);
        match model.lidar().filter(|_| are_ids_enough) {
            Some(Lidar { cloud, pattern, .. }) => self.count_returns(
                sight,
                cloud.object_ids(pattern).map(|object_id| Point { object_id, ..Point::default() }),
            ),
            None => self.count_returns(sight, model.points()),
        }
        self.candidates.retain(|candidate| candidate.is_listed && candidate.returns >= min_returns);
        if self.candidates.len() > MAX_DETECTED_OBJECTS {
            self.candidates.truncate(MAX_DETECTED_OBJECTS);
            warnings.once_for_sensor("detected objects", || {
                format!("a scan lists only the {MAX_DETECTED_OBJECTS} detected objects with the lowest ids")
            });
        }
        self.follow(tracks, sight.end_ns);

        let frame = sight.scene.host_at(0.0).attached(&sight.mounting);
        self.objects.clear();
        self.objects.extend(self.candidates.iter().zip(&self.tracks).map(|(candidate, track)| DetectedObject {
            tracking_id: track.tracking_id,
            object_id: candidate.identity.0,
            is_moving: candidate.path.is_some(),
            class: candidate.class,
            returns: candidate.returns,
            age_s: sight.end_ns.saturating_sub(track.first_seen_ns) as f64 / 1e9,
            size_m: candidate.bounds.size(),
            relative: seen_from(&frame, &candidate.at(&self.paths, 0.0).attached(&candidate.bounds.centre().into())),
        }));
    }

    /// Replaces `tracks` with those after the latest scan.
    pub fn remember(&self, tracks: &mut Tracks) {
        Arc::make_mut(tracks).clone_from(&self.tracks);
    }

    fn list_candidates(&mut self, sight: &Sight) {
        self.ids.clear();
        self.ids.extend(sight.scene.bodies.iter().map(|body| body.object_id));
        self.ids.sort_unstable();
        self.ids.dedup();
        self.candidates.clear();
        self.paths.restart([Sample::new(0.0, Kinematics::default())], Pose::identity());
        for &id in &self.ids {
            let mut counts = [0; 2];
            for (entry, object) in namesakes(id, sight.moment, sight.statics).take(MAX_NAMESAKES) {
                let is_static = entry.is_none();
                let samples = entry.map(|entry| sight.moment.samples(entry, sight.end_ns, sight.duration_s));
                self.candidates.push(TrackCandidate {
                    identity: (id, is_static, counts[usize::from(is_static)]),
                    class: object.class,
                    is_listed: !matches!(object.class, Class::Sign | Class::Light) && !std::ptr::eq(object, sight.host),
                    path: samples.map(|samples| self.paths.add_track(samples)),
                    pose: object.pose,
                    bounds: if is_static {
                        object.local_bounds()
                    } else {
                        Bounds::about(Vec3::zeros(), object.size_m / 2.0)
                    },
                    returns: 0,
                });
                counts[usize::from(is_static)] += 1;
            }
        }
    }

    /// A point whose id several objects share counts for the one whose box is nearest to it.
    fn count_returns(&mut self, sight: &Sight, points: impl Iterator<Item = Point>) {
        let mut last: Option<(u64, Range<usize>)> = None;
        points.for_each(|point| {
            let id = point.object_id;
            let (_, range) = last.take().filter(|(last_id, _)| *last_id == id).unwrap_or_else(|| {
                let end = self.candidates.partition_point(|candidate| candidate.identity.0 <= id);
                (id, self.candidates[..end].partition_point(|candidate| candidate.identity.0 < id)..end)
            });
            match &mut self.candidates[range.clone()] {
                [] => {}
                [only] => only.returns += 1,
                several => {
                    let sensor = sight.scene.sensor_at(if sight.is_deskewed { 0.0 } else { point.time_s });
                    let point_m = placed(&sensor.pose, point.position_m.map(f64::from).into());
                    let distances = several.iter_mut().map(|candidate| {
                        let pose = candidate.at(&self.paths, point.time_s).pose;
                        (candidate.bounds.distance_to(placed(&pose.inverse(), point_m)), candidate)
                    });
                    distances
                        .min_by(|a, b| a.0.total_cmp(&b.0))
                        .into_iter()
                        .for_each(|(_, nearest)| nearest.returns += 1);
                }
            }
            last = Some((id, range));
        });
    }

    /// Gives each candidate the track that it had, or a new one with an id that no namesake holds.
    fn follow(&mut self, earlier: &[Track], end_ns: i64) {
        let known = |candidate: &TrackCandidate| {
            earlier.binary_search_by_key(&candidate.identity, |track| track.identity).ok().map(|index| earlier[index])
        };
        self.tracks.clear();
        for alike in self.candidates.chunk_by(|a, b| a.identity.0 == b.identity.0) {
            let spare_ids = (0_u64..).map(|turn| alike[0].identity.0 ^ turn << 56);
            let mut spare_ids =
                spare_ids.filter(|&id| alike.iter().filter_map(known).all(|track| track.tracking_id != id));
            self.tracks.extend(alike.iter().map(|candidate| {
                known(candidate).unwrap_or_else(|| Track {
                    identity: candidate.identity,
                    tracking_id: spare_ids.next().unwrap_or_default(),
                    first_seen_ns: end_ns,
                })
            }));
        }
    }
}
