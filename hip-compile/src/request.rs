//! One source on its way through one toolchain.

use std::collections::HashSet;
use std::ffi::CString;
use std::path::PathBuf;
use std::time::Duration;

use amdgpu_abi::Kernel;

use crate::survey::Survey;
use crate::{
    Cache, Deadline, Dialect, Error, Header, Includes, Output, Program, Toolchain, UserMacros,
};
use crate::{cuda, options, reads, records, standard, types};

/// Goes before the name of a standard integer type that a source declares for itself.
const OWN: &str = "__own_";

/// What to compile.
#[derive(Default)]
pub struct Request<'a> {
    /// The file name that messages show.
    pub name: &'a str,
    /// Bytes, as C++ compilers take a file in any encoding that extends ASCII.
    pub source: &'a [u8],
    /// The name and text of each header in memory.
    pub headers: &'a [(String, String)],
    /// The language of the source.
    pub dialect: Dialect,
    /// In clang's spelling, or in that of the dialect's own compilers.
    pub options: &'a [String],
    /// The C++ names whose symbols are wanted.
    pub name_expressions: &'a [&'a str],
    /// Whether the result is still to be linked.
    pub relocatable: bool,
    /// How long the compiler may take, if not as [`Deadline::from_env`] has it.
    pub deadline: Option<Duration>,
}

/// What a [`Request`] gave.
pub struct Compiled {
    /// The code, with the types of its arguments; or the bitcode.
    pub binary: Vec<u8>,
    /// What [`types::annotate`] needs once the bitcode is linked.
    pub unlinked_kernels: Vec<Kernel>,
    /// The compiler's warnings.
    pub log: String,
    /// One symbol for each name expression.
    pub symbols: Vec<String>,
    /// The files that it came from, as far as they are known.
    pub files: Vec<PathBuf>,
    /// Whether no compiler had to run.
    pub from_cache: bool,
}

fn c_string(what: &str, text: impl Into<Vec<u8>>) -> Result<CString, Error> {
    CString::new(text).map_err(|error| {
        let offset = error.nul_position();
        Error::Input(format!(
            "{what} has a NUL byte at offset {offset}; if it is UTF-16, save it as UTF-8"
        ))
    })
}

impl Request<'_> {
    /// Gives the code from the cache, or else from the toolchain.
    pub fn compile<T: Toolchain>(
        &self,
        toolchain: &T,
        cache: &Cache,
    ) -> Result<Compiled, T::Error> {
        let key = cache.is_on().then(|| self.key(toolchain));
        if let Some(compiled) = key.and_then(|key| cache.find(&key)) {
            return Ok(compiled);
        }
        let deadline = match self.deadline {
            Some(limit) => Deadline::after(limit),
            None => Deadline::from_env().map_err(Error::Input)?,
        };
        let mut job = Job::new(self, toolchain)?;
        let output = job.run(deadline)?;
        let kernels = types::describe(&output.binary, job.signatures, &job.survey.kernels);
        if key.is_some() {
            job.includes.add_reported(&output.files)?;
        }
        let compiled = Compiled {
            binary: types::annotate(output.binary, &kernels),
            unlinked_kernels: if self.relocatable {
                kernels
            } else {
                Vec::new()
            },
            log: output.log,
            symbols: output.symbols,
            files: [reads::files(&job.includes.reads.encode()), output.files].concat(),
            from_cache: false,
        };
        if let Some(key) = key {
            cache.keep(&key, &job.includes.reads, &compiled);
        }
        Ok(compiled)
    }

    /// A hash of all that decides the result, but for files.
    fn key(&self, toolchain: &impl Toolchain) -> blake3::Hash {
        let mut parts = Vec::with_capacity(self.source.len() + 1024);
        records::push(&mut parts, b's', self.source);
        let mut add = |tag, text: &str| records::push(&mut parts, tag, text);
        add(b'v', env!("CARGO_PKG_VERSION"));
        add(b'c', &toolchain.identity());
        add(b'f', self.name);
        add(b'd', &format!("{:?}", self.dialect));
        self.options.iter().for_each(|option| add(b'o', option));
        self.name_expressions
            .iter()
            .for_each(|name| add(b'e', name));
        for (name, text) in self.headers {
            add(b'n', name);
            add(b't', text);
        }
        parts.extend(standard::fingerprint().to_le_bytes());
        blake3::hash(&parts)
    }

    fn texts(&self) -> impl Iterator<Item = &[u8]> {
        let headers = self.headers.iter().map(|(_, text)| text);
        (headers.chain(self.options).map(String::as_bytes)).chain([self.source])
    }
}

