//! The 75 C functions of FMI 3.0, which wants those of its other interfaces exported too.

use std::ffi::{c_int, c_void};
use std::path::PathBuf;

use super::{ONLY_CO_SIMULATION, array, c_str, check_array, get, get_each, set, set_each, store};
use osiray_fmi::instance::{Given, Instance};
use osiray_fmi::logger::{Callback, Logger};
use osiray_fmi::state::Snapshot;
use osiray_fmi::types::{Fmi, LogMessage, Outcome, Status, Text};
use osiray_fmi::variables::{Key, Type, Value};

type References = *const u32;
/// C's `bool`. A byte other than 0 and 1 would be undefined in Rust's.
type Bool = u8;
/// A callback that is never called.
type Unused = *const c_void;

#[unsafe(no_mangle)]
extern "C" fn fmi3GetVersion() -> Text {
    c"3.0".as_ptr()
}

/// Defines the functions that make an instance. Each has its own arguments before and after the logger, and a
/// reason to refuse or None.
macro_rules! instantiators {
    ($($name:ident($($argument:tt: $type:ty),*)($($later:ty),*) => $refusal:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            _name: Text,
            token: Text,
            resources: Text,
            _visible: Bool,
            _logging_on: Bool,
            $($argument: $type,)*
            environment: *mut c_void,
            log: Option<LogMessage>,
            $(_: $later),*
        ) -> *mut Instance {
            let logger = Logger { callback: log.map(Callback::Message), environment };
            // SAFETY: these last for the call, and all that is kept of them is copied.
            let (token, resources) = unsafe { (c_str(token), c_str(resources).to_string_lossy()) };
            super::instantiate(Fmi::V3, stringify!($name), logger, token, || match $refusal {
                Some(refusal) => Err(String::from(refusal)),
                None => Ok((!resources.is_empty()).then(|| PathBuf::from(&*resources))),
            })
        }
    )*};
}

