//! Runs ROCm's hiprtc in a process of its own, through `helper/hiprtc.c`.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::{env, fs, io};

use super::loaded;
use super::scratch::{Scratch, during};
use crate::{Deadline, Error, Output, Program, depfile, records, types};

/// ROCm's compiler, as this process has loaded it.
pub struct Hiprtc<'a> {
    /// The file that holds hiprtc.
    pub library: &'a Path,
    /// The file that holds comgr.
    pub comgr: &'a Path,
    /// Is told of each call that returned, and gives the name of its status.
    pub report: fn(&Call<'_>) -> String,
}

/// A call of hiprtc.
pub struct Call<'a> {
    /// The function's name.
    pub function: &'a str,
    /// The arguments, as a trace shows them.
    pub arguments: &'a str,
    /// The `hiprtcResult`.
    pub status: i32,
    /// How long it took.
    pub nanoseconds: u64,
}

impl<'a> Call<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let mut parts = line.split('\t');
        Some(Self {
            function: parts.next()?,
            arguments: parts.next()?,
            status: parts.next()?.parse().ok()?,
            nanoseconds: parts.next()?.parse().ok()?,
        })
    }
}

/// Has the helper load the very files that this process has.
fn load(job: &mut Vec<u8>, tag: u8, library: &Path) {
    for file in loaded::with_dependencies(library) {
        records::push(job, b'L', file.as_os_str().as_bytes());
    }
    records::push(job, tag, library.as_os_str().as_bytes());
}

impl Hiprtc<'_> {
    /// Compiles `program`.
    pub fn compile(&self, program: &Program, deadline: Deadline) -> Result<Output, Error> {
        let mut job = self.job();
        let mut add = |tag, bytes: &[u8]| records::push(&mut job, tag, bytes);
        add(b's', program.source.to_bytes());
        if program.relocatable {
            add(b'B', &[]);
        }
        for (name, text) in &program.headers {
            add(b'n', name.to_bytes());
            add(b't', text.to_bytes());
        }
        program
            .options
            .iter()
            .for_each(|option| add(b'o', option.to_bytes()));
        program
            .name_expressions
            .iter()
            .for_each(|name| add(b'e', name.to_bytes()));
        self.run(job, Scratch::helper().map_err(Error::Io)?, deadline)
    }

    /// Links bitcode for a device of the loaded `runtime`.
    pub fn link(
        &self,
        runtime: &Path,
        device: usize,
        objects: &[&[u8]],
        deadline: Deadline,
    ) -> Result<Output, Error> {
        let mut job = self.job();
        load(&mut job, b'R', runtime);
        records::push(&mut job, b'd', device.to_string());
        objects
            .iter()
            .for_each(|object| records::push(&mut job, b'b', object));
        // The linker opens the device, which a preloaded library may provide, as an emulator's does.
        let preloaded = env::var("LD_PRELOAD").unwrap_or_default();
        let kept: Vec<_> = preloaded
            .split([':', ' '])
            .filter(|file| !file.contains("rocprof"))
            .collect();
        let mut command = Scratch::helper().map_err(Error::Io)?;
        command.env("LD_PRELOAD", kept.join(":"));
        self.run(job, command, deadline)
    }

    fn job(&self) -> Vec<u8> {
        let mut job = Vec::new();
        load(&mut job, b'L', self.comgr);
        load(&mut job, b'C', self.library);
        job
    }

    fn run(
        &self,
        mut job: Vec<u8>,
        mut command: Command,
        deadline: Deadline,
    ) -> Result<Output, Error> {
        let mut scratch = Scratch::new(deadline).map_err(Error::Io)?;
        let folder = scratch.path().to_owned();
        let cannot_write = |cause| {
            let writing = format_args!(
                "the compiler cannot write in {} (see TMPDIR)",
                folder.display()
            );
            Error::Io(during(writing)(cause))
        };
        let rule = folder.join("rule");
        depfile::options(&rule).for_each(|option| records::push(&mut job, b'o', option.as_bytes()));
        fs::write(folder.join("job"), job).map_err(cannot_write)?;
        command
            .arg("hiprtc")
            .arg(folder.join("job"))
            .arg(folder.join("reply"));
        // comgr's own cache stays on disk, and a hit in it would give no types.
        command.env("AMD_COMGR_CACHE", "0");
        let ending = scratch.run(&command).map_err(Error::Io)?;
        if let Some(code @ (libc::ENOSPC | libc::EDQUOT)) = ending.status.code() {
            return Err(cannot_write(io::Error::from_raw_os_error(code)));
        }

        let mut output = Output::default();
        let (mut has_started, mut verdict) = (false, None);
        for (tag, bytes) in records::iter(&fs::read(folder.join("reply")).unwrap_or_default()) {
            let text = || String::from_utf8_lossy(bytes);
            match tag {
                b'l' => output.log = text().trim_end_matches('\0').to_owned(),
                b'b' => output.binary = bytes.to_vec(),
                b'y' => output.symbols.push(text().into_owned()),
                b'c' => {
                    has_started = true;
                    let failure = Call::parse(&text()).and_then(|call| {
                        let status = (self.report)(&call);
                        (call.status != 0)
                            .then(|| format!("{} failed with {status}", call.function))
                    });
                    output.failure = output.failure.or(failure);
                }
                _ => verdict = Some(tag == b'+'),
            }
        }
        // The linker only prints.
        output.log += &ending.printed;
        output.failure = match verdict {
            Some(true) => None,
            Some(false) => output.failure.or(Some("hiprtc gave no result".to_owned())),
            None => {
                types::ir::take_signatures(&mut output.log);
                return Err(how_it_ended(ending.status, has_started, output.log));
            }
        };
        output.files = depfile::read(&rule);
        Ok(output)
    }
}

fn how_it_ended(status: ExitStatus, has_started: bool, log: String) -> Error {
    let by_machine =
        |cause: &str| Error::Io(io::Error::other(format!("{cause}\n{log}").trim_end()));
    let end = match (status.signal(), status.code()) {
        (Some(libc::SIGKILL), _) => {
            return by_machine("hiprtc was killed, perhaps for want of memory");
        }
        _ if env::current_dir().is_err() => {
            return by_machine("hiprtc needs a working folder, and this program's is gone");
        }
        (Some(signal), _) => format!("crashed with signal {signal}"),
        (None, Some(0)) => return by_machine("hiprtc's result is incomplete"),
        _ if !has_started => return by_machine("hiprtc could not start"),
        _ => "exited".to_owned(),
    };
    let cause = format!("hiprtc {end} over this target, an option or the source");
    Error::Compile { cause, log }
}
