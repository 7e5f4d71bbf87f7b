use std::collections::BTreeMap;

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, SectionHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};

use crate::{Error, Kernel, Target, elf_flags, metadata};

const SPIRV_MAGIC: &[u8] = b"\x03\x02\x23\x07";
const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";
const NOTE_OWNER: &[u8] = b"AMDGPU";
const METADATA_NOTE: elf::NoteType = elf::NoteType(32);
/// It has a second metadata document, with the types that AMD's lacks. Loaders pass over it.
const TYPES_SECTION: &[u8] = b".hip_rs.types";
/// The ELF header counts code object versions from 2.
const FIRST_VERSION: u32 = 2;
const OLDEST_READABLE_VERSION: u32 = 4;
/// Within a kernel's descriptor.
const PGM_RSRC1_OFFSET: u64 = 48;

/// The description of a compiled AMD GPU program: an ELF file, as hiprtc or clang writes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeObject {
    version: u32,
    target: Target,
    kernels: Vec<Kernel>,
    data: DataSymbols,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct DataSymbols {
    variables: Vec<String>,
    /// By the kernel's name.
    pgm_rsrc1: BTreeMap<String, u32>,
}

impl CodeObject {
    /// Reads a code object of version 4 (the default of ROCm 5) or later.
    ///
    /// Success means that no header, table, section or segment reaches past `bytes`, which
    /// matters because `hipModuleLoadData` takes no length.
    ///
    /// # Errors
    /// The bytes are some other kind of file, cut short or damaged.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        Self::read(bytes).map_err(Error::CodeObject)
    }

    /// The version of the format, as in clang's `-mcode-object-version`.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// The target that the code was compiled for, as the ELF header has it. Only for a processor
    /// that this crate does not know does it come from the metadata.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The kernels, in the compiler's order.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The symbols of the `__device__` and `__constant__` variables that a runtime can look up.
    pub fn variables(&self) -> &[String] {
        &self.data.variables
    }

    /// The word `COMPUTE_PGM_RSRC1` of a kernel's descriptor. It has the registers that the hardware
    /// sets aside, which can be more than the kernel uses.
    pub fn pgm_rsrc1(&self, kernel: &Kernel) -> Option<u32> {
        self.data.pgm_rsrc1.get(kernel.name()).copied()
    }

    /// A copy of the code object in `bytes` that also has the types and names of the arguments of
    /// `typed`. All that a loader reads stays in its place. `None` if it is no code object.
    pub fn with_types(bytes: &[u8], typed: &[Kernel]) -> Option<Vec<u8>> {
        let mut header = *amdgpu_header(bytes).ok()?;
        let mut sections = checked_sections(&header, bytes).ok()?.to_vec();
        let mut file = bytes.to_vec();
        let mut append = |section: &mut SectionHeader64<LE>, contents: &[u8]| {
            section.sh_offset.set(LE, file.len() as u64);
            section.sh_size.set(LE, contents.len() as u64);
            file.extend(contents);
        };
        let names = sections.get_mut(header.shstrndx(LE, bytes).ok()? as usize)?;
        let old_names = names.data(LE, bytes).ok()?;
        append(names, &[old_names, TYPES_SECTION, b"\0"].concat());
        let mut types = *names;
        types.sh_name.set(LE, old_names.len().try_into().ok()?);
        types.sh_type.set(LE, elf::SHT_PROGBITS);
        append(&mut types, &metadata::write("", typed));
        sections.push(types);

        file.resize(file.len().next_multiple_of(8), 0);
        header.e_shoff.set(LE, file.len() as u64);
        header.e_shnum.set(LE, sections.len().try_into().ok()?);
        file.extend(object::bytes_of_slice(&sections));
        file[..size_of_val(&header)].copy_from_slice(object::bytes_of(&header));
        Some(file)
    }

    fn read(bytes: &[u8]) -> Result<Self, String> {
        let header = amdgpu_header(bytes)?;
        let version = FIRST_VERSION + u32::from(header.e_ident.abi_version);
        if version < OLDEST_READABLE_VERSION {
            return Err(format!(
                "it is of version {version}, and the oldest supported is {OLDEST_READABLE_VERSION}"
            ));
        }
        let sections = checked_sections(header, bytes)?;

        // A linker keeps one document for each object file that it was given.
        let documents = metadata_notes(sections, bytes)?;
        if documents.is_empty() {
            return Err("it has no metadata note".into());
        }
        let mut named_target = None;
        let mut kernels = Vec::new();
        for document in documents {
            let (name, more) = metadata::read(document)?;
            named_target = named_target.or(name);
            kernels.extend(more);
        }
        let table = header
            .sections(LE, bytes)
            .map_err(damaged("its section table"))?;
        if let Some((_, section)) = table.section_by_name(LE, TYPES_SECTION) {
            let document = section
                .data(LE, bytes)
                .map_err(damaged("its section of types"))?;
            Kernel::copy_types(&mut kernels, &metadata::read(document)?.1);
        }
        // The loader goes by the header, whatever the metadata says.
        let target = match (elf_flags::target(header.e_flags(LE).0), named_target) {
            (Ok(target), _) => target,
            (Err(_), Some(name)) => name.parse().map_err(|error: Error| error.to_string())?,
            (Err(machine), None) => {
                return Err(format!(
                    "its processor has the unknown number {machine:#x}, and its metadata names none"
                ));
            }
        };
        Ok(Self {
            version,
            target,
            kernels,
            data: data_symbols(header, sections, bytes)?,
        })
    }
}

