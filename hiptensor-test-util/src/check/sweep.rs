//! The cases of a check, in their order.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};
use std::ops::RangeInclusive;

use super::Data;
use super::asked::{Asked, product};
use super::plan::Plan;
use crate::fill::pattern::random_bits;

const RANDOM_CASES: usize = 12;
/// For each hard kind of data in each input.
const HARD_CASES: usize = 4;
/// Hard data needs no long rows, so it gets this part of the budget.
const HARD_SHARE: usize = 16;
/// A size and those that its range needs may take so many times the budget.
const DEPENDENT_EXCESS: usize = 16;
/// Two sizes take these together, for several tiles along both.
const PAIRS: [[usize; 2]; 2] = [[129, 129], [129, 257]];
const PRIMES: [usize; 6] = [13, 97, 251, 1009, 4099, 65_537];
/// Wavefronts, blocks and tiles are powers of two up to this one.
const LARGEST_TILE: u32 = 12;

/// The values at which kernels go wrong, in rising order.
pub(super) fn edges(range: &RangeInclusive<usize>) -> impl Iterator<Item = usize> + use<> {
    let (least, most) = (*range.start(), *range.end());
    let mut edges = BTreeSet::from([least, least.saturating_add(1), most.saturating_sub(1), most]);
    edges.extend((1..=LARGEST_TILE).flat_map(|power| (1 << power) - 1..=(1 << power) + 1));
    edges.extend(PRIMES);
    edges
        .into_iter()
        .filter(move |edge| (least..=most).contains(edge))
}

pub(super) struct Sweep<'a> {
    seed: u64,
    draws: u64,
    budget: usize,
    data: &'a [Data],
    /// The number of the size whose edges come next, until all cases are planned.
    next_size: Option<usize>,
    pending: VecDeque<Plan>,
}

/// How a size is drawn.
#[derive(Clone, Copy)]
enum Spread {
    /// Each order of magnitude is as likely, so most cases are quick.
    Logarithmic,
    Uniform,
}

impl<'a> Sweep<'a> {
    pub fn new(seed: u64, budget: usize, data: &'a [Data]) -> Self {
        let smallest = Plan {
            seed,
            ..Plan::default()
        };
        Self {
            seed,
            draws: 0,
            budget,
            data,
            next_size: Some(0),
            pending: [smallest].into(),
        }
    }

    pub fn next(&mut self, asked: &Asked) -> Option<Plan> {
        while self.pending.is_empty() {
            let number = self.next_size.take()?;
            if number < asked.ranges.len() {
                self.add_edges(asked, number);
                self.next_size = Some(number + 1);
            } else {
                self.add_the_rest(asked);
            }
        }
        self.pending.pop_front()
    }

    fn add_edges(&mut self, asked: &Asked, number: usize) {
        let normal = (Data::Normal, 0);
        for edge in edges(&asked.ranges[number].1) {
            self.add(asked, &[(number, edge)], Spread::Logarithmic, normal);
        }
        for other in 0..number {
            let ranges = [other, number].map(|at| &asked.ranges[at].1);
            // Both are as large as the budget allows.
            let first = (self.budget / ranges[1].end().max(&1)).max(self.budget.isqrt());
            let first = first.min(*ranges[0].end());
            let pairs = PAIRS
                .into_iter()
                .chain([[first, self.budget / first.max(1)]]);
            let in_range = |pair: [usize; 2]| {
                [0, 1].map(|at| pair[at].clamp(*ranges[at].start(), *ranges[at].end()))
            };
            for pair in BTreeSet::from_iter(pairs.map(in_range)) {
                if product(pair) <= self.budget {
                    self.add(
                        asked,
                        &[(other, pair[0]), (number, pair[1])],
                        Spread::Logarithmic,
                        normal,
                    );
                }
            }
        }
    }

    fn add_the_rest(&mut self, asked: &Asked) {
        let spread = |case: usize| match case % 3 {
            2 => Spread::Logarithmic,
            _ => Spread::Uniform,
        };
        for case in 0..RANDOM_CASES {
            self.add(asked, &[], spread(case), (Data::Normal, 0));
        }
        // The two sizes that go furthest are each long in one case, and odd so that they have a tail.
        let long = asked.ranges.iter().map(|(_, range)| {
            let most = (self.budget / HARD_SHARE).min(*range.end());
            (most.saturating_sub(1) | 1).clamp(*range.start(), *range.end())
        });
        let mut long = Vec::from_iter(long.enumerate());
        long.sort_by_key(|&(_, size)| Reverse(size));
        long.truncate(2);
        for &data in self.data.iter().filter(|&&data| data != Data::Normal) {
            for input in 0..asked.inputs {
                for case in 0..HARD_CASES {
                    let fixed = long.get(case..=case).unwrap_or_default();
                    self.add(asked, fixed, spread(case), (data, input));
                }
            }
        }
    }

    /// `fixed` has the numbers and the values of some sizes. The others take what is left of the budget, in a random order.
    fn add(
        &mut self,
        asked: &Asked,
        fixed: &[(usize, usize)],
        spread: Spread,
        (data, input): (Data, usize),
    ) {
        let budget = if data == Data::Normal {
            self.budget
        } else {
            self.budget / HARD_SHARE
        };
        let mut sizes: Vec<_> = asked
            .ranges
            .iter()
            .map(|(name, range)| (name.clone(), *range.start()))
            .collect();
        let mut free: Vec<_> = (0..sizes.len()).collect();
        for &(number, value) in fixed {
            let needed = asked.needed_for(number, value);
            let cost = product(needed.iter().map(|size| size.value).chain([value]));
            if cost <= budget.saturating_mul(DEPENDENT_EXCESS) {
                let needed_value = |name: &str| needed.iter().find(|size| size.name == name);
                free.retain(|&at| {
                    needed_value(&sizes[at].0)
                        .map(|size| sizes[at].1 = size.value)
                        .is_none()
                });
            }
            sizes[number].1 = value;
            free.retain(|&at| at != number);
        }
        while !free.is_empty() {
            let number = free.swap_remove((self.draw() * free.len() as f64) as usize);
            let (least, most) = asked.ranges[number].1.clone().into_inner();
            let growth = sizes
                .iter()
                .fold(budget as f64, |room, &(_, size)| room / size.max(1) as f64);
            // The first to be drawn leaves some room for the others.
            let growth = growth.powf(2.0 / (free.len() + 2) as f64);
            let most = most.min((least.max(1) as f64 * growth) as usize);
            let choices = most.saturating_sub(least) as f64 + 1.0;
            let step = match spread {
                Spread::Logarithmic => (choices + 1.0).powf(self.draw()) - 1.0,
                Spread::Uniform => choices * self.draw(),
            };
            sizes[number].1 = least.saturating_add(step as usize);
        }
        // Short seeds are easier to read, and these still differ between checks.
        let seed = (self.draw() * 1e6) as u64;
        self.pending.push_back(Plan {
            sizes,
            data,
            input,
            seed,
        });
    }

    /// From 0 up to but not including 1.
    fn draw(&mut self) -> f64 {
        self.draws += 1;
        (random_bits(random_bits(self.seed, 0), self.draws) >> 11) as f64 / (1u64 << 53) as f64
    }
}
