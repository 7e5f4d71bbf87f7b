//! Lists the kernels in a code object, a bundle, a program or a library. It needs neither ROCm nor a GPU.
//!
//! `cargo run --example inspect -- amdgpu-abi/tests/fixtures/compressed.hipfb`

use std::error::Error;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use amdgpu_abi::{Bundle, CodeObject, Envelope, Kernel};
use clap::Parser;

/// Lists the targets, kernels and arguments in compiled HIP code.
#[derive(Parser)]
struct Options {
    /// A code object (.co, .hsaco), an offload bundle (.hipfb), a program or library, or a back end's compiled code
    file: PathBuf,
}

fn main() -> ExitCode {
    let Options { file } = Options::parse();
    match inspect(&file, &mut io::stdout()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{}: {error}", file.display());
            ExitCode::FAILURE
        }
    }
}

fn inspect(file: &Path, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let bytes = fs::read(file)?;
    if Envelope::is_envelope(&bytes) {
        let envelope = Envelope::parse(&bytes)?;
        writeln!(out, "{}", envelope.target())?;
        return Ok(print_kernels(envelope.kernels(), out)?);
    }
    if !Bundle::is_bundle(&bytes) && !Bundle::is_host_file(&bytes) {
        return print_code_object(&bytes, out);
    }
    for entry in Bundle::parse(&bytes)?.entries() {
        // Entries for other machines, the source and `-fgpu-rdc`'s bitcode are only listed.
        if entry.target().is_some() && !entry.bytes().starts_with(b"BC") {
            print_code_object(entry.bytes(), out)?;
        } else {
            writeln!(out, "{}: {} bytes", entry.id(), entry.bytes().len())?;
        }
    }
    Ok(())
}

fn print_code_object(bytes: &[u8], out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let code = CodeObject::parse(bytes)?;
    let (target, version) = (code.target(), code.version());
    writeln!(
        out,
        "{target} ({:?}), code object version {version}",
        target.family()
    )?;
    Ok(print_kernels(code.kernels(), out)?)
}

fn print_kernels(kernels: &[Kernel], out: &mut impl Write) -> io::Result<()> {
    for kernel in kernels {
        writeln!(out, "  {}", kernel.name())?;
        for arg in kernel.args() {
            writeln!(
                out,
                "    argument at {:>3}: {:>3} bytes, {:?}",
                arg.offset(),
                arg.size(),
                arg.kind()
            )?;
        }
        if let Some(threads) = kernel.max_block_size() {
            writeln!(out, "    blocks: up to {threads} threads")?;
        }
        // Only AMD's compiler records the rest.
        if let Some(lanes) = kernel.wavefront_size() {
            let (shared, private) = (kernel.shared_bytes(), kernel.private_bytes());
            let (scalar, vector) = (kernel.scalar_registers(), kernel.vector_registers());
            let spilled = kernel
                .scalar_spills()
                .saturating_add(kernel.vector_spills());
            writeln!(out, "    wavefronts: {lanes} threads")?;
            writeln!(
                out,
                "    memory: {shared} bytes shared, {private} bytes private"
            )?;
            writeln!(
                out,
                "    registers: {scalar} scalar, {vector} vector, {spilled} spilled"
            )?;
        }
    }
    Ok(())
}
