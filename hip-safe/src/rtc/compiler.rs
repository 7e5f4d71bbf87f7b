//! The builder that turns source text into code.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use amdgpu_abi::{Bundle, Target};
use hip_compile::{Request, cuda};

use super::toolchain::Toolchain;
use super::{Cache, Dialect, Object};
use crate::code::Notes;
use crate::kernel::checks;
use crate::{Code, Device, Error, ErrorKind, Result};

/// Compiles HIP source, or [CUDA source](Self::dialect), at run time.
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
/// A source has the integer types such as `uint32_t`, and may include the usual standard headers:
/// `stdint.h`, `stddef.h`, `limits.h`, `float.h`, `math.h` and `assert.h`, in C's or C++'s spelling,
/// and what kernels use of `<limits>`, `<type_traits>`, `<utility>` and `<algorithm>`. They are the
/// same on every back end, and need no C or C++ library on the machine. On HIP 7, a source that uses
/// more of the standard library, such as `<array>`, gets the host's.
///
/// The setters cannot fail; compiling reports whatever was wrong.
#[doc(alias = "hiprtcCompileProgram")]
#[derive(Clone, Debug)]
#[must_use]
pub struct Compiler {
    /// Bytes, as C++ compilers take a file in any encoding that extends ASCII.
    source: Vec<u8>,
    name: String,
    dialect: Dialect,
    target: Option<String>,
    headers: Vec<(String, String)>,
    include_paths: Vec<PathBuf>,
    options: Vec<String>,
    name_expressions: Vec<String>,
    cache: Cache,
    deadline: Option<Duration>,
    is_checked: bool,
}

/// The same text however an editor saved it.
fn normalized(text: &[u8]) -> Vec<u8> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let (mut plain, mut start) = (Vec::with_capacity(text.len()), 0);
    for carriage_return in memchr::memmem::find_iter(text, b"\r\n") {
        plain.extend_from_slice(&text[start..carriage_return]);
        start = carriage_return + 1;
    }
    plain.extend_from_slice(&text[start..]);
    plain
}

/// What a name expression names. To hiprtc, `&f` and `f` are the same, and both at once an error.
fn referent(expression: &str) -> &str {
    expression.trim().trim_start_matches('&').trim_start()
}

/// hiprtc writes a header to a file of its name, two folders below the one that is removed after it.
fn check_header_name(name: &str) -> Result<()> {
    let mut depth = 2;
    let stays_inside = Path::new(name).components().all(|part| {
        depth += match part {
            Component::ParentDir => -1,
            Component::Normal(_) => 1,
            _ => 0,
        };
        depth >= 0
    });
    match (name.is_empty(), stays_inside) {
        (true, _) => Err(Error::invalid_input("a header's name is empty")),
        (_, false) => Err(Error::invalid_input(format!(
            "the header's name {name:?} climbs out of the compiler's folder"
        ))),
        _ => Ok(()),
    }
}

#[doc(hidden)]
impl From<&cuda::Source> for Compiler {
    fn from(source: &cuda::Source) -> Self {
        let compiler = Self::new(&source.text).name(&source.name);
        (source.options.iter()).fold(compiler.dialect(Dialect::Cuda), Self::option)
    }
}

impl Compiler {
    /// Starts from source text.
    pub fn new(source: impl AsRef<str>) -> Self {
        Self {
            source: normalized(source.as_ref().as_bytes()),
            name: "kernel.hip".to_owned(),
            dialect: Dialect::Hip,
            target: None,
            headers: Vec::new(),
            include_paths: Vec::new(),
            options: Vec::new(),
            name_expressions: Vec::new(),
            cache: Cache::default(),
            deadline: None,
            is_checked: false,
        }
    }

