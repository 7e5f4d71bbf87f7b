//! Compiled kernels, and picking the build that fits a device.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

use amdgpu_abi::{Bundle, CodeObject, Entry, Envelope, Kernel, Target};

use crate::rtc::Compiler;
use crate::{Device, Error, ErrorKind, Result};

/// Compiled kernels for one or several targets, ready for [`Device::load`]. Cloning is cheap.
#[derive(Clone)]
pub struct Code(Arc<Contents>);

struct Contents {
    bytes: Vec<u8>,
    units: Vec<SourceFile>,
    notes: Notes,
}

/// What one source file was compiled to. The runtime loads each as a module of its own.
#[derive(Default)]
struct SourceFile {
    builds: Vec<Build>,
    fallback_source: Option<String>,
    has_spirv: bool,
}

impl SourceFile {
    fn all_in(bytes: &[u8]) -> Result<Vec<Self>, amdgpu_abi::Error> {
        if !Bundle::is_bundle(bytes) && !Bundle::is_host_file(bytes) {
            return Ok(vec![Self {
                builds: vec![Build::parse(bytes)?],
                ..Self::default()
            }]);
        }
        let bundle = Bundle::parse(bytes)?;
        let units = bundle.entries().chunk_by(|a, b| a.unit() == b.unit());
        units.map(Self::of_entries).collect()
    }

    fn of_entries(entries: &[Entry<'_>]) -> Result<Self, amdgpu_abi::Error> {
        let mut unit = Self::default();
        for entry in entries {
            unit.has_spirv |= entry.is_spirv();
            if entry.target().is_some() {
                unit.builds.push(Build::parse(entry.bytes())?);
            } else if entry.id() == Bundle::SOURCE_ID {
                unit.fallback_source = str::from_utf8(entry.bytes()).ok().map(str::to_owned);
            }
        }
        Ok(unit)
    }
}

/// What the compiler said besides the code.
#[derive(Clone, Default)]
pub(crate) struct Notes {
    pub(crate) log: String,
    pub(crate) lowered_names: Vec<(String, String)>,
    pub(crate) from_cache: bool,
    pub(crate) files: Vec<PathBuf>,
    /// What to compile again, where the back end has checks and this code lacks them.
    pub(crate) unchecked_source: Option<Box<Compiler>>,
}

/// The code for one target.
#[derive(Clone)]
pub(crate) struct Build {
    target: String,
    pub(crate) kernels: Arc<[Kernel]>,
    /// Unknown for a back end's own code.
    pub(crate) variables: Option<Arc<[String]>>,
    pub(crate) image: Arc<[u8]>,
}

impl Build {
    fn parse(image: &[u8]) -> Result<Self, amdgpu_abi::Error> {
        let (target, kernels, variables) = if Envelope::is_envelope(image) {
            let envelope = Envelope::parse(image)?;
            (
                envelope.target().to_owned(),
                envelope.kernels().into(),
                None,
            )
        } else {
            let object = CodeObject::parse(image)?;
            let variables = Some(object.variables().into());
            (
                object.target().to_string(),
                object.kernels().into(),
                variables,
            )
        };
        Ok(Self {
            target,
            kernels,
            variables,
            image: image.into(),
        })
    }
}

/// How closely code for one target suits a device, if it runs at all. Generic code comes second.
pub(crate) fn fit(code_target: &str, device_target: &str) -> Option<u8> {
    match (
        code_target.parse::<Target>(),
        device_target.parse::<Target>(),
    ) {
        (Ok(code), Ok(device)) => code
            .runs_on(&device)
            .then_some(u8::from(!code.is_generic())),
        _ => (code_target == device_target).then_some(1),
    }
}

impl Code {
    /// Takes a code object, one or several offload bundles, an ELF program or a shared or static
    /// library that has HIP kernels, or bytes saved from [`as_bytes`](Self::as_bytes).
    ///
    /// Truncated and malformed bytes are an error.
    ///
    /// # Safety
    /// The bytes come from a compiler that you trust. Their structure is checked here, but loading
    /// them applies their relocations and runs their initialisers.
    pub unsafe fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::parse(bytes.to_vec(), Notes::default())
    }

