//! From HIP source to an envelope.

use std::ffi::CString;
use std::sync::mpsc;
use std::thread;

use amdgpu_abi::{Envelope, Kernel};
use hip_backend_common::rtc::{self, Compiled, Outcome, Program};
use hip_compile::Deadline;
use hiprtc_sys::hiprtcResult;

use super::nvrtc::{File, Nvrtc};
use super::options::Options;
use super::ptx::{self, Entry};
use super::{byte_order_mark, c_string, prelude, signature};
use crate::driver::Cuda;

/// Compilers recurse deeply.
const STACK_BYTES: usize = 16 << 20;
const FAILED: hiprtcResult = hiprtcResult::HIPRTC_ERROR_COMPILATION;
const INVALID_OPTION: hiprtcResult = hiprtcResult::HIPRTC_ERROR_INVALID_OPTION;

/// A program as NVRTC takes it.
struct Input {
    source: File,
    headers: Vec<File>,
    name_expressions: Vec<CString>,
}

impl Input {
    fn of(program: &Program) -> Self {
        let file = |name: &str, text| File {
            name: c_string(name),
            text: byte_order_mark::strip(text),
        };
        let name = Some(&*program.name).filter(|name| !name.is_empty());
        Self {
            source: file(name.unwrap_or("source.hip"), &program.source),
            headers: (program.headers.iter())
                .map(|(name, text)| file(name, text))
                .collect(),
            name_expressions: (program.name_expressions.iter())
                .map(|text| c_string(&**text))
                .collect(),
        }
    }
}

/// Compiles `program`, and leaves warnings or the cause of a failure in `log`.
pub(super) fn compile(
    program: &Program,
    options: rtc::Options,
    deadline: Deadline,
    log: &mut String,
) -> Outcome<Compiled> {
    let mut refuse = |code, reason: &str| {
        *log = format!("error: {reason}\n");
        code
    };
    let options = Options::translate(options);
    let target = choose_target(&options).map_err(|reason| refuse(INVALID_OPTION, &reason))?;
    let nvrtc = Nvrtc::get().map_err(|reason| refuse(FAILED, reason))?;

    // NVRTC cannot be stopped, so at the deadline its thread is left to finish alone.
    let (input, (sender, receiver)) = (Input::of(program), mpsc::channel());
    let builder = thread::Builder::new().name("nvrtc".into());
    let worker = builder.stack_size(STACK_BYTES).spawn(move || {
        let mut log = String::new();
        let outcome = run_nvrtc(nvrtc, &input, &options, &target, &mut log);
        let _ = sender.send((outcome, log));
    });
    let (outcome, written) = worker
        .and_then(|_| match receiver.recv_timeout(deadline.left()?) {
            Err(mpsc::RecvTimeoutError::Timeout) => Err(deadline.missed()),
            answer => answer.map_err(std::io::Error::other),
        })
        .map_err(|reason| refuse(FAILED, &reason.to_string()))?;
    *log = written;
    outcome
}

fn run_nvrtc(
    nvrtc: &Nvrtc,
    input: &Input,
    options: &Options,
    target: &str,
    log: &mut String,
) -> Outcome<Compiled> {
    let compiler = Compiler::new(nvrtc, input, options, target);
    let run = nvrtc.run(
        &input.source,
        &compiler.headers,
        &input.name_expressions,
        &compiler.options,
    )?;
    *log = run
        .log()
        .lines()
        .map(|line| in_clang_style(line) + "\n")
        .collect();
    if run.status == Err(INVALID_OPTION) {
        *log += &format!(
            "note: the compiler is {}, and the target is {target}\n",
            nvrtc.identity
        );
    }
    run.status?;
    if options.warnings_are_errors && log.contains(": warning") {
        *log += "error: -Werror makes these warnings errors\n";
        return Err(FAILED);
    }

    let lowered_names = input
        .name_expressions
        .iter()
        .map(|expression| run.lowered_name(expression));
    let lowered_names = lowered_names.collect::<Outcome<Vec<_>>>()?;
    let Some(entries) = ptx::entries(&run.ptx()?) else {
        *log += "error: the kernels' parameters cannot be read from this NVRTC's PTX\n";
        return Err(hiprtcResult::HIPRTC_ERROR_INTERNAL_ERROR);
    };
    let kernels = compiler.describe(entries, &lowered_names);
    Ok(Compiled {
        envelope: Envelope::write(target, &kernels, &run.cubin()?),
        is_relocatable: options.relocatable,
        lowered_names,
    })
}

fn choose_target(options: &Options) -> Result<String, String> {
    match &options.target {
        Some(target) if target.starts_with("sm_") => Ok(target.clone()),
        Some(target) => Err(format!(
            "the CUDA back end compiles for targets such as sm_90, not for {target:?}"
        )),
        None => {
            let target = Cuda::get()
                .ok()
                .and_then(|cuda| cuda.target(cuda.current_device().ok()?).ok());
            target
                .ok_or_else(|| "there is no NVIDIA GPU to compile for; pass --offload-arch".into())
        }
    }
}

