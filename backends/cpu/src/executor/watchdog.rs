//! Notices a block that never ends, by a timer on the processor time of its host thread.
//!
//! That time stands still in a debugger and while other programs have the cores.

use std::cell::Cell;
use std::ffi::c_int;
use std::time::Duration;
use std::{mem, ptr};

use super::library::Library;
use crate::settings;

/// Debuggers pass it on in silence, and it does no harm if its handler is taken away.
pub(super) const SIGNAL: c_int = libc::SIGURG;
const TICK: Duration = Duration::from_millis(10);
/// Its address tells this timer's signals from others.
static TAG: u8 = 0;

thread_local! {
    static TIMER: Option<Timer> = Timer::start();
    /// The ticks since this thread began its block, and the addresses of the kernel's code.
    static BLOCK: Cell<(u32, [usize; 2])> = const { Cell::new((0, [0; 2])) };
}

struct Timer(libc::timer_t);

impl Timer {
    fn start() -> Option<Self> {
        settings::timeout()?;
        // SAFETY: all zeros is valid for these structs, and the calls use them only while they run.
        unsafe {
            let (mut event, mut id, mut period): (libc::sigevent, _, libc::itimerspec) =
                mem::zeroed();
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, SIGNAL);
            event.sigev_notify_thread_id = libc::syscall(libc::SYS_gettid) as c_int;
            event.sigev_value.sival_ptr = ptr::from_ref(&TAG).cast_mut().cast();
            if libc::timer_create(libc::CLOCK_THREAD_CPUTIME_ID, &mut event, &mut id) != 0 {
                return None;
            }
            period.it_interval.tv_nsec = TICK.subsec_nanos().into();
            period.it_value = period.it_interval;
            libc::timer_settime(id, 0, &period, ptr::null_mut());
            Some(Self(id))
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: the timer is this value's own.
        unsafe { libc::timer_delete(self.0) };
    }
}

/// Starts this thread's timer. The handler of [`SIGNAL`] must be in place.
pub(super) fn install() {
    TIMER.with(|_| ());
}

/// Gives the block that this thread is about to run its full time.
#[inline]
pub(super) fn restart(library: &Library) {
    BLOCK.set((0, [library.code.start, library.code.end]));
}

pub(super) fn is_tick(info: &libc::siginfo_t) -> bool {
    // SAFETY: a timer's signal has a value.
    info.si_code == libc::SI_TIMER && ptr::addr_eq(unsafe { info.si_value() }.sival_ptr, &TAG)
}

/// Counts a tick. True if the time is up and the kernel can be stopped at `instruction`. Outside
/// its own code it could be holding a lock, as in `malloc`.
pub(super) fn tick(instruction: usize) -> bool {
    let (ticks, [start, end]) = BLOCK.get();
    BLOCK.set((ticks.saturating_add(1), [start, end]));
    (start..end).contains(&instruction)
        && settings::timeout().is_some_and(|limit| TICK * ticks > limit)
}
