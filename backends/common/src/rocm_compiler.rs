//! Runs ROCm's hiprtc in a process of its own, through `helper/hiprtc.c`.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::{env, fs, io};

use crate::scratch::during;
use crate::{Deadline, Scratch, loaded, records};

/// One compilation or link.
pub struct Job(Vec<u8>);

/// What came of a [`Job`].
pub struct Reply {
    /// Whether every call succeeded. `None` if hiprtc ended its process.
    pub succeeded: Option<bool>,
    /// How the process ended.
    pub status: ExitStatus,
    /// hiprtc's log, then what the process printed. The linker only prints.
    pub log: String,
    /// The code, or the bitcode.
    pub binary: Vec<u8>,
    /// One for each name expression.
    pub symbols: Vec<String>,
    /// The hiprtc calls, in order.
    pub calls: Vec<Call>,
    /// Each file that the compiler looked for, in order.
    pub lookups: Vec<Lookup>,
    /// Where its own files were.
    pub scratch: PathBuf,
}

/// A call that returned.
pub struct Call {
    /// The function's name.
    pub function: String,
    /// The arguments, as a trace shows them.
    pub arguments: String,
    /// The `hiprtcResult`.
    pub status: i32,
    /// How long it took.
    pub nanoseconds: u64,
}

/// A path that the compiler tried.
pub struct Lookup {
    /// As the compiler spelled it.
    pub path: PathBuf,
    /// Whether it wanted the contents, and not only to know what is there.
    pub is_read: bool,
    /// The type, inode, size and time of last change of what was there, or zeros.
    stamp: [u64; 5],
}

impl Job {
    /// A job for these libraries, which this process has loaded.
    pub fn new(hiprtc: &Path, comgr: &Path) -> Self {
        let mut job = Self(Vec::new());
        job.load(b'L', comgr);
        job.load(b'C', hiprtc);
        job
    }

    fn load(&mut self, tag: u8, library: &Path) {
        for file in loaded::with_dependencies(library) {
            self.add(b'L', file.as_os_str().as_bytes());
        }
        self.add(tag, library.as_os_str().as_bytes());
    }

    fn add(&mut self, tag: u8, bytes: &[u8]) {
        records::push(&mut self.0, tag, bytes);
    }

    /// Makes it the compilation of `source`, to bitcode or to code.
    pub fn compile(&mut self, source: &CStr, to_bitcode: bool) {
        self.add(b's', source.to_bytes());
        if to_bitcode {
            self.add(b'B', &[]);
        }
    }

    /// Adds a header to a compilation.
    pub fn header(&mut self, name: &CStr, text: &CStr) {
        self.add(b'n', name.to_bytes());
        self.add(b't', text.to_bytes());
    }

    /// Adds an option to a compilation.
    pub fn option(&mut self, option: &CStr) {
        self.add(b'o', option.to_bytes());
    }

    /// Adds a name expression to a compilation.
    pub fn name_expression(&mut self, expression: &CStr) {
        self.add(b'e', expression.to_bytes());
    }

    /// Makes it the link of `objects`, for a device of the loaded `runtime`.
    pub fn link(&mut self, runtime: &Path, device: usize, objects: &[&[u8]]) {
        self.load(b'R', runtime);
        self.add(b'd', device.to_string().as_bytes());
        objects.iter().for_each(|object| self.add(b'b', object));
    }

    /// Runs it. An error is the machine's or the deadline's, not the source's.
    pub fn run(&self, deadline: Deadline) -> io::Result<Reply> {
        let mut scratch = Scratch::new(deadline)?;
        let [job, reply] = ["job", "reply"].map(|name| scratch.path().join(name));
        let writing = format_args!("cannot write {} (see TMPDIR)", job.display());
        fs::write(&job, &self.0).map_err(during(writing))?;
        let mut command = Scratch::helper()?;
        command.arg("hiprtc").arg(job).arg(&reply);
        // comgr's own cache stays on disk, and makes it report the columns of preprocessed text.
        if env::var_os("AMD_COMGR_CACHE").is_none() {
            command.env("AMD_COMGR_CACHE", "0");
        }
        let ending = scratch.run(&command)?;
        if let Some(code @ (libc::ENOSPC | libc::EDQUOT)) = ending.status.code() {
            let folder = scratch.path().display();
            let writing = format_args!("the compiler cannot write in {folder} (see TMPDIR)");
            return Err(during(writing)(io::Error::from_raw_os_error(code)));
        }

        let written = fs::read(reply).unwrap_or_default();
        let mut reply = Reply {
            succeeded: None,
            status: ending.status,
            log: String::new(),
            binary: Vec::new(),
            symbols: Vec::new(),
            calls: Vec::new(),
            lookups: Vec::new(),
            scratch: scratch.path().to_owned(),
        };
        for (tag, bytes) in records::iter(&written) {
            let text = || String::from_utf8_lossy(bytes);
            match tag {
                b'l' => reply.log = text().trim_end_matches('\0').to_owned(),
                b'b' => reply.binary = bytes.to_vec(),
                b'y' => reply.symbols.push(text().into_owned()),
                b'c' => reply.calls.extend(Call::parse(&text())),
                b'O' | b'S' => reply.lookups.extend(Lookup::parse(bytes, tag == b'O')),
                _ => reply.succeeded = Some(tag == b'+'),
            }
        }
        reply.log += &ending.printed;
        Ok(reply)
    }
}

impl Call {
    fn parse(line: &str) -> Option<Self> {
        let mut parts = line.split('\t');
        Some(Self {
            function: parts.next()?.to_owned(),
            arguments: parts.next()?.to_owned(),
            status: parts.next()?.parse().ok()?,
            nanoseconds: parts.next()?.parse().ok()?,
        })
    }
}

impl Lookup {
    fn parse(bytes: &[u8], is_read: bool) -> Option<Self> {
        let (stamp, path) = bytes.split_first_chunk::<40>()?;
        let (words, _) = stamp.as_chunks();
        Some(Self {
            path: OsStr::from_bytes(path).into(),
            is_read,
            stamp: std::array::from_fn(|index| u64::from_ne_bytes(words[index])),
        })
    }

    /// Whether there was anything.
    pub fn was_found(&self) -> bool {
        self.stamp[0] != 0
    }

    /// Whether there was a folder.
    pub fn was_folder(&self) -> bool {
        self.stamp[0] == libc::S_IFDIR.into()
    }

    /// The number that the file system has for what was there.
    pub fn inode(&self) -> u64 {
        self.stamp[1]
    }

    /// Whether the path still leads to what the compiler found, with the same contents.
    pub fn still_holds(&self) -> bool {
        match fs::metadata(&self.path) {
            Err(_) => !self.was_found(),
            Ok(now) if now.is_dir() => self.was_folder(),
            Ok(now) => {
                let kind = (now.mode() & libc::S_IFMT).into();
                let [seconds, nanoseconds] =
                    [now.ctime(), now.ctime_nsec()].map(i64::cast_unsigned);
                self.stamp == [kind, now.ino(), now.size(), seconds, nanoseconds]
            }
        }
    }
}
