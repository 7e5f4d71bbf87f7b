//! Handles are numbers that are never reused, so a stale or invented one is an error.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;

/// Low numbers are left for handles with a fixed meaning, such as `hipStreamPerThread`.
static NEXT: AtomicUsize = AtomicUsize::new(0x1000);

/// A number that no handle has yet.
pub fn reserve() -> usize {
    NEXT.fetch_add(16, Ordering::Relaxed)
}

/// Objects by handle, and the status for a handle that is not among them.
pub struct Handles<T, E> {
    objects: Mutex<BTreeMap<usize, Arc<T>>>,
    unknown: E,
}

impl<T, E: Copy> Handles<T, E> {
    pub const fn new(unknown: E) -> Self {
        Self {
            objects: Mutex::new(BTreeMap::new()),
            unknown,
        }
    }

    pub fn insert<H>(&self, object: Arc<T>) -> *mut H {
        self.insert_reserved(reserve(), object)
    }

    pub fn insert_reserved<H>(&self, number: usize, object: Arc<T>) -> *mut H {
        self.objects.lock().insert(number, object);
        ptr::without_provenance_mut(number)
    }

    pub fn get<H>(&self, handle: *mut H) -> Result<Arc<T>, E> {
        let object = self.objects.lock().get(&handle.addr()).cloned();
        object.ok_or(self.unknown)
    }

    pub fn remove<H>(&self, handle: *mut H) -> Result<Arc<T>, E> {
        let object = self.objects.lock().remove(&handle.addr());
        object.ok_or(self.unknown)
    }
}
