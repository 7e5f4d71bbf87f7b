//! Whether a library has its gemm kernels for a GPU. It looks at the first product, where rocBLAS
//! aborts if not, and hipBLASLt blames the arguments.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use hip_discovery::children;
use hip_safe::hip_sys::LoadError;
use hip_safe::hip_sys::library::Library;

use crate::{Error, ErrorKind, Result};

/// A library that keeps Tensile's kernels in files.
struct Tensile {
    name: &'static str,
    /// The variable that may name their folder.
    variable: &'static str,
    /// The library's own folder beside its file.
    own: &'static str,
    /// Where it looks from the folder of its file. It takes the first that exists.
    folders: &'static [&'static str],
    /// A function that the library lacks if it was built without Tensile, and needs no files.
    symbol: Option<&'static CStr>,
}

const ROCBLAS: Tensile = Tensile {
    name: "rocBLAS",
    variable: "ROCBLAS_TENSILE_LIBPATH",
    own: "rocblas",
    folders: &[
        "../../Tensile/library",
        "library",
        "../rocblas/library",
        "../Tensile/library",
        "rocblas/library",
    ],
    symbol: Some(c"_Z39rocblas_internal_tensile_is_initializedv"),
};

/// Checks rocBLAS's files for a device's `target`, such as `gfx942:sramecc+:xnack-`.
pub(super) fn require(target: &str) -> Result<()> {
    ROCBLAS.require(rocblas_sys::load, target)
}

/// The same for hipBLASLt's.
#[cfg(feature = "linear")]
pub(super) fn require_for_hipblaslt(target: &str) -> Result<()> {
    const HIPBLASLT: Tensile = Tensile {
        name: "hipBLASLt",
        variable: "HIPBLASLT_TENSILE_LIBPATH",
        own: "hipblaslt",
        folders: &["hipblaslt/library", "../Tensile/library", "library"],
        symbol: None,
    };
    HIPBLASLT.require(hipblaslt_sys::load, target)
}

impl Tensile {
    fn require(
        &self,
        load: fn() -> Result<&'static Library, LoadError>,
        target: &str,
    ) -> Result<()> {
        if !target.starts_with("gfx") {
            return Ok(());
        }
        let unavailable = |message| Error::new(ErrorKind::Unavailable, message);
        let library = load().map_err(|cause| unavailable(cause.to_string()))?;
        let named = env::var_os(self.variable).map(PathBuf::from);
        let home = library.path().parent().unwrap_or(library.path());
        let folder = match named.or_else(|| self.default_folder(home, library.version().major)) {
            Some(folder) => folder,
            None if cfg!(unix) && self.symbol.is_some_and(|symbol| !library.exports(symbol)) => {
                return Ok(());
            }
            None => home.join(self.own).join("library"),
        };
        self.check(&folder, target).map_err(unavailable)
    }

    fn default_folder(&self, home: &Path, major: u32) -> Option<PathBuf> {
        // Debian puts the library's version in between.
        let major = major.to_string();
        let mut versions = children(&home.join(self.own));
        versions.retain(|version| stem(version) == major);
        let debian = versions.into_iter().map(|version| version.join("library"));
        (debian.chain(self.folders.iter().map(|folder| home.join(folder))))
            .find(|folder| folder.is_dir())
    }

