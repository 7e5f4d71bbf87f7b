//! Reads the kernels out of a compiled object file.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, CString};

use amdgpu_abi::{Arg, ArgKind, ElementType};
use object::read::elf::{ElfFile64, ElfSymbol64, FileHeader};
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionIndex, SectionKind,
    SymbolKind,
};

use super::image::Build;
use super::symbols::{
    BARRIER, BOUND, ENTRY_PREFIX, FORMAT_1_WAIT, LOOP_HEADER, MEETINGS, OWN_PREFIX, PAUSE, STEP,
    TRACED_SUFFIX,
};
use super::{host_code, load_time};
use crate::{MAX_SHARED_BYTES, SHARED_GAP_BYTES};

pub(super) type Elf<'a> = ElfFile64<'a, LittleEndian>;
type Symbol<'a, 'b> = ElfSymbol64<'a, 'b, LittleEndian>;

/// The size of a `Spelling` of prelude/launch.h.
const SPELLING_BYTES: u64 = 160;
const UNREADABLE: &str =
    "error: the C++ compiler's output is not an object file that the CPU device can read";

pub(super) struct Kernel {
    pub name: String,
    pub args: Vec<Arg>,
    /// The type of each argument or of what it points to. Saved bitcode may have none.
    pub elements: Vec<Option<ElementType>>,
    pub max_block_size: Option<u32>,
    pub body: Body,
}

/// What differs between the builds of a kernel.
pub(super) struct Body {
    pub build: Build,
    /// The symbol of the function that runs its threads.
    pub runner: String,
    pub waits: bool,
    has_wavefront_functions: bool,
    /// One that calls through a pointer may have the wait of a loop alone.
    has_cross_lane_waits: bool,
    has_volatile_accesses: bool,
    /// The error for a host function or variable that it reaches.
    host_use: Option<String>,
    /// The symbol and size of each shared variable that it reaches.
    pub shared: Vec<(String, usize)>,
    /// The other thread-local symbols that it reaches, such as that of `threadIdx`.
    pub state: Vec<String>,
}

impl Kernel {
    pub fn shared_bytes(&self) -> usize {
        self.body.shared.iter().map(|(_, bytes)| bytes).sum()
    }
}

#[derive(Default)]
pub(super) struct Contents {
    pub kernels: Vec<Kernel>,
    pub dynamic_shared_arrays: Vec<String>,
    pub undefined: BTreeSet<String>,
    /// Undefined functions that only traced code calls, on paths that the optimiser found dead.
    pub never_called: Vec<String>,
    /// Each entry's own symbol, and the one that it describes.
    entries: Vec<(String, String)>,
    /// The place in the file, and the value, of the size of each section of shared memory.
    shared_section_sizes: Vec<(usize, u64)>,
}

impl Contents {
    pub fn read(bytes: &[u8]) -> Result<Self, String> {
        let file = Elf::parse(bytes).map_err(|error| format!("{UNREADABLE}: {error}"))?;
        load_time::check_object(&file)?;
        Reader::new(&file)
            .contents()
            .ok_or_else(|| UNREADABLE.to_owned())
    }

    pub fn symbol_of_entry(&self, label: &str) -> Result<CString, String> {
        let name = format!("{ENTRY_PREFIX}{label}_");
        let entry = self.entries.iter().find(|(entry, _)| entry.contains(&name));
        entry
            .and_then(|(_, symbol)| CString::new(&**symbol).ok())
            .ok_or_else(|| UNREADABLE.to_owned())
    }

    pub fn has_wavefront_functions(&self) -> bool {
        (self.kernels.iter()).any(|kernel| kernel.body.has_wavefront_functions)
    }

    pub fn set_traced(&mut self, is_checked: bool) {
        let build = if is_checked {
            Build::Checked
        } else {
            Build::Traced
        };
        self.kernels
            .iter_mut()
            .for_each(|kernel| kernel.body.build = build);
    }

    /// For an optimised object that has marks.
    pub fn use_marks(&mut self) {
        let waiting = self
            .kernels
            .iter_mut()
            .filter(|kernel| kernel.body.has_cross_lane_waits);
        waiting.for_each(|kernel| kernel.body.build = Build::Traced);
    }

    /// Takes the traced build of each kernel whose lanes must be followed.
    pub fn adopt(&mut self, traced: Self) -> Result<(), String> {
        self.dynamic_shared_arrays
            .extend(traced.dynamic_shared_arrays);
        self.dynamic_shared_arrays.sort();
        self.dynamic_shared_arrays.dedup();
        let mut bodies: BTreeMap<_, _> = (traced.kernels.into_iter())
            .map(|kernel| (kernel.name, kernel.body))
            .collect();
        for kernel in &mut self.kernels {
            let body = bodies.remove(&format!("{}{TRACED_SUFFIX}", kernel.name));
            let body = body.ok_or(UNREADABLE)?;
            if body.has_wavefront_functions || body.has_volatile_accesses {
                kernel.body = body;
            }
        }
        Ok(())
    }

