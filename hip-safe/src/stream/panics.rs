//! The panics of host callbacks that no wait has reported yet.

use std::any::Any;
use std::cell::Cell;
use std::sync::Arc;

use parking_lot::Mutex;

use super::WeakStream;
use crate::{Device, Error, ErrorKind, Result};

struct Panic {
    weak: Arc<WeakStream>,
    /// The number of its stream's last marker before the callback.
    after_marker: u64,
    error: Error,
}

/// The first panic of each stream. It outlives its stream, for a wait for the device.
static UNREPORTED: Mutex<Vec<Panic>> = Mutex::new(Vec::new());

thread_local! {
    static IS_DEFERRING: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn add(weak: &Arc<WeakStream>, after_marker: u64, payload: &(dyn Any + Send)) {
    let literal = payload.downcast_ref::<&str>().copied();
    let text = literal.or(payload.downcast_ref::<String>().map(String::as_str));
    let message = format!(
        "a host callback panicked: {}",
        text.unwrap_or("(no message)")
    );
    let mut unreported = UNREPORTED.lock();
    let is_same = |panic: &Panic| Arc::ptr_eq(&panic.weak, weak);
    if !unreported.iter().any(is_same) {
        unreported.push(Panic {
            weak: weak.clone(),
            after_marker,
            error: Error::new(ErrorKind::CallbackPanicked, message),
        });
    }
}

pub(super) fn deferring<R>(calls: impl FnOnce() -> R) -> R {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_DEFERRING.set(self.0);
        }
    }
    let _outer = Restore(IS_DEFERRING.replace(true));
    calls()
}

/// Takes a panic that came before the stream's marker with this number.
pub(super) fn take(weak: &Arc<WeakStream>, marker: u64) -> Result<()> {
    take_first(|panic| Arc::ptr_eq(&panic.weak, weak) && panic.after_marker < marker)
}

pub(crate) fn take_any_on(device: Device) -> Result<()> {
    take_first(|panic| panic.weak.device() == device)
}

fn take_first(selects: impl Fn(&Panic) -> bool) -> Result<()> {
    let mut unreported = UNREPORTED.lock();
    let index = unreported
        .iter()
        .position(|panic| selects(panic) && !IS_DEFERRING.get());
    index.map_or(Ok(()), |index| Err(unreported.remove(index).error))
}
