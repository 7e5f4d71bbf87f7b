//! The builder that turns source text into code.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use super::program::{Output, Program};
use super::toolchain::Toolchain;
use super::{Cache, Object, frames, includes};
use crate::code::Notes;
use crate::error::c_string;
use crate::{Code, Device, Error, ErrorKind, Result};

/// Compiles HIP source at run time (`hiprtcCompileProgram`).
///
/// ```no_run
/// let source = "template <class T> __global__ void set(T* x) { *x = VALUE; }";
/// let code = hip_safe::rtc::Compiler::new(source)
///     .define("VALUE", 7)
///     .name_expression("set<float>")
///     .target("gfx942")
///     .compile()?;
/// # Ok::<(), hip_safe::Error>(())
/// ```
///
/// The setters cannot fail; compiling reports whatever was wrong.
#[derive(Clone, Debug)]
#[must_use]
pub struct Compiler {
    source: String,
    name: String,
    target: Option<String>,
    headers: Vec<(String, String)>,
    include_paths: Vec<PathBuf>,
    options: Vec<String>,
    name_expressions: Vec<String>,
    cache: Cache,
}

/// The same text however an editor saved it.
fn normalized(text: &str) -> String {
    text.strip_prefix('\u{feff}')
        .unwrap_or(text)
        .replace("\r\n", "\n")
}

fn c_literal(text: &str) -> String {
    let escaped = text
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace(char::is_control, " ");
    format!("\"{escaped}\"")
}

impl Compiler {
    /// Starts from source text.
    pub fn new(source: impl AsRef<str>) -> Self {
        Self {
            source: normalized(source.as_ref()),
            name: "kernel.hip".to_owned(),
            target: None,
            headers: Vec::new(),
            include_paths: Vec::new(),
            options: Vec::new(),
            name_expressions: Vec::new(),
            cache: Cache::default(),
        }
    }