    /// Refuses kernels that AMD's compiler would.
    pub fn check(&self) -> Result<(), String> {
        if let Some(error) = self
            .kernels
            .iter()
            .find_map(|kernel| kernel.body.host_use.clone())
        {
            return Err(error);
        }
        match self
            .kernels
            .iter()
            .find(|kernel| kernel.shared_bytes() > MAX_SHARED_BYTES)
        {
            None => Ok(()),
            Some(kernel) => Err(format!(
                "error: {} uses {} bytes of shared memory; the limit is {MAX_SHARED_BYTES}",
                kernel.name,
                kernel.shared_bytes()
            )),
        }
    }

    /// Puts a gap after each shared variable. Their sections have no bytes in the file, only a size.
    pub fn add_gaps(&self, bytes: &mut [u8]) {
        for &(place, size) in &self.shared_section_sizes {
            bytes[place..place + 8]
                .copy_from_slice(&(size + SHARED_GAP_BYTES as u64).to_le_bytes());
        }
    }
}

struct Reader<'a, 'b> {
    file: &'b Elf<'a>,
    symbols_by_section: BTreeMap<usize, Vec<Symbol<'a, 'b>>>,
}

impl<'a, 'b> Reader<'a, 'b> {
    fn new(file: &'b Elf<'a>) -> Self {
        let mut symbols_by_section = BTreeMap::<_, Vec<_>>::new();
        for symbol in file.symbols() {
            if let (Some(section), SymbolKind::Text | SymbolKind::Data | SymbolKind::Tls) =
                (symbol.section_index(), symbol.kind())
            {
                symbols_by_section
                    .entry(section.0)
                    .or_default()
                    .push(symbol);
            }
        }
        Self {
            file,
            symbols_by_section,
        }
    }

    fn contents(&self) -> Option<Contents> {
        let mut contents = Contents::default();
        for symbol in self.file.symbols() {
            let name = symbol.name().ok()?;
            if symbol.kind() == SymbolKind::Tls && symbol.is_undefined() {
                contents.dynamic_shared_arrays.push(name.to_owned());
            } else if symbol.is_undefined() {
                contents.undefined.insert(name.to_owned());
            } else if symbol.kind() == SymbolKind::Data && name.contains(ENTRY_PREFIX) {
                let target = self.pointee(&symbol, 0)?.name().ok()?;
                contents.entries.push((name.to_owned(), target.to_owned()));
                if let Some(runner) = self.pointee(&symbol, 8)
                    && contents.kernels.iter().all(|kernel| kernel.name != target)
                {
                    contents
                        .kernels
                        .push(self.kernel(target, &symbol, &runner)?);
                }
            }
        }
        type Header = object::elf::SectionHeader64<LittleEndian>;
        let table = self.file.elf_header().e_shoff(LittleEndian) as usize;
        for section in self
            .file
            .sections()
            .filter(|section| section.kind() == SectionKind::UninitializedTls)
        {
            let place = table
                + section.index().0 * size_of::<Header>()
                + std::mem::offset_of!(Header, sh_size);
            contents.shared_section_sizes.push((place, section.size()));
        }
        Some(contents)
    }

    /// `entry` is an `Entry` of prelude/launch.h.
    fn kernel(
        &self,
        name: &str,
        entry: &Symbol<'a, 'b>,
        runner: &Symbol<'a, 'b>,
    ) -> Option<Kernel> {
        let mut args = Vec::new();
        let mut end = 0_u32;
        let count = u64::from(self.word(entry, 16)?);
        for number in 0..count {
            let field = |field: u64| self.word(entry, 20 + 12 * number + 4 * field);
            let (size, offset) = (field(0)?, end.checked_next_multiple_of(field(1)?)?);
            args.push(Arg::new(
                offset,
                size,
                if field(2)? == 0 {
                    ArgKind::Value
                } else {
                    ArgKind::Pointer
                },
            ));
            end = offset.checked_add(size)?;
        }
        let owner = name
            .strip_prefix("_Z")
            .map_or_else(|| format!("{}{name}", name.len()), str::to_owned);
        let bound = self
            .file
            .symbol_by_name(&format!("_ZZ{owner}E{}{BOUND}", BOUND.len()));
        let spellings = (0..count).map(|number| 32 + 12 * count + SPELLING_BYTES * number);
        let elements = spellings.take_while(|start| start + SPELLING_BYTES <= entry.size());
        Some(Kernel {
            name: name.to_owned(),
            args,
            elements: elements.map(|start| self.element(entry, start)).collect(),
            max_block_size: bound
                .and_then(|bound| self.word(&bound, 0))
                .filter(|&threads| threads > 0),
            body: self.body(runner)?,
        })
    }

