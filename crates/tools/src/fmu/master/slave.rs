//! One instance, as the master sees it.

use std::ffi::{CStr, c_int, c_void};
use std::{mem::transmute, ptr, slice};

use super::{Component, Fmu, Log, Untyped};
use osiray_fmi::variables::{Key, Port, Type, Value, Variable, from_integers, to_integers};
use osiray_fmi::{Fmi, Status};

type Access2<T> = unsafe extern "C" fn(Component, *const u32, usize, *mut T) -> Status;
type Access3<T> = unsafe extern "C" fn(Component, *const u32, usize, *mut T, usize) -> Status;
type AccessBinary = unsafe extern "C" fn(Component, *const u32, usize, *mut usize, *mut *const u8, usize) -> Status;

/// One instance. Names of variables must exist.
pub struct Slave<'a> {
    pub(super) fmu: &'a Fmu,
    pub(super) component: Component,
    pub(super) log: Box<Log>,
    /// What ports were given at initialisation. An FMU of FMI 2 may hold their addresses for as long as it lives.
    pub(super) parameters: Vec<Vec<u8>>,
}

impl Slave<'_> {
    /// The raw `fmi2Component` or `fmi3Instance`.
    pub fn component(&self) -> *mut c_void {
        self.component
    }

    pub fn take_log(&self) -> Vec<(Status, String)> {
        self.log.take()
    }

    fn simple(&self, function: &str) -> Status {
        // SAFETY: only used for functions of this type.
        unsafe { self.fmu.function::<unsafe extern "C" fn(Component) -> Status>(function)(self.component) }
    }

    pub fn enter_initialisation(&mut self) -> Status {
        type Enter = unsafe extern "C" fn(Component, bool, f64, f64, bool, f64) -> Status;
        const NAME: &str = "EnterInitializationMode";
        match self.fmu.fmi {
            Fmi::V2 => self.simple(NAME),
            // SAFETY: the type is the standard's.
            Fmi::V3 => unsafe { self.fmu.function::<Enter>(NAME)(self.component, false, 0.0, 0.0, false, 0.0) },
        }
    }

    /// Ends initialisation, with `parameters` valid for just as long as OSMP asks.
    pub fn exit_initialisation(&mut self, parameters: &[(Port, &[u8])]) -> Status {
        let first = self.parameters.len();
        self.parameters.extend(parameters.iter().map(|(_, bytes)| bytes.to_vec()));
        parameters.iter().zip(&self.parameters[first..]).for_each(|((port, _), copy)| self.write(*port, copy));
        let status = self.simple("ExitInitializationMode");
        // An input is for one call, as in a step.
        let inputs = parameters.iter().filter(|(port, _)| matches!(port, Port::SensorViewIn | Port::GroundTruthIn));
        inputs.for_each(|(port, _)| self.write(*port, &[]));
        // An FMU that reads a parameter too late finds no message.
        if status < Status::Error {
            self.parameters.iter_mut().for_each(|copy| copy.fill(0xff));
        }
        status
    }

    /// Goes through initialisation with no binary parameters.
    pub fn initialise(&mut self) -> Status {
        self.enter_initialisation().max(self.exit_initialisation(&[]))
    }

    pub fn terminate(&mut self) -> Status {
        self.simple("Terminate")
    }

    pub fn reset(&mut self) -> Status {
        self.simple("Reset")
    }

    fn variable(&self, name: &str) -> Variable {
        let variable = *self.fmu.variables.get(name).unwrap_or_else(|| panic!("no variable {name}"));
        assert!(!matches!(variable.key, Key::Binary(_) | Key::Part(..)), "{name} is a port");
        variable
    }

    /// Calls the getter or the setter of `kind`, whose C type is `T`.
    fn access<T>(&self, verb: &str, kind: Type, variable: Variable, mut value: T) -> (Status, T) {
        let (name, reference) = (format!("{verb}{}", kind.name(self.fmu.fmi)), variable.reference());
        // SAFETY: callers pair each kind with its `T`, and there is one value for one reference.
        let status = unsafe {
            match self.fmu.fmi {
                Fmi::V2 => self.fmu.function::<Access2<T>>(&name)(self.component, &reference, 1, &mut value),
                Fmi::V3 => self.fmu.function::<Access3<T>>(&name)(self.component, &reference, 1, &mut value, 1),
            }
        };
        (status, value)
    }

    /// Gets or sets, and gives the status and the value.
    fn exchange(&self, verb: &str, variable: Variable, value: &Value) -> (Status, Value) {
        fn with<T>((status, value): (Status, T), wrap: impl FnOnce(T) -> Value) -> (Status, Value) {
            (status, wrap(value))
        }
        match *value {
            Value::Real(value) => with(self.access(verb, Type::Real, variable, value), Value::Real),
            Value::Integer(value) => with(self.access(verb, Type::Integer, variable, value), Value::Integer),
            Value::Boolean(value) if self.fmu.fmi == Fmi::V2 => {
                with(self.access(verb, Type::Boolean, variable, c_int::from(value)), |value| Value::Boolean(value != 0))
            }
            Value::Boolean(value) => with(self.access(verb, Type::Boolean, variable, value), Value::Boolean),
            Value::String(ref text) => with(self.access(verb, Type::String, variable, text.as_ptr()), |text| {
                // SAFETY: it is ours, or the FMU's, which lasts until the next call.
                Value::String(unsafe { CStr::from_ptr(text) }.into())
            }),
        }
    }

    /// Sets any variable but a port.
    pub fn set(&mut self, name: &str, value: Value) -> Status {
        self.exchange("Set", self.variable(name), &value).0
    }

    pub fn get(&self, name: &str) -> Value {
        let variable = self.variable(name);
        self.exchange("Get", variable, &variable.key.start()).1
    }

    /// Calls the getter or the setter of ports, and gives what the port then holds.
    ///
    /// # Safety
    /// The result must not be used after that memory is gone.
    unsafe fn access_port<'a>(&self, function: Untyped, port: Port, sensor: usize, bytes: &'a [u8]) -> &'a [u8] {
        // SAFETY: the types are the standard's, and the lists have the stated lengths.
        unsafe {
            if self.fmu.fmi == Fmi::V2 {
                let references = [0, 1, 2].map(|role| Key::Part(port, role).of(sensor).reference());
                let (access, mut integers) = (transmute::<Untyped, Access2<c_int>>(function), to_integers(bytes));
                access(self.component, references.as_ptr(), 3, integers.as_mut_ptr());
                return from_integers(integers).unwrap_or_default();
            }
            let (reference, mut size, mut start) =
                (Key::Binary(port).of(sensor).reference(), bytes.len(), bytes.as_ptr());
            transmute::<Untyped, AccessBinary>(function)(self.component, &reference, 1, &mut size, &mut start, 1);
            slice::from_raw_parts(start, size)
        }
    }

    /// In FMI 2 the FMU keeps the address, so `bytes` must last until they are used or replaced.
    fn write(&self, port: Port, bytes: &[u8]) {
        // SAFETY: the result is not used.
        unsafe { self.access_port(self.fmu.set_port, port, 0, bytes) };
    }

    /// What a port of the FMU holds for the sensor with this index; empty if there is nothing.
    pub fn read(&self, port: Port, sensor: usize) -> &[u8] {
        assert!(matches!(port, Port::SensorDataOut | Port::TisDataOut | Port::ViewConfigRequest), "not the FMU's");
        // SAFETY: the FMU's buffers last until a call that needs `&mut self`.
        unsafe { self.access_port(self.fmu.get_port, port, sensor, &[]) }
    }

    /// One `DoStep`, with `input` on `port`.
    pub fn step(&mut self, port: Port, input: &[u8], time_s: f64, step_s: f64) -> Status {
        type Step2 = unsafe extern "C" fn(Component, f64, f64, c_int) -> Status;
        type Step3 =
            unsafe extern "C" fn(Component, f64, f64, bool, *mut bool, *mut bool, *mut bool, *mut f64) -> Status;
        self.write(port, input);
        // SAFETY: the types are the standard's, and the input outlives the call.
        let status = unsafe {
            match self.fmu.fmi {
                Fmi::V2 => transmute::<Untyped, Step2>(self.fmu.do_step)(self.component, time_s, step_s, 0),
                Fmi::V3 => {
                    let (mut flags, mut reached_s) = ([false; 3], 0.0);
                    let [event, end, early] = flags.each_mut().map(ptr::from_mut);
                    let step = transmute::<Untyped, Step3>(self.fmu.do_step);
                    step(self.component, time_s, step_s, false, event, end, early, &mut reached_s)
                }
            }
        };
        self.write(port, &[]);
        status
    }

    /// The encoded SensorData of the first sensor.
    pub fn output(&self) -> &[u8] {
        self.read(Port::SensorDataOut, 0)
    }

    /// The encoded TisData of the first sensor.
    pub fn table(&self) -> &[u8] {
        self.read(Port::TisDataOut, 0)
    }

    /// The encoded SensorViewConfiguration that the FMU asks for.
    pub fn view_request(&self) -> &[u8] {
        self.read(Port::ViewConfigRequest, 0)
    }
}

impl Drop for Slave<'_> {
    fn drop(&mut self) {
        // SAFETY: the type is the standard's, and the component is not used again.
        unsafe { self.fmu.function::<unsafe extern "C" fn(Component)>("FreeInstance")(self.component) };
    }
}
