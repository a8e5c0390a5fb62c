//! The 34 C functions of FMI 2.0 co-simulation.
//!
//! # Safety
//! Every pointer is either null or what the FMI standard says it is, and one instance is used by one thread at a time.

#![allow(non_snake_case, reason = "the names are the standard's")]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{path::PathBuf, ptr, slice};

use super::instance::{Instance, Outcome};
use super::logger::Logger;
use super::types::{CO_SIMULATION, Callbacks};
use super::variables::Value;
use super::{GUID, Status};

type Component = *mut Instance;

/// Runs one call on an instance, logs its error, and keeps a panic from reaching the master.
unsafe fn call(component: Component, function: &str, body: impl FnOnce(&mut Instance) -> Outcome) -> Status {
    // SAFETY: a component that is not null came from `fmi2Instantiate`.
    let Some(instance) = (unsafe { component.as_mut() }) else { return Status::Error };
    let outcome = catch_unwind(AssertUnwindSafe(|| body(instance))).unwrap_or_else(|panic| {
        instance.fail();
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(format!("internal error: {}", text.unwrap_or("unknown")))
    });
    outcome.unwrap_or_else(|message| {
        instance.logger.log(Status::Error, &format!("{function}: {message}"));
        Status::Error
    })
}

/// Null counts as empty.
unsafe fn c_str<'a>(text: *const c_char) -> &'a CStr {
    // SAFETY: FMI's strings end in a zero.
    if text.is_null() { c"" } else { unsafe { CStr::from_ptr(text) } }
}

unsafe fn array<'a, T>(start: *const T, count: usize, name: &str) -> Result<&'a [T], String> {
    match (count, start.is_null()) {
        (0, _) => Ok(&[]),
        (_, true) => Err(format!("{name} is null")),
        // SAFETY: the master states the length of its array.
        _ => Ok(unsafe { slice::from_raw_parts(start, count) }),
    }
}

/// The folder that a `file` URI names. A master that gives no location has no resources to offer.
fn resource_folder(location: &str) -> Result<Option<PathBuf>, String> {
    let folder =
        url::Url::parse(location).ok().filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok());
    match folder {
        None if !location.is_empty() => Err(format!("the resource location is not a local file URI: {location}")),
        folder => Ok(folder),
    }
}