/// A request that the cache could not answer.
struct Job<'a, T> {
    request: &'a Request<'a>,
    toolchain: &'a T,
    /// Those that are not among the `macros`.
    options: Vec<String>,
    /// The dialect's lines before the source.
    preamble: String,
    macros: UserMacros,
    includes: Includes,
    survey: Survey,
    signatures: types::Signatures,
}

impl<'a, T: Toolchain> Job<'a, T> {
    fn new(request: &'a Request<'a>, toolchain: &'a T) -> Result<Self, Error> {
        c_string("the source", request.source)?;
        let has_cuda = toolchain.has_cuda();
        let cuda = (request.dialect == Dialect::Cuda)
            .then(|| cuda::Options::translate(request.options, has_cuda))
            .transpose()
            .map_err(Error::Input)?;
        let given = cuda.as_ref().map_or(request.options, |cuda| &cuda.words);
        let mut macros = UserMacros::default();
        let mut options = macros.take_from(&options::parse(given).map_err(Error::Input)?);
        options.extend(cuda.is_some().then(|| match has_cuda {
            true => cuda::OPTION.to_owned(),
            false => cuda::renaming_option(),
        }));
        let preamble = cuda.as_ref().map(|cuda| cuda::prelude(cuda, has_cuda));
        let implicit = toolchain.implicit_options();
        let all_options = [given, &implicit].concat();
        if toolchain.can_dump_ir() {
            options.extend(types::ir::options(&all_options));
        }
        let texts = request.texts().chain(implicit.iter().map(String::as_bytes));
        let mut includes = Includes::find(texts, &all_options)?;
        let in_memory = |name: &String| request.headers.iter().any(|(known, _)| known == name);
        includes.system_names.retain(|name| !in_memory(name));
        includes.reads.is_unreliable |= request.texts().any(reads::is_volatile);
        let mut survey = Survey::of(request.texts(), &includes, toolchain.include_dir());
        survey.wants_host_library |= toolchain.takes_host_code();
        Ok(Self {
            survey,
            request,
            toolchain,
            options,
            preamble: preamble.unwrap_or_default(),
            macros,
            includes,
            signatures: types::Signatures::new(),
        })
    }

    /// Compiles once, and a second time only for a standard name that the source did not include.
    ///
    /// It gets the least first, so that its own `#ifndef M_PI` means what it would without them.
    fn run(&mut self, deadline: Deadline) -> Result<Output, T::Error> {
        let mut output = self.attempt(false, deadline)?;
        if output.failure.is_some() {
            // Such a declaration was in code that is not compiled, or in an inner scope.
            let count = self.survey.own_integers.len();
            self.survey
                .own_integers
                .retain(|name| !output.log.contains(&format!("{OWN}{name}")));
            let wants_all = standard::is_named_in(&output.log);
            if wants_all || self.survey.own_integers.len() < count {
                let second = self.attempt(wants_all, deadline)?;
                let errors = |output: &Output| output.log.matches("error").count();
                if second.failure.is_none() || errors(&second) <= errors(&output) {
                    output = second;
                }
            }
        }
        output.log = output.log.replace(OWN, "");
        if output.failure.is_some() {
            self.add_notes(&mut output.log);
        }
        Ok(output.checked()?)
    }

