//! The host's C++ compiler behind hiprtc. What that calls bitcode is here a saved unit in an envelope.

use hip_backend_common::rtc::{self, Compiled, Options, Outcome, Program};
use hip_compile::Deadline;

use crate::compiler;

pub(super) struct HostCompiler;

impl rtc::Compiler for HostCompiler {
    fn compile(
        program: &Program,
        options: Options,
        deadline: Deadline,
        log: &mut String,
    ) -> Outcome<Compiled> {
        compiler::compile(program, options, deadline, log)
    }

    #[cfg(hip_at_least = "5.3")]
    fn can_link(bytes: &[u8]) -> bool {
        compiler::saved_unit(bytes).is_some()
    }

    #[cfg(hip_at_least = "5.3")]
    fn link(units: &[rtc::LinkInput]) -> Result<Vec<u8>, String> {
        let objects = units
            .iter()
            .filter_map(|unit| compiler::saved_unit(&unit.envelope));
        compiler::link(objects)
    }
}
