//! From a point's object id back to the object.

use osiray_world::{Moment, NO_OBJECT, Object, StaticContent};

/// The objects with this id, the moving ones first. Those come with their entry in the frame.
pub fn namesakes<'a>(
    id: u64,
    moment: Moment<'a>,
    statics: &'a StaticContent,
) -> impl Iterator<Item = (Option<usize>, &'a Object)> {
    let entries = &moment.frame.entries;
    let movers = moment.frame.find(id).into_iter().flat_map(|first| first..entries.len());
    let movers = movers.map(|entry| (Some(entry), &entries[entry].mover.object));
    let fixed = [&statics.objects, &statics.signs, &statics.lights].into_iter().flat_map(move |list| {
        let from_id = list[list.partition_point(|object| object.id < id)..].iter();
        from_id.take_while(move |object| object.id == id).map(|object| (None, &**object))
    });
    movers.take_while(move |(_, object)| object.id == id).chain(fixed).take_while(move |_| id != NO_OBJECT)
}