    fn add_notes(&self, log: &mut String) {
        let options = [self.request.options, &self.toolchain.implicit_options()].concat();
        let (dialect, has_cuda) = (self.request.dialect, self.toolchain.has_cuda());
        let of_dialect = cuda::note_for_failure(log, &self.includes, dialect, has_cuda);
        log.truncate(log.trim_end().len());
        *log += &format!("\nnote: the options were: {}\n", options.join(" "));
        log.extend(of_dialect.map(|note| format!("note: {note}\n")));
        if let Some(sign) = self
            .survey
            .host_code
            .as_ref()
            .filter(|_| !self.toolchain.takes_host_code())
        {
            *log += &format!(
                "note: the source has `{sign}`, a sign of host code, which only hipcc compiles. Build it \
                 ahead of time: with `hiprs build --hipcc`, or with hip_build_support::kernels::Build and \
                 no embedded source\n"
            );
        }
    }

    fn attempt(&mut self, wants_all: bool, deadline: Deadline) -> Result<Output, T::Error> {
        deadline.left().map_err(Error::Io)?;
        let program = self.program(wants_all)?;
        let mut output = self.toolchain.compile(program, deadline)?;
        self.signatures = types::ir::take_signatures(&mut output.log);
        Ok(output)
    }

    fn program(&self, wants_all: bool) -> Result<Program, Error> {
        let (request, survey) = (self.request, &self.survey);
        let mut macros = self.macros.clone();
        for name in &survey.own_integers {
            macros.define(name, &format!("{OWN}{name}"));
        }
        let folders = &self.includes.folders;
        let mut headers = standard::headers(survey, &macros);
        if request.dialect == Dialect::Cuda {
            headers.extend(cuda::headers(
                &self.includes,
                &macros,
                self.toolchain.has_cuda(),
            ));
        }
        // These come first in the search, but a user's own `math.h` has to win.
        let is_users = |name: &str| {
            let is_at = |header: &Header| {
                header.is_users
                    && folders
                        .iter()
                        .any(|folder| header.path == folder.join(name))
            };
            self.includes.headers.iter().any(is_at)
        };
        headers.retain(|(name, _)| !is_users(name));
        let built_in = self.toolchain.built_in_headers().iter();
        headers.extend(built_in.map(|&name| (name.to_owned(), String::new())));
        if let Some(rocm) = self.toolchain.include_dir() {
            headers.extend(macros.shields_for_hip(rocm, folders));
        }
        let prelude = format!("{}/prelude.h", standard::FOLDER);
        let text = standard::prelude(survey, wants_all, &self.preamble, &macros);
        c_string("an option", &*text)?;
        headers.push((prelude.clone(), text));

        let mut names = HashSet::new();
        let headers = (request.headers.iter().chain(&headers))
            .filter(|(name, _)| names.insert(name))
            // hiprtc refuses a header with no text at all.
            .map(|(name, text)| {
                Ok((
                    c_string("a header's name", &**name)?,
                    c_string(name, format!("{text}\n"))?,
                ))
            });
        let options = ["-include", &prelude]
            .into_iter()
            .chain(self.options.iter().map(String::as_str));
        // The messages would otherwise name a temporary file.
        let line = crate::macros::line_directive(1, request.name);
        Ok(Program {
            source: c_string(
                "the source",
                [line.as_bytes(), request.source, b"\n"].concat(),
            )?,
            headers: headers.collect::<Result<_, _>>()?,
            options: options
                .map(|option| c_string("an option", option))
                .collect::<Result<_, _>>()?,
            name_expressions: (request.name_expressions.iter())
                .map(|&name| c_string("a name expression", name))
                .collect::<Result<_, _>>()?,
            relocatable: request.relocatable,
            wants_host_library: survey.wants_host_library,
        })
    }
}
