//! The names of ROCm's libraries, with the list of version numbers left open.

use std::fs;
use std::path::{Path, PathBuf};

use super::Error;

/// Whose naming rules apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    /// `libamdhip64.so.6`
    Unix,
    /// `amdhip64_6.dll`
    Windows,
}

impl Platform {
    /// The platform that this code runs on.
    pub const HOST: Self = if cfg!(windows) {
        Self::Windows
    } else {
        Self::Unix
    };
}

/// One of ROCm's libraries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    /// The HIP runtime.
    Runtime,
    /// The run-time compiler.
    Hiprtc,
    /// The code object manager, which hiprtc loads by itself.
    Comgr,
    /// Any other, by its [stem](Self::stem).
    Other(&'static str),
}

/// A file that is named like a [`Component`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LibraryFile {
    /// Where it is.
    pub path: PathBuf,
    /// The major version in its name, in the name of the file it links to, or else in its SONAME.
    pub major: Option<u32>,
}

impl Component {
    /// The name without prefix, version or extension.
    pub fn stem(self) -> &'static str {
        match self {
            Self::Runtime => "amdhip64",
            Self::Hiprtc => "hiprtc",
            Self::Comgr => "amd_comgr",
            Self::Other(stem) => stem,
        }
    }

    /// The usual file name for a major version.
    pub fn file_name(self, platform: Platform, major: Option<u32>) -> String {
        let stem = self.stem();
        match (platform, major) {
            (Platform::Unix, Some(major)) => format!("lib{stem}.so.{major}"),
            (Platform::Unix, None) => format!("lib{stem}.so"),
            (Platform::Windows, Some(major)) => format!("{stem}_{major}.dll"),
            (Platform::Windows, None) => format!("{stem}.dll"),
        }
    }

    /// Whether `path` is named like this component.
    pub fn names(self, platform: Platform, path: &Path) -> bool {
        self.version_in_name(platform, path).is_some()
    }

    /// The version numbers in the file's name, or `None` if it names something else.
    fn version_in_name(self, platform: Platform, path: &Path) -> Option<Vec<u32>> {
        let name = path.file_name()?.to_str()?;
        match platform {
            Platform::Unix => {
                let (tag, version) = name
                    .strip_prefix("lib")?
                    .strip_prefix(self.stem())?
                    .split_once(".so")?;
                // Python wheels rename the libraries they bundle: libamdhip64-1a2b3c4d.so.6.
                let is_hash = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
                if !tag.is_empty() && !tag.strip_prefix('-').is_some_and(is_hash) {
                    return None;
                }
                if version.is_empty() {
                    return Some(Vec::new());
                }
                let parts = version.strip_prefix('.')?.split(['.', '-']);
                let numbers: Vec<u32> = parts.map_while(|part| part.parse().ok()).collect();
                (!numbers.is_empty()).then_some(numbers)
            }
            Platform::Windows => {
                let name = name.to_ascii_lowercase();
                let version = name.strip_prefix(self.stem())?.strip_suffix(".dll")?;
                if version.is_empty() {
                    Some(Vec::new())
                } else if let Some(major) = version.strip_prefix('_') {
                    Some(vec![major.parse().ok()?])
                } else {
                    // hiprtc0602.dll is 6.2, and hiprtc07013.dll is 7.13.
                    let (major, minor) = version.split_at_checked(2)?;
                    Some(vec![major.parse().ok()?, minor.parse().ok()?])
                }
            }
        }
    }

    /// PyTorch's wheels take the numbers off their files' names.
    #[cfg(unix)]
    fn major_in_soname(self, path: &Path) -> Option<u32> {
        let version = self.version_in_name(Platform::Unix, &super::elf::soname(path)?)?;
        version.first().copied()
    }

    #[cfg(not(unix))]
    fn major_in_soname(self, _: &Path) -> Option<u32> {
        None
    }

    /// The best file for this component in the first of `dirs` that has one: of the `preferred`
    /// major if there is a choice, and otherwise the newest.
    pub fn find(
        self,
        platform: Platform,
        dirs: &[PathBuf],
        preferred: Option<u32>,
    ) -> Result<LibraryFile, Error> {
        let mut dangling = None;
        for dir in dirs {
            let mut files = Vec::new();
            for path in children(dir) {
                let Some(named) = self.version_in_name(platform, &path) else {
                    continue;
                };
                let Ok(real) = fs::canonicalize(&path) else {
                    dangling.get_or_insert(path);
                    continue;
                };
                // The name with the major alone is the one that the system's loader would take.
                let is_soname = named.len() == 1;
                let version = self
                    .version_in_name(platform, &real)
                    .unwrap_or_default()
                    .max(named);
                let major = (version.first().copied()).or_else(|| self.major_in_soname(&real));
                let is_preferred = preferred.is_some() && major == preferred;
                files.push((
                    (is_preferred, major, is_soname, version),
                    LibraryFile { path, major },
                ));
            }
            if let Some((_, file)) = files.into_iter().max_by(|a, b| a.0.cmp(&b.0)) {
                return Ok(file);
            }
        }
        Err(match dangling {
            Some(link) => {
                let target = fs::read_link(&link).unwrap_or_default();
                Error::damaged(
                    &link,
                    format!("it links to {}, which is missing", target.display()),
                )
            }
            None => Error::Missing {
                piece: self.file_name(platform, None),
                tried: dirs.to_vec(),
            },
        })
    }
}

/// A folder's entries in sorted order; none if it cannot be read.
pub fn children(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths
}

/// The last part of `path`, or nothing if that is not text.
pub(super) fn file_name(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}
