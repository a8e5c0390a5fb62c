//! The C boundary: what the functions of FMI 2 and FMI 3 share.
//!
//! # Safety
//! Every pointer is either null or what the FMI standard says it is, and one instance is used by one thread at a time.

#![allow(non_snake_case, reason = "the names are the standard's")]

/// Defines functions that take an instance and return a status.
macro_rules! functions {
    ($($name:ident($instance:pat_param $(, $argument:tt: $type:ty)*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(component: *mut Instance $(, $argument: $type)*) -> Status {
            // SAFETY: see the module.
            #[allow(unused_unsafe, reason = "a body may call the module's unsafe functions")]
            unsafe { super::call(component, stringify!($name), |$instance| $body) }
        }
    )*};
}

/// Defines functions of capabilities that the model description does not claim.
macro_rules! unsupported {
    ($($name:ident($($type:ty),*);)*) => {
        functions! {$($name(_ $(, _: $type)*) { Err("not supported, as the model description says".into()) })*}
    };
}

/// Defines the functions for the FMU's state, which differ between the versions in spelling alone.
macro_rules! state_functions {
    ($get:ident, $set:ident, $free:ident, $size:ident, $serialise:ident, $deserialise:ident) => {
        functions! {
            $get(instance, handle: *mut *mut Snapshot) { super::states::get(instance, handle) }
            $set(instance, state: *const Snapshot) { instance.restore(super::states::snapshot(state)?) }
            $free(_, handle: *mut *mut Snapshot) { super::states::free(handle) }
            $size(_, state: *const Snapshot, size: *mut usize) { super::states::size(state, size) }
            $serialise(_, state: *const Snapshot, bytes: *mut u8, size: usize) {
                super::states::serialise(state, bytes, size)
            }
            $deserialise(instance, bytes: *const u8, size: usize, handle: *mut *mut Snapshot) {
                super::states::deserialise(instance, bytes, size, handle)
            }
        }
    };
}

mod fmi2;
mod fmi3;
mod states;

use std::ffi::CStr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{path::PathBuf, ptr, slice};

use osiray_fmi::instance::{Given, Instance};
use osiray_fmi::logger::Logger;
use osiray_fmi::types::{Outcome, Text};
use osiray_fmi::variables::{Type, Value, Variable};
use osiray_fmi::{Fmi, GUID, Status};

/// Keeps a panic from reaching the master. The error tells of it.
fn guarded<T>(body: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(body)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        format!("internal error: {}", text.unwrap_or("unknown"))
    })
}

/// Runs one call on an instance, and logs its error.
unsafe fn call(component: *mut Instance, function: &str, body: impl FnOnce(&mut Instance) -> Outcome) -> Status {
    // SAFETY: a component that is not null came from `instantiate`.
    let Some(instance) = (unsafe { component.as_mut() }) else { return Status::Error };
    let outcome = guarded(|| body(instance)).inspect_err(|_| drop(guarded(|| instance.fail())));
    outcome.flatten().unwrap_or_else(|message| {
        instance.logger.log(Status::Error, &format!("{function}: {message}"));
        Status::Error
    })
}

/// `resources` gives their folder, or the reason to refuse. Null after logging why.
fn instantiate(
    fmi: Fmi,
    function: &str,
    logger: Logger,
    token: &CStr,
    resources: impl FnOnce() -> Result<Option<PathBuf>, String>,
) -> *mut Instance {
    let instance = guarded(|| match (resources()?, token.to_string_lossy()) {
        (resources, token) if token == GUID => Instance::new(fmi, logger.clone(), resources),
        (_, token) => Err(format!("the model description is for {token}, and this library is {GUID}")),
    });
    match instance.flatten() {
        Ok(instance) => Box::into_raw(Box::new(instance)),
        Err(message) => {
            logger.log(Status::Error, &format!("{function}: {message}"));
            ptr::null_mut()
        }
    }
}

const ONLY_CO_SIMULATION: &str = "only co-simulation is supported";

unsafe fn free(component: *mut Instance) {
    if !component.is_null() {
        // SAFETY: it came from `instantiate`, and the master does not use it again. No status can be returned.
        let _ = guarded(|| drop(unsafe { Box::from_raw(component) }));
    }
}

/// Null counts as empty.
unsafe fn c_str<'a>(text: Text) -> &'a CStr {
    // SAFETY: FMI's strings end in a zero.
    if text.is_null() { c"" } else { unsafe { CStr::from_ptr(text) } }
}

/// Whether there can be `count` elements at `start`.
fn check_array<T>(start: *const T, count: usize, name: &str) -> Result<(), String> {
    match count {
        0 => Ok(()),
        _ if start.is_null() => Err(format!("{name} is null")),
        _ if count > isize::MAX as usize / size_of::<T>() => {
            Err(format!("{name} cannot have {} elements", count as isize))
        }
        _ => Ok(()),
    }
}