fn data_symbols(
    header: &FileHeader64<LE>,
    sections: &[SectionHeader64<LE>],
    bytes: &[u8],
) -> Result<DataSymbols, String> {
    let symbols = (header.sections(LE, bytes))
        .and_then(|sections| sections.symbols(LE, bytes, elf::SHT_DYNSYM))
        .map_err(damaged("its symbol table"))?;
    let pgm_rsrc1 = |symbol: &elf::Sym64<LE>| {
        let section = sections.get(usize::from(symbol.st_shndx(LE).0))?;
        let start = symbol.st_value(LE).checked_sub(section.sh_addr(LE))?;
        let start = usize::try_from(start.checked_add(PGM_RSRC1_OFFSET)?).ok()?;
        let word = section.data(LE, bytes).ok()?.get(start..)?.first_chunk()?;
        Some(u32::from_le_bytes(*word))
    };
    let mut found = DataSymbols::default();
    let mut unread = bytes.len();
    for symbol in symbols.iter() {
        if symbol.st_type() != elf::STT_OBJECT || symbol.is_undefined(LE) {
            continue;
        }
        let name = (symbols.symbol_name(LE, symbol)).map_err(damaged("a symbol's name"))?;
        // Names that share their bytes could make a small file take any memory to read.
        unread = (unread.checked_sub(name.len())).ok_or("its symbols' names overlap")?;
        // A kernel's descriptor is data too, and so is the compiler's mark of each source file.
        let name = String::from_utf8_lossy(name);
        if let Some(kernel) = name.strip_suffix(".kd") {
            (found.pgm_rsrc1).extend(pgm_rsrc1(symbol).map(|word| (kernel.to_owned(), word)));
        } else if !name.starts_with("__hip_cuid_") {
            found.variables.push(name.into_owned());
        }
    }
    Ok(found)
}

fn amdgpu_header(bytes: &[u8]) -> Result<&FileHeader64<LE>, String> {
    if bytes.is_empty() {
        return Err("it is empty".into());
    }
    if bytes.starts_with(SPIRV_MAGIC) {
        return Err("it is SPIR-V, not machine code".into());
    }
    if bytes.starts_with(BITCODE_MAGIC) {
        return Err("it is LLVM bitcode, as -fgpu-rdc gives, and has yet to be linked".into());
    }
    if !bytes.starts_with(&elf::ELFMAG) {
        return Err("it is not an ELF file".into());
    }
    let header = FileHeader64::<LE>::parse(bytes).map_err(damaged("its ELF header"))?;
    if !header.is_little_endian() || header.e_machine(LE) != elf::EM_AMDGPU {
        return Err("it is an ELF file for some other machine than an AMD GPU".into());
    }
    Ok(header)
}

/// Returns the section table, once every section and segment is known to lie within `bytes`.
fn checked_sections<'a>(
    header: &FileHeader64<LE>,
    bytes: &'a [u8],
) -> Result<&'a [SectionHeader64<LE>], String> {
    let within = |(offset, size): (u64, u64)| {
        offset
            .checked_add(size)
            .is_some_and(|end| end <= bytes.len() as u64)
    };
    let segments = header
        .program_headers(LE, bytes)
        .map_err(damaged("its segment table"))?;
    if let Some(index) = segments
        .iter()
        .position(|segment| !within(segment.file_range(LE)))
    {
        return Err(format!("segment {index} reaches past the end"));
    }
    // A table at offset 0 counts as absent, whatever number of entries the header claims.
    if segments.is_empty() && header.e_phnum.get(LE) != 0 {
        return Err("its segment table is missing".into());
    }
    let sections = header
        .section_headers(LE, bytes)
        .map_err(damaged("its section table"))?;
    header
        .sections(LE, bytes)
        .map_err(damaged("its table of section names"))?;
    for (index, section) in sections.iter().enumerate() {
        if !section.file_range(LE).is_none_or(within) {
            return Err(format!("section {index} reaches past the end"));
        }
    }
    Ok(sections)
}

fn metadata_notes<'a>(
    sections: &[SectionHeader64<LE>],
    bytes: &'a [u8],
) -> Result<Vec<&'a [u8]>, String> {
    let mut documents = Vec::new();
    let mut unread = bytes.len() as u64;
    for section in sections {
        let Some(mut notes) = section
            .notes(LE, bytes)
            .map_err(damaged("a note section"))?
        else {
            continue;
        };
        // Sections that share their bytes could make a small file take any time to read.
        unread = unread
            .checked_sub(section.sh_size(LE))
            .ok_or("its note sections overlap")?;
        while let Some(note) = notes.next().map_err(damaged("a note"))? {
            if note.name() == NOTE_OWNER && note.n_type(LE) == METADATA_NOTE {
                documents.push(note.desc());
            }
        }
    }
    Ok(documents)
}

fn damaged(part: &str) -> impl Fn(object::Error) -> String {
    move |error| format!("{part} is cut short or damaged ({error})")
}
