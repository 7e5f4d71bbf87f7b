//! Telling a back end that checks launches what C's arguments leave out.

use hip_sys::backend::{self, LaunchChecks, View};

use crate::Result;
use crate::memory::Use;

pub(super) fn active() -> Option<&'static dyn LaunchChecks> {
    backend::installed()?.launch_checks()
}

/// Makes a launch, or changes one in a graph, whose kernel gets `uses`.
pub(crate) fn with_views<'a>(
    uses: impl Iterator<Item = Use<'a>>,
    mut launch: impl FnMut() -> Result<()>,
) -> Result<()> {
    let Some(checks) = active() else {
        return launch();
    };
    let view = |Use { region, .. }| View {
        addresses: region.start..region.end,
        is_writable: region.writes,
    };
    let mut outcome = Ok(());
    checks.with_views(uses.map(view).collect(), &mut || outcome = launch());
    outcome
}
