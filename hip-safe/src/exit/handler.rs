//! The exit handler, on glibc.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{mem, process, ptr, thread};

use super::{DEPTH, EXITING, THREADS};
use crate::current::Inside;
use crate::stream::WeakStream;

/// How long calls and work in progress may delay an exit.
const GRACE: Duration = Duration::from_secs(1);
/// How long the program's own handlers get when the teardown is left out. They may wait for the device.
const OWN_HANDLERS_LIMIT: Duration = Duration::from_secs(5);
/// How long a library may go on adding handlers, after a call that loads it or makes a handle.
const LOADING_TIME: Duration = Duration::from_secs(5);
/// Most come at the start, so the pause between two moves is this part of the time since.
const PAUSE_DIVISOR: u32 = 2000;
/// How long a fork waits for a move. Before glibc 2.36, the move may itself be waiting for the fork.
const MOVE_LIMIT: Duration = Duration::from_millis(250);

unsafe extern "C" {
    /// glibc passes the exit status as a second argument.
    fn __cxa_atexit(
        handler: extern "C" fn(*mut c_void, c_int),
        argument: *mut c_void,
        owner: *const c_void,
    ) -> c_int;
    /// Runs and removes the handlers of one owner.
    fn __cxa_finalize(owner: *const c_void);
    /// The owner of the handlers that this program or shared library gave to `atexit`.
    static __dso_handle: *const c_void;
}

/// Their addresses stand as the owners of our handlers.
static MOVING: [u8; 2] = [0; 2];
static FIXED: u8 = 0;

/// A forked child has the handlers, but none of the threads and streams.
static PROCESS: LazyLock<u32> = LazyLock::new(|| {
    stay_loaded();
    register(ptr::from_ref(&FIXED).cast());
    // SAFETY: the functions stay loaded, and only take and release a lock of ours.
    unsafe { libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(after_fork)) };
    process::id()
});

/// Which of `MOVING` has the handler. It is locked during a move.
static FRONT: Mutex<usize> = Mutex::new(0);

thread_local! {
    static IS_MOVING: Cell<bool> = const { Cell::new(false) };
    static MAIN_THREAD: MainThread = const { MainThread };
    static HELD_FOR_FORK: Cell<Option<ManuallyDrop<MutexGuard<'static, usize>>>> = const { Cell::new(None) };
}

/// A move holds glibc's lock on the exit handlers. A child that inherited it so could never exit.
extern "C" fn before_fork() {
    holds_by(Instant::now() + MOVE_LIMIT, || {
        let front = FRONT.try_lock().map(ManuallyDrop::new);
        front.map(|front| HELD_FOR_FORK.set(Some(front))).is_ok()
    });
}

extern "C" fn after_fork() {
    drop(HELD_FOR_FORK.take().map(ManuallyDrop::into_inner));
}

/// `exit` drops its thread's locals before it runs any handler, so one that is added then is first.
struct MainThread;

impl Drop for MainThread {
    fn drop(&mut self) {
        LazyLock::force(&PROCESS);
        register(ptr::from_ref(&FIXED).cast());
    }
}

/// The main thread may never call this crate itself.
#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn watch_main_thread() {
        MAIN_THREAD.with(|_| ());
    }
    watch_main_thread
};

/// These locks are std's. parking_lot's first wait on a thread registers a destructor, which takes the
/// dynamic loader's lock, and the handler must keep moving while a library loads.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn register(owner: *const c_void) {
    // SAFETY: the handler stays loaded, and ignores its argument.
    unsafe { __cxa_atexit(on_exit, ptr::null_mut(), owner) };
}

/// Keeps a shared library that holds this crate from being unloaded under its handlers and threads.
fn stay_loaded() {
    // SAFETY: all zeros are a `Dl_info`, and the name is that of an object which is loaded.
    unsafe {
        let mut object: libc::Dl_info = mem::zeroed();
        if libc::dladdr(ptr::from_ref(&FIXED).cast(), &mut object) != 0 {
            let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
            libc::dlopen(object.dli_fname, flags);
            libc::dlerror();
        }
    }
}

