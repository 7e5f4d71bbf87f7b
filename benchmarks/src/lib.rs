//! What the benchmarks share.

use std::error::Error;
use std::process::{Command, Stdio};
use std::time::Instant;

/// A result with any error.
pub type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;
/// Runs one round and returns its cost.
pub type Contender<'a> = Box<dyn FnMut() -> Result<f64> + 'a>;

/// Few enough launches that the queue never fills, so the time is the host's and not the device's.
pub const BATCH: u32 = 200;

/// Each contender's median cost. They take turns in every round, so that drift hits all alike.
pub fn medians(rounds: usize, contenders: &mut [Contender<'_>]) -> Result<Vec<f64>> {
    let mut costs = vec![Vec::new(); contenders.len()];
    for round in 0..rounds {
        for turn in 0..contenders.len() {
            let index = (round + turn) % contenders.len();
            costs[index].push(contenders[index]()?);
        }
    }
    let median = |mut costs: Vec<f64>| *costs.select_nth_unstable_by(rounds / 2, f64::total_cmp).1;
    Ok(costs.into_iter().map(median).collect())
}

/// Nanoseconds per launch, not counting the wait that follows.
pub fn batch(mut launch: impl FnMut() -> Result, wait: impl FnOnce() -> Result) -> Result<f64> {
    // The first one pays for the change from the last contender's stream.
    launch()?;
    let start = Instant::now();
    (0..BATCH).try_for_each(|_| launch())?;
    let elapsed = start.elapsed();
    wait()?;
    Ok(elapsed.as_secs_f64() * 1e9 / f64::from(BATCH))
}

/// Seconds for each call, with the wait for all of them.
pub fn to_the_end(
    calls: u32,
    mut call: impl FnMut() -> Result,
    wait: impl FnOnce() -> Result,
) -> Result<f64> {
    let start = Instant::now();
    (0..calls).try_for_each(|_| call())?;
    wait()?;
    Ok(start.elapsed().as_secs_f64() / f64::from(calls))
}

/// Runs the text `script` with the program `python`, and returns what it prints.
pub fn run_python(python: &str, script: &str, args: &[String]) -> Result<String> {
    // torch.compile reads the source of its functions, so it needs a file.
    let file = tempfile::Builder::new().suffix(".py").tempfile()?;
    std::fs::write(&file, script)?;
    let output = Command::new(python)
        .arg(file.path())
        .args(args)
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| format!("cannot run {python}: {error}"))?;
    if !output.status.success() {
        return Err(format!("the Python baselines failed: {}", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
