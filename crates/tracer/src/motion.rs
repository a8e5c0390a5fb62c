//! Where a moving thing is between, and just outside, the inputs that described it.

use super::{Pose, Rotation, Vec3};

/// Producers report spikes around spawns, so stated rates are capped before a pose is extrapolated from them.
const MAX_SPEED_M_S: f64 = 150.0;
const MAX_TURN_RATE_RAD_S: f64 = 3.0;

/// A pose and its rates, in the world's axes.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Kinematics {
    pub pose: Pose,
    pub velocity_m_s: Vec3,
    pub angular_velocity_rad_s: Vec3,
}

impl Kinematics {
    pub fn position_m(&self) -> Vec3 {
        self.pose.translation.vector
    }

    /// The velocity of the point of this rigid body that is at `point_m`.
    pub fn velocity_at(&self, point_m: Vec3) -> Vec3 {
        self.velocity_m_s + self.angular_velocity_rad_s.cross(&(point_m - self.position_m()))
    }

    /// The kinematics of a frame that is fixed to this one at `offset`.
    pub fn attached(&self, offset: &Pose) -> Self {
        let pose = self.pose * offset;
        Self { pose, velocity_m_s: self.velocity_at(pose.translation.vector), ..*self }
    }

    fn moved(&self, velocity_m_s: Vec3, turn_rate_rad_s: Vec3, elapsed_s: f64) -> Pose {
        let turn = Rotation::from_scaled_axis(turn_rate_rad_s * elapsed_s);
        Pose::from_parts((self.position_m() + velocity_m_s * elapsed_s).into(), turn * self.pose.rotation)
    }
}

/// The steady velocity and turn rate that lead from one pose to another.
pub fn rates_between(from: &Pose, to: &Pose, elapsed_s: f64) -> (Vec3, Vec3) {
    let turn = (to.rotation * from.rotation.inverse()).scaled_axis();
    ((to.translation.vector - from.translation.vector) / elapsed_s, turn / elapsed_s)
}

/// Whether an object jumped between two poses rather than drove. `speed_m_s` is the highest that it credibly stated.
pub fn is_teleport(from: &Pose, to: &Pose, speed_m_s: Option<f64>, elapsed_s: f64) -> bool {
    let credible_m_s = speed_m_s.map_or(70.0, |speed_m_s| 1.1 * speed_m_s + 5.0 * elapsed_s);
    (to.translation.vector - from.translation.vector).norm() > 1.0 + credible_m_s * elapsed_s
        || from.rotation.angle_to(&to.rotation) > 0.1 + 6.0 * elapsed_s
}

/// What one input says of a moving thing.
#[derive(Debug, Clone, Copy)]
pub struct Sample {
    /// Relative to the end of the scan.
    pub time_s: f64,
    pub state: Kinematics,
    /// The steady rates towards the next sample.
    onward: (Vec3, Vec3),
}

impl Sample {
    pub fn new(time_s: f64, state: Kinematics) -> Self {
        Self { time_s, state, onward: Default::default() }
    }
}

/// The path of one thing through a scan: at least one sample, in order of time.
#[derive(Debug, Clone, Copy)]
pub struct Track<'a>(pub(super) &'a [Sample]);

impl<'a> Track<'a> {
    /// Prepares samples for [`Self::at`].
    pub(super) fn link(samples: &mut [Sample]) {
        for next in 1..samples.len() {
            let (from, to) = (&samples[next - 1], &samples[next]);
            samples[next - 1].onward = rates_between(&from.state.pose, &to.state.pose, to.time_s - from.time_s);
        }
    }

    pub fn at(&self, time_s: f64) -> Kinematics {
        let later = self.0.partition_point(|sample| sample.time_s <= time_s);
        let from = &self.0[later.saturating_sub(1)];
        let (state, elapsed_s) = (&from.state, time_s - from.time_s);
        match self.0.get(later).filter(|_| later > 0) {
            Some(to) => {
                let share = elapsed_s / (to.time_s - from.time_s);
                Kinematics {
                    pose: state.moved(from.onward.0, from.onward.1, elapsed_s),
                    velocity_m_s: state.velocity_m_s.lerp(&to.state.velocity_m_s, share),
                    angular_velocity_rad_s: state.angular_velocity_rad_s.lerp(&to.state.angular_velocity_rad_s, share),
                }
            }
            None => {
                let velocity_m_s = state.velocity_m_s.cap_magnitude(MAX_SPEED_M_S);
                let turn_rate_rad_s = state.angular_velocity_rad_s.cap_magnitude(MAX_TURN_RATE_RAD_S);
                Kinematics { pose: state.moved(velocity_m_s, turn_rate_rad_s, elapsed_s), ..*state }
            }
        }
    }

    /// The poses at which the path starts, bends and ends in the last `duration_s` of the scan.
    pub fn corners(self, duration_s: f64) -> impl Iterator<Item = Pose> + 'a {
        let inner = self.0.iter().filter(move |sample| -duration_s < sample.time_s && sample.time_s < 0.0);
        let first = (duration_s > 0.0).then(|| self.at(-duration_s).pose);
        first.into_iter().chain(inner.map(|sample| sample.state.pose)).chain([self.at(0.0).pose])
    }
}

/// Motion at steady rates through one block, in the mover's own axes.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct SteadyMotion {
    pub velocity_m_s: [f32; 3],
    pub turn_rate_rad_s: [f32; 3],
    /// How far it moves and turns from the middle of the block to either end.
    pub reach_m: f32,
    pub turn_rad: f32,
}

impl SteadyMotion {
    /// The pose halfway between two, and the motion that joins them.
    pub fn between([from, to]: &[Kinematics; 2], duration_s: f64) -> (Pose, Self) {
        if from.pose == to.pose {
            return (from.pose, Self::default());
        }
        // Half of a turn is the normalised sum of its quaternion and the identity.
        let mut turn = (from.pose.rotation.inverse() * to.pose.rotation).into_inner();
        turn *= turn.w.signum();
        let rotation = from.pose.rotation * Rotation::new_normalize(turn + Rotation::identity().into_inner());
        let shift_m = rotation.inverse() * (to.position_m() - from.position_m());
        // The angle is twice the arcsine of the imaginary part. It is small, so two terms of the series are enough. An
        // exact zero lets the tracer skip the turn.
        let turn_rad = match from.pose.rotation == to.pose.rotation {
            true => Vec3::zeros(),
            false => turn.imag() * (2.0 + turn.imag().norm_squared() / 3.0),
        };
        let motion = Self {
            velocity_m_s: (shift_m / duration_s).cast().into(),
            turn_rate_rad_s: (turn_rad / duration_s).cast().into(),
            reach_m: (shift_m.norm() / 2.0) as f32,
            turn_rad: (turn_rad.norm() / 2.0) as f32,
        };
        (Pose::from_parts(from.position_m().lerp(&to.position_m(), 0.5).into(), rotation), motion)
    }
}
