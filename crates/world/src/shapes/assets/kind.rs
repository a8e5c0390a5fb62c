//! What an object's class and box say about the shape that its asset should have.

use crate::{Class, Object, Vec2};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A vehicle with flanks, from which mirrors may stand out.
    Coach,
    Person,
    /// Anything else. The footprint is `None` where it is about square.
    Other(Option<PlanSize>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PlanSize {
    Long,
    Wide,
}

impl PlanSize {
    pub fn of(size: Vec2) -> Option<Self> {
        const CLEAR_RATIO: f64 = 1.2;
        (size.x > CLEAR_RATIO * size.y).then_some(Self::Long).or((size.y > CLEAR_RATIO * size.x).then_some(Self::Wide))
    }
}

impl Kind {
    /// A road user goes by its class, since its box may change from frame to frame.
    pub fn of(object: &Object) -> Self {
        use Class::*;
        match object.class {
            Car | Van | Truck | Tractor | Bus | RailVehicle | OtherVehicle => Self::Coach,
            Pedestrian => Self::Person,
            class if class.is_vehicle() || class == Animal => Self::Other(Some(PlanSize::Long)),
            Sign => Self::Other(Some(PlanSize::Wide)),
            _ => Self::Other(PlanSize::of(object.size_m.xy()).filter(|_| object.size_m.xy().min() > 0.0)),
        }
    }

    /// A person's is that of the shoulders.
    pub fn footprint(self) -> Option<PlanSize> {
        match self {
            Self::Coach => Some(PlanSize::Long),
            Self::Person => Some(PlanSize::Wide),
            Self::Other(footprint) => footprint,
        }
    }
}
