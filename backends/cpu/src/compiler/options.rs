//! Maps hiprtc's options to the host compiler's.

use hip_backend_common::rtc;

use crate::{TARGET, settings};

/// Compiles one source as `HIP_CPU_CHECK=1` compiles all.
pub(crate) const CHECKS_OPTION: &str = "--kernel-checks";

/// Options that tune AMD's code generator and change no result here.
const GPU_ONLY: [&str; 14] = [
    "-fcuda-",
    "-fgpu-",
    "-fhip-",
    "-fno-cuda-",
    "-fno-gpu-",
    "-fno-hip-",
    "-mamdgpu-",
    "-mcode-object-version",
    "-mcumode",
    "-mno-cumode",
    "-mno-unsafe-fp-atomics",
    "-munsafe-fp-atomics",
    "--gpu-max-threads-per-block",
    "--hip-version",
];

pub(super) struct Options {
    /// `-D` and `-U` as directives. They follow the prelude, where `-DT=float` would do harm.
    pub macros: String,
    pub preprocessor: Vec<String>,
    pub compiler: Vec<String>,
    pub is_relocatable: bool,
    pub is_checked: bool,
}

impl Options {
    pub fn translate(given: rtc::Options) -> Result<Self, String> {
        let macros = given.directives();
        if let Some(target) = given.target.filter(|target| target != TARGET) {
            return Err(format!(
                "error: the CPU device compiles for the target {TARGET:?}, not for {target:?}"
            ));
        }
        let paths = (given.search_paths.into_iter()).map(|path| [path.flag.into(), path.folder]);
        let includes = (given.forced_includes.into_iter()).map(|file| ["-include".into(), file]);
        // The prelude needs C++17, which takes what these do.
        let standard = (given.standard).filter(|name| !matches!(&**name, "c++11" | "c++14"));
        let mut options = Self {
            macros,
            preprocessor: paths.chain(includes).flatten().collect(),
            compiler: Vec::from_iter(standard.map(|name| format!("-std={name}"))),
            is_relocatable: given.is_relocatable,
            is_checked: settings::is_checking(),
        };
        let mut words = given.others.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| word.starts_with(prefix));
            match word {
                CHECKS_OPTION => options.is_checked = true,
                "-mllvm" => drop(words.next()),
                _ if starts(&GPU_ONLY) => {}
                _ if starts(&["-O", "-W", "-w", "-f", "-g", "-march=", "-pedantic"]) => {
                    options.compiler.push(word.to_owned());
                }
                _ => {
                    return Err(format!(
                        "error: the CPU device does not know the option {word}"
                    ));
                }
            }
        }
        Ok(options)
    }
}
