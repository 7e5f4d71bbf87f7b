//! Turns the clang options that hiprtc takes into NVRTC's.

use hip_backend_common::rtc;

#[derive(Debug, PartialEq)]
pub(super) struct Options {
    pub target: Option<String>,
    pub relocatable: bool,
    pub warnings_are_errors: bool,
    /// Whether the source is CUDA, and so gets the toolkit's headers in place of HIP's.
    pub is_cuda: bool,
    /// `-D`, `-U` and `-include` as directives. They follow the prelude, so that a macro called
    /// `N` or `T` does not rewrite it.
    pub directives: String,
    pub include_dirs: Vec<String>,
    pub nvrtc: Vec<String>,
}

impl Options {
    /// An option that is not known here goes to NVRTC, which takes it or names it in the log.
    pub fn translate(given: rtc::Options) -> Self {
        let includes = (given.forced_includes.iter()).map(|file| format!("#include \"{file}\"\n"));
        let directives = given.directives() + &includes.collect::<String>();
        let mut options = Self {
            target: given.target,
            relocatable: given.is_relocatable,
            warnings_are_errors: false,
            is_cuda: false,
            directives,
            include_dirs: given
                .search_paths
                .into_iter()
                .map(|path| path.folder)
                .collect(),
            nvrtc: Vec::new(),
        };
        given.others.iter().for_each(|flag| options.add_flag(flag));
        let standard = given.standard.as_deref().unwrap_or("c++17");
        let year = standard
            .trim_start_matches("c++")
            .trim_start_matches("gnu++");
        options.nvrtc.push(format!("--std=c++{year}"));
        options
    }

    fn add_flag(&mut self, flag: &str) {
        let translated = match flag {
            "-Werror" => return self.warnings_are_errors = true,
            hip_compile::cuda::OPTION => return self.is_cuda = true,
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

    #[test]
    fn clang_options_become_nvrtc_options() {
        let line = "--offload-arch=sm_90 -O3 -include a.h -UB -I inc -std=gnu++20 -fgpu-rdc -Wall -ffast-math --odd";
        let words: Vec<_> = line.split(' ').map(String::from).collect();
        let expected = Options {
            target: Some("sm_90".into()),
            relocatable: true,
            warnings_are_errors: false,
            is_cuda: false,
            directives: "#undef B\n#include \"a.h\"\n".into(),
            include_dirs: vec!["inc".into()],
            nvrtc: ["--use_fast_math", "--odd", "--std=c++20"]
                .map(String::from)
                .into(),
        };
        assert_eq!(
            Options::translate(rtc::Options::parse(&words).unwrap()),
            expected
        );
    }
}
