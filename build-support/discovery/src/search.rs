use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::install::{library_dirs, root_of};
use super::library::{children, file_name};
use super::{Component, Error, Install, Platform, python};

/// The variables that name an install, the stronger first.
const EXPLICIT: [&str; 2] = ["HIP_PATH", "ROCM_PATH"];
const HINTS: [&str; 5] = [
    "LD_LIBRARY_PATH",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "PATH",
    "ProgramFiles",
];
const USUAL_PLACE: &str = "the usual places";

/// The inputs of a search: some variables and a file system.
#[derive(Clone, Debug)]
pub struct Search {
    variables: BTreeMap<String, OsString>,
    system_root: PathBuf,
    platform: Platform,
}

struct Candidate {
    origin: &'static str,
    root: PathBuf,
    library_dir: Option<PathBuf>,
}

impl Search {
    /// A search with this process's variables.
    pub fn from_env() -> Self {
        EXPLICIT
            .iter()
            .chain(&HINTS)
            .fold(Self::under("/"), |search, name| {
                search.variable(name, env::var_os(name).unwrap_or_default())
            })
    }

    /// A search with no variables, which takes `/opt` and `/usr` to be below `system_root`.
    pub fn under(system_root: impl Into<PathBuf>) -> Self {
        Self {
            variables: BTreeMap::new(),
            system_root: system_root.into(),
            platform: Platform::HOST,
        }
    }

    /// Sets a variable for this search. An empty value counts as unset.
    #[must_use]
    pub fn variable(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.insert(name.to_owned(), value.into());
        self
    }

    /// Applies another platform's names and places.
    #[doc(hidden)]
    #[must_use]
    pub fn platform(mut self, platform: Platform) -> Self {
        self.platform = platform;
        self
    }

    /// Whether `HIP_PATH` or `ROCM_PATH` decides the search.
    pub fn is_explicit(&self) -> bool {
        EXPLICIT.iter().any(|name| self.path(name).is_some())
    }

    /// Runs the search.
    pub fn find(&self) -> Result<Install, Error> {
        let install = match self.explicit()? {
            Some(install) => install,
            None => self.best_place()?,
        };
        Ok(match self.platform {
            Platform::Unix => install,
            Platform::Windows => install.with_runtime_of(self.places()),
        })
    }

    /// The folders that may hold the libraries that go with `install`, in order.
    ///
    /// Spack and Nix give each package a prefix of its own, and pip gives the libraries a wheel of
    /// their own. A folder with another runtime belongs to another install, and is left out.
    pub fn library_dirs(&self, install: &Install) -> Vec<PathBuf> {
        let below = |root: &Path| library_dirs(self.platform, root);
        let mut dirs = install.library_dirs().to_vec();
        // A runtime that was loaded from System32 has its libraries in the SDK.
        if self.platform == Platform::Windows
            && let Ok(sdk) = self.find()
        {
            dirs.extend_from_slice(sdk.library_dirs());
        }
        // Beside HIP_PATH, ROCM_PATH names the rest of ROCm.
        if let Some(rest) = self.path("HIP_PATH").and(self.path("ROCM_PATH"))
            && let Ok(rest) = std::path::absolute(rest)
        {
            dirs.extend(below(&rest));
        }

        let mut others = below(install.root());
        // The parent of any other folder could be anything.
        if !others.contains(&dirs[0]) {
            others.clear();
        }
        others.retain(|dir| dir.is_dir());
        others.extend(self.path_list(self.loader_path()));
        for wheel in python::library_wheels(install.root()) {
            others.extend(below(&wheel).into_iter().filter(|dir| dir.is_dir()));
        }
        others.retain(|dir| !self.has_another_runtime(dir, install));

        let mut seen = BTreeSet::new();
        dirs.extend(others);
        dirs.retain(|dir| seen.insert(dir.clone()));
        dirs
    }

    fn has_another_runtime(&self, dir: &Path, install: &Install) -> bool {
        let found = Component::Runtime.find(self.platform, &[dir.to_owned()], None);
        let own = install.runtime().ok();
        let own = own.and_then(|path| fs::canonicalize(path).ok());
        found.is_ok_and(|file| fs::canonicalize(file.path).ok() != own)
    }

    fn best_place(&self) -> Result<Install, Error> {
        // Windows's driver puts a runtime without hiprtc in System32, which is always on PATH.
        if self.platform == Platform::Windows
            && let Some(sdk) = self
                .places()
                .find(|place| place.hiprtc(self.platform).is_some())
        {
            return Ok(sdk);
        }
        let mut tried = Vec::new();
        let mut without_runtime = None;
        for candidate in self.candidates() {
            let install = self.survey(&candidate);
            if install.runtime().is_ok() {
                return Ok(install);
            }
            if !install.is_empty() {
                without_runtime.get_or_insert(install);
            }
            let place = candidate.library_dir.unwrap_or(candidate.root);
            if !tried.contains(&place) {
                tried.push(place);
            }
        }
        without_runtime.ok_or(Error::NotFound { tried })
    }

