//! Static content as geometry. It is a function of the content alone; an earlier version only saves work.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use super::chunks::Chunks;
use super::ground::Stance;
use super::layer::Layer;
use super::mend::{self, Context, Neighbours};
use super::polyline::length_m;
use super::road::{Painter, Road, step_m};
use super::{Body, Class, List, NO_OBJECT, Object, Shapes, StaticContent, is_same};
use crate::notes::Notes;

/// The geometry of one list of objects.
#[derive(Debug, Default)]
pub struct Group {
    pub solids: Layer,
    paint: Layer,
    /// The objects that the road's terrain would bury.
    pub(super) buried: Vec<Stance>,
    /// Each solid object, what it was taken for, and its bodies.
    sources: Vec<(Arc<Object>, Context, Range<usize>)>,
}

impl Group {
    /// `earlier` was built on the same road.
    fn new(
        list: &List<Object>,
        markings: &List<Object>,
        road: &Road,
        earlier: &Self,
        shapes: &mut Shapes,
        notes: &mut Notes,
    ) -> Self {
        let built: BTreeMap<_, _> = earlier.sources.iter().map(|source| (Arc::as_ptr(&source.0), source)).collect();
        let neighbours = Neighbours::new(list, markings);
        let (mut bodies, mut sources, mut paint) = (Vec::new(), Vec::new(), Chunks::default());
        let outlines_m = list.iter().filter(|object| object.class == Class::Marking);
        let step_m = step_m(outlines_m.map(|marking| length_m(&Vec::from_iter(marking.footprint_m()))).sum());
        let mut painter = Painter { ground: &road.surface, chunks: &mut paint, step_m };
        for object in list.iter() {
            if object.class == Class::Marking {
                painter.marking(object);
            } else if let Some(marking) = mend::as_paint(object, &road.surface, notes) {
                painter.marking(&marking);
            } else {
                let (context, start) = (neighbours.context(object), bodies.len());
                match built.get(&Arc::as_ptr(object)).filter(|source| source.1 == context) {
                    Some(source) => bodies.extend_from_slice(&earlier.solids.bodies[source.2.clone()]),
                    None => bodies.extend(mend::bodies(object, context, &road.surface, shapes, notes)),
                }
                sources.push((object.clone(), context, start..bodies.len()));
            }
        }
        let solids = sources.iter().filter(|source| !source.2.is_empty()).map(|source| &source.0);
        let buried = solids.filter(|object| mend::is_under_terrain(object, &road.surface));
        let buried = buried.map(|object| Stance::new(object, object.pose)).collect();
        let paint = paint.into_bodies(NO_OBJECT, &mut shapes.chunks).collect();
        Self { solids: Layer::from_iter(bodies), paint, buried, sources }
    }

    pub(super) fn object(&self, id: u64) -> Option<&Object> {
        self.sources.binary_search_by_key(&id, |source| source.0.id).ok().map(|index| &*self.sources[index].0)
    }
}

#[derive(Debug, Default)]
pub struct FixedWorld {
    pub content: StaticContent,
    pub(super) road: Arc<Road>,
    /// Of the stationary objects, the signs, the lights and the markings.
    pub(super) groups: [Arc<Group>; 4],
    /// The world's own model, which stands in for the road if it has bodies.
    pub(super) model: Arc<Layer>,
}

fn object_lists(content: &StaticContent) -> [&List<Object>; 4] {
    [&content.objects, &content.signs, &content.lights, &content.markings]
}

impl FixedWorld {
    /// The world of `content`, sharing with this one all that does not depend on what has changed.
    pub fn updated(&self, content: &StaticContent, shapes: &mut Shapes, notes: &mut Notes) -> Self {
        shapes.prune();
        let old = &self.content;
        let keeps_road = is_same(&old.boundaries, &content.boundaries) && is_same(&old.lanes, &content.lanes);
        let road = match keeps_road {
            true => self.road.clone(),
            false => Arc::new(Road::new(&content.boundaries, &content.lanes, &mut shapes.chunks, notes)),
        };
        let groups = std::array::from_fn(|index| {
            let (earlier, list) = (&self.groups[index], object_lists(content)[index]);
            // Markings tell what some stationary objects are.
            let keeps_context = index > 0 || is_same(&old.markings, &content.markings);
            if keeps_road && keeps_context && is_same(object_lists(old)[index], list) {
                return earlier.clone();
            }
            note_shared_ids(list, &object_lists(content)[..index], notes);
            let earlier = if keeps_road { earlier } else { &Group::default() };
            Arc::new(Group::new(list, &content.markings, &road, earlier, shapes, notes))
        });
        let model = if old.model_reference == content.model_reference {
            self.model.clone()
        } else {
            let parts = shapes.of_world(&content.model_reference).into_iter();
            Arc::new(parts.map(|part| Body { object_id: NO_OBJECT, part, track: None }).collect())
        };
        Self { content: content.clone(), road, groups, model }
    }

    pub(super) fn paint(&self) -> impl Iterator<Item = &Layer> {
        self.groups.iter().map(|group| &group.paint)
    }

    /// Warns if a moving object has the id of a static one.
    pub(super) fn note_shared_id(&self, id: u64, notes: &mut Notes) {
        note_shared_id(id, &object_lists(&self.content), notes);
    }
}

fn note_shared_ids(list: &List<Object>, others: &[&List<Object>], notes: &mut Notes) {
    list.iter().for_each(|object| note_shared_id(object.id, others, notes));
}

fn note_shared_id(id: u64, lists: &[&List<Object>], notes: &mut Notes) {
    if id != NO_OBJECT && lists.iter().any(|list| list.binary_search_by_key(&id, |object| object.id).is_ok()) {
        notes.once("shared id", || {
            format!("objects of different types share ids, such as {id}; all are kept, but their points cannot be told apart by id")
        });
    }
}
