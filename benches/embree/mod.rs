//! Embree 4, loaded at run time and set up as is fastest for these rays: one flat tree of the highest quality, and
//! coherent packets of neighbouring beams.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

use libloading::Library;
use osiray::world::{Scene, placed};
use osiray::{SensorConfig, lidar::Point, scan::Beam};

type Handle = *mut c_void;
type Intersect<const N: usize> = unsafe extern "C" fn(*const Valid<N>, Handle, *mut Packet<N>, *const Arguments);

#[repr(C, align(64))]
struct Valid<const N: usize>([c_int; N]);

/// `RTCRayHit8` or `RTCRayHit16`.
#[repr(C, align(64))]
struct Packet<const N: usize> {
    origin: [[f32; N]; 3],
    near: [f32; N],
    direction: [[f32; N]; 3],
    time: [f32; N],
    far: [f32; N],
    mask: [u32; N],
    id_and_flags: [[u32; N]; 2],
    normal_and_uv: [[f32; N]; 5],
    /// Primitive, geometry, and room for instances.
    ids: [[u32; N]; 8],
}

/// `RTCIntersectArguments`.
#[repr(C)]
struct Arguments {
    flags: c_uint,
    features: c_uint,
    context_and_callbacks: [*const c_void; 3],
    min_width_factor: f32,
}

const COHERENT: c_uint = 1 << 16;
const ALL_FEATURES: c_uint = u32::MAX;
const HIGH_QUALITY: c_int = 2;
const TRIANGLES: c_int = 0;
const INDICES: (c_int, c_int) = (0, 0x5003);
const VERTICES: (c_int, c_int) = (1, 0x9003);

/// Casts packets of `N` rays. Without AVX-512, Embree takes a packet of 16 apart, and 8 is much faster.
pub struct Caster<const N: usize> {
    intersect: Intersect<N>,
    scene: Handle,
    /// For each packet.
    beam_ids: Vec<[usize; N]>,
    directions: Vec<[[f32; N]; 3]>,
    ranges_m: Vec<[f32; N]>,
    max_range_m: f32,
}

impl<const N: usize> Caster<N> {
    /// Takes the triangles of `scene` at the end of its scan, in the sensor's frame.
    pub fn new(scene: &Scene, beams: &[Beam], config: &SensorConfig) -> Self {
        let mut corners: Vec<[f32; 3]> = Vec::new();
        for body in &scene.bodies {
            let to_sensor = scene.sensor_at(0.0).pose.inv_mul(&scene.body_at(body, 0.0).pose);
            let local = body.part.mesh.triangles().flat_map(|triangle| triangle.corners);
            corners.extend(
                local.map(|corner| <[f32; 3]>::from(placed(&to_sensor, corner.component_mul(&body.part.scale)).cast())),
            );
        }
        let path = std::env::var_os("OSIRAY_EMBREE").unwrap_or("libembree4.so".into());
        // SAFETY: the types are those of Embree 4's headers, and each buffer has room for what is copied into it.
        let (intersect, tree) = unsafe {
            // Never unloaded: its threads outlive every call.
            let library = std::mem::ManuallyDrop::new(
                Library::new(path).expect("Embree 4 loads; set OSIRAY_EMBREE to the path of its library"),
            );
            macro_rules! call {
                ($name:ident($($argument:expr => $type:ty),*) $(-> $result:ty)?) => {
                    library.get::<unsafe extern "C" fn($($type),*) $(-> $result)?>(stringify!($name).as_bytes()).unwrap()($($argument),*)
                };
            }
            let device = call!(rtcNewDevice(c"threads=1".as_ptr() => *const c_char) -> Handle);
            let tree = call!(rtcNewScene(device => Handle) -> Handle);
            call!(rtcSetSceneBuildQuality(tree => Handle, HIGH_QUALITY => c_int));
            let geometry = call!(rtcNewGeometry(device => Handle, TRIANGLES => c_int) -> Handle);
            let buffer = |(kind, format): (c_int, c_int), count: usize| call!(rtcSetNewGeometryBuffer(geometry => Handle, kind => c_int, 0 => c_uint, format => c_int, 12 => usize, count => usize) -> Handle);
            buffer(VERTICES, corners.len()).cast::<[f32; 3]>().copy_from(corners.as_ptr(), corners.len());
            let indices: Vec<u32> = (0..corners.len() as u32).collect();
            buffer(INDICES, corners.len() / 3).cast::<u32>().copy_from(indices.as_ptr(), indices.len());
            call!(rtcCommitGeometry(geometry => Handle));
            call!(rtcAttachGeometry(tree => Handle, geometry => Handle) -> c_uint);
            call!(rtcCommitScene(tree => Handle));
            assert_eq!(call!(rtcGetDeviceError(device => Handle) -> c_int), 0);
            assert_ne!(tree, null_mut());
            let intersect = *library.get::<Intersect<N>>(format!("rtcIntersect{N}").as_bytes()).unwrap();
            (intersect, tree)
        };

        let (columns, rows) = (config.scan.azimuth.count as usize, config.scan.elevation.count as usize);
        let origins =
            (0..columns).step_by(N / 4).flat_map(|column| (0..rows).step_by(4).map(move |row| column * rows + row));
        let beam_ids: Vec<[usize; N]> =
            origins.map(|first| std::array::from_fn(|lane| first + lane / 4 * rows + lane % 4)).collect();
        let directions =
            beam_ids.iter().map(|ids| [0, 1, 2].map(|axis| ids.map(|id| beams[id].direction()[axis] as f32))).collect();
        let (ranges_m, max_range_m) = (vec![[0.0; N]; beam_ids.len()], config.range.max_m as f32);
        Self { intersect, scene: tree, beam_ids, directions, ranges_m, max_range_m }
    }

    pub fn cast(&mut self) {
        let arguments = Arguments {
            flags: COHERENT,
            features: ALL_FEATURES,
            context_and_callbacks: [null(); 3],
            min_width_factor: 0.0,
        };
        // SAFETY: it holds nothing but numbers.
        let mut packet = Packet { mask: [u32::MAX; N], ..unsafe { std::mem::zeroed() } };
        for (direction, ranges_m) in self.directions.iter().zip(&mut self.ranges_m) {
            (packet.direction, packet.far, packet.ids[1]) = (*direction, [self.max_range_m; N], [u32::MAX; N]);
            // SAFETY: the scene is committed, and the packet is whole.
            unsafe { (self.intersect)(&Valid([-1; N]), self.scene, &mut packet, &arguments) };
            *ranges_m = packet.far;
        }
    }

    /// The share of beams whose range, or miss, is that of `points` within 1 mm. Less than 99.9 % is a failure.
    pub fn agreement(&self, points: &[Point], config: &SensorConfig) -> f64 {
        let mut expected_m = vec![config.range.max_m as f32; self.beam_ids.len() * N];
        points.iter().for_each(|point| expected_m[point.beam_id as usize] = point.range_m);
        let found = self.beam_ids.as_flattened().iter().zip(self.ranges_m.as_flattened());
        let share = found.filter(|&(&id, range_m)| (expected_m[id] - range_m).abs() < 1e-3).count() as f64
            / expected_m.len() as f64;
        assert!(share > 0.999, "only {share} of the beams agree");
        share
    }
}
