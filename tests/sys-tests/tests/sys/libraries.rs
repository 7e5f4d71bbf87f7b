//! The declared libraries: mocks of them, each in a process of its own, and the real ones.

#[cfg(not(feature = "link"))]
mod mocks {
    use std::ffi::OsStr;
    use std::path::PathBuf;
    use std::{env, fs};

    use hip_discovery::Search;
    use hip_sys::{BINDINGS, Bindings, Version};

    use crate::support::{Mock, assert_mentions, lines, probe, run};

    const ALL: [(&str, Bindings); 5] = [
        ("rocblas", rocblas_sys::BINDINGS),
        ("hipfft", hipfft_sys::BINDINGS),
        ("rocrand", rocrand_sys::BINDINGS),
        ("rccl", rccl_sys::BINDINGS),
        ("roctx64", roctx_sys::BINDINGS),
    ];
    const NO_TEXT: &str = r#""RCCL could not be loaded, or lacks this function""#;
    const NO_FUNCTIONS: &str = "rocblas_status_not_implemented HIPFFT_NOT_IMPLEMENTED ROCRAND_STATUS_VERSION_MISMATCH ncclInvalidUsage";

    /// An install whose libraries are `ahead` major versions ahead of their bindings.
    fn install(ahead: u32) -> Mock {
        let mock = Mock::with_runtime(BINDINGS.version);
        for (stem, bindings) in ALL {
            mock.add(
                &format!("lib{stem}.so.1"),
                &[&format!("-DLIBRARY={}", bindings.version.major + ahead)],
            );
        }
        mock
    }

    #[test]
    fn each_loads_from_the_runtimes_install_and_a_missing_function_is_a_failure() {
        let mock = install(0);
        for (stem, Bindings { name, version, .. }) in ALL {
            let output = mock.probe(&[&format!("library={stem}"), &format!("provider={stem}")]);
            let path = mock.library(&format!("lib{stem}.so.1"));
            assert_mentions(
                &output[0],
                &[
                    &format!("{name} {}.3.", version.major),
                    &path.to_string_lossy(),
                ],
            );
            assert_eq!(output[0], output[1]);
        }
        assert_eq!(
            mock.probe(&["handle", "has=rocblas_sscal", "has=rocblas_dscal", "others"]),
            [
                "rocblas_status_success",
                "true",
                "false",
                &format!("{NO_FUNCTIONS} {NO_TEXT}")
            ]
        );
    }

    #[test]
    fn a_missing_library_is_a_failure_even_if_another_install_has_it() {
        let (mock, other) = (Mock::with_runtime(BINDINGS.version), install(0));
        let steps = ["library=rocblas", "handle", "push", "others"];
        let output = lines(
            probe(&steps)
                .env("ROCM_PATH", mock.root())
                .env("LD_LIBRARY_PATH", other.library("")),
        );
        assert_mentions(
            &output[0],
            &[
                "Incomplete",
                "lacks librocblas.so",
                &mock.root().to_string_lossy(),
            ],
        );
        let statuses = "rocblas_status_internal_error HIPFFT_SETUP_FAILED ROCRAND_STATUS_INTERNAL_ERROR ncclSystemError";
        assert_eq!(
            output[1..],
            [
                "rocblas_status_internal_error",
                "-1",
                &format!("{statuses} {NO_TEXT}")
            ]
        );

        let split = lines(
            probe(&["handle"])
                .env("HIP_PATH", mock.root())
                .env("ROCM_PATH", other.root()),
        );
        assert_eq!(split, ["rocblas_status_success"]);
    }

    /// Moves each library of an install to the folder that `place` gives for its stem.
    fn scatter(mock: &Mock, place: impl Fn(&str) -> PathBuf) {
        for (stem, _) in ALL {
            let (name, folder) = (format!("lib{stem}.so.1"), place(stem));
            fs::create_dir_all(&folder).unwrap();
            fs::rename(mock.library(&name), folder.join(name)).unwrap();
        }
    }

