//! The fat binary inside a program, a shared library or an object file.

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};

/// The linker joins each source file's bundle into this section.
const SECTION: &str = ".hip_fatbin";

/// The header of an ELF file for some other machine than an AMD GPU.
pub(crate) fn header(bytes: &[u8]) -> Option<&FileHeader64<LE>> {
    FileHeader64::<LE>::parse(bytes)
        .ok()
        .filter(|header| header.is_little_endian() && header.e_machine(LE) != elf::EM_AMDGPU)
}

pub(crate) fn fat_binary<'a>(
    header: &FileHeader64<LE>,
    bytes: &'a [u8],
) -> Result<&'a [u8], String> {
    let damaged = |error| format!("the program or library is cut short or damaged ({error})");
    let sections = header.sections(LE, bytes).map_err(damaged)?;
    let (_, section) = sections
        .section_by_name(LE, SECTION.as_bytes())
        .ok_or_else(|| {
            format!(
                "it is an ELF file for some other machine than an AMD GPU, \
                 and has no {SECTION} section with HIP kernels"
            )
        })?;
    match section.data(LE, bytes).map_err(damaged)? {
        [] => Err(format!(
            "its {SECTION} section was emptied, as in a debug file, \
             or in a package that ships its kernels apart"
        )),
        data => Ok(data),
    }
}
