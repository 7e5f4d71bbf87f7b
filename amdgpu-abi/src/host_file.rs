//! The fat binaries inside a program, a shared or static library, or an object file.

use object::LittleEndian as LE;
use object::archive;
use object::elf::{self, FileHeader64};
use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader, SectionHeader};

use crate::Bundle;

/// The linker joins each source file's bundle into this section.
const SECTION: &str = ".hip_fatbin";
/// How the sections start that `-fgpu-rdc` writes in its place, with clang's old and new drivers.
const UNLINKED_SECTIONS: [&[u8]; 2] = [b"__CLANG_OFFLOAD_BUNDLE__hip", b".llvm.offloading"];

pub(crate) fn is_host_file(bytes: &[u8]) -> bool {
    header(bytes).is_some() || is_archive(bytes)
}

fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(&archive::MAGIC) || bytes.starts_with(&archive::THIN_MAGIC)
}

/// The header of an ELF file for some other machine than an AMD GPU.
fn header(bytes: &[u8]) -> Option<&FileHeader64<LE>> {
    FileHeader64::<LE>::parse(bytes)
        .ok()
        .filter(|header| header.is_little_endian() && header.e_machine(LE) != elf::EM_AMDGPU)
}

/// There is at least one.
pub(crate) fn fat_binaries(bytes: &[u8]) -> Result<Vec<&[u8]>, String> {
    if is_archive(bytes) {
        return in_archive(bytes);
    }
    let fat_binary = in_elf(bytes)?.ok_or_else(|| {
        format!(
            "it is an ELF file for some other machine than an AMD GPU, \
             and has no {SECTION} section with HIP kernels"
        )
    })?;
    Ok(vec![fat_binary])
}

fn in_archive(bytes: &[u8]) -> Result<Vec<&[u8]>, String> {
    let damaged = |error| format!("the static library is cut short or damaged ({error})");
    let archive = ArchiveFile::parse(bytes).map_err(damaged)?;
    if archive.is_thin() {
        return Err("it is a thin archive, which only names its object files; read those".into());
    }
    let mut found = Vec::new();
    for member in archive.members() {
        let member = member.map_err(damaged)?;
        let contents = member.data(bytes).map_err(damaged)?;
        if Bundle::is_bundle(contents) {
            found.push(contents);
            continue;
        }
        let name = member.name().escape_ascii();
        found.extend(in_elf(contents).map_err(|reason| format!("in {name}, {reason}"))?);
    }
    if found.is_empty() {
        return Err(format!(
            "it is a static library, and no member has a {SECTION} section with HIP kernels"
        ));
    }
    Ok(found)
}

fn in_elf(bytes: &[u8]) -> Result<Option<&[u8]>, String> {
    let Some(header) = header(bytes) else {
        return Ok(None);
    };
    let damaged = |error| format!("the program or library is cut short or damaged ({error})");
    let sections = header.sections(LE, bytes).map_err(damaged)?;
    let Some((_, section)) = sections.section_by_name(LE, SECTION.as_bytes()) else {
        let is_unlinked = sections
            .iter()
            .filter_map(|section| sections.section_name(LE, section).ok())
            .any(|name| {
                UNLINKED_SECTIONS
                    .iter()
                    .any(|start| name.starts_with(start))
            });
        if is_unlinked {
            return Err(
                "its kernels are LLVM bitcode, as -fgpu-rdc gives, and have yet to be linked"
                    .into(),
            );
        }
        return Ok(None);
    };
    match section.data(LE, bytes).map_err(damaged)? {
        [] => Err(format!(
            "its {SECTION} section was emptied, as in a debug file, \
             or in a package that ships its kernels apart"
        )),
        data => Ok(Some(data)),
    }
}
