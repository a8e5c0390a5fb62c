//! One member of a static list, with the bytes that it came as.

use std::sync::Arc;

use prost::{DecodeError, Message};

use super::{marking, road};
use crate::osi::{objects, osi3};
use osiray_base::warnings::Warnings;
use osiray_world::{Boundary, Bounds, Class, Lane, Object};

/// Decoding takes many times the memory of the bytes.
const MAX_MEMBER_BYTES: usize = 8 << 20;

/// The static lists of a GroundTruth, by their tags.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ListKind {
    StationaryObjects = 4,
    Signs = 6,
    Lights = 7,
    Markings = 8,
    Boundaries = 9,
    Lanes = 10,
}

impl ListKind {
    pub const ALL: [Self; 6] =
        [Self::StationaryObjects, Self::Signs, Self::Lights, Self::Markings, Self::Boundaries, Self::Lanes];

    pub fn is_road(self) -> bool {
        matches!(self, Self::Boundaries | Self::Lanes)
    }

    /// Its field in a GroundTruth.
    pub fn name(self) -> &'static str {
        match self {
            Self::StationaryObjects => "stationary_object",
            Self::Signs => "traffic_sign",
            Self::Lights => "traffic_light",
            Self::Markings => "road_marking",
            Self::Boundaries => "lane_boundary",
            Self::Lanes => "lane",
        }
    }
}

#[derive(Debug)]
pub enum Member {
    Object(Arc<Object>),
    Boundary(Arc<Boundary>),
    Lane(Arc<Lane>),
}

impl Member {
    fn bounds(&self) -> Bounds {
        match self {
            Self::Object(object) => object.bounds(),
            Self::Boundary(boundary) => Bounds::of(boundary.points.iter().map(|point| point.position_m)),
            Self::Lane(lane) => Bounds::of(lane.centre_line_m.iter().copied()),
        }
    }

    pub fn object(&self) -> Option<Arc<Object>> {
        if let Self::Object(object) = self { Some(object.clone()) } else { None }
    }

    pub fn boundary(&self) -> Option<Arc<Boundary>> {
        if let Self::Boundary(boundary) = self { Some(boundary.clone()) } else { None }
    }

    pub fn lane(&self) -> Option<Arc<Lane>> {
        if let Self::Lane(lane) = self { Some(lane.clone()) } else { None }
    }
}

/// Items with one key replace each other. Ids need not be unique, so a key may stand for several items.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Id(u64),
    /// The bytes of an item that has no id.
    Content(Arc<[u8]>),
}

#[derive(Debug)]
pub struct Item {
    pub key: Key,
    pub encoded: Arc<[u8]>,
    /// None if it is unusable, and several for a sign with several plates.
    pub members: Vec<Member>,
    /// `None` if it has no place of its own, as a lane without a centre line.
    pub bounds: Option<Bounds>,
}

fn members<T>(decoded: impl IntoIterator<Item = T>, member: fn(Arc<T>) -> Member) -> Vec<Member> {
    decoded.into_iter().map(Arc::new).map(member).collect()
}

impl Item {
    pub fn decode(kind: ListKind, encoded: &[u8], warnings: &mut Warnings) -> Result<Self, DecodeError> {
        let (id, members) = match kind {
            _ if encoded.len() > MAX_MEMBER_BYTES => {
                let (name, limit_mib) = (kind.name(), MAX_MEMBER_BYTES >> 20);
                warnings.once("huge member", || {
                    format!("a {name} is left out, as is any other like it: it is over {limit_mib} MiB")
                });
                (None, Vec::new())
            }
            ListKind::StationaryObjects => {
                let message = osi3::StationaryObject::decode(encoded)?;
                (message.id, members(objects::stationary_object(message, warnings), Member::Object))
            }
            ListKind::Signs => {
                let osi3::TrafficSign { id, main_sign, supplementary_sign } = Message::decode(encoded)?;
                let main = main_sign.into_iter().map(|sign| (sign.base, sign.model_reference));
                let plates = main.chain(supplementary_sign.into_iter().map(|sign| (sign.base, sign.model_reference)));
                let plates = plates.filter_map(|(base, model)| objects::object(id, Class::Sign, base, model, warnings));
                (id, members(plates, Member::Object))
            }
            ListKind::Lights => {
                let osi3::TrafficLight { id, base, model_reference } = Message::decode(encoded)?;
                (id, members(objects::object(id, Class::Light, base, model_reference, warnings), Member::Object))
            }
            ListKind::Markings => {
                let osi3::RoadMarking { id, base } = Message::decode(encoded)?;
                let (figure, object) =
                    (marking::figure(encoded)?, objects::object(id, Class::Marking, base, None, warnings));
                (id, members(object.map(|object| Object { figure, ..object }), Member::Object))
            }
            ListKind::Boundaries => {
                let message = osi3::LaneBoundary::decode(encoded)?;
                (message.id, members(road::boundary(&message, warnings), Member::Boundary))
            }
            ListKind::Lanes => {
                let message = osi3::Lane::decode(encoded)?;
                (message.id, members(road::lane(message, warnings), Member::Lane))
            }
        };
        let bounds = members.iter().map(Member::bounds).reduce(|a, b| a.joined(&b)).filter(|it| *it != Bounds::EMPTY);
        let encoded = Arc::<[u8]>::from(encoded);
        Ok(Self {
            key: id.map_or_else(|| Key::Content(encoded.clone()), |id| Key::Id(id.value())),
            encoded,
            bounds,
            members,
        })
    }

    /// How many members it counts as, and how many points their lines and polygons have.
    pub fn size(&self) -> [usize; 2] {
        let points = |member: &Member| match member {
            Member::Object(object) => object.outline_m.len(),
            Member::Boundary(boundary) => boundary.points.len(),
            Member::Lane(lane) => lane.centre_line_m.len(),
        };
        [self.members.len().max(1), self.members.iter().map(points).sum()]
    }

    /// Of a lane.
    pub fn boundary_ids(&self) -> impl Iterator<Item = u64> {
        let lanes = self.members.iter().filter_map(Member::lane);
        lanes.flat_map(|lane| [&lane.sides[0][..], &lane.sides[1], &lane.free].concat())
    }
}
