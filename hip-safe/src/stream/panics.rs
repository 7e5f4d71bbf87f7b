//! The panics of host callbacks that no wait has reported yet.

use std::any::Any;
use std::sync::{Arc, Mutex};

use super::Fence;
use crate::current::lock;
use crate::{Device, Error, ErrorKind, Result};

/// The first panic of each stream. It outlives its stream, for a wait for the device.
static UNREPORTED: Mutex<Vec<(Arc<Fence>, Error)>> = Mutex::new(Vec::new());

pub(super) fn add(fence: &Arc<Fence>, payload: &(dyn Any + Send)) {
    let literal = payload.downcast_ref::<&str>().copied();
    let text = literal.or(payload.downcast_ref::<String>().map(String::as_str));
    let message = format!(
        "a host callback panicked: {}",
        text.unwrap_or("(no message)")
    );
    let mut unreported = lock(&UNREPORTED);
    if !unreported
        .iter()
        .any(|(other, _)| Arc::ptr_eq(other, fence))
    {
        unreported.push((
            fence.clone(),
            Error::new(ErrorKind::CallbackPanicked, message),
        ));
    }
}

pub(super) fn take(fence: &Arc<Fence>) -> Result<()> {
    take_first(|other| Arc::ptr_eq(other, fence))
}

pub(crate) fn take_any_on(device: Device) -> Result<()> {
    take_first(|fence| fence.device() == device)
}

fn take_first(selects: impl Fn(&Arc<Fence>) -> bool) -> Result<()> {
    let mut unreported = lock(&UNREPORTED);
    let index = unreported.iter().position(|(fence, _)| selects(fence));
    index.map_or(Ok(()), |index| Err(unreported.remove(index).1))
}