instantiators! {
    fmi3InstantiateCoSimulation(event_mode: Bool, _: Bool, _: References, _: usize)(Unused) =>
        (event_mode != 0).then_some("there is no event mode, as the model description says");
    fmi3InstantiateModelExchange()() => Some(ONLY_CO_SIMULATION);
    fmi3InstantiateScheduledExecution()(Unused, Unused, Unused) => Some(ONLY_CO_SIMULATION);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fmi3FreeInstance(component: *mut Instance) {
    // SAFETY: see the parent module.
    unsafe { super::free(component) };
}

/// No variable is an array, so there is one value for each reference.
fn equal(references: usize, values: usize) -> Result<usize, String> {
    if references == values { Ok(values) } else { Err(format!("{references} variables do not have {values} values")) }
}

/// Defines the getter and the setter of one type.
macro_rules! accessors {
    ($($get:ident, $set:ident: $kind:ident as $c_type:ty, $to_c:expr, $from_c:expr;)*) => {
        functions! {$(
            $get(instance, references: References, count: usize, values: *mut $c_type, value_count: usize) {
                get(instance, references, equal(count, value_count)?, Type::$kind, values, $to_c)
            }
            $set(instance, references: References, count: usize, values: *const $c_type, value_count: usize) {
                set(instance, references, equal(count, value_count)?, Type::$kind, values, $from_c)
            }
        )*}
    };
}

accessors! {
    fmi3GetFloat64, fmi3SetFloat64: Real as f64, Value::number, Value::Real;
    fmi3GetInt32, fmi3SetInt32: Integer as i32, |value| value.number() as i32, Value::Integer;
    fmi3GetBoolean, fmi3SetBoolean: Boolean as Bool, |value| value.number() as Bool, |value| Value::Boolean(value != 0);
    fmi3GetString, fmi3SetString: String as Text, |value| value.text().as_ptr(), |text| Value::String(c_str(text).into());
}

/// For a type that no variable has, only an empty list is right.
unsafe fn access_none(instance: &mut Instance, references: References, count: usize) -> Outcome {
    // SAFETY: the caller's promise.
    unsafe { get_each(instance, references, count, None, |_, _, _| Ok(Status::Ok)) }
}

macro_rules! absent_types {
    ($($get:ident, $set:ident: $c_type:ty;)*) => {
        functions! {$(
            $get(instance, list: References, count: usize, _: *mut $c_type, _: usize) { access_none(instance, list, count) }
            $set(instance, list: References, count: usize, _: *const $c_type, _: usize) { access_none(instance, list, count) }
        )*}
    };
}

absent_types! {
    fmi3GetFloat32, fmi3SetFloat32: f32;
    fmi3GetInt8, fmi3SetInt8: i8;
    fmi3GetUInt8, fmi3SetUInt8: u8;
    fmi3GetInt16, fmi3SetInt16: i16;
    fmi3GetUInt16, fmi3SetUInt16: u16;
    fmi3GetUInt32, fmi3SetUInt32: u32;
    fmi3GetInt64, fmi3SetInt64: i64;
    fmi3GetUInt64, fmi3SetUInt64: u64;
}

state_functions!(
    fmi3GetFMUState,
    fmi3SetFMUState,
    fmi3FreeFMUState,
    fmi3SerializedFMUStateSize,
    fmi3SerializeFMUState,
    fmi3DeserializeFMUState
);

functions! {
    fmi3SetDebugLogging(_, _: Bool, _: usize, _: *const Text) { Ok(Status::Ok) }
    fmi3EnterInitializationMode(instance, _: Bool, _: f64, start_s: f64, _: Bool, _: f64) {
        instance.enter_initialisation(Some(start_s))
    }
    fmi3ExitInitializationMode(instance) { instance.exit_initialisation() }
    fmi3Terminate(instance) { instance.terminate() }
    fmi3Reset(instance) { instance.reset() }

    fmi3DoStep(instance, time_s: f64, step_s: f64, _: Bool, event: *mut Bool, end: *mut Bool, early: *mut Bool, reached_s: *mut f64) {
        let outcome = instance.step(time_s, step_s);
        // A master that passes null does not want to know.
        let _ = ([event, end, early].map(|flag| store(flag, 0, "a flag")), store(reached_s, instance.time_s(), "the time"));
        outcome
    }

    fmi3GetBinary(instance, references: References, count: usize, sizes: *mut usize, values: *mut *const u8, value_count: usize) {
        check_array(sizes, equal(count, value_count)?, "the list of sizes")?;
        check_array(values, count, "the list of values")?;
        get_each(instance, references, count, Some(Type::Binary), |instance, index, variable| {
            let Key::Binary(port) = variable.key else { unreachable!("only a port is a Binary") };
            let bytes = instance.bytes(port, variable.sensor)?;
            store(sizes.add(index), bytes.len(), "a size")?;
            // An empty slice has an address that a careless master could not read from.
            store(values.add(index), if bytes.is_empty() { c"".as_ptr().cast() } else { bytes.as_ptr() }, "a value")
        })
    }
    fmi3SetBinary(instance, references: References, count: usize, sizes: *const usize, values: *const *const u8, value_count: usize) {
        let sizes = array(sizes, equal(count, value_count)?, "the list of sizes")?;
        let values = array(values, count, "the list of values")?;
        set_each(instance, references, count, Some(Type::Binary), |index| match sizes[index] {
            size if i32::try_from(size).is_ok() => array(values[index], size, "a value").map(Given::Bytes),
            size => Err(format!("a message cannot have {} bytes", size as isize)),
        })
    }
    fmi3GetClock(instance, list: References, count: usize, _: *mut Bool) { access_none(instance, list, count) }
    fmi3SetClock(instance, list: References, count: usize, _: *const Bool) { access_none(instance, list, count) }
}

unsupported! {
    fmi3EnterEventMode();
    fmi3EnterStepMode();
    fmi3EnterConfigurationMode();
    fmi3ExitConfigurationMode();
    fmi3GetNumberOfVariableDependencies(u32, *mut usize);
    fmi3GetVariableDependencies(u32, *mut usize, *mut u32, *mut usize, *mut c_int, usize);
    fmi3GetDirectionalDerivative(References, usize, References, usize, *const f64, usize, *mut f64, usize);
    fmi3GetAdjointDerivative(References, usize, References, usize, *const f64, usize, *mut f64, usize);
    fmi3GetOutputDerivatives(References, usize, *const i32, *mut f64, usize);
    fmi3GetIntervalDecimal(References, usize, *mut f64, *mut c_int);
    fmi3GetIntervalFraction(References, usize, *mut u64, *mut u64, *mut c_int);
    fmi3GetShiftDecimal(References, usize, *mut f64);
    fmi3GetShiftFraction(References, usize, *mut u64, *mut u64);
    fmi3SetIntervalDecimal(References, usize, *const f64);
    fmi3SetIntervalFraction(References, usize, *const u64, *const u64);
    fmi3SetShiftDecimal(References, usize, *const f64);
    fmi3SetShiftFraction(References, usize, *const u64, *const u64);
    fmi3EvaluateDiscreteStates();
    fmi3UpdateDiscreteStates(*mut Bool, *mut Bool, *mut Bool, *mut Bool, *mut Bool, *mut f64);
    fmi3EnterContinuousTimeMode();
    fmi3CompletedIntegratorStep(Bool, *mut Bool, *mut Bool);
    fmi3SetTime(f64);
    fmi3SetContinuousStates(*const f64, usize);
    fmi3GetContinuousStateDerivatives(*mut f64, usize);
    fmi3GetEventIndicators(*mut f64, usize);
    fmi3GetContinuousStates(*mut f64, usize);
    fmi3GetNominalsOfContinuousStates(*mut f64, usize);
    fmi3GetNumberOfEventIndicators(*mut usize);
    fmi3GetNumberOfContinuousStates(*mut usize);
    fmi3ActivateModelPartition(u32, f64);
}
