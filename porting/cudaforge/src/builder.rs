//! The sources and options of a build.

use std::path::{Path, PathBuf};
use std::{env, fs};

use glob::Pattern;
use hip_build_support::kernels::{Build, Dialect};

use crate::{Error, PtxOutput, Result, library, modules, watch};

/// Builds CUDA sources, as modules or as a static library.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct KernelBuilder {
    files: Vec<PathBuf>,
    folders: Vec<PathBuf>,
    globs: Vec<String>,
    excluded: Vec<String>,
    watched: Vec<PathBuf>,
    include_paths: Vec<PathBuf>,
    pub(crate) args: Vec<String>,
    out_dir: Option<PathBuf>,
    pub(crate) max_threads: Option<usize>,
}

impl KernelBuilder {
    /// Starts with no source. If none is added, it takes every `.cu` file under `src`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds every `.cu` file under a folder.
    pub fn source_dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.folders.push(dir.as_ref().to_owned());
        self
    }

    /// Adds these files.
    pub fn source_files(mut self, files: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        (self.files).extend(files.into_iter().map(|file| file.as_ref().to_owned()));
        self
    }

    /// Adds the files that a pattern such as `src/**/*.cu` matches.
    pub fn source_glob(mut self, pattern: &str) -> Self {
        self.globs.push(pattern.to_owned());
        self
    }

    /// Leaves out the files whose paths end as one of these patterns does, such as `test_*.cu` or `old/*`.
    pub fn exclude(mut self, patterns: &[&str]) -> Self {
        (self.excluded).extend(patterns.iter().map(|&pattern| pattern.to_owned()));
        self
    }

    /// Builds again when one of these changes. Sources and their headers are watched anyway.
    pub fn watch(mut self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        (self.watched).extend(paths.into_iter().map(|path| path.as_ref().to_owned()));
        self
    }

    /// Adds a folder to search for headers.
    pub fn include_path(mut self, path: impl Into<PathBuf>) -> Self {
        self.include_paths.push(path.into());
        self
    }

    /// Adds one of nvcc's options.
    pub fn arg(self, arg: &str) -> Self {
        self.args([arg])
    }

    /// Adds several of nvcc's options.
    pub fn args(mut self, args: impl IntoIterator<Item: AsRef<str>>) -> Self {
        (self.args).extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    /// Sets `__CUDA_ARCH__`, to 800 for 80.
    pub fn compute_cap(self, capability: usize) -> Self {
        self.arg(&format!("-arch=sm_{capability}"))
    }

    /// Writes to this folder instead of `OUT_DIR`.
    pub fn out_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.out_dir = Some(dir.into());
        self
    }

    /// Runs at most this many compilers at once. The default is Cargo's number of jobs.
    pub fn max_threads(mut self, count: usize) -> Self {
        self.max_threads = Some(count);
        self
    }

    /// Stores each source as `NAME.ptx`, for the stand-in for cudarc to compile when it is loaded.
    pub fn build_ptx(&self) -> Result<PtxOutput> {
        modules::build(self)
    }

    /// Writes a static library such as `$OUT_DIR/libkernels.a`, and an empty `libcudart.a` beside it.
    pub fn build_lib(&self, out_file: impl Into<PathBuf>) -> Result<()> {
        library::build(self, &out_file.into())
    }

    /// It exists afterwards.
    pub(crate) fn output_folder(&self) -> Result<PathBuf> {
        let folder = (self.out_dir.clone()).or_else(|| env::var_os("OUT_DIR").map(PathBuf::from));
        let folder = folder.ok_or_else(|| {
            Error::of("OUT_DIR is not set: call this from a build script, or use out_dir")
        })?;
        fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
        std::path::absolute(&folder).map_err(Error::at(&folder))
    }

    /// At least one, in order.
    pub(crate) fn sources(&self) -> Result<Vec<PathBuf>> {
        let mut folders = self.folders.clone();
        if folders.is_empty() && self.files.is_empty() && self.globs.is_empty() {
            folders.push("src".into());
        }
        let mut globs = self.globs.clone();
        for folder in &folders {
            fs::read_dir(folder).map_err(Error::at(folder))?;
            globs.push(format!(
                "{}/**/*.cu",
                Pattern::escape(&folder.to_string_lossy())
            ));
        }
        folders
            .iter()
            .chain(&self.watched)
            .for_each(|path| watch(path));

        let mut sources = self.files.clone();
        for pattern in &globs {
            for file in glob::glob(pattern).map_err(Error::of)? {
                sources.push(file.map_err(Error::of)?);
            }
        }
        for ending in &self.excluded {
            let pattern = Pattern::new(&format!("**/{ending}")).map_err(Error::of)?;
            sources.retain(|file| !pattern.matches_path(file));
        }
        sources.sort();
        sources.dedup();
        match sources.is_empty() {
            true => Err(Error::of("there is no CUDA source to build")),
            false => Ok(sources),
        }
    }

    /// The build of one source. The `first` options come before the user's.
    pub(crate) fn build_of(&self, name: &str, file: &Path, first: &[&str]) -> Result<Build> {
        let mut build = Build::new(name).dialect(Dialect::Cuda).file(file);
        build = self.include_paths.iter().fold(build, Build::include_dir);
        build = first.iter().fold(build, Build::option);
        // A stored source carries the headers of these folders, and not their names.
        for argument in hip_compile::options::parse(&self.args).map_err(Error)? {
            build = match argument.is_include_path() {
                true => build.include_dir(argument.value),
                false => argument.words.iter().fold(build, Build::option),
            };
        }
        Ok(build)
    }
}

/// A source's name without its folder and its extension.
pub(crate) fn stem(file: &Path) -> String {
    file.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
