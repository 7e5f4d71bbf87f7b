//! ROCm's hiprtc in a process of its own, which also reports every file that it looks for.

use std::collections::{HashMap, HashSet};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::{env, io};

use hip_backend_common::Deadline;
use hip_backend_common::rocm_compiler::{Job, Lookup, Reply};
use hiprtc_sys::{Library, hiprtcResult};

use super::program::{Output, Program};
use super::reads::Reads;
use crate::{Device, Error, ErrorKind, Result};

fn job_for(hiprtc: &Library) -> Job {
    Job::new(hiprtc.path(), hiprtc.comgr_path())
}

pub(super) fn compile(hiprtc: &Library, program: &Program, deadline: Deadline) -> Result<Output> {
    let mut job = job_for(hiprtc);
    job.compile(&program.source, program.relocatable);
    for (name, text) in &program.headers {
        job.header(name, text);
    }
    program.options.iter().for_each(|it| job.option(it));
    (program.name_expressions.iter()).for_each(|it| job.name_expression(it));
    run(&job, deadline)
}

pub(super) fn link(
    hiprtc: &Library,
    device: Device,
    objects: &[&[u8]],
    deadline: Deadline,
) -> Result<Output> {
    let mut job = job_for(hiprtc);
    let runtime = hip_sys::load().map_err(Error::not_loaded)?;
    job.link(runtime.path(), device.ordinal(), objects);
    run(&job, deadline)
}

fn run(job: &Job, deadline: Deadline) -> Result<Output> {
    let reply = job.run(deadline).map_err(|cause| match cause.kind() {
        io::ErrorKind::TimedOut => Error::caused_by(ErrorKind::TimedOut, cause),
        _ => Error::caused_by(ErrorKind::Io, cause),
    })?;
    let mut failure = None;
    for call in &reply.calls {
        let (function, status) = (&call.function, hiprtcResult(call.status as _));
        let (arguments, nanoseconds) = (&call.arguments, call.nanoseconds);
        hip_sys::trace::replay(
            format!("{function}\t{arguments}\t{status}\t{nanoseconds}").as_bytes(),
        );
        if status != hiprtcResult::HIPRTC_SUCCESS {
            failure.get_or_insert(format!("{function} failed with {status}"));
        }
    }
    let failure = match reply.succeeded {
        Some(true) => String::new(),
        Some(false) => failure.unwrap_or_else(|| "hiprtc gave no result".to_owned()),
        None => return Err(how_it_ended(&reply).with_log(&reply.log)),
    };
    Ok(Output {
        failure,
        reads: reads(&reply.lookups, &reply.scratch),
        files: (reply.lookups.iter())
            .filter(|lookup| lookup.is_read && lookup.was_found())
            .filter(|lookup| !lookup.path.starts_with(&reply.scratch))
            .map(|lookup| lookup.path.clone())
            .collect(),
        log: reply.log,
        binary: reply.binary,
        symbols: reply.symbols,
    })
}

fn how_it_ended(reply: &Reply) -> Error {
    let by_machine = |cause| Error::new(ErrorKind::Io, cause);
    let by_input = |end: &str| {
        let cause = format!("hiprtc {end} over this target, an option or the source");
        Error::new(ErrorKind::Compile, cause)
    };
    match (reply.status.signal(), reply.status.code()) {
        (Some(libc::SIGKILL), _) => by_machine("hiprtc was killed, perhaps for want of memory"),
        _ if env::current_dir().is_err() => {
            by_machine("hiprtc needs a working folder, and this program's is gone")
        }
        (Some(signal), _) => by_input(&format!("crashed with signal {signal}")),
        (None, Some(0)) => by_machine("hiprtc's result is incomplete"),
        _ if reply.calls.is_empty() => by_machine("hiprtc could not start"),
        _ => by_input("exited"),
    }
}

/// What the compiler's result depends on, unless a file has changed since it looked.
fn reads(lookups: &[Lookup], scratch: &Path) -> Option<Reads> {
    let position = |from: usize, is_it: &dyn Fn(&Lookup, &Path) -> bool| {
        let is_it = |it: &Lookup| {
            it.path
                .strip_prefix(scratch)
                .is_ok_and(|path| is_it(it, path))
        };
        Some(from + lookups[from..].iter().position(is_it)?)
    };
    // Before and after the search for headers, clang's driver tries a hundred places for tools that
    // it does not use. The search starts at comgr's own headers, and is over when an output is read.
    let start = position(0, &|_, path| path.ends_with("include"));
    let is_output = |it: &Lookup, path: &Path| {
        it.is_read && path.iter().nth(1).is_some_and(|it| it == "output")
    };
    let end = start.and_then(|start| position(start, &is_output));
    let search = start.unwrap_or(0)..end.unwrap_or(lookups.len());

    let is_systems = |path: &Path| {
        ["/proc", "/sys", "/etc"]
            .iter()
            .any(|it| path.starts_with(it))
    };
    let matters = |(index, it): &(usize, &Lookup)| {
        // A folder that is there matters only through what is sought in it.
        !it.path.starts_with(scratch)
            && !it.was_folder()
            && (search.contains(index) || it.is_read && it.was_found() && !is_systems(&it.path))
    };
    let mut reads = Reads::default();
    for (_, lookup) in lookups.iter().enumerate().filter(matters) {
        reads.add(&lookup.path);
        if !lookup.still_holds() {
            return None;
        }
    }
    // Clang looks only once in a folder that has two names, so they must go on leading to it.
    let mut names: HashMap<_, HashSet<_>> = HashMap::new();
    for folder in lookups[search].iter().filter(|it| it.was_folder()) {
        if !folder.path.starts_with(scratch) {
            names
                .entry(folder.inode())
                .or_default()
                .insert(&folder.path);
        }
    }
    for name in names.values().filter(|all| all.len() > 1).flatten() {
        reads.add_location(name);
    }
    // Clang tries the working folder for its built-in header. If that does not show as a relative
    // path, it has resolved the others too.
    if lookups.iter().all(|lookup| lookup.path.is_absolute()) {
        reads.add_location(".".as_ref());
    }
    lookups.iter().any(|lookup| lookup.is_read).then_some(reads)
}
