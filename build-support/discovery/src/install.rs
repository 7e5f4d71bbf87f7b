use std::fs;
use std::path::{Path, PathBuf};

use super::{Component, Error, LibraryFile, Platform, Version};

const MAIN_HEADER: &str = "hip/hip_runtime_api.h";

/// A ROCm install: headers, a runtime, or both.
#[derive(Clone, Debug)]
pub struct Install {
    root: PathBuf,
    origin: &'static str,
    include_dir: Option<PathBuf>,
    library_dirs: Vec<PathBuf>,
    runtime: Result<LibraryFile, Error>,
}

impl Install {
    /// Looks at what `root` holds. `library_dir` stands in for its usual library folders.
    pub(super) fn survey(
        platform: Platform,
        origin: &'static str,
        root: &Path,
        library_dir: Option<&Path>,
    ) -> Self {
        let include_dir = ["include", "hip/include"]
            .map(|dir| root.join(dir))
            .into_iter()
            .find(|dir| dir.join(MAIN_HEADER).is_file());
        let library_dirs = match library_dir {
            Some(dir) => vec![dir.to_owned()],
            None => library_dirs(platform, root),
        };
        let headers = include_dir
            .as_deref()
            .and_then(|dir| read_version(dir).ok());
        let runtime = Component::Runtime.find(platform, &library_dirs, headers.map(|v| v.major));
        Self {
            root: root.to_owned(),
            origin,
            include_dir,
            library_dirs,
            runtime,
        }
    }

    pub(super) fn hiprtc(&self, platform: Platform) -> Option<LibraryFile> {
        Component::Hiprtc
            .find(platform, &self.library_dirs, None)
            .ok()
    }

    /// A Windows SDK may leave the runtime to the driver. It is then taken from one of `places`.
    pub(super) fn with_runtime_of(mut self, places: impl Iterator<Item = Self>) -> Self {
        if matches!(self.runtime, Err(Error::Missing { .. })) {
            let major = self.hiprtc(Platform::Windows).and_then(|file| file.major);
            let dirs: Vec<_> = places.flat_map(|place| place.library_dirs).collect();
            let found = Component::Runtime.find(Platform::Windows, &dirs, major);
            self.runtime = found.or(self.runtime);
        }
        self
    }

    /// The install that a runtime library belongs to.
    #[doc(hidden)]
    pub fn around(runtime: &Path) -> Self {
        let dir = runtime.parent().unwrap_or(runtime);
        Self::survey(Platform::HOST, "a loaded library", root_of(dir), Some(dir))
    }

    /// The folder that `ROCM_PATH` would name.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// What led to this install: the name of a variable, or a few words.
    pub fn origin(&self) -> &'static str {
        self.origin
    }

    /// The folder that holds `hip/hip_runtime_api.h`, if the install has headers.
    pub fn include_dir(&self) -> Option<&Path> {
        self.include_dir.as_deref()
    }

    /// The version of the headers, if the install has them.
    pub fn header_version(&self) -> Result<Option<Version>, Error> {
        self.include_dir().map(read_version).transpose()
    }

    /// The HIP runtime library, or why the install has none.
    pub fn runtime(&self) -> Result<&Path, Error> {
        self.runtime
            .as_ref()
            .map(|file| file.path.as_path())
            .map_err(Error::clone)
    }

    /// The runtime's major version, where its file name or its SONAME tells.
    pub fn runtime_major(&self) -> Option<u32> {
        self.runtime.as_ref().ok()?.major
    }

    /// The folders in which the install may keep the runtime. See also [`Search::library_dirs`].
    ///
    /// [`Search::library_dirs`]: super::Search::library_dirs
    pub fn library_dirs(&self) -> &[PathBuf] {
        &self.library_dirs
    }

    /// Whether there is no trace of HIP, not even a broken one.
    pub(super) fn is_empty(&self) -> bool {
        self.include_dir.is_none() && matches!(self.runtime, Err(Error::Missing { .. }))
    }
}

pub(super) fn library_dirs(platform: Platform, root: &Path) -> Vec<PathBuf> {
    let multiarch = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
    let dirs: &[&str] = match platform {
        Platform::Unix => &["lib", "lib64", &multiarch, "hip/lib"],
        Platform::Windows => &["bin", "lib"],
    };
    dirs.iter().map(|dir| root.join(dir)).collect()
}

/// The root above a library folder such as `/opt/rocm/lib` or `/usr/lib/x86_64-linux-gnu`.
pub(super) fn root_of(library_dir: &Path) -> &Path {
    let is_multiarch = library_dir
        .to_string_lossy()
        .trim_end_matches('/')
        .ends_with("-linux-gnu");
    library_dir
        .ancestors()
        .nth(if is_multiarch { 2 } else { 1 })
        .unwrap_or(library_dir)
}

fn read_version(include_dir: &Path) -> Result<Version, Error> {
    let path = include_dir.join("hip/hip_version.h");
    let Ok(text) = fs::read_to_string(&path) else {
        let piece = "a readable hip/hip_version.h".to_owned();
        return Err(Error::Missing {
            piece,
            tried: vec![include_dir.to_owned()],
        });
    };
    let number = |name: &str| {
        text.lines()
            .find_map(
                |line| match line.split_whitespace().collect::<Vec<_>>()[..] {
                    ["#define", defined, value, ..] if defined == name => value.parse().ok(),
                    _ => None,
                },
            )
            .ok_or_else(|| Error::damaged(&path, format!("it does not define {name} as a number")))
    };
    Ok(Version::new(
        number("HIP_VERSION_MAJOR")?,
        number("HIP_VERSION_MINOR")?,
        number("HIP_VERSION_PATCH")?,
    ))
}
