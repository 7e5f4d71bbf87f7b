//! Finds a HIP compiler.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use hip_discovery::Search;

use super::{Error, tell_cargo};

const COMPILER_VARIABLE: &str = "HIPCXX";
const INSTALL_VARIABLES: [&str; 2] = ["ROCM_PATH", "HIP_PATH"];
/// hipcc comes last because it passes its arguments on through a shell.
const IN_AN_INSTALL: [&str; 4] = [
    "bin/amdclang++",
    "llvm/bin/clang++",
    "lib/llvm/bin/clang++",
    "bin/hipcc",
];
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
        if let Some(program) = tried
            .iter()
            .find_map(|program| which::which_global(program).ok())
        {
            return Ok(with(program));
        }
        tried.push("clang++".into());
        which::which_global("clang++")
            .ok()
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

    pub fn command(&self, target: &str) -> Command {
        let mut command = Command::new(&self.program);
        // Otherwise hipcc calls nvcc on a machine that has CUDA.
        command.env("HIP_PLATFORM", "amd");
        command.args(["-x", "hip", "--cuda-device-only"]);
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
