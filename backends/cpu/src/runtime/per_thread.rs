//! `hipStreamPerThread`: a blocking stream for each thread and device, made at its first use.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::Arc;

use super::device::Device;
use super::stream::{Role, Stream};

struct ClosedWithThread(Arc<Stream>);

impl Drop for ClosedWithThread {
    fn drop(&mut self) {
        self.0.close();
    }
}

thread_local! {
    static STREAMS: RefCell<BTreeMap<c_int, ClosedWithThread>> = RefCell::default();
}

pub(crate) fn stream(device: &'static Device) -> Arc<Stream> {
    let new = || ClosedWithThread(Stream::new(device, Role::Blocking, 0));
    let own = STREAMS.try_with(|streams| {
        Arc::clone(
            &streams
                .borrow_mut()
                .entry(device.ordinal)
                .or_insert_with(new)
                .0,
        )
    });
    // In a thread that is ending, the null stream comes after all that its own one held.
    own.unwrap_or_else(|_| device.null_stream())
}
