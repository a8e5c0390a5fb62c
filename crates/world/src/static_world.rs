//! Static content as geometry. It is a function of the content alone; an earlier version only saves work.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use super::chunks::Chunks;
use super::ground::Foot;
use super::layer::Layer;
use super::polyline::length_m;
use super::repair::{self, Context, Neighbours};
use super::road::{Cover, Painter, Road, step_m};
use super::{Body, Bounds, Class, List, NO_OBJECT, Object, Part, Shapes, StaticContent, is_level, is_same};
use osiray_base::warnings::Warnings;
use osiray_config::Hide;

/// A solid object, and what was made of it.
#[derive(Debug, Clone)]
struct Solid {
    object: Arc<Object>,
    context: Context,
    /// In its group's layer.
    bodies: Range<usize>,
    /// With the height and cover of the road's nearest level. None if its stated height cannot be trusted.
    foot: Option<(Foot, Option<(f64, Cover)>)>,
}

/// The geometry of one list of objects.
#[derive(Debug, Default)]
pub struct Group {
    pub solids: Layer,
    paint: Layer,
    /// In order of id.
    sources: Vec<Solid>,
    /// For each solid body, its source.
    owners: Vec<usize>,
}

impl Group {
    /// `earlier` was built on the same road.
    fn new(
        list: &List<Object>,
        hide: &Hide,
        markings: &List<Object>,
        road: &Road,
        earlier: &Self,
        shapes: &mut Shapes,
        warnings: &mut Warnings,
    ) -> Self {
        let built = BTreeMap::from_iter(earlier.sources.iter().map(|source| (Arc::as_ptr(&source.object), source)));
        let neighbours = Neighbours::new(list, markings);
        let (mut bodies, mut sources, mut paint) = (Vec::new(), Vec::new(), Chunks::default());
        let outlines_m = list.iter().filter(|object| object.class == Class::Marking);
        let step_m = step_m(outlines_m.map(|marking| length_m(&Vec::from_iter(marking.footprint_m()))).sum());
        let mut painter = Painter { ground: &road.surface, chunks: &mut paint, step_m };
        for object in list.iter().filter(|object| !object.is_hidden_by(hide)) {
            if object.class == Class::Marking {
                painter.marking(object);
            } else if let Some(marking) = repair::as_paint(object, &road.surface, warnings) {
                painter.marking(&marking);
            } else {
                let (context, start) = (neighbours.context(object), bodies.len());
                let foot = match built.get(&Arc::as_ptr(object)).filter(|source| source.context == context) {
                    Some(source) => {
                        bodies.extend_from_slice(&earlier.solids.bodies[source.bodies.clone()]);
                        source.foot
                    }
                    None => {
                        bodies.extend(repair::bodies(object, context, &road.surface, shapes, warnings));
                        let is_trusted = bodies.len() > start && !repair::may_have_lost_elevation(object);
                        is_trusted
                            .then(|| Foot::of_static(object))
                            .map(|foot| (foot, road.surface.level_at(foot.point_m)))
                    }
                };
                sources.push(Solid { object: object.clone(), context, bodies: start..bodies.len(), foot });
            }
        }
        let owners =
            sources.iter().enumerate().flat_map(|(index, source)| source.bodies.clone().map(move |_| index)).collect();
        let paint = paint.into_bodies(NO_OBJECT, &mut shapes.chunks).collect();
        Self { solids: Layer::from_iter(bodies), paint, sources, owners }
    }

    pub(super) fn object(&self, id: u64) -> Option<&Object> {
        let index = self.sources.binary_search_by_key(&id, |source| source.object.id).ok()?;
        Some(&self.sources[index].object)
    }
}

/// The height, to the metre, at which two thirds of the buildings, plants and things of no class stand. Without any
/// it is taken to be zero. Posts and barriers do not count, as they follow the road onto its bridges.
fn flat_land_m(objects: &List<Object>) -> Option<f64> {
    use Class::{Building, Other, Tree, Vegetation};
    let on_land = objects.iter().filter(|object| matches!(object.class, Building | Tree | Vegetation | Other));
    let mut feet_m = Vec::from_iter(on_land.map(|object| object.foot_m().z));
    if feet_m.is_empty() {
        return Some(0.0);
    }
    let middle = feet_m.len() / 2;
    let median_m = *feet_m.select_nth_unstable_by(middle, f64::total_cmp).1;
    let level = feet_m.iter().filter(|&foot_m| (foot_m - median_m).abs() <= 1.0).count();
    (3 * level >= 2 * feet_m.len()).then_some(median_m.round())
}

