//! `hiprs inspect`.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use amdgpu_abi::{Bundle, CodeObject, Entry, Envelope, Target};
use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use serde::Serialize;

use crate::kernel::Description;
use crate::output::{Findings, Status, one_line};

/// Lists the targets, kernels and arguments in compiled HIP code. It needs neither ROCm nor a GPU
#[derive(Parser)]
#[command(after_help = "Example:\n  hiprs inspect libkernels.so")]
pub struct Options {
    /// A code object (.co, .hsaco), an offload bundle (.hipfb), a program, a shared or static library, or a back end's compiled code
    file: PathBuf,
    /// Show only the code for this processor, such as gfx942
    #[arg(short, long)]
    target: Option<Target>,
}

#[derive(Serialize)]
pub struct Contents {
    entries: Vec<Member>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Member {
    Code {
        target: String,
        #[serde(flatten)]
        format: Option<AmdFormat>,
        kernels: Vec<Description>,
    },
    Other {
        id: String,
        bytes: usize,
    },
}

#[derive(Serialize)]
struct AmdFormat {
    family: String,
    code_object_version: u32,
}

pub fn run(Options { file, target }: &Options) -> Result<Contents> {
    let entries = read(file).and_then(|bytes| members(&bytes, target.as_ref()));
    let entries = entries.with_context(|| file.display().to_string())?;
    if let Some(target) = target.as_ref().filter(|_| entries.is_empty()) {
        bail!("{} has no code for {target}", file.display());
    }
    Ok(Contents { entries })
}

/// A file of another kind is refused by its start, however long it is.
fn read(path: &Path) -> Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(64).read_to_end(&mut bytes)?;
    ensure!(
        bytes.starts_with(b"\x7fELF")
            || Bundle::is_host_file(&bytes)
            || Bundle::is_bundle(&bytes)
            || Envelope::is_envelope(&bytes),
        "it is no code object, offload bundle, program or library: {}",
        CodeObject::parse(&bytes).err().context("it is cut short")?
    );
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn members(bytes: &[u8], wanted: Option<&Target>) -> Result<Vec<Member>> {
    let is_wanted = |target: Option<&Target>| {
        wanted.is_none_or(|wanted| {
            target.is_some_and(|target| target.processor() == wanted.processor())
        })
    };
    if Bundle::is_bundle(bytes) || Bundle::is_host_file(bytes) {
        let bundle = Bundle::parse(bytes)?;
        let entries = bundle.entries().iter();
        return entries
            .filter(|entry| is_wanted(entry.target().as_ref()))
            .map(entry)
            .collect();
    }
    if Envelope::is_envelope(bytes) {
        let envelope = Envelope::parse(bytes)?;
        let kernels = envelope.kernels().iter();
        return Ok(Vec::from_iter(is_wanted(None).then(|| {
            Member::Code {
                target: envelope.target().to_owned(),
                format: None,
                kernels: kernels
                    .map(|kernel| Description::of(kernel, None, None))
                    .collect(),
            }
        })));
    }
    let code = CodeObject::parse(bytes)?;
    Ok(Vec::from_iter(
        is_wanted(Some(code.target())).then(|| code_object(&code)),
    ))
}

fn entry(entry: &Entry<'_>) -> Result<Member> {
    // Entries for other machines, the source and `-fgpu-rdc`'s bitcode are only listed.
    if entry.target().is_some() && !entry.bytes().starts_with(b"BC") {
        return Ok(code_object(&CodeObject::parse(entry.bytes())?));
    }
    Ok(Member::Other {
        id: entry.id().to_owned(),
        bytes: entry.bytes().len(),
    })
}

fn code_object(code: &CodeObject) -> Member {
    let describe = |kernel| Description::of(kernel, Some(code), None);
    Member::Code {
        target: code.target().to_string(),
        format: Some(AmdFormat {
            family: format!("{:?}", code.target().family()),
            code_object_version: code.version(),
        }),
        kernels: code.kernels().iter().map(describe).collect(),
    }
}

impl Findings for Contents {
    fn status(&self) -> Status {
        Status::Passed
    }
}

impl fmt::Display for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entries.iter().try_for_each(|member| member.fmt(f))
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Other { id, bytes } => writeln!(f, "{}: {bytes} bytes", one_line(id)),
            Self::Code {
                target,
                format,
                kernels,
            } => {
                write!(f, "{}", one_line(target))?;
                if let Some(AmdFormat {
                    family,
                    code_object_version,
                }) = format
                {
                    write!(f, " ({family}), code object version {code_object_version}")?;
                }
                writeln!(f)?;
                kernels.iter().try_for_each(|kernel| {
                    kernel.write_name(f)?;
                    kernel.write_interface(f)?;
                    kernel.write_resources(f)
                })
            }
        }
    }
}
