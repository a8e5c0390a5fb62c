//! A small co-simulation master that drives a packed osiray FMU through its C functions, as any other would.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::{cell::RefCell, fs::File, io, path::Path, ptr};

use libloading::Library;
use tempfile::TempDir;

use super::types::{CO_SIMULATION, Callbacks, LogFunction};
use super::variables::{MAX_SLOTS, Port, SlotField, Value, from_integers, table, to_integers};
use super::{GUID, Status, pack::library_path};

type Component = *mut c_void;
type Log = RefCell<Vec<(Status, String)>>;

/// An unpacked and loaded FMU.
pub struct Fmu {
    library: Library,
    folder: TempDir,
}

impl Fmu {
    /// Loads an FMU that `osiray pack` wrote. This runs the code in it.
    pub fn load(path: &Path) -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        zip::ZipArchive::new(File::open(path)?)?.extract(folder.path())?;
        // SAFETY: our library has no initialisers.
        let library = unsafe { Library::new(folder.path().join(library_path())) }.map_err(io::Error::other)?;
        Ok(Self { library, folder })
    }

    /// Where it is unpacked.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Looks up an exported function.
    ///
    /// # Safety
    /// `F` must be its type, and it must not be called after this `Fmu` is dropped.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> F {
        // SAFETY: the caller's promise.
        *unsafe { self.library.get::<F>(name.as_bytes()) }.unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn instantiate(&self) -> io::Result<Slave<'_>> {
        type Text = *const c_char;
        type Instantiate = unsafe extern "C" fn(Text, c_int, Text, Text, *const Callbacks, c_int, c_int) -> Component;
        type Record = unsafe extern "C" fn(*mut c_void, Text, Status, Text, Text);

        let log = Box::<Log>::default();
        let location =
            url::Url::from_file_path(self.folder().join("resources")).map_err(|()| io::ErrorKind::InvalidFilename)?;
        let (guid, location) = (CString::new(GUID)?, CString::new(location.as_str())?);
        let callbacks = Callbacks {
            // SAFETY: stable Rust cannot define a variadic function. Our FMU passes the fixed arguments only, which
            // travel alike in both kinds of call.
            logger: Some(unsafe { std::mem::transmute::<Record, LogFunction>(record) }),
            allocate_memory: ptr::null(),
            free_memory: ptr::null(),
            step_finished: ptr::null(),
            environment: ptr::from_ref(&*log).cast_mut().cast(),
        };
        // SAFETY: the type is the standard's, and the log outlives the instance.
        let component = unsafe {
            let instantiate = self.function::<Instantiate>("fmi2Instantiate");
            instantiate(c"osiray".as_ptr(), CO_SIMULATION, guid.as_ptr(), location.as_ptr(), &callbacks, 0, 0)
        };
        if component.is_null() {
            return Err(io::Error::other(format!("{:?}", log.take())));
        }
        Ok(Slave { fmu: self, component, log })
    }
}

unsafe extern "C" fn record(
    log: *mut c_void,
    _: *const c_char,
    status: Status,
    _: *const c_char,
    format: *const c_char,
) {
    // SAFETY: the environment is the slave's log, and the format is a C string.
    let (log, format) = unsafe { (&*log.cast::<Log>(), CStr::from_ptr(format)) };
    log.borrow_mut().push((status, format.to_string_lossy().replace("%%", "%").replace("##", "#")));
}

/// One instance. Names of variables must exist.
pub struct Slave<'a> {
    fmu: &'a Fmu,
    component: Component,
    log: Box<Log>,
}

fn variable(name: &str) -> (u32, Value) {
    let slots = SlotField::all(MAX_SLOTS).map(|field| (field.variable(), field.reference()));
    let found = table().into_iter().zip(0..).chain(slots).find(|(variable, _)| variable.name == name);
    found.map(|(variable, reference)| (reference, variable.start)).unwrap_or_else(|| panic!("no variable {name}"))
}

