//! `hiprs compare`.

mod blocks;
mod files;
mod map;
mod options;
mod pair;
mod summary;
mod walk;
mod widen;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use self::files::TensorFile;
pub use self::options::Options;
use self::pair::Pair;
pub use self::summary::Summary;
use self::summary::{Map, Verdict};
use crate::output::save;

/// The two files, and how to compare them.
struct Job<'a> {
    options: &'a Options,
    files: [TensorFile; 2],
    progress: ProgressBar,
}

pub fn run(options: &Options) -> Result<Summary> {
    let style = "{wide_bar} {bytes} of {total_bytes}, {eta} left";
    let mut job = Job {
        options,
        files: [
            TensorFile::open(&options.result, options.raw_types(0))?,
            TensorFile::open(&options.reference, options.raw_types(1))?,
        ],
        progress: ProgressBar::new(0)
            .with_style(ProgressStyle::with_template(style)?)
            .with_finish(ProgressFinish::AndClear),
    };
    let (names, [only_in_result, only_in_reference]) = job.match_names()?;
    let bytes = |name: &Option<String>| {
        job.files
            .iter()
            .map(|it| it.bytes(name.as_deref()))
            .fold(0, u64::saturating_add)
    };
    job.progress
        .set_length(names.iter().map(bytes).fold(0, u64::saturating_add));

    let is_only_one = names.len() == 1 && only_in_result.len() + only_in_reference.len() == 0;
    let mut tensors = Vec::new();
    for name in names {
        let compare = |pair: Pair<'_>| Ok((pair.types(), pair.compare()?));
        let mut outcome = job.pair(name.as_deref()).and_then(compare);
        if is_only_one {
            outcome = Ok(outcome?);
        }
        tensors.push(Verdict::new(name, outcome));
    }
    let map = options.map.as_deref().map(|path| job.draw(&tensors, path));
    Ok(Summary {
        map: map.map(|it| it.map_err(|error| format!("{error:#}"))),
        tensors,
        only_in_result,
        only_in_reference,
        ignores_missing: options.ignore_missing,
    })
}

/// The tensors to compare, of which two .npy files have one with no name, and those that only one side has.
type Names = (Vec<Option<String>>, [Vec<String>; 2]);

impl Job<'_> {
    fn match_names(&self) -> Result<Names> {
        let wanted: BTreeSet<_> = self.options.tensors.iter().map(String::as_str).collect();
        let held = self.files.each_ref().map(TensorFile::names);
        for name in &wanted {
            let is_held = held.iter().flatten().any(|names| names.contains(name));
            ensure!(is_held, "neither file has a tensor called {name:?}");
        }
        let chosen =
            held.map(|names| names.map(|it| if wanted.is_empty() { it } else { &it & &wanted }));
        let owned = |names: BTreeSet<&str>| Vec::from_iter(names.into_iter().map(str::to_owned));
        let (both, alone) = match chosen {
            [None, None] => return Ok((vec![None], Default::default())),
            [Some(names), None] | [None, Some(names)] if names.len() == 1 => {
                (names, Default::default())
            }
            [Some(names), None] | [None, Some(names)] => bail!(
                "a .npy file holds one tensor and the other file {}; choose one with --tensor{}",
                names.len(),
                names
                    .first()
                    .map(|name| format!(", such as {name:?}"))
                    .unwrap_or_default()
            ),
            [Some(a), Some(b)] => (&a & &b, [&a - &b, &b - &a]),
        };
        let fails = !self.options.ignore_missing && alone.iter().any(|names| !names.is_empty());
        ensure!(
            fails || !both.is_empty(),
            "the files have no tensor in common"
        );
        Ok((
            owned(both).into_iter().map(Some).collect(),
            alone.map(owned),
        ))
    }

    fn pair(&mut self, name: Option<&str>) -> Result<Pair<'_>> {
        let [result, reference] = &mut self.files;
        let tensors = [result.tensor(name)?, reference.tensor(name)?];
        Pair::new(tensors, self.options.comparison(), &self.progress)
    }

    /// Draws the tensor with the most mismatches, or else the one nearest to its limit.
    fn draw(&mut self, tensors: &[Verdict], path: &Path) -> Result<Map> {
        let reports = tensors
            .iter()
            .filter_map(|it| Some((&it.name, it.report()?)));
        let ranked = reports
            .filter(|(_, report)| report.compared() > 0)
            .map(|(name, report)| {
                let nearness = report.max_error() / report.tolerance().max(f64::MIN_POSITIVE);
                ((report.mismatches(), nearness.to_bits()), name)
            });
        let (_, name) = ranked
            .max()
            .context("no elements were compared, so there is no map")?;
        self.files
            .iter()
            .for_each(|it| self.progress.inc_length(it.bytes(name.as_deref())));
        let picture = self.pair(name.as_deref())?.draw()?;
        save(
            path,
            &picture.png()?,
            &[&self.options.result, &self.options.reference],
        )?;
        Ok(Map {
            file: path.display().to_string(),
            tensor: name.clone(),
            legend: picture.to_string(),
        })
    }
}
