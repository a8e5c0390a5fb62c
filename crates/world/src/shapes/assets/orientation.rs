//! Finds which of a file's axes point up and ahead.

use nalgebra::Matrix3;

use super::files::Format;
use super::kind::{Kind, PlanSize};
use super::model::{Face, Model};
use super::role::End;
use crate::{Bounds, Vec2, Vec3};
use osiray_config::{ModelAxis, ModelConfig};

fn direction(axis: ModelAxis) -> Vec3 {
    match axis {
        ModelAxis::X => Vec3::x(),
        ModelAxis::Y => Vec3::y(),
        ModelAxis::Z => Vec3::z(),
        ModelAxis::MinusX => -Vec3::x(),
        ModelAxis::MinusY => -Vec3::y(),
        ModelAxis::MinusZ => -Vec3::z(),
    }
}

pub fn are_parallel(a: ModelAxis, b: ModelAxis) -> bool {
    direction(a).dot(&direction(b)) != 0.0
}

/// The rotation from the file's axes to ours. A world has no `kind`.
pub fn axes(config: &ModelConfig, format: Format, model: &Model, kind: Option<Kind>) -> Matrix3<f64> {
    let bounds = model.bounds();
    let is_y_up = matches!(format, Format::Gltf | Format::OpenMaterial) || seems_y_up(model, &bounds, kind);
    let [usual, other] = if is_y_up { [ModelAxis::Y, ModelAxis::Z] } else { [ModelAxis::Z, ModelAxis::Y] };
    let is_taken = config.front.is_some_and(|front| are_parallel(front, usual));
    let up = direction(config.up.unwrap_or(if is_taken { other } else { usual }));

    let ahead = if up.x == 0.0 { Vec3::x() } else { Vec3::y() };
    // This is glTF's +z, or the -y of modelling programs with z up.
    let across = ahead.cross(&up);
    let found = |kind: Kind| {
        // OpenMATERIAL's assets face x, and its root node shows that in a bare glTF too.
        if format == Format::OpenMaterial || model.nodes.contains_key("Grp_Root") {
            return ahead;
        }
        let by_shape = || {
            let size = if kind == Kind::Person { shoulders(model, &bounds, up) } else { bounds }.size();
            let own = PlanSize::of(Vec2::new(size.dot(&ahead).abs(), size.dot(&across).abs()))?;
            Some(if own == kind.footprint()? { ahead } else { across })
        };
        let by_convention = if format == Format::Gltf { across } else { ahead };
        by_names(model, &bounds, [ahead, across]).or_else(by_shape).unwrap_or(by_convention)
    };
    let front = config.front.map(direction).or_else(|| kind.map(found)).unwrap_or(ahead);
    Matrix3::from_columns(&[front, up.cross(&front), up]).transpose()
}

/// For the formats that have no convention.
fn seems_y_up(model: &Model, bounds: &Bounds, kind: Option<Kind>) -> bool {
    let size = bounds.size();
    let wheels = model.bounds_of(|face| face.role.is_wheel).filter(|_| kind.is_some());
    let is_on_wheels = |axis: usize| {
        let share = |value: f64| (value - bounds.min[axis]) / size[axis];
        wheels.is_some_and(|wheels| share(wheels.min[axis]) <= 0.02 && share(wheels.max[axis]) <= 0.75)
    };
    let is_upright = |axis: usize| kind == Some(Kind::Person) && size[axis] > 1.5 * size[3 - axis];
    let stands_on_zero = |axis: usize| bounds.min[axis].abs() <= 0.02 * size[axis];
    let signs: [&dyn Fn(usize) -> bool; 3] = [&is_on_wheels, &is_upright, &stands_on_zero];
    signs.iter().find(|is_up| is_up(1) != is_up(2)).is_some_and(|is_up| is_up(1))
}

/// They are wider than deep whatever the legs do.
fn shoulders(model: &Model, bounds: &Bounds, up: Vec3) -> Bounds {
    let axis = up.iamax();
    let [low, high] = if up[axis] > 0.0 { [0.75, 0.85] } else { [0.15, 0.25] };
    model.slab(axis, [low, high].map(|share| bounds.min[axis] + share * bounds.size()[axis])).unwrap_or(*bounds)
}

/// The level direction from the parts that are named as rear to those that are named as front.
fn by_names(model: &Model, bounds: &Bounds, level_axes: [Vec3; 2]) -> Option<Vec3> {
    let ends = |counts: fn(&Face) -> bool| {
        [End::Front, End::Rear].map(|end| model.bounds_of(|face| counts(face) && face.role.end == Some(end)))
    };
    let numbers = || model.faces.iter().filter_map(|face| Some(model.wheels[face.mount?.wheel].axle));
    let axles = [numbers().min(), numbers().max()].map(|axle| {
        model.bounds_of(|face| face.mount.is_some_and(|mount| Some(model.wheels[mount.wheel].axle) == axle))
    });
    // Wheels of one end are enough. Other parts, such as a front seat, may lie on either side of the middle.
    let wheels = ends(|face| face.role.is_wheel).map(|part| part.or(Some(Bounds::of([bounds.centre()]))));
    [(axles, 0.0), (wheels, 0.0), (ends(|_| true), 0.25)].into_iter().find_map(|([front, rear], least_share)| {
        let (front, rear) = (front?, rear?);
        let way = front.centre() - rear.centre();
        let [one, other] = level_axes.map(|axis| axis.iamax());
        let axis = if way[one].abs() >= way[other].abs() { one } else { other };
        // One mesh with one name may stand for the wheels of both ends.
        let least = (front.size()[axis].max(rear.size()[axis]) / 2.0).max(least_share * bounds.size()[axis]);
        (way[axis].abs() > least).then(|| Vec3::ith(axis, way[axis].signum()))
    })
}
