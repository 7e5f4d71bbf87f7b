//! Compiles a source, in as many of the two ways as it needs.
//!
//! Optimised code is the fast one. Traced assembly is not optimised, and so has the branches that the
//! source has. The checks need it, and so do wavefront functions unless their IR can be traced.

use std::path::{Component, Path, PathBuf};

use hip_backend_common::rtc::Program;

use super::assembly::{Assembly, BUILTIN_FOLDER};
use super::calls::Calls;
use super::driver::Driver;
use super::headers::{ASSERT, HIP_HEADERS, PRELUDE, PRELUDE_END};
use super::ir_tracing::Traced;
use super::object_file::Contents;
use super::options::Options;
use super::tokens::{OWN_FOLDER, Source};
use super::translation_unit::TranslationUnit;
use super::{
    additions, attributes, host_code, ir, ir_poison, ir_ranges, ir_tracing, kernels, members,
    unfused, unsupported, vector_hooks,
};
use crate::{MAX_SHARED_BYTES, SHARED_GAP_BYTES};

const HOOKS: &str = include_str!("../../prelude/hooks.h");
const OBJECT_FLAGS: [&str; 2] = ["-c", "-fno-lto"];
/// What hiprtc defines, for the version that the prelude follows.
const AMD_MACROS: [&str; 4] = [
    "-D__HIP_PLATFORM_AMD__",
    "-DHIP_VERSION_MAJOR=7",
    "-DHIP_VERSION_MINOR=2",
    "-DHIP_VERSION_PATCH=0",
];

fn is_volatile_type(source: &Source<'_>, index: usize) -> bool {
    source.word(index) == "volatile"
        && !source.before(index).contains("asm")
        && !source.is_builtin(index)
}

/// The accesses to memory before which traced code calls a hook.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Watch {
    Nothing,
    Volatile,
    All,
}

pub(super) struct Steps<'a, 'b> {
    driver: &'a mut Driver<'b>,
    options: &'a Options,
    source: PathBuf,
    additions: String,
    has_warned: bool,
}

impl<'a, 'b> Steps<'a, 'b> {
    pub fn compile(
        driver: &'a mut Driver<'b>,
        program: &Program,
        options: &'a Options,
    ) -> Result<TranslationUnit, String> {
        let mut steps = Self {
            source: write_sources(driver, program)?,
            driver,
            options,
            additions: String::new(),
            has_warned: false,
        };
        let watch = options.is_checked.then_some(Watch::All);
        let (mut preprocessed, of_target) =
            super::target::survey(program, options, |text, warns| {
                steps.additions = text;
                steps.preprocess(watch, warns)
            })
            .map_err(|error| steps.driver.without_folder(&error))?;
        steps.additions = additions::wanted_by(&preprocessed) + &of_target;
        if !steps.additions.is_empty() {
            preprocessed = steps.preprocess(watch, false)?;
        }
        steps.unit(&preprocessed)
    }

    /// `preprocessed` is for the checks if they are on, and else for the optimised build.
    fn unit(&mut self, preprocessed: &[u8]) -> Result<TranslationUnit, String> {
        let mut unit = TranslationUnit::default();
        if self.options.is_checked {
            let traced = self.assembly(preprocessed, Watch::All)?;
            // Only the optimiser can tell whether such calls are ever made.
            if !self.options.is_relocatable
                && !Calls::of(&[Assembly::read(&traced)]).undefined.is_empty()
            {
                let plain = self.preprocess(None, false)?;
                unit.optimised = Some(self.optimised(Source::after(PRELUDE_END, &plain))?);
            }
            (unit.traced, unit.is_checked) = (Some(traced), true);
            return Ok(unit);
        }

        let source = Source::after(PRELUDE_END, preprocessed);
        let has = |is_wanted: fn(&Source<'_>, usize) -> bool| {
            source.indices().any(|index| is_wanted(&source, index))
        };
        let watch = if has(is_volatile_type) {
            Watch::Volatile
        } else {
            Watch::Nothing
        };
        // Which other units will be linked with a relocatable one is not known yet.
        let is_relocatable = self.options.is_relocatable;
        let is_surely_traced = is_relocatable || watch == Watch::Volatile;
        let may_meet = has(kernels::looks_like_meeting);
        if !is_surely_traced
            && self.driver.toolchain.is_recent_clang()
            && let Some(object) = self.optimised_with_marks(preprocessed, may_meet)?
        {
            (unit.optimised, unit.has_marks) = (Some(object), true);
            return Ok(unit);
        }
        if is_surely_traced || may_meet {
            let traced = self.traced(watch)?;
            let assembly = [Assembly::read(&traced)];
            let calls = Calls::of(&assembly);
            let is_enough = !is_relocatable
                && calls.every_kernel_has_wavefront_functions
                && calls.undefined.is_empty();
            unit.traced = Some(traced);
            if is_enough {
                return Ok(unit);
            }
        }
        let object = self.optimised(source)?;
        if unit.traced.is_none() && Contents::read(&object)?.has_wavefront_functions() {
            unit.traced = Some(self.traced(watch)?);
        }
        unit.optimised = Some(object);
        Ok(unit)
    }

