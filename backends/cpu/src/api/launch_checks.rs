//! What hip-safe tells the checks about a launch, beyond the C arguments.

use std::cell::Cell;

use hip_sys::backend::{LaunchChecks, View};
use hip_sys::hipFunction_t;

use super::module::FUNCTIONS;
use crate::{checks, settings};

thread_local! {
    static VIEWS: Cell<Vec<View>> = const { Cell::new(Vec::new()) };
}

pub(crate) fn launch_checks() -> Option<&'static dyn LaunchChecks> {
    settings::is_checking().then_some(&Checks)
}

/// The views of the launch that this thread is making.
pub(super) fn views() -> Vec<View> {
    VIEWS.try_with(Cell::take).unwrap_or_default()
}

struct Checks;

impl LaunchChecks for Checks {
    fn other_type(
        &self,
        function: hipFunction_t,
        index: usize,
        given: &str,
    ) -> Option<&'static str> {
        let function = FUNCTIONS.get(function).ok()?;
        let is_pointer = function.kernel.args().get(index)?.kind() == amdgpu_abi::ArgKind::Pointer;
        checks::other_type(function.entry.code.elements.get(index)?, given, is_pointer)
    }

    fn with_views(&self, views: Vec<View>, launch: &mut dyn FnMut()) {
        let _ = VIEWS.try_with(|it| it.set(views));
        launch();
        // A launch that was refused has not taken them.
        self::views();
    }
}
