//! What an outline is, as far as that shows only from the objects around it.

use std::{cell::OnceCell, collections::BTreeSet};

use super::{leaves_its_box, may_have_lost_elevation};
use crate::outline::Outline;
use crate::polyline::{distance_m, length_m, nearest_on};
use crate::road::column;
use crate::{Bounds, Class, List, Object, Vec2, Vec3};
use osiray_tracer::Bvh;

/// Points this close are at one place.
const TOUCH_M: f64 = 0.15;
const TALLEST_RAIL_M: f64 = 0.4;
const THICKEST_RAIL_M: f64 = 0.2;
/// Bounds the work in a heap of objects.
const MAX_NEIGHBOURS: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Context {
    Alone,
    Roof {
        lift_m: f64,
    },
    RoofWall,
    Rail {
        lift_m: f64,
    },
    Crown {
        lift_m: f64,
    },
    /// Road markings run along its edge.
    Painted,
}

pub fn is_bare_post(object: &Object) -> bool {
    object.outline_m.is_empty() && object.size_m.xy() == Vec2::zeros() && object.size_m.z > 0.0
}

/// Objects by where they are, seen from above.
struct Index<'a> {
    objects: Vec<&'a Object>,
    bvh: Bvh,
}

fn extent(object: &Object) -> Bounds {
    if object.outline_m.is_empty() { Bounds::of([object.foot_m()]) } else { Bounds::of(object.footprint_m()) }
}

impl<'a> Index<'a> {
    fn new(list: &'a List<Object>, belongs: impl Fn(&Object) -> bool) -> Self {
        let objects: Vec<&Object> = list.iter().map(|object| &**object).filter(|object| belongs(object)).collect();
        Self { bvh: Bvh::new(&objects.iter().map(|object| extent(object)).collect::<Vec<_>>(), 4), objects }
    }

    /// At least those that touch `bounds`.
    fn near(&self, bounds: &Bounds) -> Vec<&'a Object> {
        let mut found = Vec::new();
        self.bvh.visit(&column(bounds, TOUCH_M), &mut |index| found.push(self.objects[index]));
        found
    }
}

/// Each index is made when it is first needed.
pub struct Neighbours<'a> {
    objects: &'a List<Object>,
    markings: &'a List<Object>,
    indices: [OnceCell<Index<'a>>; 4],
}

impl<'a> Neighbours<'a> {
    pub fn new(objects: &'a List<Object>, markings: &'a List<Object>) -> Self {
        Self { objects, markings, indices: Default::default() }
    }

    pub fn context(&self, object: &Object) -> Context {
        if object.outline_m.len() < 3 || object.is_parking_space {
            return Context::Alone;
        }
        let lost = || self.in_tunnel(object).or_else(|| self.on_posts(object)).or_else(|| self.on_trunk(object));
        let found = may_have_lost_elevation(object).then(lost).flatten();
        found.or_else(|| self.is_painted(object).then_some(Context::Painted)).unwrap_or(Context::Alone)
    }

    fn in_tunnel(&self, object: &Object) -> Option<Context> {
        let outlines = self.indices[0].get_or_init(|| Index::new(self.objects, may_have_lost_elevation));
        let near = outlines.near(&extent(object));
        let taller = near.iter().filter(|wall| wall.size_m.z > object.size_m.z).take(MAX_NEIGHBOURS);
        let mut lower = near.iter().filter(|roof| roof.size_m.z < object.size_m.z).take(MAX_NEIGHBOURS);
        let walls_m: Vec<f64> = taller.filter(|wall| covers(object, wall)).map(|wall| wall.size_m.z).collect();
        match walls_m[..] {
            [_, _, ..] => Some(Context::Roof { lift_m: walls_m.into_iter().fold(f64::MAX, f64::min) }),
            _ => lower.any(|roof| covers(roof, object)).then_some(Context::RoofWall),
        }
    }

    fn on_posts(&self, rail: &Object) -> Option<Context> {
        let outline: Vec<Vec3> = rail.footprint_m().collect();
        let area_m2: f64 =
            outline.windows(2).map(|pair| (pair[0] - outline[0]).cross(&(pair[1] - outline[0])).z / 2.0).sum();
        if rail.size_m.z > TALLEST_RAIL_M || 2.0 * area_m2.abs() > THICKEST_RAIL_M * length_m(&outline) {
            return None;
        }
        let posts = self.indices[1].get_or_init(|| Index::new(self.objects, is_bare_post));
        let mut carrying = outline.windows(2).flat_map(|pair| {
            let is_on_it =
                |post: &&Object| distance_m(nearest_on([pair[0], pair[1]], post.foot_m()), post.foot_m()) < TOUCH_M;
            posts.near(&Bounds::of(pair.iter().copied())).into_iter().filter(is_on_it)
        });
        let post = carrying.find(|post| post.size_m.z > rail.size_m.z)?;
        Some(Context::Rail { lift_m: post.size_m.z - rail.size_m.z })
    }

    fn on_trunk(&self, crown: &Object) -> Option<Context> {
        let is_trunk = |object: &Object| object.class == Class::Tree && object.outline_m.is_empty();
        let trunks =
            (crown.class == Class::Tree).then(|| self.indices[2].get_or_init(|| Index::new(self.objects, is_trunk)))?;
        let carries =
            |trunk: &&Object| distance_m(trunk.foot_m(), crown.foot_m()) < TOUCH_M && trunk.size_m.z > crown.size_m.z;
        let trunk = trunks.near(&Bounds::of([crown.foot_m()])).into_iter().find(carries)?;
        Some(Context::Crown { lift_m: trunk.size_m.z - crown.size_m.z })
    }

    /// Whether it is of no class, its box does not describe it, and each of its corners is a corner of a marking.
    fn is_painted(&self, area: &Object) -> bool {
        let is_marked = |corner: Vec3| {
            let markings =
                self.indices[3].get_or_init(|| Index::new(self.markings, |_| true)).near(&Bounds::of([corner]));
            markings
                .iter()
                .take(MAX_NEIGHBOURS)
                .flat_map(|marking| marking.footprint_m())
                .any(|point| distance_m(point, corner) < TOUCH_M)
        };
        area.class == Class::Other && leaves_its_box(area) && area.footprint_m().all(is_marked)
    }
}

/// Whether `slab` lies over `wall` and has one whole side of it as its own edge.
fn covers(slab: &Object, wall: &Object) -> bool {
    if wall.outline_m.len() < 3 {
        return false;
    }
    let place = |point: Vec3| <[i64; 2]>::from(point.xy().map(|metres| (metres * 100.0).round() as i64));
    let corners: BTreeSet<_> = slab.footprint_m().map(place).collect();
    let outline: Vec<Vec3> = wall.footprint_m().collect();
    let shared = outline.iter().filter(|&&point| corners.contains(&place(point))).count();
    let inside = (outline[outline.len() - 1] + outline[0] + outline[1]) / 3.0;
    2 * shared >= outline.len() && Outline::new(&Vec::from_iter(slab.footprint_m())).encloses(inside)
}
