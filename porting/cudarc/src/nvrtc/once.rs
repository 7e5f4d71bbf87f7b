//! One compilation for all threads that want it at once, with a word to the user if it is slow.

use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use hip_compile::cuda::Source;
use hip_safe::rtc::Compiler;
use hip_safe::{Code, Device, Result};
use parking_lot::Mutex;

const LONG: Duration = Duration::from_secs(2);

struct Job {
    source: String,
    target: &'static str,
    outcome: OnceLock<Result<Code>>,
}

/// A finished job leaves, since only the disk cache notices when an included file changes.
static RUNNING: Mutex<Vec<Arc<Job>>> = Mutex::new(Vec::new());

pub(super) fn compile(source: &Source, device: Device) -> Result<Code> {
    let job = join(source.to_string(), &device.properties().target);
    let run = || {
        let _notice = announce_if_slow(&source.name, job.target);
        let outcome = Compiler::from(source).compile_for(device);
        RUNNING.lock().retain(|other| !Arc::ptr_eq(other, &job));
        outcome
    };
    job.outcome.get_or_init(run).clone()
}

fn join(source: String, target: &'static str) -> Arc<Job> {
    let mut running = RUNNING.lock();
    let same = |job: &&Arc<Job>| job.target == target && job.source == source;
    running.iter().find(same).cloned().unwrap_or_else(|| {
        let job = Arc::new(Job {
            source,
            target,
            outcome: OnceLock::new(),
        });
        running.push(job.clone());
        job
    })
}

/// Prints a line unless the result is dropped soon.
fn announce_if_slow(name: &str, target: &str) -> mpsc::Sender<()> {
    let line =
        format!("cudarc: compiling {name} for {target}; later runs take it from the cache\n");
    let (sender, done) = mpsc::channel();
    // The line is a courtesy, so neither a missing thread nor a closed stderr is an error.
    _ = thread::Builder::new().spawn(move || {
        if done.recv_timeout(LONG) == Err(RecvTimeoutError::Timeout) {
            _ = io::stderr().write_all(line.as_bytes());
        }
    });
    sender
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_source_for_the_same_target_shares_a_job() {
        let first = join("a".into(), "gfx942");
        for (source, target, is_shared) in [
            ("a", "gfx942", true),
            ("b", "gfx942", false),
            ("a", "gfx1100", false),
        ] {
            assert_eq!(Arc::ptr_eq(&first, &join(source.into(), target)), is_shared);
        }
    }
}
