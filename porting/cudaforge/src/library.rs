//! Builds a static library with hipcc. A function that cannot be built becomes one that says why.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs, panic, thread};

use hip_build_support::kernels::{self, Build};

use crate::builder::stem;
use crate::targets::{self, Targets};
use crate::{Error, KernelBuilder, Result, entry_points, watch};

const REDIRECT: &str = include_str!("../include/redirect.h");
/// The last architecture without tensor cores.
const WITHOUT_PTX: &str = "-arch=sm_61";
/// `cudaErrorNotSupported`, for a function that returns a status.
const NOT_SUPPORTED: u32 = 801;

pub(crate) fn build(builder: &KernelBuilder, archive: &Path) -> Result<()> {
    let name = (archive.file_name().and_then(|name| name.to_str()))
        .and_then(|name| name.strip_prefix("lib")?.strip_suffix(".a"))
        .ok_or_else(|| Error(format!("{} must be called libNAME.a", archive.display())))?;
    let library = Library {
        builder,
        folder: builder.output_folder()?.join(format!("{name}.objects")),
        targets: targets::chosen()?,
    };
    fs::create_dir_all(&library.folder).map_err(Error::at(&library.folder))?;
    library.write("redirect.h", REDIRECT)?;
    let objects = library.objects(&builder.sources()?)?;

    let beside = std::path::absolute(archive.with_file_name(".")).map_err(Error::at(archive))?;
    let mut archiver = host_compiler(&beside);
    archiver
        .objects(objects)
        .try_compile(name)
        .map_err(Error::of)?;
    // Build scripts link CUDA's runtime, of which nothing is needed.
    let runtime = beside.join("libcudart.a");
    fs::write(&runtime, "!<arch>\n").map_err(Error::at(&runtime))
}

fn host_compiler(out_dir: &Path) -> cc::Build {
    let mut compiler = cc::Build::new();
    compiler
        .cargo_metadata(false)
        .warnings(false)
        .out_dir(out_dir);
    compiler
}

struct Library<'a> {
    builder: &'a KernelBuilder,
    folder: PathBuf,
    targets: Targets,
}

impl Library<'_> {
    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let file = self.folder.join(name);
        fs::write(&file, contents).map_err(Error::at(&file))?;
        Ok(file)
    }

    fn objects(&self, sources: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let jobs = (self.builder.max_threads).or_else(|| env::var("NUM_JOBS").ok()?.parse().ok());
        let queue = Mutex::new(sources.iter().enumerate());
        let work = || {
            let next = || queue.lock().ok()?.next();
            let object = |(number, source): (usize, &PathBuf)| {
                self.object(&format!("{number}-{}", stem(source)), source)
            };
            std::iter::from_fn(next)
                .map(object)
                .collect::<Result<Vec<_>>>()
        };
        let mut objects = thread::scope(|scope| {
            let count = jobs.unwrap_or(1).clamp(1, sources.len());
            let workers = Vec::from_iter((0..count).map(|_| scope.spawn(work)));
            let ends = workers.into_iter().map(|worker| worker.join());
            (ends.map(|end| end.unwrap_or_else(|cause| panic::resume_unwind(cause))))
                .collect::<Result<Vec<_>>>()
        })?
        .concat();
        objects.sort();
        Ok(objects)
    }

    fn object(&self, name: &str, source: &Path) -> Result<PathBuf> {
        let mut build = self.builder.build_of(name, source, &[])?;
        let mut read = BTreeSet::new();
        let text = build.embedded_source(&mut read).map_err(Error::of)?;
        read.iter().for_each(|file| watch(file));
        // Any other source would pick kernels for the device's architecture, which might then be empty.
        if text.contains("__CUDA_ARCH_LIST__") && text.contains("asm") {
            build = self.builder.build_of(name, source, &[WITHOUT_PTX])?;
        }
        let is_mma = |line: &str| {
            is_include(line) && (line.contains("<mma.h>") || line.contains("\"mma.h\""))
        };

        let reason = if text.lines().any(is_mma) {
            "its source needs mma.h, which only NVIDIA's compiler has"
        } else if self.targets.names.is_empty() {
            "it was built for no AMD GPU; GPU_TARGETS names those when building"
        } else {
            match self.compile(build) {
                Ok(object) => return self.write(&format!("{name}.o"), object),
                Err(kernels::Error::NoCompiler { .. }) if !self.targets.are_explicit => {
                    println!(
                        "cargo::warning=hipcc was not found, so {} cannot run",
                        source.display()
                    );
                    "hipcc was not found when it was built"
                }
                Err(error) => return Err(Error::of(error)),
            }
        };
        self.refusals(name, &text, reason)
    }

    fn compile(&self, build: Build) -> std::result::Result<Vec<u8>, kernels::Error> {
        let build = build
            .option("-include")
            .option(self.folder.join("redirect.h"));
        let build = build.targets(&self.targets.names).out_dir(&self.folder);
        Ok(build.host_object()?.binary)
    }

    /// An object in which each function of the stored source `text` reports `reason`.
    fn refusals(&self, name: &str, text: &str, reason: &str) -> Result<PathBuf> {
        // Macros define many of the functions. The headers that remain are CUDA's and the system's, and define none.
        let lines = text
            .lines()
            .map(|line| if is_include(line) { "" } else { line });
        let mut preprocessor = host_compiler(&self.folder);
        preprocessor.cpp(true).define("__CUDACC__", "1");
        for argument in hip_compile::options::parse(&self.builder.args).map_err(Error)? {
            if matches!(argument.flag, "-D" | "-U") {
                preprocessor.flag(format!("{}{}", argument.flag, argument.value));
            }
        }
        let input = self.write(&format!("{name}.cpp"), Vec::from_iter(lines).join("\n"))?;
        let expanded = preprocessor.file(input).try_expand().map_err(Error::of)?;

        let mut stubs = "void cudarc_refuse(const char*, const char*);\n".to_owned();
        for function in BTreeSet::from_iter(entry_points::defined_in(&String::from_utf8_lossy(
            &expanded,
        ))) {
            stubs += &format!(
                "__attribute__((weak)) int {function}(void) {{ cudarc_refuse(__func__, \"{reason}\"); return {NOT_SUPPORTED}; }}\n"
            );
        }
        let mut compiler = host_compiler(&self.folder);
        compiler.file(self.write(&format!("{name}.c"), stubs)?);
        Ok(compiler
            .try_compile_intermediates()
            .map_err(Error::of)?
            .remove(0))
    }
}

fn is_include(line: &str) -> bool {
    (line.trim_start().strip_prefix('#'))
        .is_some_and(|rest| rest.trim_start().starts_with("include"))
}