unsafe fn array<'a, T>(start: *const T, count: usize, name: &str) -> Result<&'a [T], String> {
    check_array(start, count, name)?;
    // SAFETY: the master states the length of its array.
    Ok(if count == 0 { &[] } else { unsafe { slice::from_raw_parts(start, count) } })
}

/// Writes to the master's memory, which may be uninitialised.
unsafe fn store<T>(place: *mut T, value: T, name: &str) -> Outcome {
    check_array(place, 1, name)?;
    // SAFETY: the caller's promise.
    unsafe { place.write(value) };
    Ok(Status::Ok)
}

/// Calls `read` with the index and the variable of each reference.
unsafe fn get_each(
    instance: &mut Instance,
    references: *const u32,
    count: usize,
    kind: Option<Type>,
    mut read: impl FnMut(&mut Instance, usize, Variable) -> Outcome,
) -> Outcome {
    // SAFETY: the caller's promise.
    for (index, &reference) in unsafe { array(references, count, "the list of value references") }?.iter().enumerate() {
        read(instance, index, instance.variable(reference, kind)?)?;
    }
    Ok(Status::Ok)
}

/// Sets the variable of each reference to what `given` has for its index: all of them, or none.
unsafe fn set_each<'a>(
    instance: &mut Instance,
    references: *const u32,
    count: usize,
    kind: Option<Type>,
    given: impl Fn(usize) -> Result<Given<'a>, String>,
) -> Outcome {
    // SAFETY: the caller's promise.
    unsafe {
        get_each(instance, references, count, kind, |instance, index, variable| {
            instance.check_set(variable, &given(index)?).map(|()| Status::Ok)
        })?;
        get_each(instance, references, count, kind, |instance, index, variable| {
            instance.set(variable, given(index)?);
            Ok(Status::Ok)
        })
    }
}

/// Both `references` and `values` have `count` elements.
unsafe fn get<T>(
    instance: &mut Instance,
    references: *const u32,
    count: usize,
    kind: Type,
    values: *mut T,
    convert: impl Fn(&Value) -> T,
) -> Outcome {
    // SAFETY: the caller's promise.
    unsafe {
        check_array(values, count, "the list of values")?;
        get_each(instance, references, count, Some(kind), |instance, index, variable| {
            store(values.add(index), convert(instance.get(variable)?), "a value")
        })
    }
}

/// Both `references` and `values` have `count` elements.
unsafe fn set<T: Copy>(
    instance: &mut Instance,
    references: *const u32,
    count: usize,
    kind: Type,
    values: *const T,
    convert: impl Fn(T) -> Value,
) -> Outcome {
    // SAFETY: the caller's promise.
    unsafe {
        let values = array(values, count, "the list of values")?;
        set_each(instance, references, count, Some(kind), |index| Ok(Given::Scalar(convert(values[index]))))
    }
}

#[cfg(test)]
mod tests {
    use std::ffi::c_void;

    use super::*;
    use osiray_fmi::logger::Callback;

    unsafe extern "C" fn record(log: *mut c_void, _: Status, _: Text, message: Text) {
        // SAFETY: the environment is the test's list, and the message is a C string.
        unsafe { (*log.cast::<Vec<String>>()).push(c_str(message).to_string_lossy().into()) };
    }

    #[test]
    fn a_panic_is_an_error_that_stops_the_instance_until_a_reset_or_a_rollback() {
        let mut log = Vec::<String>::new();
        let logger = Logger { callback: Some(Callback::Message(record)), environment: (&raw mut log).cast() };
        let token = std::ffi::CString::new(GUID).unwrap();
        assert!(instantiate(Fmi::V3, "new", logger.clone(), &token, || panic!("early")).is_null());
        let component = instantiate(Fmi::V3, "new", logger, &token, || Ok(None));
        let start = |instance: &mut Instance| instance.enter_initialisation(None).and(instance.exit_initialisation());
        let step = |instance: &mut Instance| instance.step(0.0, 0.1);
        // SAFETY: the component lives until it is freed.
        unsafe {
            assert_eq!(call(component, "start", start), Status::Ok);
            let state = (*component).snapshot();
            assert_eq!(call(component, "step", |_| panic!("number {}", std::hint::black_box(7))), Status::Error);
            assert_eq!(call(component, "step", step), Status::Error);
            assert_eq!(call(component, "restore", |instance| instance.restore(&state)), Status::Ok);
            assert_eq!(call(component, "step", step), Status::Ok);
            assert_eq!(call(component, "step", |_| std::panic::panic_any(7)), Status::Error);
            assert_eq!(call(component, "again", |instance| instance.reset().and(start(instance))), Status::Ok);
            free(component);
        }
        log.retain(|line| !line.contains("no resources"));
        let stopped = "step: not allowed after an error, until fmi3Reset";
        assert_eq!(
            log,
            ["new: internal error: early", "step: internal error: number 7", stopped, "step: internal error: unknown"]
        );
    }
}
