//! The seam: each C function jumps through its own slot, filled at first use.

use std::ffi::CStr;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, Ordering};

use super::Library;
use crate::{BINDINGS, Version, hipError_t};

/// The address of a C function.
pub type Address = NonNull<()>;

/// Why a function has no address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unbound {
    /// AMD's library did not load.
    NoLibrary,
    /// `HIP_BACKEND` names a back end that is not installed.
    NoBackend,
    /// The source lacks the function, or declares it differently.
    NoFunction,
}

impl Unbound {
    /// Whether it is only the function that is missing.
    pub fn is_function(self) -> bool {
        self == Self::NoFunction
    }

    /// What a function that returns a status returns instead.
    pub fn status(self) -> hipError_t {
        match self {
            Self::NoLibrary => hipError_t::hipErrorInsufficientDriver,
            Self::NoBackend => hipError_t::hipErrorNotInitialized,
            Self::NoFunction => hipError_t::hipErrorNotSupported,
        }
    }

    /// What a function that returns a string returns instead.
    pub fn text(self) -> &'static CStr {
        match self {
            Self::NoLibrary => c"the HIP runtime could not be loaded",
            Self::NoBackend => c"the back end that HIP_BACKEND names is not installed",
            Self::NoFunction => c"the HIP runtime lacks this function",
        }
    }
}

/// Why an address is wanted. Only a call settles the process's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    /// To call it.
    Call,
    /// To learn whether there is one.
    Ask,
}

/// Null until the function is first called.
pub struct Slot(AtomicPtr<()>);

impl Slot {
    /// A slot that is not filled yet.
    pub const fn empty() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    /// The function in this slot, which is number `index` of `table`.
    #[inline(always)]
    pub fn address(&self, table: &Table, index: usize) -> Result<Address, Unbound> {
        match NonNull::new(self.0.load(Ordering::Acquire)) {
            Some(address) => Ok(address),
            None => table.fill(index),
        }
    }
}

/// One crate's functions.
pub struct Table {
    /// The symbols, sorted.
    pub names: &'static [&'static CStr],
    /// One slot for each name.
    pub slots: &'static [Slot],
    /// Names that the headers redirect, each with its symbol.
    pub aliases: &'static [(&'static str, &'static str)],
    /// The symbols that the other major version of HIP declares differently, or not at all. Sorted.
    pub refused: &'static [&'static CStr],
    /// Looks a symbol up in the process's source.
    pub find: fn(&CStr, Intent) -> Result<Address, Unbound>,
}

impl Table {
    /// Threads that race here find the same address.
    #[cold]
    fn fill(&self, index: usize) -> Result<Address, Unbound> {
        let address = (self.find)(self.names[index], Intent::Call)?;
        self.slots[index]
            .0
            .store(address.as_ptr(), Ordering::Release);
        Ok(address)
    }

    /// Whether the bindings declare `name` and the source has it.
    pub fn is_available(&self, name: &str) -> bool {
        let symbol = self
            .aliases
            .iter()
            .find(|(alias, _)| *alias == name)
            .map_or(name, |(_, symbol)| symbol);
        self.names
            .binary_search_by(|known| known.to_bytes().cmp(symbol.as_bytes()))
            .is_ok_and(|index| (self.find)(self.names[index], Intent::Ask).is_ok())
    }

    /// Looks a symbol up in one of AMD's libraries, which belongs to a runtime of this version.
    pub fn find_in(
        &self,
        library: &Library,
        runtime: Version,
        name: &CStr,
    ) -> Result<Address, Unbound> {
        if runtime.major != BINDINGS.version.major && self.refused.binary_search(&name).is_ok() {
            return Err(Unbound::NoFunction);
        }
        library.find(name)
    }
}