    fn check(&self, base: &Path, target: &str) -> Result<(), String> {
        let Self { name, variable, .. } = self;
        let processor = target.split(':').next().unwrap_or(target);
        // Newer releases may give each processor a folder, or each of its xnack modes.
        let xnack = target.split(':').find(|part| part.starts_with("xnack"));
        let own = xnack.map(|xnack| format!("{processor}-{xnack}"));
        let own = own.into_iter().chain([processor.to_owned()]);
        let folder = own.map(|name| base.join(name)).find(|path| path.is_dir());
        let folder = folder.as_deref().unwrap_or(base);

        let files = children(folder);
        let stems = [
            format!("TensileLibrary_lazy_{processor}"),
            format!("TensileLibrary_{processor}"),
            "TensileLibrary".to_owned(),
        ];
        let index = stems
            .iter()
            .find_map(|wanted| (files.iter()).find(|file| stem(file) == wanted && !is_code(file)));
        let Some(index) = index else {
            return Err(format!(
                "{name} has no kernels for {processor} in {base:?}, which has them for {}. Install a {name} \
                 that was built for this GPU, or set {variable} to the folder of its kernels",
                processors_in(base)
            ));
        };
        let fault = match fs::File::open(index).and_then(|file| file.metadata()) {
            Ok(metadata) if metadata.len() > 0 => return Ok(()),
            Ok(_) => "it is empty".to_owned(),
            Err(error) => error.to_string(),
        };
        Err(format!(
            "{name} cannot read the list of its kernels, {index:?}: {fault}. Reinstall {name}"
        ))
    }
}

fn processors_in(folder: &Path) -> String {
    let entries = children(folder);
    let names = entries.iter().filter(|entry| !is_code(entry)).map(|entry| {
        let name = stem(entry).trim_start_matches("TensileLibrary_");
        name.trim_start_matches("lazy_")
    });
    let processors: BTreeSet<_> = names.filter(|name| name.starts_with("gfx")).collect();
    if processors.is_empty() {
        return "no GPU".to_owned();
    }
    Vec::from_iter(processors).join(", ")
}

fn is_code(file: &Path) -> bool {
    file.extension()
        .is_some_and(|end| end == "co" || end == "hsaco")
}

/// A file's name up to its first dot.
fn stem(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str());
    name.and_then(|name| name.split('.').next()).unwrap_or("")
}

#[cfg(test)]
mod tests {
    use super::*;

    const TARGET: &str = "gfx942:sramecc+:xnack-";

    /// The verdict on an install with these files below its `lib`, each of which holds `contents`.
    fn verdict(files: &[&str], contents: &str) -> Result<(), String> {
        let root = tempfile::tempdir().unwrap();
        let home = root.path().join("opt/rocm/lib");
        for file in files.iter().map(|file| home.join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, contents).unwrap();
        }
        ROCBLAS.check(&ROCBLAS.default_folder(&home, 5).unwrap(), TARGET)
    }

    #[test]
    fn each_layout_is_accepted() {
        for file in [
            "rocblas/library/TensileLibrary_lazy_gfx942.dat",
            "rocblas/library/TensileLibrary_gfx942.yaml",
            "rocblas/library/TensileLibrary.dat",
            "rocblas/library/gfx942/TensileLibrary_lazy_gfx942.dat",
            "rocblas/library/gfx942-xnack-/TensileLibrary_lazy_gfx942.dat",
            "rocblas/5/library/TensileLibrary_lazy_gfx942.dat",
            "rocblas/5.2.0/library/TensileLibrary_lazy_gfx942.dat",
            "library/TensileLibrary_lazy_gfx942.dat",
        ] {
            assert_eq!(verdict(&[file], "index"), Ok(()), "{file}");
        }
    }

    #[test]
    fn the_files_of_other_gpus_and_versions_do_not_count() {
        let files = [
            "rocblas/4/library/TensileLibrary_lazy_gfx942.dat",
            "rocblas/5/library/TensileLibrary_gfx942.co",
            "rocblas/5/library/TensileLibrary_lazy_gfx1100.dat",
            "rocblas/5/library/gfx90a/TensileLibrary_lazy_gfx90a.dat",
        ];
        let error = verdict(&files, "index").unwrap_err();
        assert!(error.contains("no kernels for gfx942"), "{error}");
        assert!(error.contains("has them for gfx1100, gfx90a."), "{error}");
    }

    #[test]
    fn an_empty_index_and_a_missing_folder_are_named() {
        let error = verdict(&["rocblas/library/TensileLibrary_lazy_gfx942.dat"], "").unwrap_err();
        assert!(error.contains("gfx942.dat\": it is empty"), "{error}");
        let error = ROCBLAS
            .check(Path::new("no/such/folder"), TARGET)
            .unwrap_err();
        assert!(error.contains("has them for no GPU"), "{error}");
    }
}
