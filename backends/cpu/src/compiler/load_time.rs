//! Refuses code that would run when a library is opened or closed.
//!
//! Compiling and loading are safe to call, so only a launch may run the user's code. The linked
//! library's tables tell what the dynamic loader would do. They can be believed because the object
//! file has no part in writing them.

use std::ops::Range;

use object::read::elf::{ElfSection64, SectionHeader};
use object::{
    Architecture, LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, elf,
};

use super::object_file::Elf;

const CONSTRUCTOR: &str = "a global constructor or destructor";
const RESOLVER: &str = "an ifunc resolver";

const CONSTRUCTOR_SECTIONS: [&str; 5] = [
    ".init_array",
    ".fini_array",
    ".preinit_array",
    ".ctors",
    ".dtors",
];
/// A linker merges an input section whose name starts like these into its own table.
const LOADER_SECTIONS: [&str; 8] = [
    ".dynamic",
    ".dynstr",
    ".dynsym",
    ".gnu.hash",
    ".gnu.version",
    ".hash",
    ".rel.",
    ".rela.",
];
/// How the names of the C runtime's libraries start. Any other would bring its own constructors.
const RUNTIME_LIBRARIES: [&str; 8] = [
    "ld-linux",
    "libc.",
    "libdl.",
    "libgcc_s.",
    "libm.",
    "libmvec.",
    "libpthread.",
    "librt.",
];
/// How the names start of what the C runtime calls if anyone defines it. Where a module is the
/// first to need libm, its exports are what libm's start files find.
const RUNTIME_HOOKS: [&str; 7] = [
    "_ITM_",
    "_Jv_RegisterClasses",
    "__cxa_finalize",
    "__deregister_frame_info",
    "__gmon_start__",
    "__register_frame_info",
    "matherr",
];

fn refuse<T>(what: &str) -> Result<T, String> {
    Err(format!("error: {what} would run without a launch"))
}

fn starts_like(name: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| name.starts_with(start))
}

fn unreadable(error: object::Error) -> String {
    format!("error: the CPU device cannot read the compiled code: {error}")
}

fn is_loaded(section: &ElfSection64<'_, '_, LittleEndian>) -> bool {
    let flags = section.elf_section_header().sh_flags(LittleEndian);
    flags.contains(elf::SHF_ALLOC)
}

/// Whether it has code or data, and is not a table that the dynamic loader reads.
fn is_plain(section: &ElfSection64<'_, '_, LittleEndian>) -> bool {
    matches!(
        section.elf_section_header().sh_type(LittleEndian),
        elf::SHT_PROGBITS | elf::SHT_NOBITS | elf::SHT_NOTE | elf::SHT_X86_64_UNWIND
    )
}

/// Checks what is about to be linked.
pub(super) fn check_object(file: &Elf<'_>) -> Result<(), String> {
    for section in file.sections() {
        let name = String::from_utf8_lossy(section.name_bytes().map_err(unreadable)?);
        if starts_like(&name, &CONSTRUCTOR_SECTIONS) {
            return refuse(CONSTRUCTOR);
        }
        let kind = section.elf_section_header().sh_type(LittleEndian);
        let is_table = if is_loaded(&section) && !is_plain(&section) {
            true
        } else {
            // The object's own relocations are used up by the linker.
            kind != elf::SHT_RELA && starts_like(&name, &LOADER_SECTIONS)
        };
        if is_table {
            return refuse(&format!("what the section {name} tells the dynamic loader"));
        }
    }
    Ok(())
}

/// Checks what is about to be opened.
pub(crate) fn check_library(bytes: &[u8]) -> Result<(), String> {
    let file = Elf::parse(bytes).map_err(unreadable)?;
    check_dynamic_table(&file)?;
    check_exports(&file)?;
    check_relocations(&file)
}

fn check_dynamic_table(file: &Elf<'_>) -> Result<(), String> {
    let table = file.elf_dynamic_table().map_err(unreadable)?;
    for entry in table.iter() {
        match entry.tag {
            elf::DT_INIT => return refuse("the function _init"),
            elf::DT_FINI => return refuse("the function _fini"),
            elf::DT_INIT_ARRAYSZ | elf::DT_FINI_ARRAYSZ | elf::DT_PREINIT_ARRAYSZ
                if entry.val > 0 =>
            {
                return refuse(CONSTRUCTOR);
            }
            elf::DT_NEEDED | elf::DT_AUXILIARY | elf::DT_FILTER => {
                let name = String::from_utf8_lossy(table.string(entry).map_err(unreadable)?);
                if name.contains('/') || !starts_like(&name, &RUNTIME_LIBRARIES) {
                    return refuse(&format!("the constructors of the library {name}"));
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn check_exports(file: &Elf<'_>) -> Result<(), String> {
    for symbol in file
        .dynamic_symbols()
        .filter(|symbol| !symbol.is_undefined())
    {
        let name = String::from_utf8_lossy(symbol.name_bytes().map_err(unreadable)?);
        if symbol.elf_symbol().st_type() == elf::STT_GNU_IFUNC {
            return refuse(RESOLVER);
        }
        if starts_like(&name, &RUNTIME_HOOKS) {
            return refuse(&format!("{name}, which the C runtime calls,"));
        }
    }
    Ok(())
}

fn check_relocations(file: &Elf<'_>) -> Result<(), String> {
    let indirect = match file.architecture() {
        Architecture::Aarch64 => elf::R_AARCH64_IRELATIVE,
        _ => elf::R_X86_64_IRELATIVE,
    };
    // Thread-local zeros have addresses that belong to the sections after them.
    let own: Vec<Range<u64>> = file
        .sections()
        .filter(|section| is_loaded(section) && is_plain(section) && section.file_range().is_some())
        .map(|section| section.address()..section.address().saturating_add(section.size()))
        .collect();
    for (place, relocation) in file.dynamic_relocations().into_iter().flatten() {
        let RelocationFlags::Elf { r_type } = relocation.flags() else {
            continue;
        };
        if r_type == indirect {
            return refuse(RESOLVER);
        }
        let holds = |it: &Range<u64>| it.contains(&place) && it.end - place >= 8;
        // Type 0 does nothing, on either architecture.
        if r_type != elf::R_X86_64_NONE && !own.iter().any(holds) {
            return refuse("code whose address is relocated into the dynamic loader's tables");
        }
    }
    Ok(())
}