    fn optimised(&mut self, source: Source<'_>) -> Result<Vec<u8>, String> {
        let text = self.for_optimiser(source)?;
        self.generate(&text, &OBJECT_FLAGS, "compiled.o", Watch::Nothing)
    }

    /// `None` if the IR cannot be traced. Assembly then can be, or its error names the line.
    fn optimised_with_marks(
        &mut self,
        preprocessed: &[u8],
        may_meet: bool,
    ) -> Result<Option<Vec<u8>>, String> {
        let text = self.for_optimiser(Source::after(PRELUDE_END, preprocessed))?;
        // To end the lifetimes of a scope's variables, all ways out of it would share one block.
        let as_written = ["-Xclang", "-disable-lifetime-markers"];
        let flags: &[_] = if may_meet { &as_written } else { &[] };
        let ir = match ir_tracing::edit(self.llvm_ir(&text, flags, Watch::Nothing)?) {
            Traced::Needless(ir) => ir,
            _ if !may_meet => return self.optimised_with_marks(preprocessed, true),
            Traced::Marked(ir) => ir,
            Traced::Impossible => return Ok(None),
        };
        (self.compile_file("edited.ll", ir.as_bytes(), &OBJECT_FLAGS, "compiled.o")).map(Some)
    }

    fn for_optimiser(&self, mut source: Source<'_>) -> Result<Vec<u8>, String> {
        self.rewrite(&mut source, true)?;
        if self.driver.toolchain.is_clang() {
            kernels::drop_restrict_across_barriers(&mut source, self.options.is_relocatable);
        }
        Ok(source.edited())
    }

    fn traced(&mut self, watch: Watch) -> Result<String, String> {
        let preprocessed = self.preprocess(Some(watch), false)?;
        self.assembly(&preprocessed, watch)
    }

    fn assembly(&mut self, preprocessed: &[u8], watch: Watch) -> Result<String, String> {
        let toolchain = self.driver.toolchain;
        let mut flags = Vec::from(toolchain.tracing_flags());
        if watch != Watch::Nothing {
            flags.extend(toolchain.tsan_flags());
        }
        if watch == Watch::All {
            flags.extend(toolchain.ubsan_flags());
        }

        let mut source = Source::after(PRELUDE_END, preprocessed);
        self.rewrite(&mut source, false)?;
        members::define_constants(&mut source);
        if !toolchain.is_clang() {
            unfused::rewrite(&mut source);
        }
        let assembly = self.generate(&source.edited(), &flags, "traced.s", watch)?;
        Ok(String::from_utf8_lossy(&assembly).into_owned())
    }

    /// `traced` is `None` for the optimised build.
    fn preprocess(&mut self, traced: Option<Watch>, warns: bool) -> Result<Vec<u8>, String> {
        let Self {
            driver,
            options,
            additions,
            ..
        } = self;
        let (defines, hooks): (&[&str], _) = match traced {
            None => (&[], ""),
            Some(Watch::Nothing) => (&["-D__HIPCPU_TRACED"], ""),
            Some(Watch::Volatile) => (&["-D__HIPCPU_TRACED"], HOOKS),
            Some(Watch::All) => (&["-D__HIPCPU_TRACED", "-D__HIPCPU_CHECK"], HOOKS),
        };
        let as_clang = (!driver.toolchain.is_clang()).then(attributes::macros_of_clang);
        let as_clang = as_clang.unwrap_or_default();
        let prelude = format!(
            "{PRELUDE}{hooks}{additions}{as_clang}{PRELUDE_END}\n#line 1 \"options\"\n{}{ASSERT}",
            options.macros
        );
        let prelude = driver.write(format!("{OWN_FOLDER}/prelude.h"), prelude.as_bytes())?;
        let folder = driver.folder();
        let mut command = driver.toolchain.command();
        command
            .args(driver.toolchain.code_flags())
            .args(["-E", "-nostdinc", "-include"])
            .arg(prelude);
        command
            .arg("-I")
            .arg(folder.join("source"))
            .arg("-I")
            .arg(folder.join(OWN_FOLDER));
        command.arg(format!("-fmacro-prefix-map={}/source/=", folder.display()));
        command.arg(format!(
            "-D__HIPCPU_SHARED_BYTES={}",
            MAX_SHARED_BYTES + SHARED_GAP_BYTES
        ));
        command
            .args(defines)
            .args(AMD_MACROS)
            .args(super::target::macros())
            .args(options.is_relocatable.then_some("-D__HIPCPU_RELOCATABLE"))
            .args(&options.compiler)
            .args(&options.preprocessor)
            .args((!warns).then_some("-w"))
            .args(["-x", "c++"])
            .arg(&self.source);
        let preprocessed = driver.run(command, "preprocessed.ii")?;
        in_one_spelling(&preprocessed, driver.toolchain.is_clang())
            .map_err(|error| driver.without_folder(&error))
    }

