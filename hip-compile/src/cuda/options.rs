//! Turns the options of nvcc and NVRTC into clang's. Any other option passes unchanged.

use super::ARCH;

/// They change no result of a source that compiles.
const IDLE_SWITCHES: [&str; 14] = [
    "G",
    "Wno-deprecated-gpu-targets",
    "allow-unsupported-compiler",
    "default-device",
    "device-as-default-execution-space",
    "device-debug",
    "device-int128",
    "expt-extended-lambda",
    "expt-relaxed-constexpr",
    "extended-lambda",
    "forward-unknown-to-host-compiler",
    "ptx",
    "restrict",
    "verbose",
];
/// The same, with a value.
const IDLE_SETTINGS: [&str; 8] = [
    "Xcudafe",
    "Xptxas",
    "ccbin",
    "code",
    "diag-suppress",
    "gpu-code",
    "ptxas-options",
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
}

impl Options {
    /// NVRTC, the toolchain that `has_cuda`, keeps those that steer its code generator.
    pub fn translate(given: &[String], has_cuda: bool) -> Result<Self, String> {
        let mut options = Self {
            words: Vec::new(),
            arch: ARCH,
            flushes: false,
        };
        let mut given = given.iter();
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
            "-O3 -DA -ffp-contract=off -std=c++20 -DB=1 -D C=2 -fgpu-flush-denormals-to-zero"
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
