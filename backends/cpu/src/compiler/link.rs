//! Links units into one library, and picks for each kernel the build that runs it.

use amdgpu_abi::Envelope;

use super::assembly::Assembly;
use super::calls::Calls;
use super::driver::Driver;
use super::object_file::Contents;
use super::tracing::{self, Tracer};
use super::translation_unit::TranslationUnit;
use super::{image, load_time, symbols};
use crate::TARGET;

const MISMATCH: &str = "error: some of this bitcode was saved by an earlier release, and cannot be \
                        linked with wavefront functions or with HIP_CPU_CHECK; compile it again";

/// An object file, and what is in it.
struct Part {
    object: Vec<u8>,
    contents: Contents,
}

/// Returns the envelope, and what is in it.
pub(super) fn link(
    driver: &mut Driver<'_>,
    units: &[TranslationUnit],
) -> Result<(Vec<u8>, Contents), String> {
    let (objects, contents) = choose(driver, units)?;
    contents
        .check()
        .map_err(|error| driver.without_folder(&error))?;
    let mut command = driver.toolchain.command();
    command.args([
        "-shared",
        "-nostdlib",
        // What is linked must be the object that was checked.
        "-fno-lto",
        "-Wl,-z,defs,-z,noexecstack,-Bsymbolic",
        // Only the prelude's `__cxa_atexit` gets its address.
        &format!("-Wl,--defsym,__dso_handle={}", symbols::ANCHOR),
    ]);
    for (number, object) in objects.iter().enumerate() {
        command.arg(driver.write(format!("program{number}.o"), object)?);
    }
    command.args(["-lm", "-lc", "-lgcc"]);
    let arrays =
        (contents.dynamic_shared_arrays.iter()).map(|name| (name, symbols::DYNAMIC_SHARED));
    let stubs = (contents.never_called.iter()).map(|name| (name, symbols::NEVER_CALLED));
    for (name, target) in arrays.chain(stubs) {
        // A comma in the name would start another option of the linker.
        if name.contains(|it: char| it.is_ascii_punctuation() && !"_$".contains(it)) {
            return Err(format!(
                "error: {name:?} is no name for a shared array or a function"
            ));
        }
        command.arg(format!("-Wl,--defsym,{name}={target}"));
    }
    let library = driver.run(command, "program.so")?;
    load_time::check_library(&library)?;
    let payload = image::pack(&contents, &library)?;
    Ok((
        Envelope::write(TARGET, &image::kernels(&contents), &payload),
        contents,
    ))
}

/// The object files that make the library, and their kernels.
pub(super) fn choose(
    driver: &mut Driver<'_>,
    units: &[TranslationUnit],
) -> Result<(Vec<Vec<u8>>, Contents), String> {
    let optimised: Option<Vec<_>> = units.iter().map(|unit| unit.optimised.clone()).collect();
    let traced = units
        .iter()
        .map(|unit| unit.traced.as_deref().map(Assembly::read));
    let Some(traced) = traced.collect::<Option<Vec<_>>>() else {
        let mut only = merge(driver, optimised.ok_or(MISMATCH)?)?;
        if units.iter().all(|unit| unit.has_marks) {
            only.contents.use_marks();
        } else if only.contents.has_wavefront_functions() {
            return Err(MISMATCH.into());
        }
        return Ok((vec![only.object], only.contents));
    };

    let calls = Calls::of(&traced);
    let optimised = optimised
        .map(|objects| merge(driver, objects))
        .transpose()?;
    let is_dead = |name: &&&str| {
        optimised
            .as_ref()
            .is_some_and(|part| !part.contents.undefined.contains(**name))
    };
    let never_called = calls
        .undefined
        .iter()
        .filter(is_dead)
        .map(|&it| it.into())
        .collect();
    let is_checked = units.iter().all(|unit| unit.is_checked);
    let is_usable = !calls.has_meetings || tracing::can_be_beside_optimised(&traced, &calls);
    let optimised = optimised.filter(|_| is_usable && !is_checked);
    let tracer = Tracer {
        units: &traced,
        calls: &calls,
        is_checked,
        is_beside_optimised: optimised.is_some(),
    };
    let (objects, mut contents) = match optimised {
        Some(only) if !calls.has_meetings => (vec![only.object], only.contents),
        Some(mut first) => {
            let second = assemble(driver, &tracer)?;
            first.contents.adopt(second.contents)?;
            (vec![first.object, second.object], first.contents)
        }
        None => {
            let only = assemble(driver, &tracer)?;
            (vec![only.object], only.contents)
        }
    };
    contents.never_called = never_called;
    Ok((objects, contents))
}

fn assemble(driver: &mut Driver<'_>, tracer: &Tracer<'_>) -> Result<Part, String> {
    let mut objects = Vec::new();
    for number in 0..tracer.units.len() {
        let mut command = driver.toolchain.command();
        let edited = tracer.edit(number)?;
        let edited = driver.write("edited.s", edited.as_bytes())?;
        // CXXFLAGS mean nothing to an assembler.
        command.args(["-c", "-w", "-g0"]).arg(edited);
        objects.push(driver.run(command, "traced.o")?);
    }
    let mut part = merge(driver, objects)?;
    part.contents.set_traced(tracer.is_checked);
    Ok(part)
}

fn merge(driver: &mut Driver<'_>, objects: Vec<Vec<u8>>) -> Result<Part, String> {
    let mut object = match <[_; 1]>::try_from(objects) {
        Ok([only]) => only,
        Err(objects) => {
            let mut command = driver.toolchain.command();
            command.args(["-r", "-nostdlib", "-fno-lto"]);
            for (number, object) in objects.iter().enumerate() {
                command.arg(driver.write(format!("input{number}.o"), object)?);
            }
            driver.run(command, "merged.o")?
        }
    };
    let contents = Contents::read(&object)?;
    contents.add_gaps(&mut object);
    Ok(Part { object, contents })
}