    #[track_caller]
    fn assert_all_load(variable: &str, value: impl AsRef<OsStr>, place: impl Fn(&str) -> PathBuf) {
        for (stem, _) in ALL {
            let output = lines(probe(&[&format!("library={stem}")]).env(variable, &value));
            let file = place(stem).join(format!("lib{stem}.so.1"));
            assert_mentions(&output[0], &[&format!(", {}", file.display())]);
        }
    }

    #[test]
    fn each_loads_from_a_prefix_of_its_own_on_the_loaders_path() {
        let mock = install(0);
        let prefix = |stem: &str| mock.root().join(stem).join("lib");
        scatter(&mock, prefix);
        let folders = ALL.map(|(stem, _)| prefix(stem));
        let path = env::join_paths(folders.into_iter().chain([mock.library("")])).unwrap();
        assert_all_load("LD_LIBRARY_PATH", path, prefix);
    }

    #[test]
    fn each_loads_from_the_wheel_beside_the_runtimes() {
        let mock = install(0);
        let packages = mock.root().join("env/lib/python3.12/site-packages");
        let wheel = |_: &str| packages.join("_rocm_sdk_libraries_gfx94X_dcgpu/lib");
        scatter(&mock, wheel);
        let core = packages.join("_rocm_sdk_core");
        fs::create_dir(&core).unwrap();
        fs::rename(mock.root().join("lib"), core.join("lib")).unwrap();
        assert_all_load("VIRTUAL_ENV", mock.root().join("env"), wheel);
    }

    #[test]
    fn a_runtime_without_a_number_in_its_name_has_the_major_of_its_soname() {
        let mock = Mock::with_runtime(Version::new(6, 4, 0));
        let plain = mock.library("libamdhip64.so");
        fs::rename(mock.library("libamdhip64.so.6"), plain).unwrap();
        let search = Search::under(mock.root()).variable("ROCM_PATH", mock.root());
        assert_eq!(search.find().unwrap().runtime_major(), Some(6));
    }

    #[test]
    fn another_major_version_is_refused_with_both_named() {
        let mock = install(1);
        for (stem, Bindings { name, version, .. }) in ALL {
            let (built, found) = (
                format!("built for {name} {version}"),
                format!("{name} {}.3.", version.major + 1),
            );
            assert_mentions(
                &mock.probe(&[&format!("library={stem}")])[0],
                &["VersionMismatch", &built, &found],
            );
        }
        assert_eq!(
            mock.probe(&["handle", "push"]),
            ["rocblas_status_internal_error", "-1"]
        );
    }

    /// It has no place in `ALL`, since it tells its version only through a handle.
    #[test]
    fn hipblaslt_loads_without_a_version_and_its_failures_differ() {
        let (mock, steps) = (
            Mock::with_runtime(BINDINGS.version),
            ["library=hipblaslt", "fused"],
        );
        let output = mock.probe(&steps);
        assert_mentions(&output[0], &["Incomplete", "lacks libhipblaslt.so"]);
        assert_eq!(output[1], "HIPBLAS_STATUS_NOT_INITIALIZED");

        let path = mock.add("libhipblaslt.so.1", &[]);
        let output = mock.probe(&steps);
        assert_mentions(&output[0], &["hipBLASLt", &path.to_string_lossy()]);
        assert_eq!(output[1], "HIPBLAS_STATUS_NOT_SUPPORTED");
    }

    #[test]
    fn a_damaged_library_is_named() {
        let mock = Mock::with_runtime(BINDINGS.version);
        fs::write(mock.library("librocblas.so.5"), "not a library").unwrap();
        mock.add("librccl.so.1", &[]);
        let output = mock.probe(&["library=rocblas", "library=rccl"]);
        assert_mentions(&output[0], &["Unloadable", "librocblas.so.5"]);
        assert_mentions(
            &output[1],
            &["Unloadable", "lacks the function ncclGetVersion"],
        );
    }