/// Puts the handler ahead of all others so far, for an exit from any thread.
#[cold]
pub(super) fn move_to_front() {
    if *PROCESS != process::id() {
        return;
    }
    let (mut front, owner) = (lock(&FRONT), |which: usize| {
        ptr::from_ref(&MOVING[which]).cast()
    });
    // The new one comes first, so that an exit always finds one.
    *front = 1 - *front;
    register(owner(*front));
    IS_MOVING.set(true);
    // SAFETY: this owner has only our handler, which does nothing while it is being moved.
    unsafe { __cxa_finalize(owner(1 - *front)) };
    IS_MOVING.set(false);
}

/// Keeps the handler in front for a while. A library adds its own in the middle of a long call, and
/// only an exit from the main thread gives notice.
pub(super) fn keep_in_front() {
    static LATEST_CALL: Mutex<Option<Instant>> = Mutex::new(None);
    let time_since = || {
        let mut latest = lock(&LATEST_CALL);
        latest.take_if(|start| start.elapsed() > LOADING_TIME);
        latest.map(|start| start.elapsed())
    };
    let follow = move || {
        while THREADS.load(Ordering::Relaxed) < EXITING
            && let Some(time) = time_since()
        {
            move_to_front();
            thread::sleep(time / PAUSE_DIVISOR);
        }
    };
    let (mut latest, follower) = (
        lock(&LATEST_CALL),
        thread::Builder::new().name("hip-exit".into()),
    );
    if latest.is_some() || follower.spawn(follow).is_ok() {
        *latest = Some(Instant::now());
    }
}

extern "C" fn on_exit(_: *mut c_void, status: c_int) {
    if IS_MOVING.get() || *PROCESS != process::id() {
        return;
    }
    if THREADS.fetch_or(EXITING, Ordering::AcqRel) >= EXITING {
        return;
    }
    // Later handlers on this thread may still use the runtime.
    let own_calls = usize::from(DEPTH.replace(DEPTH.get() + 1) > 0);
    let deadline = Instant::now() + GRACE;
    let others_have_left = || THREADS.load(Ordering::Acquire) == EXITING + own_calls;
    if Inside::is_callback() || !(holds_by(deadline, others_have_left) && streams_end_by(deadline))
    {
        exit_without_teardown(status);
    }
}

fn holds_by(deadline: Instant, condition: impl Fn() -> bool) -> bool {
    while !condition() {
        if Instant::now() > deadline {
            return false;
        }
        thread::sleep(Duration::from_micros(200));
    }
    true
}

fn streams_end_by(deadline: Instant) -> bool {
    let mut streams = WeakStream::all();
    streams.retain(|stream| stream.is_owned());
    if streams.is_empty() {
        return true;
    }
    let wait = move || {
        DEPTH.set(1);
        streams.iter().for_each(|stream| drop(stream.wait()));
    };
    // Joining also waits for the runtime's thread-local destructors.
    (thread::Builder::new().spawn(wait))
        .is_ok_and(|waiter| holds_by(deadline, || waiter.is_finished()) && waiter.join().is_ok())
}

/// Runs the program's own handlers and flushes C's files, but runs no shared library's handlers.
fn exit_without_teardown(status: c_int) -> ! {
    let _ = thread::Builder::new().spawn(move || {
        thread::sleep(OWN_HANDLERS_LIMIT);
        // SAFETY: the function only ends the process.
        unsafe { libc::_exit(status) }
    });
    // SAFETY: `exit` was about to do the same. A null owner would stand for every library.
    unsafe {
        if !__dso_handle.is_null() {
            __cxa_finalize(__dso_handle);
        }
        libc::fflush(ptr::null_mut());
        libc::_exit(status)
    }
}
