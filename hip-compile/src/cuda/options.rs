//! Turns the options of nvcc and NVRTC into clang's. Any other option passes unchanged.

use super::{ARCH, is_toolkit_folder};
use crate::options;

/// They change no result of a source that compiles.
const IDLE_SWITCHES: [&str; 13] = [
    "G",
    "Wno-deprecated-gpu-targets",
    "allow-unsupported-compiler",
    "device-debug",
    "device-int128",
    "expt-extended-lambda",
    "expt-relaxed-constexpr",
    "extended-lambda",
    "forward-unknown-to-host-compiler",
    "m64",
    "ptx",
    "restrict",
    "verbose",
];
/// The same, with a value.
const IDLE_SETTINGS: [&str; 13] = [
    "Xcudafe",
    "Xfatbin",
    "Xptxas",
    "ccbin",
    "code",
    "default-stream",
    "diag-suppress",
    "gpu-code",
    "machine",
    "ptxas-options",
    "rdc",
    "relocatable-device-code",
    "threads",
];
/// Each takes a value, and has a flag of clang's that does the same.
const RESPELLED: [(&str, &str); 5] = [
    ("define-macro", "-D"),
    ("include-path", "-I"),
    ("pre-include", "-include"),
    ("std", "-std="),
    ("undefine-macro", "-U"),
];

#[derive(Debug, PartialEq)]
pub(crate) struct Options {
    pub words: Vec<String>,
    /// The value of `__CUDA_ARCH__`.
    pub arch: u32,
    /// Whether subnormal floats must be flushed, which fast maths only permits.
    pub flushes: bool,
    /// Whether a function is for the device without saying so.
    pub is_device_default: bool,
}

impl Options {
    /// NVRTC, the toolchain that `has_cuda`, keeps those that steer its code generator.
    pub fn translate(given: &[String], has_cuda: bool) -> Result<Self, String> {
        let mut options = Self {
            // NVIDIA's compilers only warn of a narrowing conversion in braces.
            words: Vec::from_iter((!has_cuda).then(|| "-Wno-narrowing".to_owned())),
            arch: ARCH,
            flushes: false,
            is_device_default: false,
        };
        let mut given = given.iter().peekable();
        while let Some(word) = given.next() {
            let (flag, attached) = match word.split_once('=') {
                Some((flag, value)) => (flag, Some(value)),
                None => (&word[..], None),
            };
            let mut value = || {
                (attached.or_else(|| given.next().map(String::as_str)))
                    .ok_or_else(|| format!("the option {flag} lacks its value"))
            };
            let name = flag.strip_prefix('-').unwrap_or_default();
            let name = name.strip_prefix('-').unwrap_or(name);
            let words = &mut options.words;
            match name {
                _ if IDLE_SWITCHES.contains(&name) => {}
                _ if IDLE_SETTINGS.contains(&name) => drop(value()?),
                "arch" | "gpu-architecture" | "gencode" | "generate-code" => {
                    options.arch = arch_of(value()?)?;
                }
                "Xcompiler" | "compiler-options" => {
                    let for_host = value()?.split([',', ' ']);
                    let is_for_source =
                        |word: &&str| word.starts_with("-D") || word.starts_with("-I");
                    words.extend(for_host.filter(is_for_source).map(str::to_owned));
                }
                "default-device" | "device-as-default-execution-space" => {
                    options.is_device_default = true;
                }
                "disable-warnings" => words.push("-w".to_owned()),
                "Werror" if attached.is_none_or(|kind| kind == "all-warnings") => {
                    given.next_if(|kind| *kind == "all-warnings");
                    words.push("-Werror".to_owned());
                }
                "use_fast_math" | "extra-device-vectorization" => {
                    words.extend(has_cuda.then(|| format!("--{name}")));
                }
                "lineinfo" | "generate-line-info" => {
                    words.extend(has_cuda.then(|| "--generate-line-info".to_owned()));
                }
                "maxrregcount" | "prec-div" | "prec-sqrt" | "fmad" | "ftz" if has_cuda => {
                    words.push(format!("--{name}={}", value()?));
                }
                "maxrregcount" | "prec-div" | "prec-sqrt" => drop(value()?),
                "fmad" => {
                    words.extend((!truth(flag, value()?)?).then(|| "-ffp-contract=off".into()))
                }
                "ftz" => options.flushes = truth(flag, value()?)?,
                _ => match RESPELLED.iter().find(|(known, _)| *known == name) {
                    Some((_, clangs)) => words.push(format!("{clangs}{}", value()?)),
                    None => words.push(word.clone()),
                },
            }
        }
        (options.words).extend(
            options
                .flushes
                .then(|| "-fgpu-flush-denormals-to-zero".into()),
        );
        let mut arguments = options::parse(&options.words)?;
        arguments.retain(|folder| {
            !(folder.is_include_path() && is_toolkit_folder(folder.value.as_ref()))
        });
        options.words = arguments
            .iter()
            .flat_map(|argument| argument.words)
            .cloned()
            .collect();
        Ok(options)
    }
}

fn truth(flag: &str, value: &str) -> Result<bool, String> {
    (value.parse()).map_err(|_| format!("{flag} takes true or false, not {value:?}"))
}

/// 800 for `sm_80`, `compute_80` or `arch=compute_80,code=sm_80`.
fn arch_of(value: &str) -> Result<u32, String> {
    if value == "native" {
        return Ok(ARCH);
    }
    let name = value.trim_start_matches("arch=");
    (name.strip_prefix("sm_").or(name.strip_prefix("compute_")))
        .and_then(|rest| rest.split(|letter: char| !letter.is_ascii_digit()).next())
        .and_then(|digits| digits.parse::<u8>().ok())
        .map(|capability| 10 * u32::from(capability))
        .ok_or_else(|| format!("{value:?} is no CUDA architecture, such as sm_80"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translate(line: &str, has_cuda: bool) -> Result<Options, String> {
        Options::translate(&Vec::from_iter(line.split(' ').map(String::from)), has_cuda)
    }

    #[test]
    fn each_spelling_reaches_the_toolchain_in_its_own() {
        let line = "-O3 --expt-relaxed-constexpr -Xcompiler -fPIC,-DA -gencode arch=compute_90a,code=sm_90a \
            --fmad false -ftz=true --use_fast_math --std c++20 --define-macro=B=1 -D C=2 --maxrregcount=32";
        let clang = translate(line, false).unwrap();
        assert_eq!((clang.arch, clang.flushes), (900, true));
        assert_eq!(
            clang.words.join(" "),
            "-Wno-narrowing -O3 -DA -ffp-contract=off -std=c++20 -DB=1 -D C=2 -fgpu-flush-denormals-to-zero"
        );
        assert_eq!(
            translate(line, true).unwrap().words.join(" "),
            "-O3 -DA --fmad=false --ftz=true --use_fast_math -std=c++20 -DB=1 -D C=2 --maxrregcount=32"
        );
    }

    #[test]
    fn a_wrong_value_is_named() {
        for (line, cause) in [
            ("--fmad=no", "--fmad takes true or false"),
            ("-arch=gfx942", "\"gfx942\" is no CUDA architecture"),
            ("-Xcompiler", "-Xcompiler lacks its value"),
        ] {
            assert!(
                translate(line, false).unwrap_err().contains(cause),
                "{line}"
            );
        }
    }
}