/// `file(3): error` becomes `file:3: error`, as AMD's compiler and editors have it.
fn in_clang_style(line: &str) -> String {
    let location = line.split_once("): ").and_then(|(place, message)| {
        let (file, number) = place.rsplit_once('(')?;
        let number: u32 = number.parse().ok()?;
        (!file.starts_with(' ')).then(|| format!("{file}:{number}: {message}"))
    });
    location.unwrap_or_else(|| line.to_owned())
}

/// What both passes over a source share.
struct Compiler<'a> {
    nvrtc: &'a Nvrtc,
    input: &'a Input,
    headers: Vec<File>,
    options: Vec<String>,
}

impl<'a> Compiler<'a> {
    fn new(nvrtc: &'a Nvrtc, input: &'a Input, given: &Options, target: &str) -> Self {
        let is_new = |built_in: &File| {
            input
                .headers
                .iter()
                .all(|header| header.name != built_in.name)
        };
        let mut headers = input.headers.clone();
        headers.extend(prelude::headers(&given.directives, given.is_cuda).filter(is_new));
        let mut options = vec![
            format!("--gpu-architecture={target}"),
            format!("--relocatable-device-code={}", given.relocatable),
            format!("--pre-include={}", prelude::ENTRY),
            "--device-as-default-execution-space".into(),
            "--device-int128".into(),
        ];
        let toolkit = nvrtc.include_dirs.iter().filter(|_| given.is_cuda);
        options.extend(
            (given.include_dirs.iter().chain(toolkit)).map(|dir| format!("--include-path={dir}")),
        );
        for marked in byte_order_mark::marked_headers(&input.source, &headers, &given.include_dirs)
        {
            if headers.iter().all(|header| header.name != marked.copy.name) {
                headers.push(marked.copy);
                options.push(format!("--include-path={}", marked.folder.display()));
            }
        }
        options.extend_from_slice(&given.nvrtc);
        Self {
            nvrtc,
            input,
            headers,
            options,
        }
    }

    /// The symbol of an `extern "C"` kernel does not tell its namespace.
    fn source_with_open_namespaces(&self) -> File {
        let Input {
            source, headers, ..
        } = self.input;
        let mut text = source.text.as_bytes().to_vec();
        for file in headers.iter().chain([source]) {
            for names in hip_compile::namespaces_of_kernels(&file.text.to_string_lossy()) {
                // Declared anew, as an `#if` may have turned it off.
                let nest =
                    |inner, name| format!("namespace {name} {{ {inner} }} using namespace {name};");
                text.push(b'\n');
                text.extend(names.iter().rfold(String::new(), nest).bytes());
            }
        }
        File {
            name: source.name.clone(),
            text: c_string(text),
        }
    }

    /// Adds the types of the parameters, which PTX lacks.
    ///
    /// A mangled name has them. For a name expression and an `extern "C"` kernel a second pass asks
    /// the compiler, which fails for them all if it cannot find one by its name.
    fn describe(&self, entries: Vec<Entry>, lowered_names: &[CString]) -> Vec<Kernel> {
        let question = |entry: &Entry| {
            let mut named = lowered_names.iter().zip(&self.input.name_expressions);
            let expression = match named.find(|(name, _)| name.as_bytes() == entry.name.as_bytes())
            {
                _ if entry.args.is_empty() => return None,
                Some((_, expression)) => expression.to_string_lossy(),
                None if entry.name.starts_with("_Z") => return None,
                None => entry.name.as_str().into(),
            };
            Some(c_string(format!(
                "__hip_answer<decltype(__hip_signature({expression}))>"
            )))
        };
        let questions: Vec<_> = entries.iter().map(question).collect();
        let asked: Vec<_> = questions.iter().flatten().cloned().collect();
        let mut options = self.options.clone();
        if self.nvrtc.version >= (12, 8) {
            options.push("--fdevice-syntax-only".into());
        }
        let run = (!asked.is_empty()).then(|| {
            let source = self.source_with_open_namespaces();
            self.nvrtc.run(&source, &self.headers, &asked, &options)
        });
        let run = run.and_then(Result::ok).filter(|run| run.status.is_ok());
        let describe = |(entry, question): (Entry, Option<CString>)| {
            let answer = question.and_then(|question| run.as_ref()?.lowered_name(&question).ok());
            let mangled = answer.map_or(entry.name.clone(), |answer| {
                answer.to_string_lossy().into_owned()
            });
            signature::describe(entry, &mangled)
        };
        entries.into_iter().zip(questions).map(describe).collect()
    }
}
