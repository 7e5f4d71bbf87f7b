//! `hiprs compare`.

mod blocks;
mod files;
mod map;
mod names;
mod options;
mod pair;
mod summary;
mod walk;
mod widen;

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use self::files::TensorFile;
use self::names::Names;
pub use self::options::Options;
use self::pair::Pair;
pub use self::summary::Summary;
use self::summary::{Compared, Map, Verdict};
use crate::save;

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
    if let Some(path) = &options.map {
        save::check(path, job.files.iter().flat_map(TensorFile::paths))?;
    }
    let names = Names::of(&job.files, options)?;
    let bytes = |name: &Option<String>| {
        job.files
            .iter()
            .map(|file| file.bytes(name.as_deref()))
            .fold(0, u64::saturating_add)
    };
    job.progress.set_length(
        names
            .compared
            .iter()
            .map(bytes)
            .fold(0, u64::saturating_add),
    );

    let is_only_one = names.compared.len() == 1 && names.alone.iter().all(Vec::is_empty);
    let mut tensors = Vec::new();
    for name in &names.compared {
        let mut outcome = job.compare(name.as_deref());
        if is_only_one {
            outcome = Ok(outcome?);
        }
        tensors.push(Verdict::new(name.clone(), outcome));
    }
    let map = options.map.as_deref().map(|path| job.draw(&tensors, path));
    Ok(Summary {
        map: map.map(|result| result.map_err(|error| format!("{error:#}"))),
        tensors,
        names,
        ignores_missing: options.ignore_missing,
    })
}

impl Job<'_> {
    fn compare(&mut self, name: Option<&str>) -> Result<Compared> {
        let options = self.options;
        let pair = self.pair(name)?;
        let (types, nothing_seen) = (pair.stored_types(), pair.nothing_seen(options)?);
        let mut pass = pair.compare(nothing_seen)?;
        let (report, largest_difference) = loop {
            match pass {
                ControlFlow::Break(outcome) => break outcome,
                ControlFlow::Continue(next) => pass = self.pair_again(name)?.compare(next)?,
            }
        };
        Ok(Compared {
            types,
            is_limit_withheld: options.withholds_limit_from(types),
            report,
            largest_difference,
        })
    }

    fn pair(&mut self, name: Option<&str>) -> Result<Pair<'_>> {
        let [result, reference] = &mut self.files;
        let tensors = [result.tensor(name)?, reference.tensor(name)?];
        Pair::new(tensors, &self.progress)
    }

    /// For a reading that the progress did not count on.
    fn pair_again(&mut self, name: Option<&str>) -> Result<Pair<'_>> {
        for file in &self.files {
            self.progress.inc_length(file.bytes(name));
        }
        self.pair(name)
    }

    /// Draws the tensor with the most mismatches, or else the one nearest to its limit. With no
    /// elements there is nothing to draw.
    fn draw(&mut self, tensors: &[Verdict], path: &Path) -> Result<Option<Map>> {
        let all = tensors
            .iter()
            .filter_map(|verdict| Some((&verdict.name, verdict.compared()?)));
        let ranked = all
            .filter(|(_, compared)| compared.report.compared() > 0)
            .map(|(name, compared)| {
                let (report, difference) = (
                    &compared.report,
                    compared.largest_difference.map(f64::to_bits),
                );
                let nearness = report.max_error() / report.tolerance().max(f64::MIN_POSITIVE);
                (
                    (report.mismatches(), nearness.to_bits(), difference),
                    name,
                    report,
                )
            });
        let Some((_, name, report)) = ranked.max_by_key(|&(rank, name, _)| (rank, name)) else {
            return Ok(None);
        };
        let picture = self.pair_again(name.as_deref())?.draw(report)?;
        save::write(path, &picture.png()?)?;
        Ok(Some(Map {
            file: path.display().to_string(),
            tensor: name.clone(),
            legend: picture.to_string(),
            is_on_standard_output: save::is_standard_output(path),
        }))
    }
}
