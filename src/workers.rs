//! Threads that belong to one sensor and end with it.

use std::io;
use std::sync::{Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// The calling thread and any number of others.
pub struct Workers {
    pool: Option<ThreadPool>,
    threads: Vec<thread::Handle>,
}

impl Workers {
    /// `count` includes the calling thread; 0 means one for each core.
    pub fn new(count: usize) -> io::Result<Self> {
        let count = if count == 0 { std::thread::available_parallelism()?.get() } else { count };
        let mut workers = Self { pool: None, threads: Vec::new() };
        if count > 1 {
            let builder = ThreadPoolBuilder::new().num_threads(count - 1).spawn_handler(|worker| {
                workers.threads.push(thread::spawn(worker)?);
                Ok(())
            });
            workers.pool = Some(builder.build().map_err(io::Error::other)?);
        }
        Ok(workers)
    }

    pub fn count(&self) -> usize {
        self.threads.len() + 1
    }

    /// Does all `jobs`, each thread with its own element of `memories`.
    pub fn run<M: Send, J>(
        &self,
        memories: &mut [M],
        jobs: impl Iterator<Item = J> + Send,
        work: impl Fn(&mut M, J) + Sync,
    ) {
        let jobs = Mutex::new(jobs);
        let next_job = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
        let drain = &|memory: &mut M| std::iter::from_fn(next_job).for_each(|job| work(memory, job));
        let (own, others) = memories.split_first_mut().expect("one memory for each thread");
        match self.pool.as_ref().filter(|_| !others.is_empty()) {
            None => drain(own),
            Some(pool) => pool.in_place_scope(|scope| {
                others.iter_mut().for_each(|memory| scope.spawn(move |_| drain(memory)));
                drain(own);
            }),
        }
    }
}

impl Drop for Workers {
    /// Dropping the pool only asks its threads to end. They must be gone before a master unloads the library.
    fn drop(&mut self) {
        self.pool = None;
        self.threads.drain(..).for_each(thread::join);
    }
}

/// `std::thread::spawn` leaves a thread-local destructor on the calling thread. That is the master's thread, and the C
/// library then keeps the FMU loaded for as long as it lives.
#[cfg(unix)]
mod thread {
    use std::{ffi::c_void, io, mem::MaybeUninit, ptr};

    use rayon::ThreadBuilder;

    pub struct Handle(libc::pthread_t);

    // SAFETY: a thread's id may be used from any thread, also where it is a pointer.
    unsafe impl Send for Handle {}
    // SAFETY: a shared handle can do nothing.
    unsafe impl Sync for Handle {}

    extern "C" fn run(worker: *mut c_void) -> *mut c_void {
        // SAFETY: `spawn` gave this thread the only pointer to the box.
        unsafe { Box::from_raw(worker.cast::<ThreadBuilder>()) }.run();
        ptr::null_mut()
    }

    pub fn spawn(worker: ThreadBuilder) -> io::Result<Handle> {
        let (mut id, worker) = (MaybeUninit::uninit(), Box::into_raw(Box::new(worker)));
        // SAFETY: on success the id is written and the new thread owns the box; on failure the box is still ours.
        unsafe {
            match libc::pthread_create(id.as_mut_ptr(), ptr::null(), run, worker.cast()) {
                0 => Ok(Handle(id.assume_init())),
                code => {
                    drop(Box::from_raw(worker));
                    Err(io::Error::from_raw_os_error(code))
                }
            }
        }
    }

    pub fn join(handle: Handle) {
        // SAFETY: the handle is consumed, so the thread is joined once.
        unsafe { libc::pthread_join(handle.0, ptr::null_mut()) };
    }
}

#[cfg(not(unix))]
mod thread {
    pub type Handle = std::thread::JoinHandle<()>;

    pub fn spawn(worker: rayon::ThreadBuilder) -> std::io::Result<Handle> {
        std::thread::Builder::new().spawn(|| worker.run())
    }

    pub fn join(handle: Handle) {
        // Rayon has already passed any panic on to the thread that gave the job.
        let _ = handle.join();
    }
}
