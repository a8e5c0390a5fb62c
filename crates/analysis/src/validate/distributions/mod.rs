//! What surfaces and the road look like on each side, whether or not the two agree point by point.

mod road;
mod surfaces;

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::beams::{Layout, Sweep};
use super::shape::Shape;
use super::{Group, Replica};
use osiray_io::clouds::LoadedCloud;
use osiray_world::Shapes;
pub use road::Road;
use surfaces::Surfaces;

/// One figure of one side: its key, its title and its value.
type Reading = (String, String, Option<f64>);

#[derive(Debug, Clone, Serialize)]
pub struct Figure {
    #[serde(skip)]
    pub key: String,
    #[serde(skip)]
    pub title: String,
    pub real: Option<f64>,
    pub simulated: Option<f64>,
    /// How much two halves of the real side differ.
    pub noise_floor: Option<f64>,
}

/// In JSON they are an object, by their keys.
#[derive(Debug, Clone)]
pub struct Figures(pub Vec<Figure>);

impl Serialize for Figures {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|figure| (&figure.key, figure)))
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Distributions {
    /// Of the well seen objects, together and by class.
    pub objects: Figures,
    pub classes: BTreeMap<String, Figures>,
    pub road: Figures,
}

/// Sums that can be put together.
trait Pool: Clone + Default {
    fn join(&mut self, other: &Self);

    fn readings(&self) -> Vec<Reading>;
}

#[derive(Debug, Clone, Default)]
struct Sides<T> {
    real_halves: [T; 2],
    simulated: T,
}

impl<T: Pool> Sides<T> {
    fn add(&mut self, half: usize, real: &T, simulated: &T) {
        self.real_halves[half % 2].join(real);
        self.simulated.join(simulated);
    }

    fn figures(&self) -> Figures {
        let mut real = self.real_halves[0].clone();
        real.join(&self.real_halves[1]);
        let [first, second] = self.real_halves.each_ref().map(T::readings);
        let simulated = self.simulated.readings();
        let figure = |(at, (key, title, real)): (usize, Reading)| Figure {
            key,
            title,
            real,
            simulated: simulated[at].2,
            noise_floor: first[at].2.zip(second[at].2).map(|(first, second)| (first - second).abs()),
        };
        Figures(real.readings().into_iter().enumerate().map(figure).collect())
    }
}

#[derive(Default)]
pub struct DistributionTally {
    scans: usize,
    objects: Sides<Surfaces>,
    /// With the number of objects so far.
    classes: BTreeMap<String, (usize, Sides<Surfaces>)>,
    road: Sides<Road>,
}

/// The simulated side of a replica, and what both sides were made with.
pub struct Simulation<'a> {
    /// Labelled, and not masked.
    pub cloud: &'a LoadedCloud,
    /// Of the real and of the simulated scan.
    pub layouts: [Option<&'a Layout>; 2],
    pub shapes: &'a mut Shapes,
}

impl DistributionTally {
    /// The halves of the road are every other scan of a set, or else the left and the right.
    pub fn add(&mut self, replica: &Replica, simulation: Simulation, is_set: bool) {
        let clouds = [&replica.real, simulation.cloud];
        let sweeps = [0, 1].map(|side| Sweep::of(clouds[side], simulation.layouts[side], &replica.coverage));
        let [real, simulated] = [0, 1].map(|side| Road::by_side(clouds[side], &sweeps[side], replica));
        (0..2).for_each(|side| self.road.add(if is_set { self.scans } else { side }, &real[side], &simulated[side]));
        self.scans += 1;

        for place in &replica.boxes {
            let points = replica.real.points.iter().filter(|point| point.object_id == place.id).count();
            if (points as u64) < Group::LEAST_POINTS {
                continue;
            }
            let shape = Shape::of(place, simulation.shapes);
            let [real, simulated] =
                [0, 1].map(|side| Surfaces::of(&shape, clouds[side], simulation.layouts[side], &sweeps[side], replica));
            let (count, class) = self.classes.entry(place.class.clone()).or_default();
            class.add(*count, &real, &simulated);
            self.objects.add(*count, &real, &simulated);
            *count += 1;
        }
    }

    pub fn distributions(&self) -> Distributions {
        let classes = self.classes.iter().filter(|(class, _)| !class.is_empty());
        Distributions {
            objects: self.objects.figures(),
            classes: classes.map(|(class, (_, sides))| (class.clone(), sides.figures())).collect(),
            road: self.road.figures(),
        }
    }
}
