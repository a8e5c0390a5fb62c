//! Points, and the cloud that both kinds of sensor give.

use osiray_world::Class;

/// What a point is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum PointKind {
    /// A return from an object or the ground.
    #[default]
    Surface,
    /// Rain, snow, fog or spray.
    Clutter,
    /// The mirror image of a surface. Nothing is where the point is, so it belongs to no object.
    Ghost,
    /// An empty slot of an organised cloud. Its readings are 0 and its position is NaN.
    Missing,
}

impl PointKind {
    /// The value of the field `clutter` in files.
    pub fn clutter_code(self) -> u8 {
        match self {
            Self::Surface | Self::Missing => 0,
            Self::Clutter => 1,
            Self::Ghost => 2,
        }
    }
}

/// The shape of an organised cloud.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Grid {
    /// The beams of one ring.
    pub columns: usize,
    /// The rings.
    pub rows: usize,
    /// The slots of one beam.
    pub echoes: usize,
}

/// Declares [`Point`] and [`PointCloud`] from one list of fields.
macro_rules! point_fields {
    ($($(#[$doc:meta])+ $name:ident: $type:ty,)+) => {
        /// One return.
        #[derive(Debug, Clone, Copy, Default, PartialEq)]
        pub struct Point {
            $($(#[$doc])+ pub $name: $type,)+
        }

        /// Points that outlive their scan, with one column for each field. All columns are equally long.
        #[derive(Debug, Clone, Default, PartialEq)]
        pub struct PointCloud {
            /// When the scan ends, on the input's clock.
            pub end_ns: i64,
            /// Only an organised cloud has one. Its points are in order of column, row and echo.
            pub grid: Option<Grid>,
            $($(#[$doc])+ pub $name: Vec<$type>,)+
            /// The class of the object that `object_id` names.
            pub class: Vec<Option<Class>>,
            /// In a cloud of several sensors, the index in the rig of the one that measured the point. Otherwise 0.
            pub sensor: Vec<u8>,
        }

        impl PointCloud {
            /// Removes all points and their grid, and keeps their memory.
            pub fn clear(&mut self) {
                self.grid = None;
                $(self.$name.clear();)+
                self.class.clear();
                self.sensor.clear();
            }

            /// Adds one point.
            #[inline]
            pub fn push(&mut self, point: &Point, class: Option<Class>, sensor: u8) {
                $(self.$name.push(point.$name);)+
                self.class.push(class);
                self.sensor.push(sensor);
            }

            /// Moves all points of `other` to the end of this cloud. Their times then count from this cloud's end, and
            /// neither has a grid. Their positions stay as they are.
            pub fn append(&mut self, other: &mut Self) {
                let age_s = (self.end_ns - other.end_ns) as f64 / 1e9;
                other.time_s.iter_mut().for_each(|time_s| *time_s -= age_s);
                self.grid = None;
                other.grid = None;
                $(self.$name.append(&mut other.$name);)+
                self.class.append(&mut other.class);
                self.sensor.append(&mut other.sensor);
            }

            /// The points in order, put together from the columns.
            #[inline]
            pub fn points(&self) -> impl ExactSizeIterator<Item = Point> {
                // Slices of one known length need no further checks of their bounds.
                let count = self.len();
                $(let $name = &self.$name[..count];)+
                (0..count).map(move |index| Point { $($name: $name[index],)+ })
            }
        }
    };
}

point_fields! {
    /// What the point is.
    kind: PointKind,
    /// The beam's number in its pattern.
    beam_id: u32,
    /// The beam's row, 0 at the top.
    ring: u32,
    /// Counts the returns of one beam from 0, near to far.
    echo: u32,
    /// When the beam fired, relative to the end of the scan.
    time_s: f64,
    /// In the sensor's coordinates.
    position_m: [f32; 3],
    /// From the sensor's origin.
    range_m: f32,
    /// Positive to the left.
    azimuth_rad: f64,
    /// Positive up.
    elevation_rad: f64,
    /// From 0 to 100.
    intensity_percent: f32,
    /// Above 100 for a retroreflector.
    reflectivity_percent: f32,
    /// 0 for a sensor with pencil beams and no threshold.
    pulse_width_m: f32,
    /// Positive towards the sensor.
    radial_velocity_m_s: f32,
    /// The ground truth's id, or [`NO_OBJECT`](osiray_world::NO_OBJECT).
    object_id: u64,
    /// It lies on the road or the terrain, or on a level face of a model of the world.
    is_ground: bool,
}

impl Point {
    /// In OSI's `beam_id`, the echo counts in this unit.
    pub const ECHO_STEP: u32 = 1 << 24;
}

impl PointCloud {
    /// The number of points, with the empty slots of an organised cloud.
    pub fn len(&self) -> usize {
        self.kind.len()
    }

    /// Whether it has no points.
    pub fn is_empty(&self) -> bool {
        self.kind.is_empty()
    }
}
