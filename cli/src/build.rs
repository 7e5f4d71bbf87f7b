//! `hiprs build`.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use amdgpu_abi::{Bundle, CodeObject, Target};
use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Parser;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hip_build_support::kernels;
use hip_safe::rtc::{Compiler, Dialect};
use hip_safe::{ErrorKind, hiprtc_sys};
use rayon::prelude::*;
use serde::Serialize;

use crate::kernel::Description;
use crate::output::{Findings, Status};
use crate::save;

/// Compiles a HIP or CUDA file for AMD GPUs, and shows what each kernel uses. It needs ROCm, but no GPU
#[derive(Parser)]
#[command(
    after_help = "Example:\n  hiprs build scale.hip --target gfx942,gfx1100 -D T=float -o scale.hipfb"
)]
pub struct Options {
    /// The source
    file: PathBuf,
    /// The targets, with commas, semicolons or spaces between them
    #[arg(
        short,
        long = "target",
        visible_alias = "offload-arch",
        alias = "targets",
        value_name = "LIST"
    )]
    #[arg(default_value = "gfx90a,gfx942,gfx1100")]
    targets: Vec<String>,
    /// The source's language, whatever the file is called
    #[arg(long, default_value = "hip", value_parser = dialects())]
    dialect: Dialect,
    /// Write a bundle for hip-safe's Code::from_file, if every target compiles
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Search this folder for headers
    #[arg(short = 'I', value_name = "FOLDER")]
    includes: Vec<PathBuf>,
    /// Instantiate a kernel template, such as `scale<float>`
    #[arg(short, long = "kernel", value_name = "NAME")]
    kernels: Vec<String>,
    /// Count occupancy for blocks of this many threads [default: the most that each kernel takes]
    #[arg(long, value_name = "THREADS", value_parser = clap::value_parser!(u32).range(1..=1024))]
    block_size: Option<u32>,
    /// Compile with hipcc in place of hiprtc, as a file with host code needs
    #[arg(long, conflicts_with = "kernels")]
    hipcc: bool,
    /// Options for the compiler
    #[arg(last = true, value_name = "OPTION")]
    options: Vec<String>,
}

fn dialects() -> impl TypedValueParser<Value = Dialect> {
    PossibleValuesParser::new(["hip", "cuda"]).map(|name| match &*name {
        "cuda" => Dialect::Cuda,
        _ => Dialect::Hip,
    })
}

#[derive(Serialize)]
pub struct Builds {
    passed: bool,
    targets: Vec<Build>,
    /// The file that was written.
    bundle: Option<String>,
    advice: Option<&'static str>,
    #[serde(skip)]
    is_bundle_on_standard_output: bool,
}

#[derive(Default, Serialize)]
struct Build {
    target: String,
    passed: bool,
    /// The compiler's errors and warnings.
    log: String,
    kernels: Vec<Description>,
    #[serde(skip)]
    code: Vec<u8>,
    #[serde(skip)]
    files_read: Vec<PathBuf>,
}

impl Build {
    fn failure(log: String) -> Self {
        Self {
            log,
            ..Self::default()
        }
    }
}

pub fn run(options: &Options) -> Result<Builds> {
    let file = &options.file;
    let is_file = fs::metadata(file)
        .with_context(|| file.display().to_string())?
        .is_file();
    ensure!(is_file, "{} is not a regular file", file.display());
    let targets = Target::parse_list(&options.targets.join(","))?;
    let names_a_target = |option: &&String| {
        [
            "--offload-arch",
            "--cuda-gpu-arch",
            "--amdgpu-target",
            "-mcpu",
        ]
        .iter()
        .any(|flag| option.starts_with(flag))
    };
    if let Some(option) = options.options.iter().find(names_a_target) {
        bail!("name targets with --target, not with {option} after --");
    }
    if let Some(path) = &options.output {
        // Compilers do not count a file of options among those that they read.
        let lists = (options.options.iter()).filter_map(|option| option.strip_prefix('@'));
        save::check(path, lists.map(Path::new).chain([file.as_path()]))?;
        save::check_is_no_text(path)?;
    }
    if !options.hipcc {
        hiprtc_sys::load().map_err(|error| anyhow!("{error}\n{}", error.remedy()))?;
    }
    let builds = targets.par_iter().map(|target| options.build(target));
    let builds = builds.collect::<Result<Vec<_>>>()?;

    let compiles = builds.iter().all(|build| build.passed);
    // A template that nothing instantiates has not been checked.
    let passed = compiles && builds.iter().any(|build| !build.kernels.is_empty());
    let output = options.output.as_ref().filter(|_| passed);
    if let Some(path) = output {
        let ids: Vec<_> = targets.iter().map(Bundle::id_for).collect();
        let entries = (ids.iter().zip(&builds)).map(|(id, build)| (&id[..], &build.code[..]));
        save::check(path, builds.iter().flat_map(|build| &build.files_read))?;
        save::write(path, &Bundle::write(&entries.collect::<Vec<_>>()))?;
    }
    let advice = match (compiles, options.hipcc) {
        _ if passed => None,
        (true, true) => Some("FAILED: there is no kernel. A template must be instantiated."),
        (true, false) => Some(
            "FAILED: there is no kernel. A template needs --kernel, as in --kernel 'scale<float>'.",
        ),
        (false, _) => None,
    };
    Ok(Builds {
        passed,
        targets: builds,
        bundle: output.map(|path| path.display().to_string()),
        advice,
        is_bundle_on_standard_output: output.is_some_and(|path| save::is_standard_output(path)),
    })
}

