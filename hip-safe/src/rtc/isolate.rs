//! Runs code that may exit or crash in a forked child.
//!
//! A library has no helper program to start, so the child does not `exec`. It may therefore inherit a
//! lock that another thread held at that instant. Such a child sleeps for ever; it is noticed by its
//! idle CPU clock, killed and forked anew.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitStatus;
use std::thread;
use std::time::{Duration, Instant};

/// Clang recurses deeply, and expects at least a main thread's stack.
const STACK_BYTES: usize = 16 << 20;
const FIRST_PATIENCE: Duration = Duration::from_secs(1);

pub(super) struct Ending {
    /// What the work returned; empty if it never did.
    pub(super) reply: Vec<u8>,
    /// The child's standard output and standard error.
    pub(super) printed: String,
    /// How the child ended, to follow a subject: "exited", "crashed with signal 11".
    pub(super) how: String,
}

pub(super) fn in_child(work: impl Fn() -> Vec<u8> + Sync) -> io::Result<Ending> {
    // A fresh thread has no thread-local destructors for the child's `exit` to run.
    thread::scope(|scope| {
        let builder = thread::Builder::new()
            .name("hiprtc".into())
            .stack_size(STACK_BYTES);
        let supervisor = builder.spawn_scoped(scope, || {
            // Doubling lets a child that is only waiting for a slow disk finish in the end.
            let mut patience = FIRST_PATIENCE;
            loop {
                if let Some(ending) = attempt(&work, patience)? {
                    return Ok(ending);
                }
                patience *= 2;
            }
        })?;
        supervisor
            .join()
            .unwrap_or_else(|_| Err(io::Error::other("its supervisor panicked")))
    })
}

fn attempt(work: &impl Fn() -> Vec<u8>, patience: Duration) -> io::Result<Option<Ending>> {
    let (reply, printed) = (memory_file()?, memory_file()?);
    // SAFETY: the child never returns into the caller's code. glibc keeps its allocator and loader
    // usable across a fork, and any other inherited lock can only stall the child.
    let child = match unsafe { libc::fork() } {
        -1 => return Err(io::Error::last_os_error()),
        0 => child_main(work, &reply, &printed),
        child => child,
    };
    let Some(status) = wait(child, patience) else {
        return Ok(None);
    };
    let how = match status.signal() {
        Some(signal) => format!("crashed with signal {signal}"),
        None => "exited".to_owned(),
    };
    let printed = String::from_utf8_lossy(&contents(printed)?).into_owned();
    Ok(Some(Ending {
        reply: contents(reply)?,
        printed,
        how,
    }))
}

fn child_main(work: &impl Fn() -> Vec<u8>, mut reply: &File, printed: &File) -> ! {
    extern "C" fn leave_now() {
        // SAFETY: ending the child is always sound.
        unsafe { libc::_exit(1) }
    }

    // SAFETY: these calls take plain values or live descriptors, and affect only the child.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::dup2(printed.as_raw_fd(), libc::STDOUT_FILENO);
        libc::dup2(printed.as_raw_fd(), libc::STDERR_FILENO);
        // A pipe or lock that another thread closes must not stay open here.
        let kept = reply.as_raw_fd().cast_unsigned();
        libc::syscall(libc::SYS_close_range, 3, kept.saturating_sub(1), 0);
        libc::syscall(libc::SYS_close_range, kept.max(2) + 1, libc::c_uint::MAX, 0);
        // The application's signal handlers, exit handlers and core dump are not for this process.
        let mut signals = std::mem::zeroed();
        libc::sigfillset(&mut signals);
        libc::sigprocmask(libc::SIG_SETMASK, &signals, std::ptr::null_mut());
        libc::atexit(leave_now);
        libc::setrlimit(
            libc::RLIMIT_CORE,
            &libc::rlimit {
                rlim_cur: 0,
                rlim_max: 0,
            },
        );
        libc::signal(libc::SIGABRT, libc::SIG_DFL);
    }
    if let Ok(bytes) = catch_unwind(AssertUnwindSafe(work)) {
        let _ = reply.write_all(&bytes);
    }
    // SAFETY: ending the child is always sound.
    unsafe { libc::_exit(0) }
}

