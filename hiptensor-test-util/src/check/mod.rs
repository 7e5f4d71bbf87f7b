//! One call that tests a kernel over many sizes and kinds of data.
//!
//! The user's closure describes one case, and asks [`Case`] for its sizes and tensors. So the sizes are
//! known only once it has run: `sweep` makes each [`Plan`] from what the earlier runs asked for. `runner`
//! runs a plan several times and judges it, and `shrink` looks for a smaller plan that fails too.

mod asked;
mod case;
mod data;
mod failure;
mod guards;
mod plan;
mod runner;
mod shrink;
mod sweep;
mod verdict;

use hip_safe::Stream;

use crate::{Error, Result};
pub use case::Case;
pub use data::Data;
pub use failure::{Failure, FailureKind};
use plan::Plan;
use runner::Runner;
use sweep::Sweep;

/// What the closure of a [`Check`] returns, so that `?` takes any error there.
pub type CaseResult = std::result::Result<(), Box<dyn std::error::Error>>;

/// Tests a kernel over many sizes and kinds of data, and shrinks a failure to its smallest case.
///
/// ```no_run
/// use hip_safe::Launch;
/// use hiptensor_test_util::{Check, Softmax, f16};
/// # fn test(stream: hip_safe::Stream, kernel: hip_safe::DynamicKernel) -> hiptensor_test_util::Result<()> {
///
/// Check::new(&stream).run(|case| {
///     let shape @ [rows, n] = [case.size("rows", 1..=40), case.size("n", 1..=5000)];
///     let (x, mut y) = (case.input::<f16>(&shape)?, case.output::<f16>(&shape)?);
///     let launch = Launch::with_grid(rows, 256);
///     // SAFETY: each block works on one row of both tensors.
///     unsafe { kernel.call().arg(&x).arg(&mut y).arg(n as u32).launch(&stream, launch) }?;
///     case.expect(&y, &Softmax::new(&shape)?.of(&x)?)
/// })
/// # }
/// ```
///
/// Each size takes its edge values in turn, and each pair of sizes grows together. Then come random sizes and the hard kinds of [`Data`].
/// Each case runs twice, with another poison in its outputs and in the guard bands around its tensors.
/// On a device that [has kernel checks](hip_safe::Device::has_kernel_checks), a small case runs once more under those.
#[derive(Clone, Debug)]
#[must_use = "nothing is checked until `run` is called"]
pub struct Check {
    stream: Stream,
    seed: u64,
    budget: usize,
    data: Vec<Data>,
    is_deterministic: bool,
    replay: Option<String>,
}

impl Check {
    /// A check whose tensors belong to `stream`.
    pub fn new(stream: &Stream) -> Self {
        Self {
            stream: stream.clone(),
            seed: 0,
            budget: 1 << 17,
            data: Data::ALL.to_vec(),
            is_deterministic: false,
            replay: None,
        }
    }

    /// Draws other sizes and values. The seed is 0 unless set, so a test is the same in each run.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// The most that the product of a case's sizes may be, which is 2¹⁷ unless set. Each size still
    /// takes all its edge values, with the others at their least if need be. One whose range needs
    /// other sizes to be large may take 16 times the budget with them.
    pub fn budget(mut self, product: usize) -> Self {
        self.budget = product;
        self
    }

    /// Keeps to these hard kinds of data, for a kernel that is not meant for the rest.
    /// [`Data::Normal`] is always tried.
    pub fn data(mut self, kinds: &[Data]) -> Self {
        self.data = kinds.to_vec();
        self
    }

    /// Requires the same bits in the outputs of both runs of a case.
    pub fn deterministic(mut self) -> Self {
        self.is_deterministic = true;
        self
    }

    /// Runs only one case, as a [`Failure`] names it.
    pub fn replay(mut self, case: &str) -> Self {
        self.replay = Some(case.to_owned());
        self
    }

    /// Runs `body` for each case. It must ask for the same things whenever it gets the same sizes.
    ///
    /// A case fails if `body` returns an error or panics, and for each [`FailureKind`]. The error is then
    /// [`Error::CheckFailed`]. It is [`Error::InvalidCheck`] if nothing was compared, or if some `expect`
    /// would pass zeros in every case.
    pub fn run(&self, mut body: impl FnMut(&Case) -> CaseResult) -> Result<()> {
        self.run_cases(&mut body)
    }

    fn run_cases(&self, body: &mut dyn FnMut(&Case) -> CaseResult) -> Result<()> {
        let mut runner = Runner::new(&self.stream, self.is_deterministic, body)?;
        if let Some(text) = &self.replay {
            return runner.replay(&Plan::parse(text)?);
        }
        let mut sweep = Sweep::new(self.seed, self.budget, &self.data);
        while let Some(plan) = sweep.next(&runner.asked) {
            if let Some(failure) = runner.run_in_sweep(&plan)? {
                return Err(shrink::smallest(&mut runner, failure).into());
            }
        }
        runner.evidence.require_enough()
    }
}

fn invalid(reason: impl Into<String>) -> Error {
    Error::InvalidCheck(reason.into())
}