    /// The `T` of "__hipcpu_spell() [with T = float]".
    fn element(&self, entry: &Symbol<'a, 'b>, offset: u64) -> Option<ElementType> {
        let text = CStr::from_bytes_until_nul(self.bytes(entry, offset)?).ok()?;
        let text = text.to_string_lossy();
        let (_, name) = text.split_once("T = ")?;
        hip_compile::types::element_of(name.strip_suffix(']')?)
    }

    fn body(&self, runner: &Symbol<'a, 'b>) -> Option<Body> {
        let (mut own, mut shared, mut state) = (BTreeSet::new(), Vec::new(), Vec::new());
        let mut host_use = None;
        for section in self.reached_from(runner.section_index()?)? {
            for symbol in self.symbols_by_section.get(&section).into_iter().flatten() {
                let name = symbol.name().ok()?;
                let contents = || {
                    let text = CStr::from_bytes_until_nul(self.bytes(symbol, 0)?).ok()?;
                    Some(text.to_string_lossy().into_owned())
                };
                host_use = host_use.or_else(|| host_code::error_for(name, contents));
                let starts = [OWN_PREFIX, "_ZGV", "__tls_guard"];
                let is_own = starts.iter().any(|start| name.starts_with(start));
                match (symbol.kind(), is_own) {
                    (SymbolKind::Tls, false) => {
                        shared.push((name.to_owned(), symbol.size() as usize))
                    }
                    (SymbolKind::Tls, true) => state.push(name.to_owned()),
                    (_, true) => drop(own.insert(name.trim_end_matches(TRACED_SUFFIX))),
                    (_, false) => {}
                }
            }
        }
        let has = |names: &[&str]| names.iter().any(|name| own.contains(name));
        let is_old = own.contains(FORMAT_1_WAIT);
        Some(Body {
            build: if is_old {
                Build::Format1
            } else {
                Build::Optimised
            },
            runner: runner.name().ok()?.to_owned(),
            waits: is_old || has(&MEETINGS) || has(&[BARRIER, STEP, LOOP_HEADER, PAUSE]),
            has_wavefront_functions: has(&MEETINGS),
            has_cross_lane_waits: has(&MEETINGS) || has(&[LOOP_HEADER]),
            host_use,
            has_volatile_accesses: own.contains(STEP),
            shared,
            state,
        })
    }

    fn reached_from(&self, start: SectionIndex) -> Option<BTreeSet<usize>> {
        let mut reached = BTreeSet::from([start.0]);
        let mut pending = vec![start];
        while let Some(section) = pending.pop() {
            for (_, relocation) in self.file.section_by_index(section).ok()?.relocations() {
                if let RelocationTarget::Symbol(symbol) = relocation.target()
                    && let Some(next) = self.file.symbol_by_index(symbol).ok()?.section_index()
                    && reached.insert(next.0)
                {
                    pending.push(next);
                }
            }
        }
        Some(reached)
    }

    /// The symbol that the pointer at `offset` in `holder` points to.
    fn pointee(&self, holder: &Symbol<'a, 'b>, offset: u64) -> Option<Symbol<'a, 'b>> {
        let mut relocations = self
            .file
            .section_by_index(holder.section_index()?)
            .ok()?
            .relocations();
        let (_, relocation) = relocations.find(|(place, _)| *place == holder.address() + offset)?;
        let RelocationTarget::Symbol(index) = relocation.target() else {
            return None;
        };
        let symbol = self.file.symbol_by_index(index).ok()?;
        if symbol.kind() != SymbolKind::Section {
            return Some(symbol);
        }
        let inside = self.symbols_by_section.get(&symbol.section_index()?.0)?;
        inside
            .iter()
            .find(|symbol| symbol.address() == relocation.addend() as u64)
            .copied()
    }

    fn word(&self, holder: &Symbol<'a, 'b>, offset: u64) -> Option<u32> {
        Some(u32::from_le_bytes(
            *self.bytes(holder, offset)?.first_chunk()?,
        ))
    }

    fn bytes(&self, holder: &Symbol<'a, 'b>, offset: u64) -> Option<&'a [u8]> {
        let section = self.file.section_by_index(holder.section_index()?).ok()?;
        section
            .data()
            .ok()?
            .get((holder.address() + offset) as usize..)
    }
}
