//! The plans that have been chosen, each once.

use std::collections::hash_map::{Entry, HashMap};

use hip_safe::Device;

use super::element::Kind;
use super::plan::{Plan, Session};
use super::problem::Problem;
use crate::{Error, ErrorKind, Result};

/// A server sees a new shape for each length of prompt. With this many, all are chosen anew.
const MOST_PLANS: usize = 4096;

pub(super) struct Planner {
    device: Device,
    plans: HashMap<Problem, Option<Plan>>,
}

impl Planner {
    pub fn new(device: Device) -> Self {
        Self {
            device,
            plans: HashMap::new(),
        }
    }

    /// The plan for `problem`, if the library has a kernel for it.
    ///
    /// # Safety
    /// The session is always the same one, is of this device, and is this thread's for now.
    #[inline]
    pub unsafe fn plan(&mut self, session: Session, problem: Problem) -> Result<Option<&mut Plan>> {
        if self.plans.len() >= MOST_PLANS && !self.plans.contains_key(&problem) {
            self.plans.clear();
        }
        let plan = match self.plans.entry(problem) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                // SAFETY: the caller's promise, and the device is current.
                let choose = || unsafe { Plan::choose(session, &problem) };
                // The search reads kernel files, and so registers exit handlers.
                place.insert(self.device.load_library(choose)??)
            }
        };
        Ok(plan.as_mut())
    }

    /// Whether there is a kernel for a [typical](Problem::typical) product of `input`.
    ///
    /// # Safety
    /// As for [`plan`](Self::plan).
    pub unsafe fn supports(&mut self, session: Session, input: Kind) -> Result<bool> {
        // SAFETY: the caller's promise.
        Ok(unsafe { self.plan(session, Problem::typical(input)) }?.is_some())
    }

    /// The error for a problem that has no kernel, which says what has one.
    ///
    /// # Safety
    /// As for [`plan`](Self::plan).
    #[cold]
    pub unsafe fn refusal(&mut self, session: Session, problem: &Problem) -> Error {
        // SAFETY: the caller's promise.
        let mut has = |&kind: &Kind| unsafe { self.supports(session, kind) }.unwrap_or(false);
        let usual = [Kind::F16, Kind::Bf16, Kind::E4M3, Kind::E4M3Fnuz, Kind::I8];
        // NVIDIA multiplies e5m2 only by e4m3, so that stands for both.
        let family = |kind| match kind {
            Kind::E5M2 => Kind::E4M3,
            Kind::E5M2Fnuz => Kind::E4M3Fnuz,
            _ => kind,
        };
        let remedy = if [problem.a.kind, problem.b.kind]
            .map(family)
            .iter()
            .all(&mut has)
        {
            "The most widely supported products have a row-major a and c and a column-major b, with sizes, \
             strides and addresses that are multiples of 16, and at most one input in e5m2"
                .to_owned()
        } else {
            let names: Vec<_> = usual.into_iter().filter(has).map(Kind::name).collect();
            match names.is_empty() {
                true => "It has none for this GPU in any type".to_owned(),
                false => format!("On this GPU it multiplies {}", names.join(", ")),
            }
        };
        let message = format_args!(
            "the library has no kernel on {} for {problem}. {remedy}",
            self.device.properties().target
        );
        Error::new(ErrorKind::Unavailable, message)
    }
}
