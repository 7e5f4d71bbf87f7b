//! Telling a back end that checks launches what C's arguments leave out.
//!
//! The checks are on for the whole process, or for a stream within [`Stream::with_kernel_checks`].
//! There a kernel that was compiled without them is replaced by its twin in a second build.

use std::cell::Cell;
use std::sync::Arc;

use hip_sys::backend::{self, Finding, LaunchChecks, View};

use crate::memory::Use;
use crate::{Device, Error, ErrorKind, Result, Stream};

thread_local! {
    static SCOPE: Cell<Option<(Stream, Finding)>> = const { Cell::new(None) };
}

pub(crate) fn offered() -> Option<&'static dyn LaunchChecks> {
    backend::installed()?.launch_checks()
}

pub(super) fn always_on() -> Option<&'static dyn LaunchChecks> {
    offered().filter(|checks| checks.are_always_on())
}

/// Where the fault of a launch on `stream` goes, if this thread has asked for its checks.
#[inline(never)]
pub(super) fn finding_for(stream: &Stream) -> Option<Finding> {
    let scope = SCOPE.try_with(Cell::take).ok()??;
    let finding = (scope.0 == *stream && !stream.is_capturing()).then(|| Arc::clone(&scope.1));
    SCOPE.set(Some(scope));
    finding
}

/// Makes a launch, or changes one in a graph, whose kernel gets `uses`.
pub(crate) fn with_views<'a>(
    uses: impl Iterator<Item = Use<'a>>,
    finding: Option<Finding>,
    mut launch: impl FnMut() -> Result<()>,
) -> Result<()> {
    let Some(checks) = offered().filter(|checks| finding.is_some() || checks.are_always_on())
    else {
        return launch();
    };
    let view = |Use { region, .. }| View {
        addresses: region.start..region.end,
        is_writable: region.writes,
    };
    let mut outcome = Ok(());
    checks.with_views(uses.map(view).collect(), finding, &mut || {
        outcome = launch()
    });
    outcome
}

impl Device {
    /// Whether [`Stream::with_kernel_checks`] checks anything here, as it does on the CPU device.
    pub fn has_kernel_checks(self) -> bool {
        offered().is_some()
    }
}

impl Stream {
    /// Calls `work` and waits for this stream. The kernels that the calling thread launches on it
    /// meanwhile are checked for data races and for accesses out of bounds, if the device
    /// [can do that](Device::has_kernel_checks). The first mistake is the error, and the stream stays usable.
    ///
    /// Each module is compiled a second time for it. These run without the checks: saved and linked
    /// code, a module with `__device__` or `__constant__` variables, and launches in a graph.
    pub fn with_kernel_checks<R>(&self, work: impl FnOnce() -> R) -> Result<R> {
        struct Restore(Option<(Stream, Finding)>);
        impl Drop for Restore {
            fn drop(&mut self) {
                let _ = SCOPE.try_with(|scope| scope.set(self.0.take()));
            }
        }

        let finding = Finding::default();
        let scope = Some((self.clone(), Arc::clone(&finding)));
        let outer = Restore(SCOPE.try_with(|cell| cell.replace(scope)).ok().flatten());
        let returned = work();
        drop(outer);
        self.synchronize()?;
        match finding.get() {
            Some(text) => Err(Error::new(ErrorKind::Runtime, text)),
            None => Ok(returned),
        }
    }
}
