//! Rollback, as the master sees it.

use std::{ffi::c_void, marker::PhantomData, ptr};

use super::{Component, Fmu, Slave};
use osiray_fmi::{Fmi, Status};

type Handle = *mut c_void;

/// The handle of a saved state; empty at first. Its memory is given back by [`Slave::free_state`].
pub struct SlaveState<'a>(Handle, PhantomData<&'a Fmu>);

impl Default for SlaveState<'_> {
    fn default() -> Self {
        Self(ptr::null_mut(), PhantomData)
    }
}

impl<'a> Slave<'a> {
    /// Looks up a function by its name in FMI 3.
    unsafe fn state_function<F: Copy>(&self, name: &str) -> F {
        let in_2 = name.replace("FMUState", "FMUstate").replace("Deserialize", "DeSerialize");
        // SAFETY: the caller's promise.
        unsafe { self.fmu.function(if self.fmu.fmi == Fmi::V2 { &in_2 } else { name }) }
    }

    fn change_handle(&self, function: &str, state: &mut SlaveState<'a>) -> Status {
        type Change = unsafe extern "C" fn(Component, *mut Handle) -> Status;
        // SAFETY: only used for functions of this type.
        unsafe { self.state_function::<Change>(function)(self.component, &mut state.0) }
    }

    /// Replaces what `state` holds.
    pub fn get_state(&self, state: &mut SlaveState<'a>) -> Status {
        self.change_handle("GetFMUState", state)
    }

    pub fn free_state(&self, state: &mut SlaveState<'a>) -> Status {
        self.change_handle("FreeFMUState", state)
    }

    pub fn set_state(&mut self, state: &SlaveState<'a>) -> Status {
        type Set = unsafe extern "C" fn(Component, Handle) -> Status;
        // SAFETY: the type is the standard's.
        unsafe { self.state_function::<Set>("SetFMUState")(self.component, state.0) }
    }

    /// Empty after an error.
    pub fn serialise(&self, state: &SlaveState<'a>) -> Vec<u8> {
        type Size = unsafe extern "C" fn(Component, Handle, *mut usize) -> Status;
        type Serialise = unsafe extern "C" fn(Component, Handle, *mut u8, usize) -> Status;
        let mut size = 0;
        // SAFETY: the types are the standard's, and the buffer has the stated size.
        unsafe {
            self.state_function::<Size>("SerializedFMUStateSize")(self.component, state.0, &mut size);
            let mut bytes = vec![0; size];
            self.state_function::<Serialise>("SerializeFMUState")(self.component, state.0, bytes.as_mut_ptr(), size);
            bytes
        }
    }

    /// Replaces what `state` holds, and leaves it empty after an error.
    pub fn deserialise(&self, bytes: &[u8], state: &mut SlaveState<'a>) -> Status {
        type Deserialise = unsafe extern "C" fn(Component, *const u8, usize, *mut Handle) -> Status;
        self.free_state(state);
        // SAFETY: the type is the standard's.
        unsafe {
            let deserialise = self.state_function::<Deserialise>("DeserializeFMUState");
            deserialise(self.component, bytes.as_ptr(), bytes.len(), &mut state.0)
        }
    }
}
