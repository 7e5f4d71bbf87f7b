//! Finds a HIP compiler and runs it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use amdgpu_abi::{Bundle, CodeObject, Target};
use hip_discovery::Search;

use super::{Error, depfile, tell_cargo};

const COMPILER_VARIABLE: &str = "HIPCXX";
const INSTALL_VARIABLES: [&str; 2] = ["ROCM_PATH", "HIP_PATH"];
/// hipcc comes last because it passes its arguments on through a shell.
const IN_AN_INSTALL: [&str; 4] = [
    "bin/amdclang++",
    "llvm/bin/clang++",
    "lib/llvm/bin/clang++",
    "bin/hipcc",
];
/// How clang and its linker report a full disk. Their exit status is that of any other error.
const NO_ROOM: [&str; 2] = ["No space left on device", "Disk quota exceeded"];
/// What hiprtc has built in.
pub(super) const IMPLICIT_HEADERS: [&str; 2] = ["hip/hip_runtime.h", "hip/hip_fp16.h"];

pub(super) fn implicit_includes() -> impl Iterator<Item = &'static str> {
    IMPLICIT_HEADERS
        .into_iter()
        .flat_map(|header| ["-include", header])
}

pub(super) struct Compiler {
    pub program: PathBuf,
    /// The install whose headers it uses.
    pub root: Option<PathBuf>,
}

pub(super) struct Output {
    pub code_object: Vec<u8>,
    pub dependencies: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

impl Compiler {
    pub fn find(chosen: Option<&Path>) -> Result<Self, Error> {
        for variable in INSTALL_VARIABLES.iter().chain([&COMPILER_VARIABLE]) {
            tell_cargo("rerun-if-env-changed", variable);
        }
        let search = Search::from_env();
        let install = match search.find() {
            Err(error) if search.is_explicit() => return Err(Error::Install(error)),
            found => found.ok(),
        };
        let found_root = install.as_ref().map(|install| install.root());
        // A compiler that is part of an install goes with that one's headers.
        let with = |program: PathBuf| {
            let has_headers =
                |root: &&Path| root.join("include").join(IMPLICIT_HEADERS[0]).is_file();
            let own_root = program.ancestors().nth(2).filter(|root| root.is_absolute());
            let root = own_root
                .filter(has_headers)
                .or(found_root)
                .map(Path::to_owned);
            Self { program, root }
        };
        let named = env::var_os(COMPILER_VARIABLE).filter(|name| !name.is_empty());
        if let Some(program) = chosen.map(Path::to_owned).or(named.map(PathBuf::from)) {
            return Ok(with(program));
        }

        let in_install = install
            .iter()
            .flat_map(|install| IN_AN_INSTALL.map(|name| install.root().join(name)));
        let mut tried: Vec<_> = in_install.collect();
        if !search.is_explicit() {
            tried.extend(["amdclang++", "hipcc"].map(PathBuf::from));
        }
        if let Some(program) = tried.iter().find_map(|program| locate(program)) {
            return Ok(with(program));
        }
        tried.push("clang++".into());
        locate("clang++".as_ref())
            .map(with)
            .filter(Self::has_hip)
            .ok_or(Error::NoCompiler { tried })
    }

    /// Whether a clang that is not ROCm's own finds the headers and the device libraries.
    fn has_hip(&self) -> bool {
        let mut command = self.command("gfx906");
        command.args(implicit_includes());
        command.args(["-fsyntax-only", "-"]).stdin(Stdio::null());
        command.output().is_ok_and(|output| output.status.success())
    }

    /// Compiles `source`, leaving scratch files beside it.
    pub fn compile(
        &self,
        source: &Path,
        target: &Target,
        arguments: &[OsString],
    ) -> Result<Output, Error> {
        let failure = |log| Error::Compile {
            compiler: self.program.clone(),
            target: target.to_string(),
            log,
        };
        let (object, depfile) = (source.with_extension("out"), source.with_extension("d"));
        // What an earlier target left must not pass for this one's output.
        for stale in [&object, &depfile] {
            let _ = fs::remove_file(stale);
        }
        let mut command = self.command(&target.to_string());
        // The driver drops -MD when it compiles for the device alone.
        for option in ["-MT", "unit", "-sys-header-deps", "-dependency-file"] {
            command.args(["-Xclang", option]);
        }
        command.arg("-Xclang").arg(&depfile);
        // hipcc escapes each word for its shell, but not one that follows `-o`.
        let mut output_option = OsString::from("--output=");
        output_option.push(&object);
        command.args(arguments).arg(source).arg(output_option);
        let output = command.output().map_err(Error::io(&self.program))?;
        let log = String::from_utf8_lossy(&output.stderr);
        if !output.status.success() {
            if let Some(cause) = NO_ROOM.iter().find(|cause| log.contains(*cause)) {
                let temporary = env::temp_dir();
                let cause = format!("{cause}, there or in {}", temporary.display());
                let error = io::Error::new(io::ErrorKind::StorageFull, cause);
                return Err(Error::io(source.parent().unwrap_or(source))(error));
            }
            return Err(failure(format!("{log}({})", output.status)));
        }

        let written = fs::read(&object).map_err(Error::io(&object))?;
        let rules = fs::read_to_string(&depfile).map_err(Error::io(&depfile))?;
        Ok(Output {
            code_object: code_object(&written)
                .map_err(|error| failure(format!("it wrote an {error}")))?,
            dependencies: depfile::prerequisites(&rules),
            warnings: log
                .lines()
                .filter(|line| line.contains("warning: "))
                .map(String::from)
                .collect(),
        })
    }

    fn command(&self, target: &str) -> Command {
        let mut command = Command::new(&self.program);
        // Otherwise hipcc calls nvcc on a machine that has CUDA.
        command.env("HIP_PLATFORM", "amd");
        command.args(["-x", "hip", "--cuda-device-only", "-O3", "-std=c++17"]);
        // hipcc adds options for linking.
        command.arg("-Qunused-arguments");
        command.arg(format!("--offload-arch={target}"));
        let Some(root) = &self.root else {
            return command;
        };
        for variable in INSTALL_VARIABLES {
            command.env_remove(variable);
        }
        // Distributions keep the device libraries with clang, which stops looking for them there
        // once it is told of a whole install.
        if root.join("amdgcn/bitcode").is_dir() {
            command.arg(format!("--rocm-path={}", root.display()));
        } else if root != "/usr" {
            command.arg(format!("--hip-path={}", root.display()));
        }
        command
    }
}

/// The file for a program's path, or for its bare name on `PATH`.
fn locate(program: &Path) -> Option<PathBuf> {
    let file = program.with_extension(env::consts::EXE_EXTENSION);
    if file.is_absolute() {
        return file.is_file().then_some(file);
    }
    let dirs = env::var_os("PATH")?;
    env::split_paths(&dirs)
        .map(|dir| dir.join(&file))
        .find(|file| file.is_absolute() && file.is_file())
}

/// The one code object in a compiler's output, which is usually a bundle.
fn code_object(written: &[u8]) -> Result<Vec<u8>, amdgpu_abi::Error> {
    let mut bytes = written.to_vec();
    if Bundle::is_bundle(written) {
        let bundle = Bundle::parse(written)?;
        let entry = bundle
            .entries()
            .iter()
            .find(|entry| entry.target().is_some());
        bytes = entry
            .map(|entry| entry.bytes().to_vec())
            .unwrap_or_default();
    }
    CodeObject::parse(&bytes)?;
    Ok(bytes)
}
