//! Times fills and comparisons beside the least work that could do their job, and beside PyTorch
//! and NumPy. It prints Markdown tables of medians, in microseconds.

mod device;
mod host;
mod paths;

use std::collections::HashMap;
use std::time::Instant;

use clap::Parser;

use benchmarks::Result;

/// Times fills and comparisons
#[derive(Parser)]
struct Options {
    /// Device tensors have 2 to this power of elements
    #[arg(long, default_value_t = 28, value_parser = clap::value_parser!(u32).range(13..32))]
    device_log2: u32,
    /// Host tensors have 2 to this power of elements
    #[arg(long, default_value_t = 26, value_parser = clap::value_parser!(u32).range(13..32))]
    host_log2: u32,
    /// A Python with PyTorch and NumPy, to time those as well
    #[arg(long)]
    python: Option<String>,
}

/// Rows of times, with a column for each type.
#[derive(Default)]
struct Table {
    columns: Vec<String>,
    rows: Vec<(&'static str, HashMap<String, String>)>,
}

impl Table {
    fn column(&mut self, name: impl ToString) {
        self.columns.push(name.to_string());
    }

    /// Adds a time to the last column, with its ratio to another.
    fn add(&mut self, row: &'static str, time: f64, baseline: f64) {
        if !self.rows.iter().any(|(name, _)| *name == row) {
            self.rows.push((row, HashMap::new()));
        }
        let cells = self.rows.iter_mut().find(|(name, _)| *name == row);
        if let (Some((_, cells)), Some(column)) = (cells, self.columns.last()) {
            cells.insert(
                column.clone(),
                format!("{time:.1} ({:.2}×)", time / baseline),
            );
        }
    }

    fn print(&self, title: &str) {
        println!("\n| {title} | {} |", self.columns.join(" | "));
        println!("|---|{}", "---|".repeat(self.columns.len()));
        for (row, cells) in &self.rows {
            let cell = |column| cells.get(column).map_or("", String::as_str);
            let cells: Vec<_> = self.columns.iter().map(cell).collect();
            println!("| {row} | {} |", cells.join(" | "));
        }
    }
}

/// The times that `baselines.py` measured, by method and type.
#[derive(Default)]
struct Baselines(HashMap<String, f64>);

impl Baselines {
    fn measure(python: &str, options: &Options) -> Result<Self> {
        let sizes = [options.device_log2, options.host_log2].map(|power| power.to_string());
        let text = benchmarks::run_python(python, include_str!("../../../baselines.py"), &sizes)?;
        let lines = text.lines().filter_map(|line| line.rsplit_once('\t'));
        let times = lines.map(|(key, time)| Ok((key.to_owned(), time.parse()?)));
        Ok(Self(times.collect::<Result<_>>()?))
    }

    /// Adds a method's time for the table's last column, if there is one.
    fn add_to(&self, table: &mut Table, method: &'static str, baseline: f64) {
        let key = table
            .columns
            .last()
            .map(|column| format!("{method}\t{column}"));
        if let Some(&time) = key.and_then(|key| self.0.get(&key)) {
            table.add(method, time, baseline);
        }
    }
}

/// The median of `runs` samples, after two that warm up.
fn median(runs: usize, mut sample: impl FnMut() -> Result<f64>) -> Result<f64> {
    sample()?;
    sample()?;
    Ok(benchmarks::medians(runs, &mut [Box::new(sample)])?[0])
}

/// The median time of a call by the host's clock.
fn wall_time(runs: usize, mut call: impl FnMut() -> Result<()>) -> Result<f64> {
    median(runs, || {
        let start = Instant::now();
        call()?;
        Ok(start.elapsed().as_secs_f64() * 1e6)
    })
}

fn main() -> Result<()> {
    let options = Options::parse();
    let baselines = match &options.python {
        Some(python) => Baselines::measure(python, &options)?,
        None => Baselines::default(),
    };
    device::run(options.device_log2, &baselines)?;
    paths::run(options.device_log2, &baselines)?;
    host::run(options.host_log2, &baselines)
}
