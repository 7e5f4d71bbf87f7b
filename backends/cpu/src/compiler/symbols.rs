//! The names in the prelude that the compiler driver and the loader look for.

pub(super) const OWN_PREFIX: &str = "__hipcpu_";
pub(super) const RUNNER_PREFIX: &str = "_ZN8__hipcpu6Runner";
pub(super) const ENTRY_PREFIX: &str = "__hipcpu_entry_";
pub(super) const BOUND: &str = "__hipcpu_bound";
/// The library's exported function, which returns the calling thread's [`DYNAMIC_SHARED`].
pub(crate) const ANCHOR: &str = "__hipcpu_anchor";
pub(super) const DYNAMIC_SHARED: &str = "__hipcpu_dynamic_shared";
/// A constant in each function that is for the host alone.
pub(super) const HOST_FUNCTION: &str = "__hipcpu_host_function";
/// Starts the symbol of such a variable. Its line, `_` and its name follow.
pub(super) const HOST_VARIABLE: &str = "__hipcpu_host_variable_";
/// Starts the functions that cast a float to a 64-bit integer as AMD does.
pub(super) const WIDE_CAST_PREFIX: &str = "__hipcpu_cast_";
/// A question of the prelude's that ir_ranges.rs answers.
pub(super) const MAY_OVERFLOW: &str = "__hipcpu_may_overflow";
/// Ends the launch at a result that is undefined.
pub(super) const REFUSE: &str = "__hipcpu_refuse";
/// It ends the launch.
pub(super) const NEVER_CALLED: &str = "__cxa_pure_virtual";

pub(super) const BARRIER: &str = "__hipcpu_barrier";
/// The wavefront functions end in one of these.
pub(super) const MEETINGS: [&str; 2] = ["__hipcpu_meet", "__hipcpu_shuffle"];
pub(super) const PAUSE: &str = "__hipcpu_pause";
pub(super) const STEP: &str = "__hipcpu_step";
pub(super) const LOOP_HEADER: &str = "__hipcpu_turn";
/// In optimised code, the innermost frame record of the running lane.
pub(super) const FRAME: &str = "__hipcpu_frame";
/// Objects of format 1 have this in place of those above.
pub(super) const FORMAT_1_WAIT: &str = "__hipcpu_wait";

pub(super) const TSAN_PREFIX: &str = "__tsan_";
pub(super) const UBSAN_PREFIX: &str = "__ubsan_handle_";
/// With the rest of a sanitizer's name, or a C function's whole name, it makes that of its hook.
pub(super) const HOOK_PREFIX: &str = "__hipcpu_on_";
/// Ends the names of traced code that is linked beside the optimised.
pub(super) const TRACED_SUFFIX: &str = ".__hipcpu_traced";
