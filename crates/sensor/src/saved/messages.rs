//! The messages of a serialised state. Users keep these, so a tag never changes its meaning.

use prost::Message;

use crate::osi::{SavedStatics, osi3::MountingPosition};

#[derive(Message)]
pub struct SavedRig {
    #[prost(message, repeated, tag = "1")]
    pub sensors: Vec<SavedSensor>,
    #[prost(message, required, tag = "2")]
    pub statics: SavedStatics,
    /// Those that any sensor's history rests on.
    #[prost(message, repeated, tag = "3")]
    pub frames: Vec<SavedFrame>,
    /// The latest input, if a sensor still has to pass it on.
    #[prost(bytes = "vec", optional, tag = "4")]
    pub input: Option<Vec<u8>>,
    #[prost(bool, tag = "5")]
    pub input_is_ground_truth: bool,
    /// Those that differ from `statics`. Sensors count them from 1.
    #[prost(message, repeated, tag = "6")]
    pub other_statics: Vec<SavedStatics>,
}

#[derive(Message)]
pub struct SavedFrame {
    #[prost(sint64, tag = "1")]
    pub time_ns: i64,
    /// An OSI GroundTruth that holds the moving objects alone.
    #[prost(bytes = "vec", tag = "2")]
    pub movers: Vec<u8>,
}

#[derive(Message)]
pub struct SavedSensor {
    /// A sensor file.
    #[prost(string, tag = "1")]
    pub settings: String,
    #[prost(sint64, tag = "2")]
    pub next_scan_number: i64,
    #[prost(uint64, tag = "3")]
    pub next_cycle: u64,
    /// Indices into the rig's frames, oldest first.
    #[prost(uint32, repeated, tag = "4")]
    pub frames: Vec<u32>,
    /// So many of the first frames only tell how the objects came to the next.
    #[prost(uint32, tag = "5")]
    pub lead_in: u32,
    #[prost(message, required, tag = "6")]
    pub host: SavedHost,
    #[prost(message, required, tag = "7")]
    pub virtual_place: SavedPlace,
    #[prost(message, required, tag = "8")]
    pub physical_place: SavedPlace,
    #[prost(message, required, tag = "9")]
    pub initial_weather: SavedWeather,
    #[prost(message, required, tag = "10")]
    pub latest_weather: SavedWeather,
    #[prost(message, repeated, tag = "11")]
    pub slots: Vec<SavedSlot>,
    #[prost(message, repeated, tag = "12")]
    pub tracks: Vec<SavedTrack>,
    /// An index into the rig's statics.
    #[prost(uint32, tag = "13")]
    pub statics: u32,
    /// The same, for the scans that ended before `statics_since_ns`.
    #[prost(uint32, optional, tag = "14")]
    pub earlier_statics: Option<u32>,
    #[prost(sint64, tag = "15")]
    pub statics_since_ns: i64,
    #[prost(uint32, optional, tag = "16")]
    pub untimed_checksum: Option<u32>,
    #[prost(message, repeated, tag = "17")]
    pub ground_contacts: Vec<SavedPlane>,
    #[prost(message, optional, tag = "18")]
    pub ground_plane: Option<SavedPlane>,
}

#[derive(Message)]
pub struct SavedPlane {
    /// A point's x, y and z, and the gradient along x and along y.
    #[prost(double, repeated, tag = "1")]
    pub numbers: Vec<f64>,
}

#[derive(Message)]
pub struct SavedHost {
    #[prost(uint64, optional, tag = "1")]
    pub id: Option<u64>,
    #[prost(bool, tag = "2")]
    pub is_stationary: bool,
    #[prost(uint64, optional, tag = "3")]
    pub id_in_view: Option<u64>,
    #[prost(uint64, optional, tag = "4")]
    pub id_in_ground_truth: Option<u64>,
    /// The number of its target type, and its x, y and z, when it was last in the input.
    #[prost(uint32, tag = "5")]
    pub class: u32,
    #[prost(double, repeated, tag = "6")]
    pub position_m: Vec<f64>,
    /// Of another object with its id.
    #[prost(double, repeated, tag = "7")]
    pub rival_m: Vec<f64>,
}

/// A sensor's id and mounting, as the input has stated them.
#[derive(Message)]
pub struct SavedPlace {
    #[prost(uint64, optional, tag = "1")]
    pub id: Option<u64>,
    #[prost(message, optional, tag = "2")]
    pub mounting: Option<MountingPosition>,
}

#[derive(Message)]
pub struct SavedWeather {
    #[prost(double, optional, tag = "1")]
    pub rain_mm_h: Option<f64>,
    #[prost(double, optional, tag = "2")]
    pub visibility_m: Option<f64>,
    #[prost(double, optional, tag = "3")]
    pub snow_mm_h: Option<f64>,
}

#[derive(Message)]
pub struct SavedSlot {
    #[prost(uint64, tag = "1")]
    pub target_id: u64,
    /// As in a sensor file.
    #[prost(string, tag = "2")]
    pub target_type: String,
    /// 0 for the object's nearest reading.
    #[prost(uint32, tag = "3")]
    pub beam_id: u32,
    #[prost(uint32, tag = "4")]
    pub slot: u32,
}

#[derive(Message)]
pub struct SavedTrack {
    #[prost(uint64, tag = "1")]
    pub object_id: u64,
    #[prost(bool, tag = "2")]
    pub is_static: bool,
    /// Among the objects that are alike in both fields above.
    #[prost(uint32, tag = "3")]
    pub rank: u32,
    #[prost(uint64, tag = "4")]
    pub tracking_id: u64,
    #[prost(sint64, tag = "5")]
    pub first_seen_ns: i64,
}
