//! Compiles HIP kernels ahead of time, from a build script.
//!
//! ```no_run
//! // build.rs
//! fn main() -> Result<(), hip_build_support::kernels::Error> {
//!     hip_build_support::kernels::Build::new("saxpy")
//!         .file("kernels/saxpy.hip")
//!         .targets(["gfx90a", "gfx942", "gfx1100"])
//!         .compile()?;
//!     Ok(())
//! }
//! ```
//!
//! This writes the offload bundle `$OUT_DIR/saxpy.hipfb`, which `hip_safe::include_kernels!("saxpy")`
//! embeds. Cargo runs the script again when a source, a header or the compiler changes.
//!
//! A source has the standard headers that `hip_safe::rtc::Compiler` gives, and launches check the types
//! of its kernels' arguments alike. Unless it is [embedded](Build::embed_source), it also has all of
//! the host's C++ library and may have host code, which is left out of the bundle.
//!
//! The compiler is the first of these:
//!
//! 1. the one given to [`Build::compiler`], or named by the variable `HIPCXX`;
//! 2. `amdclang++`, ROCm's `clang++` or `hipcc` in the install that [`hip_discovery`] finds;
//! 3. `amdclang++` or `hipcc` on `PATH`, unless `ROCM_PATH` or `HIP_PATH` names the install;
//! 4. `clang++` on `PATH`, if it has HIP's headers and ROCm's device libraries.

mod compiler;
mod error;
mod flatten;
mod hipcc;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::Write;
use std::path::{self, Path, PathBuf};
use std::{env, fmt, fs};

use amdgpu_abi::{Bundle, Target};
use hip_compile::{Cache, Compiled, Request, UserMacros, cuda, options, output_file};

use compiler::Compiler;
pub use error::Error;
#[doc(inline)]
pub use hip_compile::Dialect;
use hipcc::{Hipcc, Product};

/// The sources, targets and options of one bundle of kernels.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Build {
    name: String,
    dialect: Dialect,
    files: Vec<PathBuf>,
    targets: Vec<String>,
    include_dirs: Vec<PathBuf>,
    defines: Vec<(String, String)>,
    options: Vec<OsString>,
    embed_source: bool,
    compiler: Option<PathBuf>,
    out_dir: Option<PathBuf>,
}

/// What a [`Build`] wrote.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Built {
    /// The bundle.
    pub path: PathBuf,
    /// The compiler that ran, or `None` if the bundle holds only the source.
    pub compiler: Option<PathBuf>,
    /// The sources and headers that Cargo was told to watch.
    pub dependencies: BTreeSet<PathBuf>,
    /// The first line of each warning.
    pub warnings: BTreeSet<String>,
}

impl Build {
    /// Starts the bundle `NAME.hipfb`.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    /// Adds a source file. The files are compiled as one unit, in the order given.
    ///
    /// As with hiprtc, `hip/hip_runtime.h` and `hip/hip_fp16.h` need not be included.
    pub fn file(mut self, path: impl Into<PathBuf>) -> Self {
        self.files.push(path.into());
        self
    }