    #[test]
    fn what_the_process_has_loaded_comes_first() {
        let (mock, host) = (install(0), install(0));
        let (own, profiler) = (
            host.library("librocblas.so.1"),
            host.add("librocprofiler-sdk-roctx.so", &["-DPROFILER"]),
        );
        assert_eq!(mock.probe(&["push"]), ["0"]);
        let preload = format!("{} {}", own.display(), profiler.display());
        let output = lines(
            probe(&["library=rocblas", "push"])
                .env("ROCM_PATH", mock.root())
                .env("LD_PRELOAD", preload),
        );
        assert_mentions(&output[0], &[&own.to_string_lossy()]);
        assert_eq!(output[1], "77");
    }

    #[test]
    fn a_back_end_replaces_them_all() {
        let steps = [
            "install",
            "handle",
            "provider=rocblas",
            "provider=hipfft",
            "provider=rccl",
            "others",
        ];
        assert_eq!(
            install(0).probe(&steps)[1..],
            [
                "rocblas_status_memory_error",
                "a stand-in",
                "Incomplete: it is out of order",
                "Incomplete: the stand-in back end has nothing in the place of RCCL",
                &format!(
                    "rocblas_status_not_implemented HIPFFT_SETUP_FAILED ROCRAND_STATUS_INTERNAL_ERROR ncclSystemError {NO_TEXT}"
                ),
            ]
        );
    }

    #[test]
    fn a_trace_shows_declared_outputs_and_follows_no_device_pointer() {
        let mock = install(0);
        let (_, trace) = run(probe(&["handle", "scal", "push"])
            .env("ROCM_PATH", mock.root())
            .env("HIP_TRACE", "1"));
        assert_mentions(
            &trace,
            &[
                "->0xb1a5000) = rocblas_status_success",
                "rocblas_sscal(handle=nullptr, n=1, alpha=0xdead000, x=0xdead000, incx=1)",
                r#"roctxRangePushA(message="step") = 0"#,
            ],
        );
    }
}

#[test]
fn types_are_hip_syss_and_have_text() {
    let _: unsafe fn(rocblas_sys::rocblas_handle, hip_sys::hipStream_t) -> _ =
        rocblas_sys::rocblas_set_stream;
    let one: hipfft_sys::hipfftComplex = hip_sys::make_float2(1.0, 0.5);
    assert_eq!(one.to_string(), "{1,0.5}");
    let status: rccl_sys::ncclResult_t = "ncclRemoteError".parse().unwrap();
    assert_eq!(status.result().unwrap_err().to_string(), "ncclRemoteError");
    assert_eq!(
        rocblas_sys::rocblas_float_complex { x: 2.0, y: 3.0 }.to_string(),
        "{2,3}"
    );
}

#[test]
#[cfg_attr(not(all(libraries, runtime)), ignore = "the install has no libraries")]
fn the_real_libraries_load_and_answer() {
    for load in [
        rocblas_sys::load,
        hipblaslt_sys::load,
        hipfft_sys::load,
        rocrand_sys::load,
        rccl_sys::load,
        roctx_sys::load,
    ] {
        println!("{}", load().unwrap());
    }
    assert_eq!(
        rocblas_sys::load().unwrap().version(),
        rocblas_sys::BINDINGS.version
    );
    assert_eq!(
        rccl_sys::load().unwrap().version(),
        rccl_sys::BINDINGS.version
    );
    // SAFETY: the names are C strings.
    let depths = unsafe {
        use roctx_sys::{roctxRangePop, roctxRangePushA};
        [
            roctxRangePushA(c"outer".as_ptr()),
            roctxRangePushA(c"inner".as_ptr()),
            roctxRangePop(),
            roctxRangePop(),
        ]
    };
    assert_eq!(depths, [0, 1, 1, 0]);
}