    fn rewrite(&self, source: &mut Source<'_>, is_optimised: bool) -> Result<(), String> {
        unsupported::check(source).map_err(|error| self.driver.without_folder(&error))?;
        kernels::rewrite(source, is_optimised);
        Ok(())
    }

    /// With clang++, the text goes through LLVM IR.
    fn generate(
        &mut self,
        text: &[u8],
        flags: &[&str],
        output: &str,
        watch: Watch,
    ) -> Result<Vec<u8>, String> {
        if !self.driver.toolchain.is_clang() {
            return self.compile_file("rewritten.ii", text, flags, output);
        }
        let ir = self.llvm_ir(text, flags, watch)?;
        self.compile_file("edited.ll", ir.as_bytes(), flags, output)
    }

    /// It is not optimised yet, and has AMD's results where C++ has none.
    fn llvm_ir(&mut self, text: &[u8], flags: &[&str], watch: Watch) -> Result<String, String> {
        let is_optimised = !flags.contains(&"-O0");
        let flags = [
            flags,
            &[
                "-fno-lto",
                "-S",
                "-emit-llvm",
                "-Xclang",
                "-disable-llvm-passes",
            ],
        ]
        .concat();
        let ir = self.compile_file("rewritten.ii", text, &flags, "unedited.ll")?;
        let ir = ir_poison::with_checks(&String::from_utf8_lossy(&ir), is_optimised);
        Ok(match watch {
            Watch::All => ir::edit(&vector_hooks::with_hooks(&ir)),
            _ if is_optimised => ir::edit(&ir_ranges::edit(&ir)),
            _ => ir::edit(&ir),
        })
    }

    fn compile_file(
        &mut self,
        name: &str,
        text: &[u8],
        flags: &[&str],
        output: &str,
    ) -> Result<Vec<u8>, String> {
        let folder = self.driver.folder().display();
        let mut command = self.driver.toolchain.command();
        command
            .args(self.driver.toolchain.code_flags())
            .arg(format!("-fdebug-prefix-map={folder}/source/="))
            .arg(format!(
                "-fdebug-prefix-map={folder}/{OWN_FOLDER}/={BUILTIN_FOLDER}"
            ))
            .arg(format!(
                "-fdebug-prefix-map={folder}/source/{OWN_FOLDER}/cuda/={BUILTIN_FOLDER}"
            ))
            .args(&self.options.compiler)
            .args(flags)
            .args(self.has_warned.then_some("-w"))
            .arg(self.driver.write(name, text)?);
        self.has_warned = true;
        self.driver.run(command, output)
    }
}

/// Leaves `__global__`, `__shared__` and `__launch_bounds__` as the only words of HIP in a source.
fn in_one_spelling(preprocessed: &[u8], is_clang: bool) -> Result<Vec<u8>, String> {
    let mut source = Source::after(PRELUDE_END, preprocessed);
    let marks_functions = |(_, pragma): &(_, &str)| {
        pragma.contains("force_cuda_host_device") || pragma.starts_with("clang attribute")
    };
    let is_all_on_device = source.pragmas().iter().any(marks_functions);
    attributes::rewrite(&mut source, is_clang)?;
    let text = source.edited();
    let mut source = Source::after(PRELUDE_END, &text);
    host_code::rewrite(&mut source, is_all_on_device)?;
    Ok(source.edited())
}

/// Returns the path of the main file.
fn write_sources(driver: &Driver<'_>, program: &Program) -> Result<PathBuf, String> {
    for (name, text) in HIP_HEADERS {
        driver.write(format!("{OWN_FOLDER}/{name}"), text.as_bytes())?;
    }
    for (name, text) in &program.headers {
        if !stays_inside(name) {
            return Err(format!(
                "error: the header name {name:?} must be a relative path without `..`"
            ));
        }
        driver.write(format!("source/{name}"), text)?;
    }
    let mut text = program.source.clone();
    for (number, expression) in program.name_expressions.iter().enumerate() {
        let address = format!("&{}", expression.trim().trim_start_matches('&'));
        let entry = kernels::entry(&format!("expression_{number}"), &address);
        text.extend(format!("\n\n#line {} \"name expression\"\n{entry}\n", number + 1).bytes());
    }
    let name = Path::new(&program.name);
    let name = if stays_inside(&program.name) {
        Some(name.as_os_str())
    } else {
        name.file_name()
    };
    let name = Path::new("source").join(name.unwrap_or("program".as_ref()));
    driver.write(name, &text)
}

fn stays_inside(name: &str) -> bool {
    let path = Path::new(name);
    path.file_name().is_some()
        && !name.ends_with('/')
        && path
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}
