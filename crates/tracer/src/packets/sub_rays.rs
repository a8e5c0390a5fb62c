//! The rays that sample a wide beam.

use nalgebra::Vector3;

/// One sample of a beam, in coordinates along the beam's axis, to its left and up.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SubRay {
    /// Where it crosses the plane at distance 1: to the left and up.
    pub offset: [f32; 2],
    /// The same as a unit vector.
    pub direction: [f32; 3],
}

/// The sub-rays of a wide beam. They start at its origin.
#[derive(Debug, Clone, Default)]
pub struct SubRays {
    pub(crate) all: Vec<SubRay>,
    tan_radius: f32,
}

impl SubRays {
    /// Each of two or more offsets is to the left and up, on the plane at distance 1.
    pub fn new(offsets: impl Iterator<Item = [f32; 2]>) -> Self {
        let sub_ray = |[left, up]: [f32; 2]| SubRay {
            offset: [left, up],
            direction: Vector3::new(1.0, left, up).normalize().into(),
        };
        let all = Vec::from_iter(offsets.map(sub_ray));
        let tan_radius = all.iter().map(|ray| libm::hypotf(ray.offset[0], ray.offset[1])).fold(0.0, f32::max);
        Self { all, tan_radius }
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// Each sub-ray as a unit vector along its beam, to the left and up.
    pub fn directions(&self) -> impl Iterator<Item = [f32; 3]> {
        self.all.iter().map(|ray| ray.direction)
    }

    /// The tangent of the largest angle between a sub-ray and the beam's axis.
    pub fn tan_radius(&self) -> f32 {
        self.tan_radius
    }
}
