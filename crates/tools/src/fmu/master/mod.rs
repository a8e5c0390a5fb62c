//! A small co-simulation master that drives a packed osiray FMU of either version through its C functions.

mod slave;
mod states;

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_int, c_void};
use std::{cell::RefCell, fs::File, io, path::Path, ptr};

use libloading::Library;
pub use slave::Slave;
pub use states::SlaveState;
use tempfile::TempDir;

use super::library::Platform;
use super::types::{CO_SIMULATION, Callbacks, LogFormat, LogMessage, Text};
use super::variables::Variable;
use super::{Contents, Fmi, GUID, Status};

type Component = *mut c_void;
type Log = RefCell<Vec<(Status, String)>>;
/// A function whose type is known where it is called.
type Untyped = unsafe extern "C" fn();

/// An unpacked and loaded FMU.
pub struct Fmu {
    fmi: Fmi,
    variables: BTreeMap<String, Variable>,
    /// What each step calls is looked up once.
    get_port: Untyped,
    set_port: Untyped,
    do_step: Untyped,
    library: Library,
    folder: TempDir,
}

impl Fmu {
    /// Loads an FMU that `osiray pack` wrote. This runs the code in it.
    pub fn load(path: &Path) -> io::Result<Self> {
        Self::unpack(File::open(path)?)
    }

    /// The same from the bytes of its archive.
    pub fn unpack(archive: impl io::Read + io::Seek) -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        zip::ZipArchive::new(archive)?.extract(folder.path())?;
        let binary = |fmi| folder.path().join(Platform::current().path(fmi));
        let fmi = [Fmi::V2, Fmi::V3].into_iter().find(|&fmi| binary(fmi).exists());
        let fmi = fmi.ok_or_else(|| io::Error::other("it has no library for this platform"))?;
        // SAFETY: this master is for the FMUs that osiray has just packed, whose library has no initialisers.
        let library = unsafe { Library::new(binary(fmi)) }.map_err(io::Error::other)?;
        let contents = Contents::read(&folder.path().join("resources")).map_err(io::Error::other)?;
        let variables = Variable::all(&contents, fmi).map(|variable| (variable.name(&contents), variable)).collect();
        let [get_port, set_port, do_step] = match fmi {
            Fmi::V2 => ["fmi2GetInteger", "fmi2SetInteger", "fmi2DoStep"],
            Fmi::V3 => ["fmi3GetBinary", "fmi3SetBinary", "fmi3DoStep"],
        }
        // SAFETY: each is given its type before it is called, and is kept with the library.
        .map(|name| unsafe { library.get::<Untyped>(name.as_bytes()) }.map(|found| *found).map_err(io::Error::other));
        Ok(Self { fmi, variables, get_port: get_port?, set_port: set_port?, do_step: do_step?, library, folder })
    }

    pub fn fmi(&self) -> Fmi {
        self.fmi
    }

    /// Where it is unpacked.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Looks up an exported function by its name without `fmi2` or `fmi3`.
    ///
    /// # Safety
    /// `F` must be its type, and it must not be called after this `Fmu` is dropped.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> F {
        let name = format!("fmi{}{name}", self.fmi as u8);
        // SAFETY: the caller's promise.
        *unsafe { self.library.get::<F>(name.as_bytes()) }.unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn instantiate(&self) -> io::Result<Slave<'_>> {
        let (log, resources) = (Box::<Log>::default(), self.folder().join("resources").join(""));
        let (environment, token) = (ptr::from_ref(&*log).cast_mut().cast(), CString::new(GUID)?);
        let component = match self.fmi {
            Fmi::V2 => self.instantiate_2(&token, &resources, environment)?,
            Fmi::V3 => self.instantiate_3(&token, &resources, environment)?,
        };
        if component.is_null() {
            return Err(io::Error::other(format!("{:?}", log.take())));
        }
        Ok(Slave { fmu: self, component, log, parameters: Vec::new() })
    }

    fn instantiate_2(&self, guid: &CStr, resources: &Path, environment: *mut c_void) -> io::Result<Component> {
        type Instantiate = unsafe extern "C" fn(Text, c_int, Text, Text, *const Callbacks, c_int, c_int) -> Component;
        type Record = unsafe extern "C" fn(*mut c_void, Text, Status, Text, Text);
        let location = url::Url::from_file_path(resources).map_err(|()| io::ErrorKind::InvalidFilename)?;
        let location = CString::new(location.as_str())?;
        let callbacks = Callbacks {
            // SAFETY: stable Rust cannot define a variadic function. Our FMU passes the fixed arguments only, which
            // travel alike in both kinds of call.
            logger: Some(unsafe { std::mem::transmute::<Record, LogFormat>(record_format) }),
            allocate_memory: ptr::null(),
            free_memory: ptr::null(),
            step_finished: ptr::null(),
            environment,
        };
        // SAFETY: the type is the standard's, and the log outlives the instance.
        Ok(unsafe {
            let instantiate = self.function::<Instantiate>("Instantiate");
            instantiate(c"osiray".as_ptr(), CO_SIMULATION, guid.as_ptr(), location.as_ptr(), &callbacks, 0, 0)
        })
    }

    fn instantiate_3(&self, token: &CStr, resources: &Path, environment: *mut c_void) -> io::Result<Component> {
        #[rustfmt::skip]
        type Instantiate = unsafe extern "C" fn(
            Text, Text, Text, bool, bool, bool, bool, *const u32, usize, *mut c_void, LogMessage, Option<Untyped>,
        ) -> Component;
        let path = CString::new(resources.to_str().ok_or(io::ErrorKind::InvalidFilename)?)?;
        let ([name, token, path], no) = ([c"osiray", token, &path].map(CStr::as_ptr), false);
        // SAFETY: the type is the standard's, and the log outlives the instance.
        Ok(unsafe {
            let instantiate = self.function::<Instantiate>("InstantiateCoSimulation");
            instantiate(name, token, path, no, no, no, no, ptr::null(), 0, environment, record_message, None)
        })
    }
}

unsafe fn record(log: *mut c_void, status: Status, message: Text, escapes: &[&str]) {
    // SAFETY: the environment is the slave's log, and the message is a C string.
    let (log, message) = unsafe { (&*log.cast::<Log>(), CStr::from_ptr(message).to_string_lossy().into_owned()) };
    log.borrow_mut().push((status, escapes.iter().fold(message, |text, sign| text.replace(&sign.repeat(2), sign))));
}

unsafe extern "C" fn record_format(log: *mut c_void, _: Text, status: Status, _: Text, format: Text) {
    // SAFETY: the FMU passes on what it was given.
    unsafe { record(log, status, format, &["%", "#"]) };
}

unsafe extern "C" fn record_message(log: *mut c_void, status: Status, _: Text, message: Text) {
    // SAFETY: as above.
    unsafe { record(log, status, message, &["#"]) };
}
