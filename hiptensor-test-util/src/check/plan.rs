//! All that makes one case, and its text for a replay.

use std::fmt;

use super::{Data, invalid};
use crate::Result;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Plan {
    /// A size that is not here takes the least of its range, and any other the nearest in it.
    pub sizes: Vec<(String, usize)>,
    pub data: Data,
    /// The number of the input that gets `data`. The others get normal values.
    pub input: usize,
    pub seed: u64,
}

impl Plan {
    pub fn size(&self, name: &str) -> Option<usize> {
        self.sizes
            .iter()
            .find(|(known, _)| known == name)
            .map(|&(_, size)| size)
    }

    /// Whether the text of a plan can hold a size of this name.
    pub fn can_name(name: &str) -> bool {
        !name.is_empty()
            && name.trim() == name
            && name
                .chars()
                .all(|letter| letter.is_alphanumeric() || " _-".contains(letter))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let mut plan = Self::default();
        for part in text
            .split(',')
            .map(str::trim)
            .filter(|part| !part.is_empty())
        {
            plan.read(part).ok_or_else(|| {
                let example = r#""n=33", "seed 7" or "large data in input 0""#;
                invalid(format!(
                    "cannot replay {part:?}: each part of a case is like {example}, and comes once"
                ))
            })?;
        }
        Ok(plan)
    }

    fn read(&mut self, part: &str) -> Option<()> {
        if let Some((name, size)) = part.split_once('=') {
            let name = Some(name.trim()).filter(|name| self.size(name).is_none())?;
            self.sizes
                .push((name.to_owned(), size.trim().parse().ok()?));
        } else if let Some(seed) = part.strip_prefix("seed ") {
            self.seed = seed.trim().parse().ok()?;
        } else {
            let (data, input) = part.split_once(" in input ")?;
            self.data = *Data::ALL.iter().find(|known| known.to_string() == data)?;
            self.input = input.trim().parse().ok()?;
        }
        Some(())
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, size) in &self.sizes {
            write!(f, "{name}={size}, ")?;
        }
        if self.data != Data::Normal {
            write!(f, "{} in input {}, ", self.data, self.input)?;
        }
        write!(f, "seed {}", self.seed)
    }
}