/// A model of the whole static world.
#[derive(Debug, Default)]
pub struct WorldModel {
    /// Its level faces.
    pub ground: Layer,
    pub uprights: Layer,
}

impl WorldModel {
    fn new(parts: Vec<Part>) -> Self {
        let is_ground = |body: &Body| {
            let votes = body.part.mesh.triangles().take(15).map(|it| if is_level(it.corners) { 1 } else { -1 });
            votes.sum::<i32>() > 0
        };
        let bodies = parts.into_iter().map(|part| Body { object_id: NO_OBJECT, part, track: None });
        let (ground, uprights): (Vec<_>, Vec<_>) = bodies.partition(is_ground);
        Self { ground: Layer::from_iter(ground), uprights: Layer::from_iter(uprights) }
    }

    pub fn is_empty(&self) -> bool {
        self.ground.bodies.is_empty() && self.uprights.bodies.is_empty()
    }
}

#[derive(Debug, Default)]
pub struct StaticWorld {
    pub content: StaticContent,
    pub(super) road: Arc<Road>,
    /// Of the stationary objects, the signs, the lights and the markings.
    pub(super) groups: [Arc<Group>; 4],
    /// The world's own model, which stands in for the road if it has bodies.
    pub(super) model: Arc<WorldModel>,
}

fn object_lists(content: &StaticContent) -> [&List<Object>; 4] {
    [&content.objects, &content.signs, &content.lights, &content.markings]
}

impl StaticWorld {
    /// The world of `content`, sharing with this one all that does not depend on what has changed.
    pub fn updated(&self, content: &StaticContent, hide: &Hide, shapes: &mut Shapes, warnings: &mut Warnings) -> Self {
        shapes.prune();
        let old = &self.content;
        let land_m = flat_land_m(&content.objects);
        let keeps_road = is_same(&old.boundaries, &content.boundaries)
            && is_same(&old.lanes, &content.lanes)
            && self.road.suits(land_m);
        let road = match keeps_road {
            true => self.road.clone(),
            false => Arc::new(Road::new(content, land_m, &mut shapes.chunks, warnings)),
        };
        let groups = std::array::from_fn(|index| {
            let (earlier, list) = (&self.groups[index], object_lists(content)[index]);
            // Markings tell what some stationary objects are.
            let keeps_context = index > 0 || is_same(&old.markings, &content.markings);
            if keeps_road && keeps_context && is_same(object_lists(old)[index], list) {
                return earlier.clone();
            }
            warn_of_shared_ids(list, &object_lists(content)[..index], warnings);
            let earlier = if keeps_road { earlier } else { &Group::default() };
            Arc::new(Group::new(list, hide, &content.markings, &road, earlier, shapes, warnings))
        });
        let model = if old.model_reference == content.model_reference {
            self.model.clone()
        } else {
            Arc::new(WorldModel::new(shapes.of_world(&content.model_reference)))
        };
        Self { content: content.clone(), road, groups, model }
    }

    pub(super) fn paint(&self) -> impl Iterator<Item = &Layer> {
        self.groups.iter().map(|group| &group.paint)
    }

    /// Calls `visit` with the feet of the static objects in `region`, and the road's nearest level at each.
    pub(super) fn visit_feet(&self, region: &Bounds, mut visit: impl FnMut(&Foot, Option<(f64, Cover)>)) {
        for group in &self.groups {
            group.solids.visit_indices(region, |index| match &group.sources[group.owners[index]] {
                Solid { bodies, foot: Some((foot, level)), .. } if bodies.start == index => visit(foot, *level),
                _ => {}
            });
        }
    }

    /// Warns if a moving object has the id of a static one.
    pub(super) fn warn_of_shared_id(&self, id: u64, warnings: &mut Warnings) {
        warn_of_shared_id(id, &object_lists(&self.content), warnings);
    }
}

fn warn_of_shared_ids(list: &List<Object>, others: &[&List<Object>], warnings: &mut Warnings) {
    list.iter().for_each(|object| warn_of_shared_id(object.id, others, warnings));
}

fn warn_of_shared_id(id: u64, lists: &[&List<Object>], warnings: &mut Warnings) {
    if id != NO_OBJECT && lists.iter().any(|list| list.binary_search_by_key(&id, |object| object.id).is_ok()) {
        warnings.once("shared id", || {
            format!("objects of different types share ids, such as {id}; all are kept, but their points cannot be told apart by id")
        });
    }
}
