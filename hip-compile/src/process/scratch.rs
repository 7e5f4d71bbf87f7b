//! A folder for one compilation, and the commands that run in it.
//!
//! Both belong to a second process, the keeper in `helper/keeper.c`. So they go away even when this
//! one is killed, and it does not matter what the application does about `SIGCHLD`.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{self, Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;
use std::{env, fmt};

use super::loaded;
use crate::{Deadline, records};

const HELPER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/helper"));
/// AMD's compiler prints its IR.
const MAX_PRINTED_BYTES: u64 = 256 << 20;
/// They start a profiler or a sanitizer that is meant for the application.
pub const TOOL_VARIABLES: [&str; 3] = ["LD_PRELOAD", "ROCP_TOOL_LIBRARIES", "HSA_TOOLS_LIB"];
/// How long the keeper may take to clean up, before it is left to finish alone.
const CLEAN_UP: Duration = Duration::from_secs(10);

/// An empty folder in `TMPDIR`. Dropping it stops its commands and removes it.
pub struct Scratch {
    folder: PathBuf,
    keeper: Child,
    socket: UnixStream,
    deadline: Deadline,
}

/// How a command ended.
pub struct Ending {
    /// Its status.
    pub status: ExitStatus,
    /// Its standard output and standard error.
    pub printed: String,
}

pub(crate) fn during(action: impl fmt::Display) -> impl FnOnce(io::Error) -> io::Error {
    move |cause| io::Error::new(cause.kind(), format!("{action}: {cause}"))
}

/// The command that starts the helper from this descriptor, with this process's own loader and C
/// library. An install that needs newer ones than the system's works only with those.
fn helper_at(descriptor: u8) -> io::Result<Command> {
    let loader = loaded::file_named(&["ld-linux", "ld-musl", "ld64.so", "ld.so", "ld-2."]);
    let loader = loader.ok_or_else(|| {
        io::Error::other("this program is statically linked, so it has no dynamic loader")
    })?;
    let c_library = loaded::file_named(&["libc.so", "libc-2."]).unwrap_or_else(|| loader.clone());
    let mut folders = OsString::from(c_library.parent().unwrap_or(&c_library));
    if let Some(more) = env::var_os("LD_LIBRARY_PATH").filter(|more| !more.is_empty()) {
        folders.extend([OsStr::new(":"), &more]);
    }
    let mut command = Command::new(loader);
    command.arg("--library-path").arg(folders);
    command.arg(format!("/proc/self/fd/{descriptor}"));
    Ok(command)
}

/// Where the application has closed its standard output, a new descriptor gets that number and
/// would receive all that it prints.
fn above_standard_streams(descriptor: impl AsFd) -> io::Result<OwnedFd> {
    descriptor.as_fd().try_clone_to_owned()
}

