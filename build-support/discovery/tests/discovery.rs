//! Discovery on a folder tree for each layout in use.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use hip_discovery::Version;
use hip_discovery::{Component, Error, Platform, Search};
use tempfile::TempDir;

const BLAS: Component = Component::Other("rocblas");

struct Machine(TempDir);

impl Machine {
    /// Each entry is an empty file, or `link -> target`.
    fn with(entries: &[&str]) -> Self {
        let machine = Self(TempDir::new().unwrap());
        for entry in entries {
            match entry.split_once(" -> ") {
                Some((link, target)) => symlink(target, machine.create_parent(link)).unwrap(),
                None => fs::write(machine.create_parent(entry), "").unwrap(),
            }
        }
        machine
    }

    fn headers(self, root: &str, major: u32, minor: u32) -> Self {
        let version = format!(
            "#define HIP_VERSION_MAJOR {major}\n#define HIP_VERSION_MINOR  {minor}\n#define HIP_VERSION_PATCH 9\n"
        );
        fs::write(
            self.create_parent(&format!("{root}/include/hip/hip_runtime_api.h")),
            "",
        )
        .unwrap();
        fs::write(
            self.path(&format!("{root}/include/hip/hip_version.h")),
            version,
        )
        .unwrap();
        self
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(relative)
    }

    fn create_parent(&self, relative: &str) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn search(&self, variables: &[(&str, &str)]) -> Search {
        let set = |search: Search, (name, value): &(&str, &str)| {
            let paths = value.split(':').map(|path| self.path(path));
            search.variable(name, std::env::join_paths(paths).unwrap())
        };
        variables.iter().fold(Search::under(self.path("")), set)
    }

    #[track_caller]
    fn assert_finds(
        &self,
        variables: &[(&str, &str)],
        root: &str,
        runtime: &str,
        major: Option<u32>,
    ) {
        let install = self.search(variables).find().unwrap();
        assert_eq!(install.root(), self.path(root));
        assert_eq!(install.runtime(), Ok(&*self.path(root).join(runtime)));
        assert_eq!(install.runtime_major(), major);
    }
}

fn runtime_and_blas(search: &Search) -> [Option<PathBuf>; 2] {
    let install = search.find().unwrap();
    let blas = BLAS.find(Platform::Unix, &search.library_dirs(&install), None);
    [
        install.runtime().ok().map(Path::to_owned),
        blas.ok().map(|file| file.path),
    ]
}

#[test]
fn each_layout_is_found() {
    let multiarch = format!("lib/{}-linux-gnu/libamdhip64.so.5", std::env::consts::ARCH);
    let wheel = "env/lib/python3.12/site-packages";
    let (sdk, torch) = (format!("{wheel}/_rocm_sdk_core"), format!("{wheel}/torch"));
    for (variable, root, runtime, major) in [
        (None, "opt/rocm", "lib/libamdhip64.so.6", Some(6)),
        (None, "opt/rocm", "hip/lib/libamdhip64.so.5", Some(5)),
        (None, "opt/rocm-6.4.1", "lib64/libamdhip64.so.6", Some(6)),
        (None, "opt/rocm/core-7.9", "lib/libamdhip64.so.7", Some(7)),
        (None, "usr", &multiarch, Some(5)),
        (None, "usr", "lib64/libamdhip64.so.12", Some(12)),
        (
            None,
            "usr/local",
            "lib/libamdhip64.so.6.3.42134-9a63ab0",
            Some(6),
        ),
        (
            Some(("CONDA_PREFIX", "env")),
            "env",
            "lib/libamdhip64.so.6",
            Some(6),
        ),
        (
            Some(("VIRTUAL_ENV", "env")),
            &sdk,
            "lib/libamdhip64.so.7",
            Some(7),
        ),
        (
            Some(("VIRTUAL_ENV", "env")),
            &torch,
            "lib/libamdhip64.so",
            None,
        ),
        (
            Some(("CONDA_PREFIX", "env")),
            &torch,
            "lib/libamdhip64-1a2b3c4d.so.6",
            Some(6),
        ),
        (
            Some(("LD_LIBRARY_PATH", "nix/store/x-clr/lib")),
            "nix/store/x-clr",
            "lib/libamdhip64.so.6",
            Some(6),
        ),
        (
            Some(("ROCM_PATH", "a folder")),
            "a folder",
            "lib/libamdhip64.so.6",
            Some(6),
        ),
        (
            Some(("HIP_PATH", "elsewhere")),
            "elsewhere",
            "lib64/libamdhip64.so.7",
            Some(7),
        ),
    ] {
        let machine = Machine::with(&[&format!("{root}/{runtime}")]);
        machine.assert_finds(variable.as_slice(), root, runtime, major);
    }
}