    /// Starts from a file, whose bytes need not be UTF-8. Messages carry its name, and its folder is
    /// an include path.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let unreadable = |cause| {
            Error::caused_by(ErrorKind::Io, cause)
                .during(format_args!("reading {}", path.display()))
        };
        let source = normalized(&fs::read(path).map_err(unreadable)?);
        let mut folder = std::path::absolute(path).map_err(unreadable)?;
        folder.pop();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let compiler = Self {
            source,
            ..Self::new("")
        };
        Ok(compiler.name(name).include_path(folder))
    }

    /// The file name that messages show. The default is `kernel.hip`.
    pub fn name(mut self, name: impl AsRef<str>) -> Self {
        self.name = name.as_ref().to_owned();
        self
    }

    /// The language of the source. The default is HIP, whatever the file is called.
    ///
    /// With [`Dialect::Cuda`] a source has CUDA's headers and intrinsics and warps of 32 lanes on every
    /// device, and [`option`](Self::option) also takes the options of nvcc and NVRTC.
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        self.dialect = dialect;
        self
    }

    /// The target, such as `gfx942` or `gfx90a:xnack-`. The default is that of device 0.
    ///
    /// A list such as `gfx90a;gfx942` gives code for each, and `native` for each of this machine's
    /// devices.
    pub fn target(mut self, target: impl Display) -> Self {
        self.target = Some(target.to_string());
        self
    }

    /// Adds one compiler option, such as `-O3`.
    pub fn option(mut self, option: impl AsRef<str>) -> Self {
        self.options.push(option.as_ref().to_owned());
        self
    }

    /// Defines a macro for the source and its headers.
    ///
    /// The toolchain's own headers do not see it, so it may be called `T`. They see only their
    /// switches: `NDEBUG`, and names that start with `_` or `OCML_` or have `HIP` in them.
    pub fn define(self, name: impl AsRef<str>, value: impl Display) -> Self {
        self.option(format!("-D{}={value}", name.as_ref()))
    }

    /// Adds a header that `#include "name"` finds, replacing an earlier one of that name.
    pub fn header(mut self, name: impl AsRef<str>, text: impl AsRef<str>) -> Self {
        self.headers.retain(|(earlier, _)| earlier != name.as_ref());
        let text = String::from_utf8_lossy(&normalized(text.as_ref().as_bytes())).into_owned();
        self.headers.push((name.as_ref().to_owned(), text));
        self
    }

    /// Adds a folder to search for headers. ROCm's own is searched last.
    pub fn include_path(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_paths.push(folder.into());
        self
    }

    /// Instantiates a template or names a C++ symbol, such as `scale<float>` or `&ns::table`.
    /// The module then knows it by the same text.
    #[doc(alias = "hiprtcAddNameExpression")]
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

    /// Stops a compiler that takes longer than this, with [`ErrorKind::TimedOut`].
    ///
    /// The default is the seconds in `HIP_COMPILE_DEADLINE`, or else ten minutes. Each target of a
    /// list gets that long. On Windows, ROCm's compiler cannot be stopped.
    pub fn deadline(mut self, limit: Duration) -> Self {
        self.deadline = Some(limit);
        self
    }

    /// Adds the option that turns a back end's checks on.
    pub(crate) fn checked_by(mut self, option: &str) -> Self {
        self.is_checked = true;
        self.option(option)
    }

    /// Compiles for the [`target`](Self::target). The error of a failed compilation has the full log.
    pub fn compile(&self) -> Result<Code> {
        let targets = self.chosen_targets()?;
        let builds = targets.iter().map(|target| self.build(target, false));
        let mut builds = builds.collect::<Result<Vec<_>>>()?;
        if builds.len() == 1 {
            let only = builds.remove(0);
            return Code::compiled(only.binary, only.notes);
        }
        let ids: Vec<_> = targets.iter().map(Bundle::id_for).collect();
        let entries: Vec<_> = (ids.iter().zip(&builds))
            .map(|(id, build)| (&id[..], &build.binary[..]))
            .collect();
        let all_notes = || builds.iter().map(|build| &build.notes);
        let notes = Notes {
            log: all_notes().map(|notes| &notes.log[..]).collect(),
            lowered_names: builds[0].notes.lowered_names.clone(),
            from_cache: all_notes().all(|notes| notes.from_cache),
            files: all_notes().flat_map(|notes| notes.files.clone()).collect(),
            unchecked_source: None,
        };
        Code::compiled(Bundle::write(&entries), notes)
    }

    /// Compiles for `device`, whatever [`target`](Self::target) was set.
    pub fn compile_for(&self, device: Device) -> Result<Code> {
        let build = self.build(&device.properties().target, false)?;
        Code::compiled(build.binary, build.notes)
    }

    /// Compiles for the [`target`](Self::target), leaving references to other objects' functions
    /// for [`link`](super::link()) to resolve.
    #[doc(alias = "hiprtcGetBitcode")]
    pub fn compile_object(&self) -> Result<Object> {
        let [target] = self.chosen_targets()?.try_into().map_err(|all: Vec<_>| {
            let all = all.join(", ");
            Error::invalid_input(format!(
                "an object is for one target, not for each of {all}"
            ))
        })?;
        self.build(&target, true)
    }

    /// At least one. Several are all AMD's, as only those can share a bundle.
    fn chosen_targets(&self) -> Result<Vec<String>> {
        let first_device = |why| {
            let device = Device::new(0).map_err(|error| error.during(why))?;
            Ok(device.properties().target.clone())
        };
        let text = match self.target.as_deref() {
            None => return first_device("no target was set to compile for").map(|only| vec![only]),
            Some(text) if text.trim().eq_ignore_ascii_case("native") => {
                let first = first_device("the target native needs a device")?;
                if first.parse::<Target>().is_err() {
                    return Ok(vec![first]);
                }
                let devices = Device::all()?.into_iter();
                &devices
                    .map(|device| format!("{} ", device.properties().target))
                    .collect::<String>()
            }
            Some(text) => text,
        };
        match Target::parse_list(text) {
            Ok(targets) => Ok(targets.iter().map(Target::to_string).collect()),
            Err(_) if Toolchain::is_backends(text) => Ok(vec![text.to_owned()]),
            Err(cause) => Err(Toolchain::unknown(text, &cause)),
        }
    }

    /// The object is linked already, unless it is to be `relocatable`.
    fn build(&self, target: &str, relocatable: bool) -> Result<Object> {
        let toolchain = Toolchain::for_target(target)?;
        if relocatable {
            toolchain.check_can_link()?;
        }
        // NVRTC needs the `&` of a variable, so that spelling is the one to keep.
        let mut distinct: BTreeMap<&str, &str> = BTreeMap::new();
        for expression in self.name_expressions.iter().map(|text| text.trim()) {
            let kept = distinct.entry(referent(expression)).or_insert(expression);
            if expression.starts_with('&') {
                *kept = expression;
            }
        }
        if distinct.contains_key("") {
            return Err(Error::invalid_input("a name expression is empty"));
        }
        (self.headers.iter()).try_for_each(|(name, _)| check_header_name(name))?;
        let request = Request {
            name: &self.name,
            source: &self.source,
            headers: &self.headers,
            dialect: self.dialect,
            options: &self.all_options(&toolchain, relocatable)?,
            name_expressions: &Vec::from_iter(distinct.values().copied()),
            relocatable,
            deadline: self.deadline,
        };
        let output = (request.compile(&toolchain, &self.cache))
            .map_err(|error| error.during(format_args!("compiling {} for {target}", self.name)))?;
        let symbols: BTreeMap<_, _> = distinct.into_keys().zip(output.symbols).collect();
        let lowered_names = (self.name_expressions.iter())
            .filter_map(|text| Some((text.clone(), symbols.get(referent(text))?.clone())))
            .collect();
        let lacks_checks =
            !self.is_checked && checks::offered().is_some_and(|checks| !checks.are_always_on());
        let notes = Notes {
            log: output.log,
            lowered_names,
            from_cache: output.from_cache,
            files: output.files,
            unchecked_source: lacks_checks.then(|| Box::new(self.clone())),
        };
        Ok(Object {
            target: target.to_owned(),
            binary: output.binary,
            kernels: output.unlinked_kernels,
            notes,
        })
    }

    fn all_options(&self, toolchain: &Toolchain, relocatable: bool) -> Result<Vec<String>> {
        let mut options = vec![format!("--offload-arch={}", toolchain.target())];
        options.extend(relocatable.then(|| "-fgpu-rdc".to_owned()));
        for folder in &self.include_paths {
            options.push(hip_compile::options::include_path(folder)?);
        }
        options.extend(self.options.iter().cloned());
        Ok(options)
    }
}
