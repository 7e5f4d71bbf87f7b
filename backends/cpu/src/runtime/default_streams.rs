//! The streams that no call creates: each is made at its first use.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::{Arc, OnceLock};

use super::device::Device;
use super::queue::Role;
use super::stream::Stream;
use crate::settings::MAX_DEVICES;

pub(crate) fn null(device: &'static Device) -> Arc<Stream> {
    static NULL: [OnceLock<Arc<Stream>>; MAX_DEVICES] = [const { OnceLock::new() }; _];
    let new = || Stream::new(device, Role::Null, 0);
    Arc::clone(NULL[device.ordinal as usize].get_or_init(new))
}

struct ClosedWithThread(Arc<Stream>);

impl Drop for ClosedWithThread {
    fn drop(&mut self) {
        self.0.close();
    }
}

thread_local! {
    static STREAMS: RefCell<BTreeMap<c_int, ClosedWithThread>> = RefCell::default();
}

/// `hipStreamPerThread`: a blocking stream for each thread and device.
pub(crate) fn per_thread(device: &'static Device) -> Arc<Stream> {
    let new = || ClosedWithThread(Stream::new(device, Role::Blocking, 0));
    let own = STREAMS.try_with(|streams| {
        let mut streams = streams.borrow_mut();
        Arc::clone(&streams.entry(device.ordinal).or_insert_with(new).0)
    });
    // In a thread that is ending, the null stream comes after all that its own one held.
    own.unwrap_or_else(|_| null(device))
}
