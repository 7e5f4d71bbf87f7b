//! What the closure has asked for, in one run and over all runs.

use std::ops::RangeInclusive;

/// A size that the closure got in one run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Size {
    pub name: String,
    pub range: RangeInclusive<usize>,
    pub value: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Asked {
    /// A range may depend on other sizes, so each of these holds all that it has been.
    pub ranges: Vec<(String, RangeInclusive<usize>)>,
    pub inputs: usize,
    runs: Vec<Vec<Size>>,
}

impl Asked {
    pub fn add_run(&mut self, sizes: &[Size], inputs: usize) {
        self.inputs = self.inputs.max(inputs);
        for Size { name, range, .. } in sizes {
            match self.ranges.iter_mut().find(|(known, _)| known == name) {
                Some((_, known)) => {
                    *known = *known.start().min(range.start())..=*known.end().max(range.end())
                }
                None => self.ranges.push((name.clone(), range.clone())),
            }
        }
        self.runs.push(sizes.to_vec());
    }

    /// The sizes that the one with this number needs in order to have `value`: the smallest that came
    /// before it in a run that allowed the value. It needs none if every run did.
    pub fn needed_for(&self, number: usize, value: usize) -> &[Size] {
        let allows =
            |size: &Size| size.name == self.ranges[number].0 && size.range.contains(&value);
        let earlier: Vec<_> = (self.runs.iter())
            .filter_map(|run| Some(&run[..run.iter().position(allows)?]))
            .collect();
        if earlier.len() == self.runs.len() {
            return &[];
        }
        let cost = |sizes: &&[Size]| product(sizes.iter().map(|size| size.value));
        earlier.into_iter().min_by_key(cost).unwrap_or_default()
    }
}

/// What sizes take of the budget.
pub(super) fn product(sizes: impl IntoIterator<Item = usize>) -> usize {
    (sizes.into_iter()).fold(1, |product, size| product.saturating_mul(size.max(1)))
}
