//! One compilation in a process of its own, whose variables, folder and signals a test can set.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use hip_safe::rtc::{Cache, Compiler};
use tempfile::TempDir;

/// A folder with `k.hip`, a cache and the child's `TMPDIR`.
pub struct Project {
    folder: TempDir,
    target: String,
}

impl Project {
    pub fn new(target: &str, source: &str) -> Self {
        let project = Self {
            folder: TempDir::with_prefix("a project").unwrap(),
            target: target.to_owned(),
        };
        project.write("k.hip", source);
        fs::create_dir(project.path("tmp")).unwrap();
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn child(&self) -> Command {
        let mut command = device_tests::this_program();
        command
            .env("CHILD_PROJECT", self.folder.path())
            .env("CHILD_TARGET", &self.target)
            .env("TMPDIR", self.path("tmp"));
        command
    }

    /// The kernel's name and whether it was cached, or the error.
    pub fn outcome(&self, child: &mut Command) -> String {
        assert!(child.status().unwrap().success());
        assert!(self.is_clean());
        fs::read_to_string(self.path("outcome")).unwrap()
    }

    pub fn is_clean(&self) -> bool {
        fs::read_dir(self.path("tmp")).unwrap().next().is_none()
    }
}

/// Does the child's part, if this is one.
pub fn main() -> Option<ExitCode> {
    let folder = PathBuf::from(env::var_os("CHILD_PROJECT")?);
    // A shell starts its background jobs with this signal ignored.
    // SAFETY: no handler is involved.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
    if env::var_os("CHILD_IS_A_DAEMON").is_some() {
        // SAFETY: nothing in this process uses these descriptors or has a child.
        unsafe {
            libc::signal(libc::SIGCHLD, libc::SIG_IGN);
            (0..3).for_each(|descriptor| _ = libc::close(descriptor));
        }
    }
    let outcome = compile(&folder).unwrap_or_else(|error| format!("{error:?}"));
    fs::write(folder.join("outcome"), outcome).unwrap();
    Some(ExitCode::SUCCESS)
}

fn compile(folder: &Path) -> hip_safe::Result<String> {
    let options = env::var("CHILD_OPTIONS").unwrap_or_default();
    let compiler = Compiler::new(fs::read_to_string(folder.join("k.hip")).unwrap())
        .target(env::var("CHILD_TARGET").unwrap())
        .cache(Cache::at(folder.join("cache")));
    let code = options.lines().fold(compiler, Compiler::option).compile()?;
    let has = |name: &&str| {
        code.as_bytes()
            .windows(name.len())
            .any(|it| it == name.as_bytes())
    };
    let name = ["from_first", "from_second"].into_iter().find(has);
    let cached = if code.is_from_cache() { ", cached" } else { "" };
    Ok(format!("{}{cached}", name.unwrap_or("unnamed")))
}