    /// Starts from a UTF-8 file. Messages carry its name, and its folder is an include path.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let unreadable = |cause| {
            Error::new(
                ErrorKind::Io,
                format!("reading {}: {cause}", path.display()),
            )
        };
        let source = fs::read_to_string(path).map_err(unreadable)?;
        let mut folder = std::path::absolute(path).map_err(unreadable)?;
        folder.pop();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Ok(Self::new(source).name(name).include_path(folder))
    }

    /// The file name that messages show. The default is `kernel.hip`.
    pub fn name(mut self, name: impl AsRef<str>) -> Self {
        self.name = name.as_ref().to_owned();
        self
    }

    /// The target, such as `gfx942` or `gfx90a:xnack-`. The default is that of device 0.
    pub fn target(mut self, target: impl Display) -> Self {
        self.target = Some(target.to_string());
        self
    }

    /// Adds one compiler option, such as `-O3`.
    pub fn option(mut self, option: impl AsRef<str>) -> Self {
        self.options.push(option.as_ref().to_owned());
        self
    }

    /// Defines a macro.
    pub fn define(self, name: impl AsRef<str>, value: impl Display) -> Self {
        self.option(format!("-D{}={value}", name.as_ref()))
    }

    /// Adds a header that `#include "name"` finds, replacing an earlier one of that name.
    pub fn header(mut self, name: impl AsRef<str>, text: impl AsRef<str>) -> Self {
        self.headers.retain(|(earlier, _)| earlier != name.as_ref());
        self.headers
            .push((name.as_ref().to_owned(), normalized(text.as_ref())));
        self
    }

    /// Adds a folder to search for headers. ROCm's own is searched last.
    pub fn include_path(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_paths.push(folder.into());
        self
    }

    /// Instantiates a template or names a C++ symbol, such as `scale<float>` or `&ns::table`
    /// (`hiprtcAddNameExpression`). The module then knows it by the same text.
    pub fn name_expression(mut self, expression: impl AsRef<str>) -> Self {
        if !self
            .name_expressions
            .iter()
            .any(|earlier| earlier == expression.as_ref())
        {
            self.name_expressions.push(expression.as_ref().to_owned());
        }
        self
    }

    /// Uses another cache than the default one.
    pub fn cache(mut self, cache: Cache) -> Self {
        self.cache = cache;
        self
    }

    /// Compiles for the [`target`](Self::target). The error of a failed compilation has the full log.
    pub fn compile(&self) -> Result<Code> {
        let (binary, notes) = self.build(&self.chosen_target()?, false)?;
        Code::compiled(binary, notes)
    }

    /// Compiles for `device`, whatever [`target`](Self::target) was set.
    pub fn compile_for(&self, device: Device) -> Result<Code> {
        let (binary, notes) = self.build(&device.properties().target, false)?;
        Code::compiled(binary, notes)
    }

    /// Compiles for the [`target`](Self::target), leaving references to other objects' functions
    /// for [`link`](super::link()) to resolve (`hiprtcGetBitcode`).
    pub fn compile_object(&self) -> Result<Object> {
        let target = self.chosen_target()?;
        let (bitcode, notes) = self.build(&target, true)?;
        Ok(Object {
            target,
            bitcode,
            notes,
        })
    }

    fn chosen_target(&self) -> Result<String> {
        if let Some(target) = &self.target {
            return Ok(target.clone());
        }
        let device =
            Device::new(0).map_err(|error| error.during("no target was set to compile for"))?;
        Ok(device.properties().target.clone())
    }

    fn build(&self, target: &str, relocatable: bool) -> Result<(Vec<u8>, Notes)> {
        let toolchain = Toolchain::for_target(target)?;
        if relocatable {
            toolchain.check_can_link()?;
        }
        let options = self.all_options(&toolchain, relocatable)?;
        let program = self.program(&toolchain, &options, relocatable)?;

        let key = self.cache_key(&toolchain, &options);
        let cached = key.and_then(|key| Output::decode(&self.cache.get(&key)?));
        let from_cache = cached.is_some();
        let output = match cached {
            Some(output) => output,
            None => toolchain.run(|| program.compile()).map_err(|error| {
                error.during(format_args!("compiling {} for {target}", self.name))
            })?,
        };
        // A header saved during the compilation would put the wrong code under the key.
        if let Some(key) =
            key.filter(|key| !from_cache && self.cache_key(&toolchain, &options) == Some(*key))
        {
            self.cache.put(&key, &output.encode());
        }
        let lowered_names = self
            .name_expressions
            .iter()
            .cloned()
            .zip(output.symbols)
            .collect();
        Ok((
            output.binary,
            Notes {
                log: output.log,
                lowered_names,
                from_cache,
            },
        ))
    }

    fn all_options(&self, toolchain: &Toolchain, relocatable: bool) -> Result<Vec<String>> {
        let mut options = vec![format!("--offload-arch={}", toolchain.target())];
        options.extend(relocatable.then(|| "-fgpu-rdc".to_owned()));
        let folders = self
            .include_paths
            .iter()
            .map(|folder| ("-I", folder.as_path()));
        for (flag, folder) in
            folders.chain(toolchain.include_dir().map(|folder| ("-idirafter", folder)))
        {
            let text = folder.to_str().ok_or_else(|| {
                Error::invalid_input(format!(
                    "the include path {} is not UTF-8",
                    folder.display()
                ))
            })?;
            options.push(format!(
                "{flag}{}",
                if text.is_empty() { "." } else { text }
            ));
        }
        options.extend(self.options.iter().cloned());
        Ok(options)
    }

    fn program(
        &self,
        toolchain: &Toolchain,
        options: &[String],
        relocatable: bool,
    ) -> Result<Program> {
        let list = |what, texts: &[String]| {
            texts
                .iter()
                .map(|text| c_string(what, text))
                .collect::<Result<_>>()
        };
        // hiprtc refuses a header with no text at all.
        let header = |(name, text): &(String, String)| {
            Ok((
                c_string("a header's name", name)?,
                c_string(name, &format!("{text}\n"))?,
            ))
        };
        let mut headers = self.headers.clone();
        for &name in toolchain.stand_in_headers() {
            if !headers.iter().any(|(given, _)| given == name) {
                headers.push((name.to_owned(), String::new()));
            }
        }
        // hiprtc's messages would otherwise name a temporary file.
        c_string("the source", &self.source)?;
        let source = format!("#line 1 {}\n{}", c_literal(&self.name), self.source);
        Ok(Program {
            source: c_string("the source", &source)?,
            headers: headers.iter().map(header).collect::<Result<_>>()?,
            options: list("an option", options)?,
            name_expressions: list("a name expression", &self.name_expressions)?,
            relocatable,
        })
    }

    fn cache_key(&self, toolchain: &Toolchain, options: &[String]) -> Option<blake3::Hash> {
        if !self.cache.is_on() {
            return None;
        }
        let texts = self
            .headers
            .iter()
            .map(|(_, text)| text)
            .chain([&self.source]);
        let files = includes::reachable(
            texts.map(String::as_bytes),
            options,
            toolchain.include_dir(),
        )?;
        let identity = toolchain.identity();
        let parts =
            [
                frames::join(
                    [
                        env!("CARGO_PKG_VERSION"),
                        &identity,
                        &self.name,
                        &self.source,
                    ]
                    .map(str::as_bytes),
                ),
                frames::join(options.iter().map(String::as_bytes)),
                frames::join(self.name_expressions.iter().map(String::as_bytes)),
                frames::join(
                    self.headers
                        .iter()
                        .flat_map(|(name, text)| [name.as_bytes(), text.as_bytes()]),
                ),
                frames::join(files.iter().flat_map(|(path, hash)| {
                    [path.as_os_str().as_encoded_bytes(), hash.as_bytes()]
                })),
            ];
        Some(blake3::hash(&frames::join(parts.iter().map(Vec::as_slice))))
    }
}
