//! What a road marking draws in its box.

use crate::{Figure, Vec2};

/// From one stripe of a crossing to the next, and from one stroke of a letter to the next.
const STRIPE_PITCH_M: f64 = 1.0;
const STROKE_PITCH_M: f64 = 0.36;
const MAX_BARS: f64 = 256.0;

/// Ahead and to the left, as shares of the box from its centre.
type FigureTriangle = [[f64; 2]; 3];

fn rectangle([back, front]: [f64; 2], [right, left]: [f64; 2]) -> [FigureTriangle; 2] {
    [[[back, right], [front, right], [front, left]], [[back, right], [front, left], [back, left]]]
}

/// Bars that run ahead, from one edge of the box to the other. Paint takes `share` of the pitch.
fn bars(width_m: f64, pitch_m: f64, share: f64) -> Vec<FigureTriangle> {
    let gaps = (width_m / pitch_m - share).round().clamp(0.0, MAX_BARS);
    let edge = |pitches: f64| pitches / (gaps + share) - 0.5;
    let bar = |at: u32| rectangle([-0.5, 0.5], [edge(f64::from(at)), edge(f64::from(at) + share)]);
    (0..=gaps as u32).flat_map(bar).collect()
}

fn arrow(left: bool, ahead: bool, right: bool) -> Vec<FigureTriangle> {
    let shaft = (f64::from(right) - f64::from(left)) / 4.0;
    let (half_head, fork) = (if left || right { 0.25 } else { 0.5 }, if ahead { -0.05 } else { 0.3 });
    let top = if ahead { 0.2 } else { fork + 0.05 };
    let mut triangles = rectangle([-0.5, top], [shaft - 0.3 * half_head, shaft + 0.3 * half_head]).to_vec();
    triangles.extend(ahead.then_some([[top, shaft - half_head], [0.5, shaft], [top, shaft + half_head]]));
    for side in [left.then_some(0.5), right.then_some(-0.5)].into_iter().flatten() {
        triangles.extend(rectangle([fork - 0.05, fork + 0.05], [shaft, side / 2.0]));
        triangles.push([[fork - 0.2, side / 2.0], [fork + 0.2, side / 2.0], [fork, side]]);
    }
    triangles
}

impl Figure {
    /// `size_m` is that of the box, ahead and across.
    pub(super) fn triangles(self, size_m: Vec2) -> Vec<FigureTriangle> {
        match self {
            Self::Solid => rectangle([-0.5, 0.5], [-0.5, 0.5]).to_vec(),
            Self::Arrow { left, ahead, right } => arrow(left, ahead, right),
            Self::Lettering => bars(size_m.y, STROKE_PITCH_M, 1.0 / 3.0),
            // A crossing is longest across the road, whichever way its box is turned.
            Self::Crossing => {
                let turned = |[x, y]: [f64; 2]| if size_m.x > size_m.y { [y, x] } else { [x, y] };
                bars(size_m.max(), STRIPE_PITCH_M, 0.5).into_iter().map(|triangle| triangle.map(turned)).collect()
            }
        }
    }
}
