//! The 34 C functions of FMI 2.0 co-simulation.

use std::{ffi::c_int, path::PathBuf, ptr};

use super::{ONLY_CO_SIMULATION, c_str, get, set, store};
use osiray_fmi::instance::Instance;
use osiray_fmi::logger::{Callback, Logger};
use osiray_fmi::state::Snapshot;
use osiray_fmi::types::{CO_SIMULATION, Callbacks, Fmi, Status, Text};
use osiray_fmi::variables::{Type, Value};

type References = *const u32;

const LAST_SUCCESSFUL_TIME: c_int = 2;
const TERMINATED: c_int = 3;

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
extern "C" fn fmi2GetTypesPlatform() -> Text {
    c"default".as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn fmi2GetVersion() -> Text {
    c"2.0".as_ptr()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fmi2Instantiate(
    name: Text,
    fmu_type: c_int,
    guid: Text,
    resource_location: Text,
    callbacks: *const Callbacks,
    _visible: c_int,
    _logging_on: c_int,
) -> *mut Instance {
    // SAFETY: these last for the call, and all that is kept of them is copied.
    let (name, guid, location, callbacks) =
        unsafe { (c_str(name), c_str(guid), c_str(resource_location), callbacks.as_ref()) };
    let logger = Logger {
        callback: callbacks.and_then(|callbacks| callbacks.logger).map(|log| Callback::Format(log, name.into())),
        environment: callbacks.map_or(ptr::null_mut(), |callbacks| callbacks.environment),
    };
    super::instantiate(Fmi::V2, "fmi2Instantiate", logger, guid, || match fmu_type {
        CO_SIMULATION => resource_folder(&location.to_string_lossy()),
        _ => Err(ONLY_CO_SIMULATION.into()),
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fmi2FreeInstance(component: *mut Instance) {
    // SAFETY: see the parent module.
    unsafe { super::free(component) };
}

/// Defines the getter and the setter of one type.
macro_rules! accessors {
    ($($get:ident, $set:ident: $kind:ident as $c_type:ty, $to_c:expr, $from_c:expr;)*) => {
        functions! {$(
            $get(instance, references: References, count: usize, values: *mut $c_type) {
                get(instance, references, count, Type::$kind, values, $to_c)
            }
            $set(instance, references: References, count: usize, values: *const $c_type) {
                set(instance, references, count, Type::$kind, values, $from_c)
            }
        )*}
    };
}

accessors! {
    fmi2GetReal, fmi2SetReal: Real as f64, Value::number, Value::Real;
    fmi2GetInteger, fmi2SetInteger: Integer as c_int, |value| value.number() as c_int, Value::Integer;
    fmi2GetBoolean, fmi2SetBoolean: Boolean as c_int, |value| value.number() as c_int, |value| Value::Boolean(value != 0);
    fmi2GetString, fmi2SetString: String as Text, |value| value.text().as_ptr(), |text| Value::String(c_str(text).into());
}

state_functions!(
    fmi2GetFMUstate,
    fmi2SetFMUstate,
    fmi2FreeFMUstate,
    fmi2SerializedFMUstateSize,
    fmi2SerializeFMUstate,
    fmi2DeSerializeFMUstate
);

functions! {
    fmi2SetDebugLogging(_, _: c_int, _: usize, _: *const Text) { Ok(Status::Ok) }
    fmi2SetupExperiment(instance, _: c_int, _: f64, start_s: f64, _: c_int, _: f64) { instance.set_up_experiment(start_s) }
    fmi2EnterInitializationMode(instance) { instance.enter_initialisation(None) }
    fmi2ExitInitializationMode(instance) { instance.exit_initialisation() }
    fmi2Terminate(instance) { instance.terminate() }
    fmi2Reset(instance) { instance.reset() }
    fmi2DoStep(instance, time_s: f64, step_s: f64, _: c_int) { instance.step(time_s, step_s) }

    fmi2GetStatus(_, _: c_int, _: *mut c_int) { Ok(Status::Discard) }
    fmi2GetIntegerStatus(_, _: c_int, _: *mut c_int) { Ok(Status::Discard) }
    fmi2GetStringStatus(_, _: c_int, _: *mut Text) { Ok(Status::Discard) }
    fmi2GetRealStatus(instance, kind: c_int, value: *mut f64) {
        if kind == LAST_SUCCESSFUL_TIME { store(value, instance.time_s(), "value") } else { Ok(Status::Discard) }
    }
    // The sensor never asks to end the simulation.
    fmi2GetBooleanStatus(_, kind: c_int, value: *mut c_int) {
        if kind == TERMINATED { store(value, 0, "value") } else { Ok(Status::Discard) }
    }
}

unsupported! {
    fmi2CancelStep();
    fmi2GetDirectionalDerivative(References, usize, References, usize, *const f64, *mut f64);
    fmi2SetRealInputDerivatives(References, usize, *const c_int, *const f64);
    fmi2GetRealOutputDerivatives(References, usize, *const c_int, *mut f64);
}
