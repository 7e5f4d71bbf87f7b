//! Looks for the smallest case that fails.

use super::plan::Plan;
use super::runner::Runner;
use super::sweep::edges;
use super::{Data, Failure};

/// A failure that comes and goes could keep the search busy for long.
const MOST_TRIES: usize = 500;

struct Search<'a, 'b> {
    runner: &'a mut Runner<'b>,
    smallest: Failure,
    tries: usize,
}

pub(super) fn smallest(runner: &mut Runner<'_>, failure: Failure) -> Failure {
    let first = failure.plan.clone();
    let mut search = Search {
        runner,
        smallest: failure,
        tries: 0,
    };
    loop {
        let before = search.smallest.plan.clone();
        if before.data != Data::Normal {
            search.fails(Plan {
                data: Data::Normal,
                input: 0,
                ..before.clone()
            });
        }
        before
            .sizes
            .iter()
            .for_each(|(name, _)| search.shrink(name));
        if search.smallest.plan == before {
            let shrunk_from = (before != first).then_some(first);
            return Failure {
                shrunk_from,
                ..search.smallest
            };
        }
    }
}

impl Search<'_, '_> {
    /// Keeps the plan's failure, if it has one.
    fn fails(&mut self, plan: Plan) -> bool {
        self.tries += 1;
        if self.tries > MOST_TRIES || !self.runner.can_go_on() {
            return false;
        }
        let failure = self.runner.run(&plan).ok().flatten();
        failure.map(|failure| self.smallest = failure).is_some()
    }

    fn fails_with(&mut self, name: &str, size: usize) -> bool {
        let mut plan = self.smallest.plan.clone();
        plan.sizes
            .iter_mut()
            .filter(|(known, _)| known == name)
            .for_each(|(_, value)| *value = size);
        self.fails(plan)
    }

    /// Finds the first edge value that fails, and then bisects below it.
    fn shrink(&mut self, name: &str) {
        let range = self
            .runner
            .asked
            .ranges
            .iter()
            .find(|(known, _)| known == name);
        let (Some((_, range)), Some(mut failing)) = (range, self.smallest.plan.size(name)) else {
            return;
        };
        let mut untried = *range.start();
        for edge in edges(range) {
            if edge >= failing {
                break;
            } else if self.fails_with(name, edge) {
                failing = edge;
            } else {
                untried = edge + 1;
            }
        }
        while untried < failing {
            let middle = untried.midpoint(failing);
            match self.fails_with(name, middle) {
                true => failing = middle,
                false => untried = middle + 1,
            }
        }
    }
}
