//! Finds the host's C++ compiler.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::SystemTime;
use std::{env, iter};

use hip_compile::process::TOOL_VARIABLES;

const ADVICE: &str = "Install clang++ 17 or later, or else g++ 12 or later (`apt install clang` or \
                      `dnf install clang`), or set CXX to the compiler's path.";
/// Earlier versions have no arithmetic on `__bf16`.
const OLDEST_CLANG: u32 = 17;
/// Where ROCm has its clang++, from the root of an install.
const IN_ROCM: [&str; 2] = ["llvm/bin/clang++", "lib/llvm/bin/clang++"];

pub(super) struct Toolchain {
    /// The program and the arguments that CXX and CXXFLAGS give it.
    words: Vec<String>,
    identity: String,
}

/// A program's size and date. A wrapper script can change while its version stays.
fn stamp(program: &Path) -> Option<(u64, SystemTime)> {
    let file = which::which(program)
        .unwrap_or(program.into())
        .metadata()
        .ok()?;
    Some((file.len(), file.modified().ok()?))
}

impl Toolchain {
    pub fn get() -> Result<&'static Self, String> {
        static FOUND: LazyLock<Result<Toolchain, String>> = LazyLock::new(Toolchain::find);
        FOUND.as_ref().map_err(|cause| {
            format!(
                "error: the CPU device compiles kernels with a C++ compiler, but {cause}. {ADVICE}"
            )
        })
    }

    fn find() -> Result<Self, String> {
        match env::var("CXX").unwrap_or_default().trim() {
            "" => Self::recent_clang().map(Ok).unwrap_or_else(|| {
                Self::probe("c++").or_else(|cause| {
                    let others = ["g++", "clang++"].into_iter().map(Self::probe);
                    others.flatten().next().ok_or(cause)
                })
            }),
            command => Self::probe(command),
        }
    }

    /// It reads a source as AMD's compiler does, and has its vector types.
    fn recent_clang() -> Option<Self> {
        let numbered = (OLDEST_CLANG..OLDEST_CLANG + 24)
            .rev()
            .map(|major| format!("clang++-{major}"));
        let on_path = iter::once("clang++".to_owned())
            .chain(numbered)
            .flat_map(which::which_global);
        let rocm = iter::once_with(hip_discovery::find).flatten();
        let in_rocm = rocm.flat_map(|install| IN_ROCM.map(|name| install.root().join(name)));
        let programs = on_path.chain(in_rocm).filter(|program| program.is_file());
        let mut found = programs.filter_map(|program| Self::probe(program.to_str()?).ok());
        found.find(|clang| clang.is_recent_clang() && clang.finds_runtime())
    }

    pub fn is_recent_clang(&self) -> bool {
        self.clang_version() >= Some(OLDEST_CLANG)
    }

    fn clang_version(&self) -> Option<u32> {
        let (_, version) = self.identity.split_once("clang version ")?;
        version.split('.').next()?.parse().ok()
    }

    /// Whether it can link. A clang++ that came in an archive may not find the C runtime.
    fn finds_runtime(&self) -> bool {
        let path = self.answer("-print-file-name=libgcc.a");
        path.is_ok_and(|path| Path::new(path.trim()).is_absolute())
    }

    /// `command` is a path, or else words such as `ccache g++`.
    fn probe(command: &str) -> Result<Self, String> {
        let flags = env::var("CXXFLAGS").unwrap_or_default();
        let words = match Path::new(command).is_file() {
            true => vec![command],
            false => command.split_whitespace().collect(),
        };
        let words = words.into_iter().chain(flags.split_whitespace());
        let mut toolchain = Self {
            words: words.map(str::to_owned).collect(),
            identity: String::new(),
        };
        let version =
            (toolchain.answer("--version")).map_err(|error| format!("`{command}` {error}"))?;
        let version = version.lines().next().unwrap_or_default();
        toolchain.identity = format!(
            "{} {version} {:?} {:?}",
            env::consts::ARCH,
            toolchain.programs().map(stamp).collect::<Vec<_>>(),
            &toolchain.words[1..]
        );
        Ok(toolchain)
    }

    /// The compiler, and any wrappers before it.
    fn programs(&self) -> impl Iterator<Item = &Path> {
        let words = self.words.iter().map(Path::new);
        words.take_while(|word| !word.to_string_lossy().starts_with('-'))
    }

    fn answer(&self, question: &str) -> Result<String, String> {
        let mut command = self.command();
        (TOOL_VARIABLES
            .iter()
            .fold(&mut command, Command::env_remove))
        .arg(question)
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
        let mut child = command
            .spawn()
            .map_err(|error| format!("cannot be run ({error})"))?;
        let mut printed = Vec::new();
        let _ = child
            .stdout
            .take()
            .map(|mut it| it.read_to_end(&mut printed));
        // An application that ignores SIGCHLD gets no status.
        match child.wait() {
            Ok(status) if !status.success() => {
                Err(format!("failed to tell its version ({status})"))
            }
            _ => Ok(String::from_utf8_lossy(&printed).into_owned()),
        }
    }

    pub fn options(&self) -> Vec<String> {
        self.words[1..].to_vec()
    }

    pub fn identity(&self) -> &str {
        &self.identity
    }

    pub fn is_clang(&self) -> bool {
        self.identity.contains("clang version")
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command
            .args(&self.words[1..])
            .env("LC_ALL", "C")
            .stdin(Stdio::null());
        command
    }

    pub fn code_flags(&self) -> impl Iterator<Item = &'static str> {
        let common = [
            "-std=c++17",
            "-O3",
            "-pipe",
            "-fPIC",
            "-fvisibility=hidden",
            "-ftls-model=local-dynamic",
            "-fno-exceptions",
            "-fno-rtti",
            "-fno-threadsafe-statics",
            // An overrun of a local array ends the kernel, and not its caller.
            "-fstack-protector-strong",
            "-fno-math-errno",
            "-fno-trapping-math",
            "-ffp-contract=off",
            "-fsigned-char",
            // Kernels read memory through whichever type makes the widest load.
            "-fno-strict-aliasing",
            // A large frame must not step over the guard page of its stack.
            "-fstack-clash-protection",
            // With a section for each symbol, relocations tell what a kernel reaches.
            "-ffunction-sections",
            "-fdata-sections",
            // For the lines that errors name. In DWARF 5, binutils 2.40 mixes up clang++'s files.
            "-gdwarf-4",
            "-g1",
        ];
        let own: &[&str] = if self.is_clang() {
            &[
                "-Wno-unknown-attributes",
                "-Wno-pass-failed",
                "-Wno-psabi",
                "-Qunused-arguments",
            ]
        } else {
            // Merged functions would blur which symbol an entry names.
            &[
                "-fno-ipa-icf",
                "-fno-extern-tls-init",
                "-Wno-attributes",
                "-Wno-psabi",
                "-Werror=narrowing",
                // See prelude/undefined.h.
                "-fsanitize=float-cast-overflow,shift-exponent,builtin,integer-divide-by-zero,return",
                "-fno-sanitize-recover=float-cast-overflow,shift-exponent,builtin,integer-divide-by-zero",
            ]
        };
        // libgcc's atomics for AArch64 come with a constructor.
        let atomics = cfg!(target_arch = "aarch64").then_some("-mno-outline-atomics");
        // clang++ would round `_Float16` and `__bf16` only at the end of an expression.
        let rounding = [
            "-fexcess-precision=16",
            "-Wno-ignored-optimization-argument",
        ]
        .into_iter()
        .filter(|_| self.is_clang() && cfg!(target_arch = "x86_64"));
        common
            .into_iter()
            .chain(own.iter().copied())
            .chain(atomics)
            .chain(rounding)
    }

    /// For assembly whose branches and frames are those of the source. They override a user's.
    pub fn tracing_flags(&self) -> [&'static str; 13] {
        [
            "-S",
            "-O0",
            "-g1",
            "-fno-verbose-asm",
            "-fno-lto",
            "-fplt",
            "-fno-jump-tables",
            "-fno-omit-frame-pointer",
            "-mno-omit-leaf-frame-pointer",
            "-fno-optimize-sibling-calls",
            // These would be about what the rewriter added.
            "-Wno-dangling-else",
            "-Wno-misleading-indentation",
            "-Wno-unused-value",
        ]
    }

    /// For a call where a cast or an index is out of range, or a pointer is misaligned.
    pub fn ubsan_flags(&self) -> &'static [&'static str] {
        if self.is_clang() {
            &["-fsanitize=float-cast-overflow,array-bounds"]
        } else {
            // Checked code has a mark at each division, which traps.
            &[
                "-fsanitize=bounds,alignment",
                "-fno-sanitize=integer-divide-by-zero",
            ]
        }
    }

    /// For a call before each access to memory.
    pub fn tsan_flags(&self) -> &'static [&'static str] {
        if self.is_clang() {
            &[
                "-fsanitize=thread",
                "-mllvm=-tsan-distinguish-volatile",
                "-mllvm=-tsan-instrument-read-before-write",
                "-mllvm=-tsan-instrument-func-entry-exit=0",
            ]
        } else {
            &[
                "-fsanitize=thread",
                "--param=tsan-distinguish-volatile=1",
                "--param=tsan-instrument-func-entry-exit=0",
                // Else a struct is passed to a function, or stored from one, unseen.
                "-fno-elide-constructors",
                "-Wno-tsan",
            ]
        }
    }
}
