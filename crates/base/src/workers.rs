//! Threads that belong to one sensor and end with it.
//!
//! They are no rayon pool, because that keeps a global collector whose memory is lost when the FMU is unloaded.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{any::Any, io};

type Task<'a> = &'a (dyn Fn() + Sync);

/// What the threads are asked to do.
#[derive(Default)]
struct Round {
    task: Option<Task<'static>>,
    /// How many more threads may join in, and how many are at it.
    wanted: usize,
    busy: usize,
    panic: Option<Box<dyn Any + Send>>,
    is_last: bool,
}

#[derive(Default)]
struct Shared {
    round: Mutex<Round>,
    begun: Condvar,
    done: Condvar,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The rounds of one step follow each other sooner than a thread wakes, so it stays awake for a moment.
fn wait_while<'a>(
    round: &'a Mutex<Round>,
    signal: &Condvar,
    must_wait: fn(&mut Round) -> bool,
) -> MutexGuard<'a, Round> {
    const AWAKE: Duration = Duration::from_micros(200);
    let start = Instant::now();
    while must_wait(&mut lock(round)) && start.elapsed() < AWAKE {
        std::thread::yield_now();
    }
    signal.wait_while(lock(round), must_wait).unwrap_or_else(PoisonError::into_inner)
}

struct Worker(Arc<Shared>);

impl Worker {
    fn run(self) {
        let Shared { round, begun, done } = &*self.0;
        loop {
            let mut joined = wait_while(round, begun, |round| round.wanted == 0 && !round.is_last);
            let Some(task) = joined.task else { return };
            (joined.wanted, joined.busy) = (joined.wanted - 1, joined.busy + 1);
            drop(joined);
            let panic = catch_unwind(AssertUnwindSafe(task)).err();
            let mut left = lock(round);
            (left.panic, left.busy) = (left.panic.take().or(panic), left.busy - 1);
            done.notify_one();
        }
    }
}

/// The calling thread and any number of others.
#[derive(Default)]
pub struct Workers {
    shared: Arc<Shared>,
    /// Held throughout a round, so that there is one at a time.
    turn: Mutex<()>,
    threads: Vec<thread::Handle>,
}

impl Workers {
    /// `count` includes the calling thread; 0 means one for each core.
    pub fn new(count: usize) -> io::Result<Self> {
        let count = if count == 0 { std::thread::available_parallelism()?.get() } else { count };
        let mut workers = Self::default();
        for _ in 1..count {
            workers.threads.push(thread::spawn(Worker(workers.shared.clone()))?);
        }
        Ok(workers)
    }

    pub fn count(&self) -> usize {
        self.threads.len() + 1
    }

    /// Does all `jobs`, each thread with its own element of `memories`. `work` must not call this again.
    pub fn run<M: Send, J>(
        &self,
        memories: &mut [M],
        jobs: impl Iterator<Item = J> + Send,
        work: impl Fn(&mut M, J) + Sync,
    ) {
        let jobs = Mutex::new(jobs);
        let drain = |memory: &mut M| std::iter::from_fn(|| lock(&jobs).next()).for_each(|job| work(memory, job));
        let (own, others) = memories.split_first_mut().expect("one memory for each thread");
        let helpers = others.len().min(self.threads.len());
        if helpers == 0 {
            return drain(own);
        }
        let others = Mutex::new(others.iter_mut());
        let next_memory = || lock(&others).next();
        self.share(helpers, &|| next_memory().into_iter().for_each(&drain), || drain(own));
    }

    /// Runs `own` here, and `task` on those of `helpers` threads that wake before `own` has ended.
    fn share(&self, helpers: usize, task: Task, own: impl FnOnce()) {
        let (_turn, Shared { round, begun, done }) = (lock(&self.turn), &*self.shared);
        // SAFETY: this function neither returns nor unwinds until no thread runs the task and none can take it.
        let task = unsafe { std::mem::transmute::<Task, Task<'static>>(task) };
        *lock(round) = Round { task: Some(task), wanted: helpers, ..Round::default() };
        begun.notify_all();
        let own_panic = catch_unwind(AssertUnwindSafe(own)).err();
        let mut closing = lock(round);
        (closing.task, closing.wanted) = (None, 0);
        drop(closing);
        let panic = wait_while(round, done, |round| round.busy > 0).panic.take();
        if let Some(panic) = own_panic.or(panic) {
            resume_unwind(panic);
        }
    }
}

impl Drop for Workers {
    /// The threads must be gone before a master unloads the library.
    fn drop(&mut self) {
        lock(&self.shared.round).is_last = true;
        self.shared.begun.notify_all();
        self.threads.drain(..).for_each(thread::join);
    }
}

/// `std::thread::spawn` leaves a thread-local destructor on the calling thread. That is the master's thread, and the C
/// library then keeps the FMU loaded for as long as it lives.
#[cfg(unix)]
mod thread {
    use std::{ffi::c_void, io, mem::MaybeUninit, ptr};

    use super::Worker;

    pub struct Handle(libc::pthread_t);

    // SAFETY: a thread's id may be used from any thread, also where it is a pointer.
    unsafe impl Send for Handle {}
    // SAFETY: a shared handle can do nothing.
    unsafe impl Sync for Handle {}

    extern "C" fn run(worker: *mut c_void) -> *mut c_void {
        // SAFETY: `spawn` gave this thread the only pointer to the box.
        unsafe { Box::from_raw(worker.cast::<Worker>()) }.run();
        ptr::null_mut()
    }

    pub fn spawn(worker: Worker) -> io::Result<Handle> {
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

    pub fn spawn(worker: super::Worker) -> std::io::Result<Handle> {
        std::thread::Builder::new().spawn(|| worker.run())
    }

    pub fn join(handle: Handle) {
        // Any panic has already been passed on to the thread that gave the job.
        let _ = handle.join();
    }
}
