//! Reports the ROCm install, the compiler and the devices, and what to do about each problem.
//! The exit status is 1 if there is any.
//!
//! ```text
//! cargo run --example doctor
//! ```

use std::fmt::Display;
use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::Path;
use std::process::ExitCode;
use std::thread;

use hip_build_support::discovery;
use hip_safe::hip_sys::{self, BINDINGS, LoadError, Runtime};
use hip_safe::rtc::{Cache, Compiler};
use hip_safe::{Device, hiprtc_sys};

const KERNEL: &str = r#"extern "C" __global__ void one(int* x) { *x = 1; }"#;

fn show(label: &str, value: impl Display) {
    println!("{label:<12}{value}");
}

struct Problem {
    what: String,
    remedy: &'static str,
}

impl Problem {
    fn new(what: impl Display, remedy: &'static str) -> Self {
        Self {
            what: what.to_string(),
            remedy,
        }
    }
}

impl From<LoadError> for Problem {
    fn from(error: LoadError) -> Self {
        Self::new(&error, error.remedy())
    }
}

fn main() -> ExitCode {
    show_install();
    show("Bindings", BINDINGS);
    let mut checks = match hip_sys::load() {
        Ok(runtime) => vec![
            check_runtime(runtime),
            check_compiler(),
            check_amd_gpu(runtime),
        ],
        Err(error) => {
            show("Runtime", "not loaded");
            vec![Err(error.into())]
        }
    };
    checks.push(check_devices());

    let problems: Vec<_> = checks.into_iter().filter_map(Result::err).collect();
    for Problem { what, remedy } in &problems {
        println!();
        show("Problem", what);
        show("To do", remedy);
    }
    if problems.is_empty() {
        println!("\nNo problems found.");
    }
    ExitCode::from(u8::from(!problems.is_empty()))
}

/// If there is none, loading the runtime says why.
fn show_install() {
    let Ok(install) = discovery::find() else {
        return show("Install", "none");
    };
    show(
        "Install",
        format_args!(
            "{}, found through {}",
            install.root().display(),
            install.origin()
        ),
    );
    match install.header_version() {
        Ok(Some(version)) => show("Headers", format_args!("HIP {version}")),
        Ok(None) => show("Headers", "none; kernels cannot include HIP's headers"),
        Err(error) => show("Headers", error),
    }
}

fn check_runtime(runtime: &Runtime) -> Result<(), Problem> {
    let adopted = if runtime.was_already_loaded() {
        ", which the process had loaded already"
    } else {
        ""
    };
    show(
        "Runtime",
        format_args!(
            "HIP {}, {}{adopted}",
            runtime.version(),
            runtime.path().display()
        ),
    );
    let refused = runtime.refused_functions();
    if refused.is_empty() {
        return Ok(());
    }
    Err(Problem::new(
        format_args!(
            "the bindings are of another major version, so these are refused: {}",
            refused.join(" ")
        ),
        "If your program calls one of them, rebuild it against this install.",
    ))
}

fn check_compiler() -> Result<(), Problem> {
    let hiprtc = hiprtc_sys::load()?;
    for (label, file) in ["hiprtc", "comgr"].into_iter().zip(hiprtc.files()) {
        show(label, file.display());
    }
    // comgr lists processors that hiprtc then refuses, so only a compilation can tell.
    let processors = hiprtc.processors()?;
    let (mut working, mut refused, mut last_error) = (Vec::new(), Vec::new(), None);
    for (processor, outcome) in processors.iter().zip(compile_for_each(&processors)) {
        match outcome {
            Ok(()) => working.push(processor.as_str()),
            Err(error) => {
                refused.push(processor.as_str());
                last_error = Some(error);
            }
        }
    }
    show_list("Targets", &working);
    show_list("Refused", &refused);
    match last_error.filter(|_| working.is_empty()) {
        None => Ok(()),
        Some(error) => Err(Problem::new(
            format_args!("hiprtc compiles for no target: {error}"),
            "Install comgr and the device libraries (rocm-device-libs) of the runtime's own release.",
        )),
    }
}

