//! What hip-safe tells the checks about a launch, beyond the C arguments.

use std::cell::Cell;

use hip_sys::backend::{Finding, LaunchChecks, View};
use hip_sys::hipModule_t;

use super::module;
use crate::{compiler, settings};

thread_local! {
    static VIEWS: Cell<(Vec<View>, Option<Finding>)> = const { Cell::new((Vec::new(), None)) };
}

/// The views of the launch that this thread is making, and where its fault goes.
pub(super) fn views() -> (Vec<View>, Option<Finding>) {
    VIEWS.try_with(Cell::take).unwrap_or_default()
}

#[derive(Debug)]
pub(crate) struct Checks;

impl LaunchChecks for Checks {
    fn are_always_on(&self) -> bool {
        settings::is_checking()
    }

    fn option_for(&self, module: hipModule_t) -> Option<&'static str> {
        module::is_stateless(module).then_some(compiler::CHECKS_OPTION)
    }

    fn with_views(&self, views: Vec<View>, finding: Option<Finding>, launch: &mut dyn FnMut()) {
        let _ = VIEWS.try_with(|cell| cell.set((views, finding)));
        launch();
        // A launch that was refused has not taken them.
        self::views();
    }
}