/// The variables that are set, the runtime's folder, and the libraries'.
type Layout<'a> = (&'a [(&'a str, &'a str)], &'a str, &'a str);

#[test]
fn each_layouts_libraries_are_found() {
    let multiarch = format!("usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    let wheels = |packages: &str, family: &str| {
        ["core", &format!("libraries{family}")]
            .map(|name| format!("{packages}/_rocm_sdk_{name}/lib"))
    };
    let venv = wheels("env/lib/python3.12/site-packages", "");
    let family = wheels("env/lib/python3.12/site-packages", "_gfx110X_all");
    let fedora = wheels("env/lib64/python3.13/site-packages", "");
    let local = wheels("usr/local/lib/python3.12/dist-packages", "_gfx1151");
    let debian = wheels("usr/lib/python3/dist-packages", "");
    let torch = "env/lib/python3.12/site-packages/torch/lib";
    let core = venv[0].strip_suffix("/lib").unwrap();
    let layouts: &[Layout<'_>] = &[
        (&[], "opt/rocm/lib", "opt/rocm/lib"),
        (&[], "opt/rocm/lib", "opt/rocm/lib64"),
        (&[], "opt/rocm-6.4.1/lib64", "opt/rocm-6.4.1/lib64"),
        (&[], "opt/rocm/core-7.9/lib", "opt/rocm/core-7.9/lib"),
        (&[], &multiarch, &multiarch),
        (
            &[],
            "run/current-system/sw/lib",
            "run/current-system/sw/lib",
        ),
        (&[], &local[0], &local[1]),
        (&[], &debian[0], &debian[1]),
        (&[("CONDA_PREFIX", "env")], "env/lib", "env/lib"),
        (&[("PATH", "conda/bin")], "conda/lib", "conda/lib"),
        (&[("VIRTUAL_ENV", "env")], &venv[0], &venv[1]),
        (&[("VIRTUAL_ENV", "env")], &family[0], &family[1]),
        (&[("VIRTUAL_ENV", "env")], &fedora[0], &fedora[1]),
        (&[("VIRTUAL_ENV", "env")], torch, torch),
        (&[("PATH", "env/bin")], &family[0], &family[1]),
        (&[("PATH", "env/bin")], torch, torch),
        (&[("ROCM_PATH", core)], &venv[0], &venv[1]),
        (&[("LD_LIBRARY_PATH", &venv[0])], &venv[0], &venv[1]),
        (&[("LD_LIBRARY_PATH", "rocm/lib")], "rocm/lib", "rocm/lib64"),
        (
            &[("HIP_PATH", "hip"), ("ROCM_PATH", "rest")],
            "hip/lib",
            "rest/lib64",
        ),
        (
            &[(
                "LD_LIBRARY_PATH",
                "nix/store/a-rocblas/lib:nix/store/b-clr/lib",
            )],
            "nix/store/b-clr/lib",
            "nix/store/a-rocblas/lib",
        ),
        (
            &[
                ("ROCM_PATH", "spack/hip-6.4"),
                ("LD_LIBRARY_PATH", "spack/rocblas-6.4/lib"),
            ],
            "spack/hip-6.4/lib",
            "spack/rocblas-6.4/lib",
        ),
    ];
    for (variables, runtime, libraries) in layouts {
        let files = [
            format!("{runtime}/libamdhip64.so.7"),
            format!("{libraries}/librocblas.so.5"),
        ];
        let machine = Machine::with(&[&files[0], &files[1], "conda/conda-meta/history"]);
        let found = runtime_and_blas(&machine.search(variables));
        assert_eq!(
            found,
            files.map(|file| Some(machine.path(&file))),
            "{variables:?}"
        );
    }
}