fn compile_for_each(targets: &[String]) -> Vec<hip_safe::Result<()>> {
    let compile = |target| {
        Compiler::new(KERNEL)
            .target(target)
            .cache(Cache::off())
            .compile()
            .map(drop)
    };
    let share = targets
        .len()
        .div_ceil(thread::available_parallelism().map_or(1, usize::from))
        .max(1);
    thread::scope(|scope| {
        let spawn = |targets| {
            scope.spawn(move || <[String]>::iter(targets).map(compile).collect::<Vec<_>>())
        };
        let workers: Vec<_> = targets.chunks(share).map(spawn).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().expect("compiling does not panic"))
            .collect()
    })
}

fn show_list(label: &str, names: &[&str]) {
    for (index, line) in names.chunks(8).enumerate() {
        show(if index == 0 { label } else { "" }, line.join(" "));
    }
}

fn check_amd_gpu(runtime: &Runtime) -> Result<(), Problem> {
    let status = match runtime.device_count() {
        Ok(1..) => return Ok(()),
        Ok(0) => hip_sys::hipError_t::hipErrorNoDevice,
        Err(status) => status,
    };
    let driver = OpenOptions::new().read(true).write(true).open("/dev/kfd");
    let remedy = match driver.map_err(|error| error.kind()) {
        _ if cfg!(windows) => "Install AMD's driver, and check that it supports HIP on this GPU.",
        Err(ErrorKind::NotFound) if Path::new("/dev/dxg").exists() => {
            "Under WSL, install an AMD driver with WSL support in Windows, and ROCm's packages for WSL."
        }
        Err(ErrorKind::NotFound) => {
            "There is no /dev/kfd. Load the amdgpu driver; in a container, pass in /dev/kfd and /dev/dri."
        }
        Err(ErrorKind::PermissionDenied) => {
            "You may not open /dev/kfd. Join the render and video groups, and log in again."
        }
        _ => "Check any variable named above, and that this ROCm supports the GPU.",
    };
    let hides =
        |name: &str| name.ends_with("_VISIBLE_DEVICES") || name == "HSA_OVERRIDE_GFX_VERSION";
    let settings: String = std::env::vars_os()
        .filter(|(name, _)| name.to_str().is_some_and(hides))
        .map(|(name, value)| format!("; {} is {value:?}", name.display()))
        .collect();
    Err(Problem::new(
        format_args!("the runtime sees no AMD GPU ({status}){settings}"),
        remedy,
    ))
}

fn check_devices() -> Result<(), Problem> {
    let unusable = |error| {
        Problem::new(
            format_args!("no device can be used: {error}"),
            "Mend what is listed above, or choose a back end with HIP_BACKEND=amd, cuda or cpu.",
        )
    };
    show("Back end", hip_safe::backend().map_err(unusable)?);
    Device::new(0).map_err(unusable)?;
    let devices = Device::all().map_err(unusable)?;
    for device in &devices {
        let properties = device.properties();
        let gibibytes = properties.total_memory as f64 / f64::from(1 << 30);
        show(
            &format!("Device {}", device.ordinal()),
            format_args!(
                "{}, {}, {} compute units, wavefront {}, {gibibytes:.1} GiB",
                properties.name,
                properties.target,
                properties.compute_units,
                properties.wavefront_size
            ),
        );
    }
    devices.into_iter().try_for_each(|device| {
        let code = Compiler::new(KERNEL).cache(Cache::off()).compile_for(device);
        code.and_then(|code| device.load(&code)).map(drop).map_err(|error| {
            Problem::new(
                format_args!("device {} cannot take a kernel: {error}", device.ordinal()),
                "Install a compiler that knows this device's target. For an AMD GPU that means a newer ROCm.",
            )
        })
    })
}