#[unsafe(no_mangle)]
extern "C" fn fmi2GetTypesPlatform() -> *const c_char {
    c"default".as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn fmi2GetVersion() -> *const c_char {
    c"2.0".as_ptr()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fmi2Instantiate(
    name: *const c_char,
    fmu_type: c_int,
    guid: *const c_char,
    resource_location: *const c_char,
    callbacks: *const Callbacks,
    _visible: c_int,
    _logging_on: c_int,
) -> Component {
    // SAFETY: these last for the call, and all that is kept of them is copied.
    let (name, guid, location, callbacks) =
        unsafe { (c_str(name), c_str(guid), c_str(resource_location), callbacks.as_ref()) };
    let instantiate = || {
        let logger = Logger {
            function: callbacks.and_then(|callbacks| callbacks.logger),
            environment: callbacks.map_or(ptr::null_mut(), |callbacks| callbacks.environment),
            instance_name: name.into(),
        };
        let resources = match guid.to_string_lossy() {
            _ if fmu_type != CO_SIMULATION => Err("only co-simulation is supported".into()),
            guid if guid != GUID => Err(format!("the GUID {guid} is not this library's, {GUID}")),
            _ => resource_folder(&location.to_string_lossy()),
        };
        let resources =
            resources.map_err(|message| logger.log(Status::Error, &format!("fmi2Instantiate: {message}"))).ok()?;
        Some(Box::into_raw(Box::new(Instance::new(logger, resources))))
    };
    catch_unwind(AssertUnwindSafe(instantiate)).ok().flatten().unwrap_or(ptr::null_mut())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fmi2FreeInstance(component: Component) {
    if !component.is_null() {
        // SAFETY: it came from `fmi2Instantiate`, and the master does not use it again. No status can be returned.
        let _ = catch_unwind(AssertUnwindSafe(|| drop(unsafe { Box::from_raw(component) })));
    }
}

/// Defines functions that take an instance and return a status.
macro_rules! functions {
    ($($name:ident($instance:pat_param $(, $argument:tt: $type:ty)*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(component: Component $(, $argument: $type)*) -> Status {
            let body = |$instance: &mut Instance| -> Outcome { $body };
            // SAFETY: see the module.
            unsafe { call(component, stringify!($name), body) }
        }
    )*};
}

/// Defines the getter and the setter of one type.
macro_rules! accessors {
    ($($get:ident, $set:ident: $variant:ident as $c_type:ty, $to_c:expr, $from_c:expr;)*) => {$(
        functions! {
            $get(instance, references: *const u32, count: usize, values: *mut $c_type) {
                // SAFETY: both arrays have `count` elements.
                for (index, &reference) in unsafe { array(references, count, "vr") }?.iter().enumerate() {
                    if let Value::$variant(value) = instance.get(reference, &Value::$variant(Default::default()))? {
                        // SAFETY: as above.
                        unsafe { store(values, index, $to_c(value)) }?;
                    }
                }
                Ok(Status::Ok)
            }

            $set(instance, references: *const u32, count: usize, values: *const $c_type) {
                // SAFETY: both arrays have `count` elements.
                let (references, values) = unsafe { (array(references, count, "vr")?, array(values, count, "value")?) };
                for (&reference, &value) in references.iter().zip(values) {
                    instance.set(reference, Value::$variant($from_c(value)))?;
                }
                Ok(Status::Ok)
            }
        }
    )*};
}

/// Writes element `index` of one of the master's arrays, which may be uninitialised.
unsafe fn store<T>(start: *mut T, index: usize, value: T) -> Outcome {
    if start.is_null() {
        return Err("value is null".into());
    }
    // SAFETY: the caller keeps `index` within the array.
    unsafe { start.add(index).write(value) };
    Ok(Status::Ok)
}

accessors! {
    fmi2GetReal, fmi2SetReal: Real as f64, Clone::clone, std::convert::identity;
    fmi2GetInteger, fmi2SetInteger: Integer as c_int, Clone::clone, std::convert::identity;
    fmi2GetBoolean, fmi2SetBoolean: Boolean as c_int, |value: &bool| c_int::from(*value), |value| value != 0;
    // SAFETY: the master's string lasts for the call, and is copied.
    fmi2GetString, fmi2SetString: String as *const c_char, CStr::as_ptr, |value| unsafe { c_str(value) }.into();
}

const LAST_SUCCESSFUL_TIME: c_int = 2;
const TERMINATED: c_int = 3;

fn unsupported() -> Outcome {
    Err("not supported, as the model description says".into())
}

functions! {
    fmi2SetDebugLogging(_, _: c_int, _: usize, _: *const *const c_char) { Ok(Status::Ok) }
    fmi2SetupExperiment(instance, _: c_int, _: f64, start_s: f64, _: c_int, _: f64) { instance.set_up_experiment(start_s) }
    fmi2EnterInitializationMode(instance) { instance.enter_initialisation() }
    fmi2ExitInitializationMode(instance) { instance.exit_initialisation() }
    fmi2Terminate(instance) { instance.terminate() }
    fmi2Reset(instance) { instance.reset() }
    fmi2DoStep(instance, time_s: f64, step_s: f64, _: c_int) { instance.step(time_s, step_s) }

    fmi2GetStatus(_, _: c_int, _: *mut c_int) { Ok(Status::Discard) }
    fmi2GetIntegerStatus(_, _: c_int, _: *mut c_int) { Ok(Status::Discard) }
    fmi2GetStringStatus(_, _: c_int, _: *mut *const c_char) { Ok(Status::Discard) }
    fmi2GetRealStatus(instance, kind: c_int, value: *mut f64) {
        // SAFETY: `value` points to one element.
        if kind == LAST_SUCCESSFUL_TIME { unsafe { store(value, 0, instance.time_s) } } else { Ok(Status::Discard) }
    }
    fmi2GetBooleanStatus(_, kind: c_int, value: *mut c_int) {
        // SAFETY: `value` points to one element. The sensor never asks to end the simulation.
        if kind == TERMINATED { unsafe { store(value, 0, 0) } } else { Ok(Status::Discard) }
    }

    fmi2CancelStep(_) { unsupported() }
    fmi2GetFMUstate(_, _: *mut *mut c_void) { unsupported() }
    fmi2SetFMUstate(_, _: *mut c_void) { unsupported() }
    fmi2FreeFMUstate(_, _: *mut *mut c_void) { unsupported() }
    fmi2SerializedFMUstateSize(_, _: *mut c_void, _: *mut usize) { unsupported() }
    fmi2SerializeFMUstate(_, _: *mut c_void, _: *mut u8, _: usize) { unsupported() }
    fmi2DeSerializeFMUstate(_, _: *const u8, _: usize, _: *mut *mut c_void) { unsupported() }
    fmi2GetDirectionalDerivative(_, _: *const u32, _: usize, _: *const u32, _: usize, _: *const f64, _: *mut f64) { unsupported() }
    fmi2SetRealInputDerivatives(_, _: *const u32, _: usize, _: *const c_int, _: *const f64) { unsupported() }
    fmi2GetRealOutputDerivatives(_, _: *const u32, _: usize, _: *const c_int, _: *mut f64) { unsupported() }
}