#[test]
fn the_libraries_of_windows_are_found() {
    for (variable, runtime, libraries) in [
        (
            ("ProgramFiles", "Programs"),
            "Programs/AMD/ROCm/7.1",
            "Programs/AMD/ROCm/7.1",
        ),
        (
            ("VIRTUAL_ENV", "env"),
            "env/Lib/site-packages/_rocm_sdk_core",
            "env/Lib/site-packages/_rocm_sdk_libraries_gfx1151",
        ),
    ] {
        let files = [
            format!("{runtime}/bin/amdhip64_7.dll"),
            format!("{libraries}/bin/rocblas.dll"),
        ];
        let machine = Machine::with(&[&files[0], &files[1]]);
        let search = machine.search(&[variable]).platform(Platform::Windows);
        let dirs = search.library_dirs(&search.find().unwrap());
        let blas = BLAS.find(Platform::Windows, &dirs, None).unwrap();
        assert_eq!(blas.path, machine.path(&files[1]));
    }
}

#[test]
fn another_installs_libraries_are_not_taken() {
    let machine = Machine::with(&[
        "chosen/lib/libamdhip64.so.7",
        "other/lib/libamdhip64.so.7",
        "other/lib/librocblas.so.5",
        "view/lib/libamdhip64.so.7 -> ../../chosen/lib/libamdhip64.so.7",
        "view/lib/librocblas.so.5",
    ]);
    let blas_with = |folders| {
        let search = machine.search(&[("ROCM_PATH", "chosen"), ("LD_LIBRARY_PATH", folders)]);
        let [_, blas] = runtime_and_blas(&search);
        blas
    };
    assert_eq!(blas_with("other/lib"), None);
    assert_eq!(
        blas_with("other/lib:view/lib"),
        Some(machine.path("view/lib/librocblas.so.5"))
    );
}

#[test]
fn a_wheel_on_the_path_displaces_the_systems_install_only_with_its_hipconfig() {
    let wheel = "env/lib/python3.12/site-packages/_rocm_sdk_core";
    let runtime = "lib/libamdhip64.so.7";
    let files = [format!("{wheel}/{runtime}"), format!("opt/rocm/{runtime}")];
    let path = [("PATH", "env/bin")];
    Machine::with(&[&files[0], &files[1]]).assert_finds(&path, "opt/rocm", runtime, Some(7));
    let machine = Machine::with(&[&files[0], &files[1], "env/bin/hipconfig"]);
    machine.assert_finds(&path, wheel, runtime, Some(7));
}

#[test]
fn hipconfig_leads_into_the_nix_store() {
    let machine = Machine::with(&[
        "nix/store/x-clr/bin/hipconfig",
        "nix/store/x-clr/lib/libamdhip64.so.6",
        "profile/bin/hipconfig -> ../../nix/store/x-clr/bin/hipconfig",
    ]);
    machine.assert_finds(
        &[("PATH", "profile/bin")],
        "nix/store/x-clr",
        "lib/libamdhip64.so.6",
        Some(6),
    );
}

#[test]
fn the_newest_versioned_folder_wins_unless_there_is_a_default() {
    let versions = [
        "opt/rocm-6.9.0/lib/libamdhip64.so.6",
        "opt/rocm-6.10.0/lib/libamdhip64.so.6",
        "usr/lib/libamdhip64.so.7",
    ];
    Machine::with(&versions).assert_finds(&[], "opt/rocm-6.10.0", "lib/libamdhip64.so.6", Some(6));
    let machine = Machine::with(&[&versions[..], &["opt/rocm -> rocm-6.9.0"]].concat());
    machine.assert_finds(&[], "opt/rocm", "lib/libamdhip64.so.6", Some(6));
}