impl Slave<'_> {
    /// The raw `fmi2Component`.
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

    /// Calls a getter or a setter.
    fn access<T, const N: usize>(&self, function: &str, references: [u32; N], mut values: [T; N]) -> (Status, [T; N]) {
        type Access<T> = unsafe extern "C" fn(Component, *const u32, usize, *mut T) -> Status;
        // SAFETY: callers pair each function with its `T`, and both arrays have N elements.
        let status = unsafe {
            self.fmu.function::<Access<T>>(function)(self.component, references.as_ptr(), N, values.as_mut_ptr())
        };
        (status, values)
    }

    pub fn enter_initialisation(&mut self) -> Status {
        self.simple("fmi2EnterInitializationMode")
    }

    /// Ends initialisation, with `parameters` valid for just as long as OSMP asks.
    pub fn exit_initialisation(&mut self, parameters: &[(Port, &[u8])]) -> Status {
        for (port, bytes) in parameters {
            self.access("fmi2SetInteger", port.references(), to_integers(bytes));
        }
        self.simple("fmi2ExitInitializationMode")
    }

    /// Goes through initialisation with no binary parameters.
    pub fn initialise(&mut self) -> Status {
        self.enter_initialisation().max(self.exit_initialisation(&[]))
    }

    pub fn terminate(&mut self) -> Status {
        self.simple("fmi2Terminate")
    }

    pub fn reset(&mut self) -> Status {
        self.simple("fmi2Reset")
    }

    /// Sets any variable but a part of a binary one.
    pub fn set(&mut self, name: &str, value: Value) -> Status {
        assert!(!Port::ALL.iter().any(|port| name.starts_with(port.name())), "{name} holds an address");
        let reference = [variable(name).0];
        match value {
            Value::Real(value) => self.access("fmi2SetReal", reference, [value]).0,
            Value::Integer(value) => self.access("fmi2SetInteger", reference, [value]).0,
            Value::Boolean(value) => self.access("fmi2SetBoolean", reference, [c_int::from(value)]).0,
            Value::String(value) => self.access("fmi2SetString", reference, [value.as_ptr()]).0,
        }
    }

    pub fn get(&self, name: &str) -> Value {
        let (reference, start) = variable(name);
        match start {
            Value::Real(_) => Value::Real(self.access("fmi2GetReal", [reference], [0.0]).1[0]),
            Value::Integer(_) => Value::Integer(self.access("fmi2GetInteger", [reference], [0]).1[0]),
            Value::Boolean(_) => Value::Boolean(self.access("fmi2GetBoolean", [reference], [0 as c_int]).1[0] != 0),
            Value::String(_) => {
                let (_, [text]) = self.access("fmi2GetString", [reference], [c"".as_ptr()]);
                // SAFETY: the FMU's string lasts until the next call.
                Value::String(unsafe { CStr::from_ptr(text) }.into())
            }
        }
    }

    /// One `fmi2DoStep`, with `input` on `port`.
    pub fn step(&mut self, port: Port, input: &[u8], time_s: f64, step_s: f64) -> Status {
        type DoStep = unsafe extern "C" fn(Component, f64, f64, c_int) -> Status;
        self.access("fmi2SetInteger", port.references(), to_integers(input));
        // SAFETY: the type is the standard's, and the input outlives the call.
        let status = unsafe { self.fmu.function::<DoStep>("fmi2DoStep")(self.component, time_s, step_s, 1) };
        self.access("fmi2SetInteger", port.references(), [0; 3]);
        status
    }

    /// The encoded SensorData; empty if there is none.
    pub fn output(&self) -> &[u8] {
        self.read(Port::SensorDataOut)
    }

    /// The encoded TisData; empty if there is none.
    pub fn table(&self) -> &[u8] {
        self.read(Port::TisDataOut)
    }

    /// The encoded SensorViewConfiguration that the sensor asks for.
    pub fn view_request(&self) -> &[u8] {
        self.read(Port::ViewConfigRequest)
    }

    fn read(&self, port: Port) -> &[u8] {
        // SAFETY: the FMU's buffers last until a call that needs `&mut self`.
        unsafe { from_integers(self.access("fmi2GetInteger", port.references(), [0; 3]).1) }.unwrap_or_default()
    }
}

impl Drop for Slave<'_> {
    fn drop(&mut self) {
        // SAFETY: the type is the standard's, and the component is not used again.
        unsafe { self.fmu.function::<unsafe extern "C" fn(Component)>("fmi2FreeInstance")(self.component) };
    }
}
