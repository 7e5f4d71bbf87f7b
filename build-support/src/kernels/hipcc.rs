//! hipcc or clang as a toolchain.

use std::ffi::{CStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use amdgpu_abi::{Bundle, CodeObject, Target};
use hip_compile::{Deadline, Output, Program, Toolchain, depfile};

use super::Error;
use super::compiler::{Compiler, implicit_includes};

const WITHOUT_HOST: &[u8] = include_bytes!("../../include/without_host.h");
/// How clang and its linker report a full disk. Their exit status is that of any other error.
const NO_ROOM: [&str; 2] = ["No space left on device", "Disk quota exceeded"];

#[derive(Clone, Copy)]
pub(super) enum Product<'a> {
    /// A code object.
    Code(&'a Target),
    /// The host code, with the code for these targets inside.
    HostObject(&'a [Target]),
}

impl Product<'_> {
    /// The value of `--offload-arch`.
    pub fn targets(self) -> String {
        match self {
            Self::Code(target) => target.to_string(),
            Self::HostObject(all) => Vec::from_iter(all.iter().map(Target::to_string)).join(","),
        }
    }
}

pub(super) struct Hipcc<'a> {
    pub compiler: &'a Compiler,
    pub product: Product<'a>,
    pub include_dir: Option<PathBuf>,
    /// Whether hiprtc will compile the source too, so that it must get just what it has there.
    pub is_embedded: bool,
    /// It is emptied and removed.
    pub scratch: PathBuf,
}

impl Hipcc<'_> {
    fn write(&self, name: impl AsRef<Path>, text: &[u8]) -> Result<PathBuf, Error> {
        let file = self.scratch.join(name);
        (file.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| fs::write(&file, text))
            .map_err(Error::io(&file))?;
        Ok(file)
    }

    fn has_host_library(&self, options: &[String]) -> Result<bool, Error> {
        let probe = self.write(
            "probe.hip",
            b"#if !__has_include(<array>)\n#error\n#endif\n",
        )?;
        let mut command = self.compiler.command(&self.product.targets());
        // These would change the answer. Any other option is for the compilation to judge.
        let starts = ["-nostd", "-stdlib", "--sysroot=", "--gcc-"];
        command.args(
            options
                .iter()
                .filter(|option| starts.iter().any(|start| option.starts_with(start))),
        );
        command
            .args(["-nogpuinc", "-nogpulib", "-fsyntax-only"])
            .arg(probe);
        Ok(command.output().is_ok_and(|output| output.status.success()))
    }
}

impl Toolchain for Hipcc<'_> {
    type Error = Error;

    fn compile(&self, program: Program, _: Deadline) -> Result<Output, Error> {
        let text = |text: &CStr| text.to_string_lossy().into_owned();
        // What an earlier attempt left must not pass for this one's output.
        let _ = fs::remove_dir_all(&self.scratch);
        let source = self.write("unit.hip", program.source.to_bytes())?;
        for (name, header) in &program.headers {
            self.write(Path::new("include").join(text(name)), header.to_bytes())?;
        }
        let (object, rule) = (source.with_extension("out"), source.with_extension("d"));
        let joined =
            |flag: &str, path: &Path| OsString::from_iter([flag.as_ref(), path.as_os_str()]);

        let options: Vec<_> = program.options.iter().map(|option| text(option)).collect();
        let mut command = self.compiler.command(&self.product.targets());
        if let Product::HostObject(_) = self.product {
            command.args(["--offload-host-device", "-c", "-fPIC"]);
        }
        command.arg(joined("-I", &self.scratch.join("include")));
        if program.wants_host_library && self.has_host_library(&options)? {
            command.args(implicit_includes());
        } else {
            self.write("include/__without_host.h", WITHOUT_HOST)?;
            command.args([
                "-nostdinc++",
                "-D__HIPCC_RTC__",
                "-include",
                "__without_host.h",
            ]);
        }
        command.args(depfile::options(&rule));
        // hipcc escapes each word for its shell, but not one that follows `-o`.
        command
            .args(options)
            .arg(&source)
            .arg(joined("--output=", &object));
        // LLVM dumps its IR a word at a time, and through a pipe each would wake this process.
        let log = source.with_extension("log");
        command.stderr(fs::File::create(&log).map_err(Error::io(&log))?);
        let ended = command
            .output()
            .map_err(Error::io(&self.compiler.program))?;
        let mut output = Output {
            log: String::from_utf8_lossy(&fs::read(&log).map_err(Error::io(&log))?).into_owned(),
            ..Output::default()
        };
        if !ended.status.success() {
            if let Some(cause) = NO_ROOM.iter().find(|cause| output.log.contains(*cause)) {
                let cause = format!("{cause}, there or in {}", env::temp_dir().display());
                return Err(Error::io(&self.scratch)(io::Error::new(
                    io::ErrorKind::StorageFull,
                    cause,
                )));
            }
            output.failure = Some(ended.status.to_string());
            return Ok(output);
        }

        let written = fs::read(&object).map_err(Error::io(&object))?;
        let binary = match self.product {
            Product::Code(_) => code_object(&written),
            Product::HostObject(_) => Ok(written),
        };
        let outcome = binary.map(|binary| output.binary = binary);
        output.failure = outcome.err().map(|error| format!("it wrote an {error}"));
        output.files = depfile::read(&rule);
        Ok(output)
    }

    fn identity(&self) -> String {
        format!(
            "{} {}",
            self.compiler.program.display(),
            self.product.targets()
        )
    }

    fn include_dir(&self) -> Option<&Path> {
        self.include_dir.as_deref()
    }

    fn can_dump_ir(&self) -> bool {
        matches!(self.product, Product::Code(_))
    }

    fn takes_host_code(&self) -> bool {
        !self.is_embedded
    }
}

impl Drop for Hipcc<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.scratch);
    }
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