#[test]
fn the_runtime_that_suits_the_headers_wins() {
    let machine = Machine::with(&[
        "usr/lib/libamdhip64.so.5.7.1",
        "usr/lib/libamdhip64.so.5 -> libamdhip64.so.5.7.1",
        "usr/lib/libamdhip64.so -> libamdhip64.so.5",
        "usr/lib/libamdhip64.so.6",
        "usr/lib/libamdhip64.so.debug",
    ]);
    machine.assert_finds(&[], "usr", "lib/libamdhip64.so.6", Some(6));
    let machine = machine.headers("usr", 5, 7);
    machine.assert_finds(&[], "usr", "lib/libamdhip64.so.5", Some(5));
    let install = machine.search(&[]).find().unwrap();
    assert_eq!(install.header_version(), Ok(Some(Version::new(5, 7, 9))));
    assert_eq!(install.include_dir(), Some(&*machine.path("usr/include")));
}

#[test]
fn headers_alone_count_only_where_there_is_no_runtime() {
    let install = Machine::with(&[])
        .headers("opt/rocm", 7, 1)
        .search(&[])
        .find()
        .unwrap();
    assert!(install.include_dir().is_some());
    assert!(
        matches!(install.runtime(), Err(Error::Missing { piece, .. }) if piece == "libamdhip64.so")
    );

    let machine = Machine::with(&["usr/lib/libamdhip64.so.6"]).headers("opt/rocm", 7, 1);
    machine.assert_finds(&[], "usr", "lib/libamdhip64.so.6", Some(6));
}

#[test]
fn a_wrong_variable_is_an_error_though_another_install_exists() {
    let machine = Machine::with(&["opt/rocm/lib/libamdhip64.so.6", "empty/file"]);
    for variable in ["ROCM_PATH", "HIP_PATH"] {
        for (path, fault) in [
            ("absent", "is not a folder"),
            ("empty/file", "is not a folder"),
            ("empty", "holds neither"),
        ] {
            let error = machine
                .search(&[(variable, path)])
                .find()
                .unwrap_err()
                .to_string();
            let expected = format!(
                "{variable} names {}, which {fault}",
                machine.path(path).display()
            );
            assert!(error.starts_with(&expected), "{error}");
        }
    }
    assert!(
        machine
            .search(&[("HIP_PATH", "opt/rocm"), ("ROCM_PATH", "absent")])
            .find()
            .is_err()
    );
    assert!(
        machine
            .search(&[("HIP_PATH", "absent"), ("ROCM_PATH", "opt/rocm")])
            .find()
            .is_err()
    );
    assert!(
        machine.search(&[]).variable("ROCM_PATH", "").find().is_ok(),
        "empty means unset"
    );
}

#[test]
fn hip_path_is_stronger_than_rocm_path() {
    let machine = Machine::with(&["hip/lib/libamdhip64.so.7", "rocm/lib/libamdhip64.so.6"]);
    machine.assert_finds(
        &[("ROCM_PATH", "rocm"), ("HIP_PATH", "hip")],
        "hip",
        "lib/libamdhip64.so.7",
        Some(7),
    );
}

#[test]
fn nothing_found_lists_the_places_tried() {
    let machine = Machine::with(&[]);
    let search = machine
        .search(&[("CONDA_PREFIX", "env")])
        .variable("LD_LIBRARY_PATH", ":relative");
    let Err(Error::NotFound { tried, .. }) = search.find() else {
        panic!("something was found")
    };
    let expected = [
        "env",
        "opt/rocm",
        "usr/local",
        "usr",
        "run/current-system/sw",
    ];
    assert_eq!(tried, expected.map(|place| machine.path(place)));
}