    /// What each place holds that is searched without a variable, in order.
    #[doc(hidden)]
    pub fn places(&self) -> impl Iterator<Item = Install> {
        self.candidates()
            .into_iter()
            .map(|candidate| self.survey(&candidate))
    }

    fn survey(&self, place: &Candidate) -> Install {
        let library_dir = place.library_dir.as_deref();
        Install::survey(self.platform, place.origin, &place.root, library_dir)
    }

    fn explicit(&self) -> Result<Option<Install>, Error> {
        let mut chosen = None;
        for variable in EXPLICIT {
            let Some(path) = self.path(variable) else {
                continue;
            };
            let bad = |tried| Error::BadPath {
                variable,
                path: path.to_owned(),
                tried,
            };
            let root = std::path::absolute(path).map_err(|_| bad(Vec::new()))?;
            if !root.is_dir() {
                return Err(bad(Vec::new()));
            }
            // Beside HIP_PATH, ROCM_PATH names the rest of ROCm and need not hold HIP.
            if chosen.is_none() {
                let install = Install::survey(self.platform, variable, &root, None);
                if install.is_empty() {
                    return Err(bad(
                        [install.library_dirs(), &[root.join("include")]].concat()
                    ));
                }
                chosen = Some(install);
            }
        }
        Ok(chosen)
    }

    fn loader_path(&self) -> &'static str {
        match self.platform {
            Platform::Unix => "LD_LIBRARY_PATH",
            Platform::Windows => "PATH",
        }
    }

    fn candidates(&self) -> Vec<Candidate> {
        let loader_path = self.loader_path();
        let mut candidates: Vec<_> = self
            .path_list(loader_path)
            .map(|dir| Candidate {
                origin: loader_path,
                root: root_of(&dir).to_owned(),
                library_dir: Some(dir),
            })
            .collect();
        let mut add = |origin, roots: Vec<PathBuf>| {
            let candidate = |root| Candidate {
                origin,
                root,
                library_dir: None,
            };
            candidates.extend(roots.into_iter().map(candidate));
        };
        for variable in ["VIRTUAL_ENV", "CONDA_PREFIX"] {
            add(
                variable,
                self.path(variable)
                    .map(python::environment_roots)
                    .unwrap_or_default(),
            );
        }
        // pip's hipconfig is a script in the environment, and not in the wheel.
        for root in self
            .path_list("PATH")
            .filter_map(|dir| hipconfig_root(&dir))
        {
            add("PATH", python::environment_roots(&root));
        }
        add(USUAL_PLACE, self.system_roots());
        // No one chose these, so they do not displace an install of the system's.
        let system = ["usr/local", "usr", ""].map(|prefix| self.system_root.join(prefix));
        for dir in self.path_list("PATH") {
            if let Some(prefix) = dir.parent()
                && !system.iter().any(|known| known == prefix)
            {
                add("PATH", python::roots_if_environment(prefix));
            }
        }
        for prefix in &system {
            add(USUAL_PLACE, python::wheels(prefix));
        }
        candidates
    }

    fn system_roots(&self) -> Vec<PathBuf> {
        if self.platform == Platform::Windows {
            let programs = self.path("ProgramFiles");
            return programs
                .map(|dir| newest_first(&dir.join("AMD/ROCm"), ""))
                .unwrap_or_default();
        }
        let under = |path| self.system_root.join(path);
        let mut roots = vec![under("opt/rocm")];
        roots.extend(newest_first(&under("opt/rocm"), "core-"));
        roots.extend(newest_first(&under("opt"), "rocm-"));
        roots.extend(["usr/local", "usr", "run/current-system/sw"].map(under));
        roots
    }

    fn path(&self, variable: &str) -> Option<&Path> {
        self.variables
            .get(variable)
            .filter(|value| !value.is_empty())
            .map(Path::new)
    }

    /// Relative entries are left out, so that the working directory never supplies a library.
    fn path_list(&self, variable: &str) -> impl Iterator<Item = PathBuf> {
        self.path(variable)
            .into_iter()
            .flat_map(env::split_paths)
            .filter(|dir| dir.is_absolute())
    }
}

/// Following the link leads from a Nix profile, or from `/usr/bin`, to the install itself.
fn hipconfig_root(dir: &Path) -> Option<PathBuf> {
    let program = fs::canonicalize(dir.join("hipconfig")).ok()?;
    Some(program.parent()?.parent()?.to_owned())
}

/// The entries of `dir` that are named `prefix` and a version, in numeric order from the newest.
fn newest_first(dir: &Path, prefix: &str) -> Vec<PathBuf> {
    let versioned = |path: PathBuf| {
        let parts = file_name(&path).strip_prefix(prefix)?.split(['.', '-']);
        let version: Vec<u32> = parts.map_while(|part| part.parse().ok()).collect();
        (!version.is_empty()).then_some((version, path))
    };
    let mut found: Vec<_> = children(dir).into_iter().filter_map(versioned).collect();
    found.sort();
    found.into_iter().rev().map(|(_, path)| path).collect()
}
