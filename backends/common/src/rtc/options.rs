//! The clang options that hiprtc takes, as far as they mean the same to every compiler.

#[derive(Debug, Default, PartialEq)]
pub struct Options {
    pub target: Option<String>,
    pub is_relocatable: bool,
    /// The value of `-std`, such as `c++17`.
    pub standard: Option<String>,
    /// Each `-D` or `-U`, with its value.
    pub macros: Vec<(&'static str, String)>,
    /// The files of `-include`.
    pub forced_includes: Vec<String>,
    pub search_paths: Vec<SearchPath>,
    /// The rest, in order, for the back end to translate or refuse. A `-mllvm` has its value next.
    pub others: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct SearchPath {
    /// Such as `-I` or `-isystem`.
    pub flag: &'static str,
    pub folder: String,
}

impl Options {
    pub fn parse(words: &[String]) -> Result<Self, String> {
        let mut options = Self::default();
        for argument in hip_compile::options::parse(words)? {
            let (flag, value) = (argument.flag, argument.value.to_owned());
            match flag {
                "" => options.add_word(&value),
                "-D" | "-U" => options.macros.push((flag, value)),
                "-include" => options.forced_includes.push(value),
                _ if argument.is_include_path() => {
                    let flag = if flag.starts_with("--") { "-I" } else { flag };
                    options.search_paths.push(SearchPath {
                        flag,
                        folder: value,
                    });
                }
                _ => options.others.extend([flag.to_owned(), value]),
            }
        }
        Ok(options)
    }

    fn add_word(&mut self, word: &str) {
        match word.split_once('=') {
            Some(("--offload-arch" | "--gpu-architecture", target)) => {
                self.target = Some(target.to_owned());
            }
            Some(("-std" | "--std", standard)) => self.standard = Some(standard.to_owned()),
            _ if word == "-fgpu-rdc" => self.is_relocatable = true,
            _ if word == "-fno-gpu-rdc" => self.is_relocatable = false,
            _ if word.is_empty() => {}
            _ => self.others.push(word.to_owned()),
        }
    }

    /// The macros as directives. They belong after a prelude, which `-DT=float` would rewrite.
    pub fn directives(&self) -> String {
        let mut directives = String::new();
        for (flag, definition) in &self.macros {
            // As in clang, a definition ends at its first line break.
            let definition = definition.split(['\n', '\r']).next().unwrap_or_default();
            let (head, value) = definition.split_once('=').unwrap_or((definition, "1"));
            let name = head.split('(').next().unwrap_or(head);
            directives += &format!("#undef {name}\n");
            if *flag == "-D" {
                // The blank line ends a value whose last character is a backslash.
                directives += &format!("#define {head} {value}\n\n");
            }
        }
        directives
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Options, String> {
        Options::parse(&line.split(' ').map(String::from).collect::<Vec<_>>())
    }

    #[test]
    fn values_are_attached_or_follow() {
        let line = "--offload-arch=x -O3  -DA -D F(x)=x==1\nint -UB -Ia -isystem b -include c.h \
                    --std=gnu++20 -fgpu-rdc -mllvm -Dodd";
        let path = |flag, folder: &str| SearchPath {
            flag,
            folder: folder.into(),
        };
        let expected = Options {
            target: Some("x".into()),
            is_relocatable: true,
            standard: Some("gnu++20".into()),
            macros: [("-D", "A"), ("-D", "F(x)=x==1\nint"), ("-U", "B")]
                .map(|(flag, text)| (flag, text.into()))
                .into(),
            forced_includes: vec!["c.h".into()],
            search_paths: vec![path("-I", "a"), path("-isystem", "b")],
            others: ["-O3", "-mllvm", "-Dodd"].map(String::from).into(),
        };
        assert_eq!(
            expected.directives(),
            "#undef A\n#define A 1\n\n#undef F\n#define F(x) x==1\n\n#undef B\n"
        );
        assert_eq!(parse(line), Ok(expected));
    }

    #[test]
    fn the_last_word_on_linking_counts() {
        assert!(!parse("-fgpu-rdc -fno-gpu-rdc").unwrap().is_relocatable);
    }

    #[test]
    fn a_flag_without_its_value_is_named() {
        assert_eq!(
            parse("-O3 -I").unwrap_err(),
            "the option -I lacks its value"
        );
    }
}