    /// The language of the sources. The default is HIP, whatever the files are called.
    ///
    /// With [`Dialect::Cuda`] they have CUDA's headers and intrinsics and warps of 32 lanes, and
    /// [`option`](Self::option) also takes nvcc's options.
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        self.dialect = dialect;
        self
    }

    /// Adds targets, such as `gfx942`, `gfx90a:xnack-` or `gfx11-generic`. Each may be a list, as
    /// in `gfx90a;gfx942`.
    pub fn targets(mut self, targets: impl IntoIterator<Item: Into<String>>) -> Self {
        self.targets.extend(targets.into_iter().map(Into::into));
        self
    }

    /// Adds a folder to search for headers.
    pub fn include_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(dir.into());
        self
    }

    /// Defines a macro for the sources. HIP's headers see only their own switches, so it may be
    /// called `T`.
    pub fn define(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.defines.push((name.into(), value.into()));
        self
    }

    /// Passes an option to the compiler, after the defaults `-O3` and `-std=c++17`.
    pub fn option(mut self, option: impl Into<OsString>) -> Self {
        self.options.push(option.into());
        self
    }

    /// Whether the bundle also carries the source, to be compiled at run time for any other device.
    ///
    /// The source then gets the standard headers that it will have at run time, where host code fails.
    /// It is stored as plain text, with the macros and the headers that it names from its
    /// own and the include folders. Only CUDA source keeps its options. A machine with no compiler then
    /// builds a bundle of the source alone, with a warning; see [`Built::compiler`].
    pub fn embed_source(mut self, embed: bool) -> Self {
        self.embed_source = embed;
        self
    }

    /// Uses this `hipcc` or clang.
    pub fn compiler(mut self, program: impl Into<PathBuf>) -> Self {
        self.compiler = Some(program.into());
        self
    }

    /// Writes to this folder instead of `OUT_DIR`.
    pub fn out_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.out_dir = Some(dir.into());
        self
    }

    /// Compiles for each target and writes the bundle. Warnings are passed on to Cargo.
    ///
    /// # Errors
    /// A setting is wrong, a file cannot be read, no compiler is found and the source is not
    /// embedded, the source does not compile, or the bundle cannot be written or is itself a source
    /// or a header. An earlier bundle then stays as it was.
    pub fn compile(&self) -> Result<Built, Error> {
        let targets = self.checked_targets()?;
        let path = self.output_path()?;
        let (mut dependencies, mut warnings) = (BTreeSet::new(), BTreeSet::new());
        let mut entries = Vec::new();

        let unit = self.unit()?;
        if self.embed_source {
            let source = self.embedded_source(&mut dependencies)?;
            entries.push((Bundle::SOURCE_ID.to_owned(), source.into_bytes()));
        }
        let compiler = self.find_compiler()?;
        if let Some(compiler) = &compiler {
            for target in &targets {
                let compiled = self.compile_for(compiler, Product::Code(target), &unit, &path)?;
                entries.push((Bundle::id_for(target), compiled.binary));
                dependencies.extend(compiled.files);
                let lines = compiled
                    .log
                    .lines()
                    .filter(|line| line.contains("warning: "));
                warnings.extend(lines.map(String::from));
            }
        } else {
            let cause = if targets.is_empty() {
                "no target is named"
            } else {
                "no HIP compiler was found"
            };
            warnings.insert(format!(
                "{cause}, so the kernels {:?} were not compiled or checked. \
                 Their source is embedded, and will be compiled when it is loaded",
                self.name
            ));
        }
        warnings
            .iter()
            .for_each(|warning| tell_cargo("warning", warning));

        let entries: Vec<_> = entries
            .iter()
            .map(|(id, bytes)| (&id[..], &bytes[..]))
            .collect();
        output_file::check_is_no_input(&path, dependencies.iter().chain(&self.files))
            .and_then(|()| {
                output_file::write(&path, |file| file.write_all(&Bundle::write(&entries)))
            })
            .map_err(Error::io(&path))?;
        let compiler = compiler.map(|compiler| compiler.program);
        for file in dependencies
            .iter()
            .chain(compiler.iter().filter(|file| file.is_file()))
        {
            tell_cargo("rerun-if-changed", file.display());
        }
        Ok(Built {
            path,
            compiler,
            dependencies,
            warnings,
        })
    }

    /// The text that [`embed_source`](Self::embed_source) stores. The files that it came from are added to `read`.
    #[doc(hidden)]
    pub fn embedded_source(&self, read: &mut BTreeSet<PathBuf>) -> Result<String, Error> {
        let unit = self.macros().directives().to_owned() + &self.unit()?;
        let mut folders = self.include_dirs.clone();
        if self.dialect == Dialect::Hip {
            return flatten::flatten(&unit, &folders, read);
        }
        folders.retain(|folder| !cuda::is_toolkit_folder(folder));
        let text = flatten::flatten(&unit, &folders, read)?;
        let source = cuda::Source {
            name: format!("{}.cu", self.name),
            options: self.text_options()?,
            text,
        };
        Ok(source.to_string())
    }

    /// An object file for the host's linker, with the sources' host code and their kernels for each target.
    #[doc(hidden)]
    pub fn host_object(&self) -> Result<Compiled, Error> {
        let compiler = Compiler::find(self.compiler.as_deref())?;
        let product = Product::HostObject(&self.checked_targets()?);
        self.compile_for(&compiler, product, &self.unit()?, &self.output_path()?)
    }

    fn text_options(&self) -> Result<Vec<String>, Error> {
        let as_text = |option: &OsString| {
            (option.clone().into_string())
                .map_err(|option| Error::Setting(format!("the option {option:?} is not UTF-8")))
        };
        self.options.iter().map(as_text).collect()
    }

    fn compile_for(
        &self,
        compiler: &Compiler,
        product: Product<'_>,
        unit: &str,
        bundle: &Path,
    ) -> Result<Compiled, Error> {
        let folders = self
            .include_dirs
            .iter()
            .map(|folder| options::include_path(folder));
        let mut options = folders.collect::<Result<Vec<_>, _>>()?;
        options.extend(["-O3", "-std=c++17"].map(str::to_owned));
        options.extend(self.text_options()?);
        options.extend(
            self.defines
                .iter()
                .map(|(name, value)| format!("-D{name}={value}")),
        );
        let request = Request {
            name: "unit.hip",
            source: unit.as_bytes(),
            dialect: self.dialect,
            options: &options,
            ..Request::default()
        };
        let hipcc = Hipcc {
            compiler,
            product,
            is_embedded: self.embed_source,
            include_dir: compiler.root.as_ref().map(|root| root.join("include")),
            // It needs a name that no user has. A random one would end up in the code.
            scratch: bundle.with_file_name(format!(".{}.hip-scratch", self.name)),
        };
        // Cargo has the cache for a build script.
        request
            .compile(&hipcc, &Cache::off())
            .map_err(|error| match error {
                Error::Compile { log, .. } => Error::Compile {
                    compiler: compiler.program.clone(),
                    target: product.targets(),
                    log,
                },
                other => other,
            })
    }

    fn checked_targets(&self) -> Result<Vec<Target>, Error> {
        if self.targets.is_empty() && !self.embed_source {
            return Err(Error::Setting(format!(
                "the kernels {:?} have no target",
                self.name
            )));
        }
        if self.targets.is_empty() {
            return Ok(Vec::new());
        }
        Target::parse_list(&self.targets.join(","))
            .map_err(|error| Error::Setting(error.to_string()))
    }

    fn output_path(&self) -> Result<PathBuf, Error> {
        if self.name.is_empty() || self.name.contains(path::is_separator) {
            return Err(Error::Setting(format!(
                "{:?} cannot be the name of a file",
                self.name
            )));
        }
        let dir = self
            .out_dir
            .clone()
            .or_else(|| env::var_os("OUT_DIR").map(PathBuf::from));
        let dir = dir.ok_or_else(|| {
            Error::Setting(
                "OUT_DIR is not set: call this from a build script, or use out_dir".into(),
            )
        })?;
        Ok(dir.join(format!("{}.hipfb", self.name)))
    }

    /// The text that includes each file.
    fn unit(&self) -> Result<String, Error> {
        if self.files.is_empty() {
            return Err(Error::Setting(format!(
                "the kernels {:?} have no source file",
                self.name
            )));
        }
        let mut unit = String::new();
        for file in &self.files {
            fs::File::open(file).map_err(Error::io(file))?;
            let file = path::absolute(file).map_err(Error::io(file))?;
            unit += &include_directive(&file)?;
        }
        Ok(unit)
    }

    fn find_compiler(&self) -> Result<Option<Compiler>, Error> {
        if self.targets.is_empty() {
            return Ok(None);
        }
        match Compiler::find(self.compiler.as_deref()) {
            Err(Error::NoCompiler { .. }) if self.embed_source => Ok(None),
            found => found.map(Some),
        }
    }

    fn macros(&self) -> UserMacros {
        let mut macros = UserMacros::default();
        for (name, value) in &self.defines {
            macros.define(name, value);
        }
        macros
    }
}

/// A header's name has no escapes, so it goes between delimiters that it does not contain.
fn include_directive(file: &Path) -> Result<String, Error> {
    let fits_a_line = |name: &&str| !name.contains(['\n', '\r']) && !name.ends_with('\\');
    match file.to_str().filter(fits_a_line) {
        Some(name) if !name.contains('"') => Ok(format!("#include \"{name}\"\n")),
        Some(name) if !name.contains('>') => Ok(format!("#include <{name}>\n")),
        _ => Err(Error::Setting(format!(
            "C++ cannot include the path {file:?}: it must be UTF-8 on one line, \
             without both \" and >, and not end in a backslash"
        ))),
    }
}

/// Prints an instruction, if this is a build script.
fn tell_cargo(key: &str, value: impl fmt::Display) {
    if env::var_os("OUT_DIR").is_some() {
        println!("cargo::{key}={value}");
    }
}