#[test]
fn damage_is_named() {
    let machine = Machine::with(&[
        "usr/lib/libamdhip64.so -> libamdhip64.so.6",
        "usr/include/hip/hip_runtime_api.h",
    ]);
    let install = machine.search(&[]).find().unwrap();
    assert!(
        install
            .runtime()
            .unwrap_err()
            .to_string()
            .ends_with("it links to libamdhip64.so.6, which is missing")
    );
    assert!(
        install
            .header_version()
            .unwrap_err()
            .to_string()
            .contains("hip_version.h; tried")
    );
    fs::write(
        machine.path("usr/include/hip/hip_version.h"),
        "#define HIP_VERSION_MAJOR 6\n",
    )
    .unwrap();
    assert!(
        install
            .header_version()
            .unwrap_err()
            .to_string()
            .contains("does not define HIP_VERSION_MINOR")
    );
}

#[test]
fn windows_names_are_understood() {
    for (component, name, major) in [
        (Component::Runtime, "amdhip64.dll", None),
        (Component::Runtime, "amdhip64_6.dll", Some(6)),
        (Component::Runtime, "AMDHIP64_7.DLL", Some(7)),
        (Component::Hiprtc, "hiprtc0602.dll", Some(6)),
        (Component::Hiprtc, "hiprtc1000.dll", Some(10)),
        (Component::Hiprtc, "hiprtc07013.dll", Some(7)),
        (Component::Comgr, "amd_comgr_2.dll", Some(2)),
    ] {
        let machine = Machine::with(&[
            &format!("bin/{name}"),
            "bin/hiprtc-builtins0602.dll",
            "bin/amdhip64.lib",
        ]);
        let file = component
            .find(Platform::Windows, &[machine.path("bin")], None)
            .unwrap();
        assert_eq!(
            (file.path, file.major),
            (machine.path("bin").join(name), major)
        );
        assert!(!component.names(Platform::Unix, Path::new(name)));
    }
    assert_eq!(
        Component::Runtime.file_name(Platform::Windows, Some(6)),
        "amdhip64_6.dll"
    );
}

#[test]
fn windows_installs_are_found() {
    let machine = Machine::with(&[
        "Programs/AMD/ROCm/5.7/bin/amdhip64.dll",
        "Programs/AMD/ROCm/6.2/bin/amdhip64_6.dll",
        "System32/amdhip64.dll",
        "System32/amdhip64_7.dll",
    ]);
    for (variable, runtime) in [
        (
            ("ProgramFiles", "Programs"),
            "Programs/AMD/ROCm/6.2/bin/amdhip64_6.dll",
        ),
        (
            ("HIP_PATH", "Programs/AMD/ROCm/5.7"),
            "Programs/AMD/ROCm/5.7/bin/amdhip64.dll",
        ),
        (("PATH", "System32"), "System32/amdhip64_7.dll"),
    ] {
        let install = machine
            .search(&[variable])
            .platform(Platform::Windows)
            .find()
            .unwrap();
        assert_eq!(install.runtime(), Ok(&*machine.path(runtime)));
    }
}

#[test]
fn the_drivers_runtime_does_not_hide_the_sdk() {
    let machine = Machine::with(&[
        "Programs/AMD/ROCm/6.2/bin/hiprtc0602.dll",
        "System32/amdhip64_6.dll",
        "System32/amdhip64_7.dll",
    ])
    .headers("Programs/AMD/ROCm/6.2", 6, 2);
    for sdk in [
        ("ProgramFiles", "Programs"),
        ("HIP_PATH", "Programs/AMD/ROCm/6.2"),
    ] {
        let search = machine.search(&[("PATH", "System32"), sdk]);
        let install = search.platform(Platform::Windows).find().unwrap();
        assert_eq!(install.root(), machine.path("Programs/AMD/ROCm/6.2"));
        assert_eq!(
            install.runtime(),
            Ok(&*machine.path("System32/amdhip64_6.dll"))
        );
    }
}
