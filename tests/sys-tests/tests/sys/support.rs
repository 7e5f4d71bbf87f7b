//! The C++ compiler, mock installs, and the probe program.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hip_sys::{BINDINGS, BindingsSource, Version};
use tempfile::TempDir;

fn compiler(cpp: bool) -> Command {
    let mut build = cc::Build::new();
    // Kernels are compiled by Clang, and HIP 5's vector operators work with nothing else.
    if let Some(clang) = option_env!("CLANG").filter(|_| cpp) {
        build.compiler(clang);
    }
    build
        .cpp(cpp)
        .target(env!("TARGET"))
        .host(env!("TARGET"))
        .opt_level(0)
        .debug(false);
    build
        .warnings(false)
        .cargo_metadata(false)
        .get_compiler()
        .to_command()
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("fixtures")
        .join(name)
}

/// Standard output and standard error of a command that must succeed.
pub fn run(command: &mut Command) -> (String, String) {
    // Not the command's Debug form, which would put the whole environment into the log.
    let name = format!(
        "{:?} {:?}",
        command.get_program(),
        command.get_args().collect::<Vec<_>>()
    );
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {name}: {error}"));
    let [out, err] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(
        output.status.success(),
        "{name} ended with {}:\n{out}\n{err}",
        output.status
    );
    (out, err)
}

/// The compiler, set to read the headers that the bindings came from.
pub fn hip_compiler(cpp: bool) -> Command {
    let BindingsSource::Headers(include_dir) = BINDINGS.source else {
        panic!("the build had no headers")
    };
    let mut command = compiler(cpp);
    command.args(["-D__HIP_PLATFORM_AMD__", "-I", include_dir]);
    command
}

/// Compiles and runs a C++ program, and returns what it prints.
pub fn run_cpp(source: &Path, options: &[&str]) -> String {
    let dir = TempDir::new().unwrap();
    let program = dir.path().join("program");
    run(hip_compiler(true)
        .arg("-std=c++17")
        .args(options)
        .arg(source)
        .arg("-o")
        .arg(&program));
    run(&mut Command::new(program)).0
}

/// The probe program, with an empty environment.
pub fn probe(steps: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_probe"));
    command.env_clear().args(steps);
    command
}

pub fn lines(command: &mut Command) -> Vec<String> {
    run(command).0.lines().map(str::to_owned).collect()
}

/// A ROCm install made of the libraries in `fixtures/mock.c`.
pub struct Mock(TempDir);

impl Mock {
    pub fn empty() -> Self {
        let root = TempDir::new().unwrap();
        fs::create_dir(root.path().join("lib")).unwrap();
        Self(root)
    }

    /// An install with only a runtime, which reports `version`.
    pub fn with_runtime(version: Version) -> Self {
        let mock = Self::empty();
        mock.add_runtime(version, &[]);
        mock
    }

    /// An install that suits the bindings, with hiprtc and comgr.
    pub fn complete() -> Self {
        let mock = Self::with_runtime(BINDINGS.version);
        mock.add_hiprtc();
        mock.add("libamd_comgr.so.3", &["-DCOMGR"]);
        mock
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn library(&self, name: &str) -> PathBuf {
        self.root().join("lib").join(name)
    }

    /// The path of a runtime of the bindings' major version.
    pub fn runtime(&self) -> PathBuf {
        self.library(&format!("libamdhip64.so.{}", BINDINGS.version.major))
    }

    pub fn add(&self, name: &str, options: &[&str]) -> PathBuf {
        let path = self.library(name);
        run(compiler(false)
            .arg(fixture("mock.c"))
            .args(["-shared", &format!("-Wl,-soname,{name}")])
            .args(options)
            .arg("-o")
            .arg(&path));
        path
    }

    pub fn add_runtime(&self, version: Version, options: &[&str]) -> PathBuf {
        let define = format!(
            "-DRUNTIME={}",
            version.major * 10_000_000 + version.minor * 100_000 + version.patch
        );
        self.add(
            &format!("libamdhip64.so.{}", version.major),
            &[&[define.as_str()], options].concat(),
        )
    }

    pub fn add_hiprtc(&self) -> PathBuf {
        self.add(
            &format!("libhiprtc.so.{}", BINDINGS.version.major),
            &["-DHIPRTC"],
        )
    }

    /// What the probe prints with `ROCM_PATH` naming this install.
    pub fn probe(&self, steps: &[&str]) -> Vec<String> {
        lines(probe(steps).env("ROCM_PATH", self.root()))
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text:?}");
    }
}