    /// Reads a file as [`from_bytes`](Self::from_bytes) does.
    ///
    /// # Safety
    /// As for [`from_bytes`](Self::from_bytes).
    pub unsafe fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = fs::read(path).map_err(|cause| Error::caused_by(ErrorKind::Io, cause));
        bytes
            .and_then(|bytes| Self::parse(bytes, Notes::default()))
            .map_err(|error| error.during(format_args!("reading {}", path.display())))
    }

    /// Takes what safe code compiled. Loading that is safe too, so it must not run anything.
    pub(crate) fn compiled(bytes: Vec<u8>, notes: Notes) -> Result<Self> {
        let code = Self::parse(bytes, notes)?;
        if code
            .builds()
            .flat_map(|build| build.kernels.iter())
            .any(|kernel| matches!(kernel.name(), "amdgcn.device.init" | "amdgcn.device.fini"))
        {
            let message = "the source has a global constructor or destructor, which would run without a launch";
            return Err(Error::new(ErrorKind::Compile, message));
        }
        Ok(code)
    }

    fn parse(bytes: Vec<u8>, notes: Notes) -> Result<Self> {
        let units = SourceFile::all_in(&bytes).map_err(|cause| {
            Error::caused_by(ErrorKind::InvalidInput, cause)
                .during("these bytes are not loadable code")
        })?;
        Ok(Self(Arc::new(Contents {
            bytes,
            units,
            notes,
        })))
    }

    fn builds(&self) -> impl Iterator<Item = &Build> {
        self.0.units.iter().flat_map(|unit| &unit.builds)
    }

    /// The bytes as the compiler gave them.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    /// The targets that there is machine code for.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        let mut seen = HashSet::new();
        self.builds()
            .map(|build| build.target.as_str())
            .filter(move |target| seen.insert(*target))
    }

    /// The targets that have code for the kernel `symbol`.
    pub(crate) fn targets_with(&self, symbol: &str) -> Vec<&str> {
        self.builds()
            .filter(|build| build.kernels.iter().any(|kernel| kernel.name() == symbol))
            .map(|build| build.target.as_str())
            .collect()
    }

    /// The compiler's warnings.
    pub fn log(&self) -> &str {
        &self.0.notes.log
    }

    /// The symbol of a [name expression](crate::rtc::Compiler::name_expression).
    pub fn lowered_name(&self, expression: &str) -> Option<&str> {
        let names = &self.0.notes.lowered_names;
        names
            .iter()
            .find(|(known, _)| known == expression)
            .map(|(_, symbol)| symbol.as_str())
    }

    /// The name expression of `symbol`, which reads better, or else the symbol.
    pub(crate) fn readable_name<'a>(&'a self, symbol: &'a str) -> &'a str {
        let mut names = self.0.notes.lowered_names.iter();
        names
            .find(|(_, lowered)| lowered == symbol)
            .map_or(symbol, |(expression, _)| expression)
    }

    /// Whether the code came from the [disk cache](crate::rtc::Cache) instead of the compiler.
    pub fn is_from_cache(&self) -> bool {
        self.0.notes.from_cache
    }

    /// The files that ROCm's compiler read on Linux, which `hiprs build` must not overwrite.
    #[doc(hidden)]
    pub fn files_read(&self) -> &[PathBuf] {
        &self.0.notes.files
    }

    pub(crate) fn unchecked_source(&self) -> Option<&Compiler> {
        self.0.notes.unchecked_source.as_deref()
    }

    /// The best build of each unit that has one for `device`. There is at least one.
    pub(crate) fn builds_for(&self, device: Device) -> Result<Vec<Build>> {
        let target = &device.properties().target;
        let mut chosen = Vec::new();
        for unit in &self.0.units {
            let fitting = unit
                .builds
                .iter()
                .filter_map(|build| Some((fit(&build.target, target)?, build)));
            if let Some((_, build)) = fitting.max_by_key(|(fit, _)| *fit) {
                chosen.push(build.clone());
            } else if let Some(source) = &unit.fallback_source {
                let compiler = hip_compile::cuda::Source::parse(source)
                    .map_or_else(|| Compiler::new(source), |cuda| Compiler::from(&cuda));
                let compiled = compiler.compile_for(device)?;
                chosen.extend(compiled.builds_for(device)?);
            }
        }
        if !chosen.is_empty() {
            return Ok(chosen);
        }
        let mut has: Vec<_> = self.targets().collect();
        if self.0.units.iter().any(|unit| unit.has_spirv) {
            has.push("SPIR-V (amdgcnspirv), which is not machine code and cannot be loaded");
        } else if has.is_empty() {
            has.push("no target");
        }
        let has = has.join(", ");
        let message = format!("no code runs on {device}; the binary has code for {has}");
        Err(Error::new(ErrorKind::WrongTarget, message))
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Code")
            .field("targets", &self.targets().collect::<Vec<_>>())
            .field("bytes", &self.0.bytes.len())
            .finish_non_exhaustive()
    }
}

/// Embeds the kernels that this crate's build script compiled under `name` with
/// `hip_build_support::kernels`, as a `Result<`[`Code`]`>`.
#[macro_export]
macro_rules! include_kernels {
    ($name:literal) => {{
        let bytes = include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".hipfb"));
        // SAFETY: the bytes come from the crate's own build.
        unsafe { $crate::Code::from_bytes(bytes) }
    }};
}