/// Its own text has them already.
fn without_causes(error: hip_safe::Error) -> anyhow::Error {
    anyhow!("{error}")
}

impl Options {
    fn build(&self, target: &Target) -> Result<Build> {
        let mut build = match self.hipcc {
            true => self.with_hipcc(target)?,
            false => self.with_hiprtc(target)?,
        };
        build.target = target.to_string();
        build.log.truncate(build.log.trim_end().len());
        if build.passed {
            let object = CodeObject::parse(&build.code)?;
            let describe = |kernel| Description::of(kernel, Some(&object), self.block_size);
            build.kernels = object.kernels().iter().map(describe).collect();
        }
        Ok(build)
    }

    fn macros(&self) -> impl Iterator<Item = (&str, &str)> {
        (self.defines.iter()).map(|text| text.split_once('=').unwrap_or((text, "1")))
    }

    fn with_hiprtc(&self, target: &Target) -> Result<Build> {
        let mut compiler = Compiler::from_file(&self.file).map_err(without_causes)?;
        for (name, value) in self.macros() {
            compiler = compiler.define(name, value);
        }
        compiler = self.includes.iter().fold(compiler, Compiler::include_path);
        compiler = (self.kernels.iter()).fold(compiler, Compiler::name_expression);
        compiler = self.options.iter().fold(compiler, Compiler::option);
        match compiler.dialect(self.dialect).target(target).compile() {
            Ok(code) => Ok(Build {
                passed: true,
                code: code.as_bytes().to_vec(),
                log: code.log().to_owned(),
                files_read: code.files_read().to_vec(),
                ..Build::default()
            }),
            Err(error) if error.kind() == ErrorKind::Compile && error.log().is_some() => {
                // A compiler that crashed may have said nothing.
                let log = error.log().filter(|log| !log.is_empty());
                let log = log.map_or_else(|| error.to_string(), str::to_owned);
                Ok(Build::failure(log))
            }
            Err(error) => Err(without_causes(error)),
        }
    }

    fn with_hipcc(&self, target: &Target) -> Result<Build> {
        let folder =
            tempfile::tempdir().context("cannot make a folder to compile in (see TMPDIR)")?;
        let mut build = kernels::Build::new("kernels").file(&self.file);
        for (name, value) in self.macros() {
            build = build.define(name, value);
        }
        build = (self.includes.iter()).fold(build, kernels::Build::include_dir);
        build = self.options.iter().fold(build, kernels::Build::option);
        match build
            .dialect(self.dialect)
            .out_dir(folder.path())
            .targets([target.to_string()])
            .compile()
        {
            Ok(built) => Ok(Build {
                passed: true,
                code: Bundle::parse(&fs::read(&built.path)?)?.entries()[0]
                    .bytes()
                    .to_vec(),
                log: Vec::from_iter(built.warnings).join("\n"),
                files_read: Vec::from_iter(built.dependencies),
                ..Build::default()
            }),
            Err(kernels::Error::Compile { log, .. }) => Ok(Build::failure(log)),
            Err(kernels::Error::NoCompiler { .. }) => {
                bail!("no HIP compiler was found. Install ROCm's hipcc, or name one in HIPCXX")
            }
            Err(kernels::Error::Io { path, error, .. }) if path.starts_with(&folder) => {
                let folder = folder.path().display();
                Err(error).context(format!("cannot compile in {folder} (see TMPDIR)"))
            }
            Err(error) => Err(error.into()),
        }
    }
}

impl Findings for Builds {
    fn status(&self) -> Status {
        Status::of(self.passed)
    }

    fn has_taken_standard_output(&self) -> bool {
        self.is_bundle_on_standard_output
    }
}

impl fmt::Display for Builds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut previous: Option<&Build> = None;
        for build in &self.targets {
            let verdict = if build.passed { "compiles" } else { "FAILED" };
            writeln!(f, "{}: {verdict}", build.target)?;
            let words = |build: &Build| build.log.replace(&build.target, "");
            match previous.replace(build) {
                _ if build.log.is_empty() => {}
                Some(before) if words(before) == words(build) => {
                    writeln!(f, "  with the same messages")?
                }
                _ => writeln!(f, "{}", build.log)?,
            }
            for kernel in &build.kernels {
                kernel.write_name(f)?;
                kernel.write_resources(f)?;
            }
        }
        self.bundle
            .iter()
            .try_for_each(|path| writeln!(f, "Wrote {path}"))?;
        self.advice
            .iter()
            .try_for_each(|advice| writeln!(f, "{advice}"))
    }
}
