//! Turns the clang options that hiprtc takes into NVRTC's.

#[derive(Debug, Default, PartialEq)]
pub(super) struct Options {
    pub target: Option<String>,
    pub relocatable: bool,
    pub warnings_are_errors: bool,
    /// `-D`, `-U` and `-include` as directives. They follow the prelude, so that a macro called
    /// `N` or `T` does not rewrite it.
    pub directives: String,
    pub include_dirs: Vec<String>,
    pub nvrtc: Vec<String>,
}

impl Options {
    /// An option that is not known here goes to NVRTC, which takes it or names it in the log.
    pub fn translate(given: &[String]) -> Result<Self, String> {
        let mut options = Self::default();
        let mut standard = "17";
        let mut given = given.iter().map(String::as_str);
        while let Some(option) = given.next() {
            let with_value = ["-D", "-U", "-I", "-isystem", "-include"];
            if let Some(flag) = with_value.into_iter().find(|flag| option.starts_with(flag)) {
                let value = match &option[flag.len()..] {
                    "" => given
                        .next()
                        .ok_or_else(|| format!("{flag} needs a value"))?,
                    attached => attached,
                };
                options.add_preprocessor_option(flag, value);
                continue;
            }
            match option.split_once('=') {
                Some(("--offload-arch" | "--gpu-architecture", target)) => {
                    options.target = Some(target.to_owned());
                }
                Some(("-std" | "--std", name)) => {
                    standard = name.trim_start_matches("c++").trim_start_matches("gnu++");
                }
                _ => options.add_flag(option),
            }
        }
        options.nvrtc.push(format!("--std=c++{standard}"));
        Ok(options)
    }

    fn add_preprocessor_option(&mut self, flag: &str, value: &str) {
        let (name, definition) = value.split_once('=').unwrap_or((value, "1"));
        let bare_name = name.split('(').next().unwrap_or(name);
        // As in clang, a definition ends at its first line break.
        let definition = definition.lines().next().unwrap_or_default();
        match flag {
            "-D" => {
                self.directives += &format!("#undef {bare_name}\n#define {name} {definition}\n")
            }
            "-U" => self.directives += &format!("#undef {value}\n"),
            "-include" => self.directives += &format!("#include \"{value}\"\n"),
            _ => self.include_dirs.push(value.to_owned()),
        }
    }

    fn add_flag(&mut self, flag: &str) {
        let translated = match flag {
            "-fgpu-rdc" => return self.relocatable = true,
            "-fno-gpu-rdc" => return self.relocatable = false,
            "-Werror" => return self.warnings_are_errors = true,
            // NVRTC always optimises, has one set of warnings and uses hardware atomics.
            "-O" | "-O0" | "-O1" | "-O2" | "-O3" | "-Os" | "-Oz" => return,
            "-munsafe-fp-atomics" | "-fno-fast-math" | "-funroll-loops" => return,
            "-ffp-contract=on" | "-ffp-contract=fast" => return,
            _ if flag.starts_with("-W") => return,
            "-ffast-math" | "-Ofast" => "--use_fast_math",
            "-ffp-contract=off" => "--fmad=false",
            "-fgpu-flush-denormals-to-zero" => "--ftz=true",
            "-g" | "-gline-tables-only" => "--generate-line-info",
            other => other,
        };
        self.nvrtc.push(translated.to_owned());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translate(line: &str) -> Result<Options, String> {
        Options::translate(&line.split(' ').map(String::from).collect::<Vec<_>>())
    }

    #[test]
    fn clang_options_become_nvrtc_options() {
        let line = "--offload-arch=sm_90 -O3 -DA -D F(x)=x==1 -UB -I inc -std=gnu++20 -fgpu-rdc -Wall -ffast-math --odd";
        let expected = Options {
            target: Some("sm_90".into()),
            relocatable: true,
            warnings_are_errors: false,
            directives: "#undef A\n#define A 1\n#undef F\n#define F(x) x==1\n#undef B\n".into(),
            include_dirs: vec!["inc".into()],
            nvrtc: ["--use_fast_math", "--odd", "--std=c++20"]
                .map(String::from)
                .into(),
        };
        assert_eq!(translate(line), Ok(expected));
    }

    #[test]
    fn a_flag_without_its_value_is_named() {
        assert_eq!(translate("-O3 -I").unwrap_err(), "-I needs a value");
    }
}
