//! The names in the prelude that the compiler driver and the loader look for.

pub(super) const OWN_PREFIX: &str = "__hipcpu_";
pub(super) const RUNNER_PREFIX: &str = "_ZN8__hipcpu6Runner";
pub(super) const ENTRY_PREFIX: &str = "__hipcpu_entry_";
pub(super) const BOUND: &str = "__hipcpu_bound";
/// The library's exported function, which returns the calling thread's [`DYNAMIC_SHARED`].
pub(crate) const ANCHOR: &str = "__hipcpu_anchor";
pub(super) const DYNAMIC_SHARED: &str = "__hipcpu_dynamic_shared";
/// It ends the launch.
pub(super) const NEVER_CALLED: &str = "__cxa_pure_virtual";

pub(super) const BARRIER: &str = "__hipcpu_barrier";
pub(super) const MEET: &str = "__hipcpu_meet";
pub(super) const STEP: &str = "__hipcpu_step";
pub(super) const LOOP_HEADER: &str = "__hipcpu_turn";
/// Objects of format 1 have this in place of the four above.
pub(super) const FORMAT_1_WAIT: &str = "__hipcpu_wait";

pub(super) const TSAN_PREFIX: &str = "__tsan_";
pub(super) const UBSAN_PREFIX: &str = "__ubsan_handle_";
/// With the rest of a sanitizer's name, or a C function's whole name, it makes that of its hook.
pub(super) const HOOK_PREFIX: &str = "__hipcpu_on_";
/// Ends the names of traced code that is linked beside the optimised.
pub(super) const TRACED_SUFFIX: &str = ".__hipcpu_traced";
