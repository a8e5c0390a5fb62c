//! The few functions of Embree 4 that the benchmark calls, loaded at run time from `OSIRAY_EMBREE`.

#![allow(unsafe_code, reason = "it calls C functions")]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::null;
use std::sync::LazyLock;

use libloading::Library;

type Handle = *mut c_void;

/// Never unloaded: its threads outlive every call.
static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let path = std::env::var_os("OSIRAY_EMBREE").unwrap_or("libembree4.so".into());
    // SAFETY: loading Embree has no conditions.
    unsafe { Library::new(path) }.expect("Embree 4 loads; set OSIRAY_EMBREE to the path of its library")
});

/// Calls a function with the types that Embree 4's headers give it.
macro_rules! call {
    ($name:ident($($argument:expr => $type:ty),*) $(-> $result:ty)?) => {
        LIBRARY.get::<unsafe extern "C" fn($($type),*) $(-> $result)?>(stringify!($name).as_bytes()).unwrap()($($argument),*)
    };
}

const COHERENT: c_uint = 1 << 16;
const ALL_FEATURES: c_uint = u32::MAX;
const HIGH_QUALITY: c_int = 2;
const TRIANGLES: c_int = 0;
const INSTANCE: c_int = 121;
const INDICES: (c_int, c_int) = (0, 0x5003);
const VERTICES: (c_int, c_int) = (1, 0x9003);
const ROWS_3X4: c_int = 0x9134;

pub struct Device(Handle);

impl Device {
    pub fn new(options: &CStr) -> Self {
        // SAFETY: the options are a C string.
        Self(unsafe { call!(rtcNewDevice(options.as_ptr() => *const c_char) -> Handle) })
    }

    /// A tree of the highest quality over triangles and over placed copies of other trees.
    pub fn tree(&self, corners: &[[f32; 3]], instances: &[(&Tree, [[f32; 4]; 3])]) -> Tree {
        // SAFETY: every handle is live, and each buffer has room for what is copied into it.
        unsafe {
            let tree = call!(rtcNewScene(self.0 => Handle) -> Handle);
            call!(rtcSetSceneBuildQuality(tree => Handle, HIGH_QUALITY => c_int));
            let new = |kind| call!(rtcNewGeometry(self.0 => Handle, kind => c_int) -> Handle);
            let attach = |geometry| {
                call!(rtcCommitGeometry(geometry => Handle));
                call!(rtcAttachGeometry(tree => Handle, geometry => Handle) -> c_uint);
                call!(rtcReleaseGeometry(geometry => Handle));
            };
            let geometry = new(TRIANGLES);
            let buffer = |(kind, format): (c_int, c_int), count: usize| call!(rtcSetNewGeometryBuffer(geometry => Handle, kind => c_int, 0 => c_uint, format => c_int, 12 => usize, count => usize) -> Handle);
            buffer(VERTICES, corners.len()).cast::<[f32; 3]>().copy_from(corners.as_ptr(), corners.len());
            let indices: Vec<u32> = (0..corners.len() as u32).collect();
            buffer(INDICES, corners.len() / 3).cast::<u32>().copy_from(indices.as_ptr(), indices.len());
            attach(geometry);
            for (inner, rows) in instances {
                let geometry = new(INSTANCE);
                call!(rtcSetGeometryInstancedScene(geometry => Handle, inner.0 => Handle));
                call!(rtcSetGeometryTransform(geometry => Handle, 0 => c_uint, ROWS_3X4 => c_int, rows => *const [[f32; 4]; 3]));
                attach(geometry);
            }
            call!(rtcCommitScene(tree => Handle));
            assert_eq!(call!(rtcGetDeviceError(self.0 => Handle) -> c_int), 0);
            Tree(tree)
        }
    }
}

pub struct Tree(Handle);

impl Drop for Tree {
    fn drop(&mut self) {
        // SAFETY: the handle is released once; its instances hold references of their own.
        unsafe { call!(rtcReleaseScene(self.0 => Handle)) }
    }
}

#[repr(C, align(64))]
struct Valid<const N: usize>([c_int; N]);

/// `RTCRayHit`, or `RTCRayHit4`, `8` or `16`.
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

impl Tree {
    /// Casts rays from the origin, `N` at a time. `directions` holds each packet's x, then its y, then its z.
    pub fn cast<const N: usize>(&self, directions: &[f32], is_coherent: bool, max_range_m: f32, ranges_m: &mut [f32]) {
        type One<const N: usize> = unsafe extern "C" fn(Handle, *mut Packet<N>, *const Arguments);
        type Many<const N: usize> = unsafe extern "C" fn(*const Valid<N>, Handle, *mut Packet<N>, *const Arguments);
        let flags = if is_coherent { COHERENT } else { 0 };
        let arguments =
            Arguments { flags, features: ALL_FEATURES, context_and_callbacks: [null(); 3], min_width_factor: 0.0 };
        // SAFETY: a packet holds nothing but numbers, the tree is committed, and each function is only called as what it is.
        unsafe {
            let one = *LIBRARY.get::<One<N>>(b"rtcIntersect1").unwrap();
            let many = *LIBRARY.get::<Many<N>>(format!("rtcIntersect{N}").as_bytes()).unwrap();
            let mut packet = Packet { mask: [u32::MAX; N], ..std::mem::zeroed() };
            let packets = directions.as_chunks::<N>().0.as_chunks::<3>().0;
            for (direction, ranges_m) in packets.iter().zip(ranges_m.as_chunks_mut::<N>().0) {
                (packet.direction, packet.far, packet.ids[1]) = (*direction, [max_range_m; N], [u32::MAX; N]);
                match N {
                    1 => one(self.0, &mut packet, &arguments),
                    _ => many(&Valid([-1; N]), self.0, &mut packet, &arguments),
                }
                *ranges_m = packet.far;
            }
        }
    }
}