/// A file in memory needs no folder from which programs may run.
fn helper_image() -> io::Result<File> {
    // SAFETY: the name ends in NUL.
    let mut image = match unsafe { libc::memfd_create(c"hip-rs".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => return Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, and nothing else owns it.
        new => File::from(above_standard_streams(unsafe {
            OwnedFd::from_raw_fd(new)
        })?),
    };
    image.write_all(HELPER)?;
    Ok(image)
}

impl Scratch {
    /// Starts a keeper. No command will run past `deadline`.
    pub fn new(deadline: Deadline) -> io::Result<Self> {
        let parent = Some(env::temp_dir()).filter(|folder| !folder.as_os_str().is_empty());
        let parent = path::absolute(parent.unwrap_or_else(|| "/tmp".into()))?;
        let mut scratch = Self::start(&parent, deadline)
            .map_err(during("cannot start the compiler's process"))?;
        let folder = scratch.answer()?.map_err(during(format_args!(
            "cannot make a folder to compile in under {} (see TMPDIR)",
            parent.display()
        )))?;
        scratch.folder = OsString::from_vec(folder).into();
        Ok(scratch)
    }

    fn start(parent: &Path, deadline: Deadline) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let (ours, theirs) = (
            above_standard_streams(ours)?,
            above_standard_streams(theirs)?,
        );
        let mut keeper = helper_at(0)?;
        let keeper = (TOOL_VARIABLES.iter().fold(&mut keeper, Command::env_remove))
            .arg("keep")
            .arg(parent)
            .stdin(helper_image()?)
            .stdout(theirs)
            .stderr(File::options().write(true).open("/dev/null")?)
            // A signal to the application's whole group must not reach it.
            .process_group(0)
            .spawn()?;
        Ok(Self {
            folder: PathBuf::new(),
            keeper,
            socket: ours.into(),
            deadline,
        })
    }

    /// The folder, which is also the commands' `TMPDIR`.
    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// The helper program, as a command for [`run`](Self::run).
    pub(crate) fn helper() -> io::Result<Command> {
        helper_at(3)
    }

    /// Runs a command's program, with its arguments and added variables, and waits for its end.
    pub fn run(&mut self, command: &Command) -> io::Result<Ending> {
        let mut request = Vec::new();
        for (name, value) in command.get_envs() {
            let setting = [name, value.unwrap_or_default()].join(OsStr::new("="));
            records::push(&mut request, b'e', setting.as_bytes());
        }
        for word in [command.get_program()]
            .into_iter()
            .chain(command.get_args())
        {
            records::push(&mut request, b'w', word.as_bytes());
        }
        records::push(&mut request, b'r', []);
        (self.socket.write_all(&request)).map_err(during("the compiler's process is gone"))?;

        let program = command.get_program().display();
        let status = self
            .answer()?
            .map_err(during(format_args!("cannot run {program}")))?;
        let mut printed = Vec::new();
        File::open(self.folder.join("printed"))?
            .take(MAX_PRINTED_BYTES)
            .read_to_end(&mut printed)?;
        Ok(Ending {
            status: ExitStatus::from_raw(integer(&status)?),
            printed: String::from_utf8_lossy(&printed).into_owned(),
        })
    }

    /// The keeper's next record. The inner error is one that the keeper met.
    fn answer(&mut self) -> io::Result<io::Result<Vec<u8>>> {
        let mut received = Vec::new();
        loop {
            match records::iter(&received).next() {
                Some((b'x', code)) => return Ok(Err(io::Error::from_raw_os_error(integer(code)?))),
                Some((_, bytes)) => return Ok(Ok(bytes.to_vec())),
                None => {}
            }
            self.socket.set_read_timeout(Some(self.deadline.left()?))?;
            let mut piece = [0; 512];
            match self.socket.read(&mut piece) {
                Ok(0) => {
                    return Err(io::Error::other(
                        "the compiler's process was killed, or could not start from /proc/self/fd",
                    ));
                }
                Ok(length) => received.extend(&piece[..length]),
                Err(error) => match error.kind() {
                    io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted => {}
                    _ => return Err(error),
                },
            }
        }
    }
}

fn integer(bytes: &[u8]) -> io::Result<i32> {
    Ok(i32::from_ne_bytes(
        bytes.try_into().map_err(io::Error::other)?,
    ))
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let has_ended = (self.socket.shutdown(Shutdown::Write))
            .and_then(|()| self.socket.set_read_timeout(Some(CLEAN_UP)))
            .and_then(|()| self.socket.read_to_end(&mut Vec::new()));
        if !has_ended.is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
            // It is an error only if the application has reaped the keeper.
            let _ = self.keeper.wait();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        command
    }

    #[test]
    fn commands_report_their_end_and_the_folder_goes() {
        let mut scratch = Scratch::new(Deadline::after(Duration::MAX)).unwrap();
        let script = "mkdir -p $TMPDIR/a/b; echo $WORD; echo two >&2; exit 3";
        let ending = scratch.run(shell(script).env("WORD", "one")).unwrap();
        assert_eq!(
            (ending.status.code(), &*ending.printed),
            (Some(3), "one\ntwo\n")
        );
        let ending = scratch.run(&shell("kill -SEGV $$")).unwrap();
        assert_eq!(ending.status.signal(), Some(libc::SIGSEGV));
        let error = scratch.run(&Command::new("no-such-program")).err().unwrap();
        assert_eq!(error.kind(), io::ErrorKind::NotFound);

        let folder = scratch.path().to_owned();
        assert!(folder.join("a/b").is_dir());
        drop(scratch);
        assert!(!folder.exists());
    }

    #[test]
    fn the_deadline_stops_all_that_a_command_started() {
        let note = tempfile::NamedTempFile::new().unwrap();
        let mut scratch = Scratch::new(Deadline::after(Duration::from_secs(2))).unwrap();
        let mut command = shell("sleep 1000 & echo $! > $0; wait");
        let error = scratch.run(command.arg(note.path())).err().unwrap();
        assert_eq!(error.kind(), io::ErrorKind::TimedOut);
        drop(scratch);
        let sleeper = std::fs::read_to_string(note.path()).unwrap();
        assert!(!Path::new("/proc").join(sleeper.trim()).exists());
    }
}
