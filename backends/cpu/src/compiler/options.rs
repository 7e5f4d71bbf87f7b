//! Maps hiprtc's options to the host compiler's.

use crate::TARGET;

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

#[derive(Default)]
pub(super) struct Options {
    /// `-D` and `-U` as directives. They follow the prelude, where `-DT=float` would do harm.
    pub macros: String,
    pub preprocessor: Vec<String>,
    pub compiler: Vec<String>,
    pub is_relocatable: bool,
}

impl Options {
    pub fn parse(words: &[String], log: &mut String) -> Result<Self, String> {
        let mut options = Self::default();
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let mut value = || {
                words
                    .next()
                    .ok_or(format!("error: the option {word} needs a value"))
            };
            let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| word.starts_with(prefix));
            match word {
                "-fgpu-rdc" => options.is_relocatable = true,
                "-D" | "-U" => options.add_macro(word, value()?),
                "-I" | "-include" | "-isystem" | "-iquote" => {
                    options
                        .preprocessor
                        .extend([word.to_owned(), value()?.to_owned()]);
                }
                "-mllvm" => log.push_str(&format!(
                    "warning: the CPU device ignores -mllvm {}\n",
                    value()?
                )),
                // The prelude needs C++17, which takes what these do.
                "" | "-std=c++11" | "-std=c++14" => {}
                _ if starts(&["--offload-arch=", "--gpu-architecture="]) => {
                    let target = word.split_once('=').map_or("", |(_, target)| target);
                    if target != TARGET {
                        return Err(format!(
                            "error: the CPU device compiles for the target {TARGET:?}, not for {target:?}"
                        ));
                    }
                }
                _ if starts(&["-D", "-U"]) => options.add_macro(&word[..2], &word[2..]),
                _ if starts(&["-I", "-isystem"]) => options.preprocessor.push(word.to_owned()),
                _ if starts(&GPU_ONLY) => {}
                _ if starts(&[
                    "-std=",
                    "-O",
                    "-W",
                    "-w",
                    "-f",
                    "-g",
                    "-march=",
                    "-pedantic",
                ]) =>
                {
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

    fn add_macro(&mut self, option: &str, definition: &str) {
        let definition = definition.replace(['\n', '\r'], " ");
        let (name, value) = definition.split_once('=').unwrap_or((&definition, "1"));
        // The blank line ends a value whose last character is a backslash.
        self.macros += &match option {
            "-D" => format!("#define {name} {value}\n\n"),
            _ => format!("#undef {name}\n"),
        };
    }
}