/// Waits for the child to end, or kills it once it has used no CPU time for `patience`.
fn wait(child: libc::pid_t, patience: Duration) -> Option<ExitStatus> {
    let (mut used, mut progressed) = (None, Instant::now());
    loop {
        let mut status = 0;
        // SAFETY: the pointer is to a local. An error means that the application reaped the child.
        if unsafe { libc::waitpid(child, &mut status, libc::WNOHANG) } != 0 {
            return Some(ExitStatus::from_raw(status));
        }
        let now_used = cpu_time(child);
        if now_used != used {
            (used, progressed) = (now_used, Instant::now());
        } else if progressed.elapsed() > patience {
            // SAFETY: the child was running an instant ago, so the id is still its own.
            unsafe {
                libc::kill(child, libc::SIGKILL);
                libc::waitpid(child, &mut status, 0);
            }
            return None;
        }
        thread::sleep(Duration::from_millis(2));
    }
}

fn cpu_time(process: libc::pid_t) -> Option<(libc::time_t, libc::c_long)> {
    let (mut clock, mut time) = (
        0,
        libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        },
    );
    // SAFETY: the pointers are to locals.
    let read = unsafe {
        libc::clock_getcpuclockid(process, &mut clock) == 0
            && libc::clock_gettime(clock, &mut time) == 0
    };
    read.then_some((time.tv_sec, time.tv_nsec))
}

/// Unlike a pipe, a file cannot fill up, and children forked by other threads cannot hold it open.
fn memory_file() -> io::Result<File> {
    // SAFETY: the name ends in NUL.
    match unsafe { libc::memfd_create(c"hiprtc".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, and nothing else owns it.
        descriptor => Ok(unsafe { File::from_raw_fd(descriptor) }),
    }
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn the_reply_comes_back() {
        assert_eq!(
            in_child(|| vec![7; 1 << 20]).unwrap().reply,
            vec![7; 1 << 20]
        );
    }

    #[test]
    fn an_exit_ends_only_the_child() {
        let ending = in_child(|| {
            // SAFETY: the bytes are a literal of that length, and the exit is the child's.
            unsafe {
                libc::write(libc::STDERR_FILENO, c"last words".as_ptr().cast(), 10);
                libc::exit(3)
            }
        })
        .unwrap();
        assert_eq!(
            (ending.reply.len(), &*ending.printed, &*ending.how),
            (0, "last words", "exited")
        );
    }

    #[test]
    fn the_child_keeps_no_descriptor_of_the_application() {
        let file = memory_file().unwrap();
        // SAFETY: the call only asks whether the descriptor is open.
        let flags = || unsafe { libc::fcntl(file.as_raw_fd(), libc::F_GETFD) };
        let is_open = || vec![u8::from(flags() >= 0)];
        assert_eq!(
            (is_open(), in_child(is_open).unwrap().reply),
            (vec![1], vec![0])
        );
    }

    #[test]
    fn a_crash_ends_only_the_child() {
        assert_eq!(
            in_child(|| std::process::abort()).unwrap().how,
            "crashed with signal 6"
        );
    }

    #[test]
    fn a_child_that_inherits_a_held_lock_is_forked_again() {
        let (lock, started) = (Mutex::new(42), tempfile::NamedTempFile::new().unwrap());
        let starts = || started.as_file().metadata().unwrap().len();
        let held = lock.lock().unwrap();
        thread::scope(|scope| {
            let ending = scope.spawn(|| {
                in_child(|| {
                    let mut marker = File::options().append(true).open(started.path()).unwrap();
                    marker.write_all(b"x").unwrap();
                    vec![*lock.lock().unwrap()]
                })
            });
            while starts() == 0 {
                thread::sleep(Duration::from_millis(1));
            }
            drop(held);
            assert_eq!(ending.join().unwrap().unwrap().reply, [42]);
        });
        assert!(starts() >= 2);
    }
}
