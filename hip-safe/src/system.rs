//! Whether the machine has an AMD GPU, and why AMD's runtime may not see it.

use std::path::Path;
use std::{env, fs};

use hip_sys::LoadErrorKind;

const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";
const FILTERS: [&str; 4] = [
    "ROCR_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "CUDA_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum System {
    Linux,
    Wsl,
    Windows,
}

impl System {
    pub(crate) fn at(root: &Path) -> Self {
        if cfg!(windows) {
            Self::Windows
        } else if root.join("dev/dxg").exists() && !root.join("dev/kfd").exists() {
            Self::Wsl
        } else {
            Self::Linux
        }
    }

    /// Where the hardware cannot be listed, any ROCm install is the sign of an AMD GPU.
    pub(crate) fn takes_install_for_gpu(self, load_failure: Option<LoadErrorKind>) -> bool {
        use LoadErrorKind::{NotFound, StaticProgram};
        self != Self::Linux && !matches!(load_failure, Some(NotFound | StaticProgram))
    }

    pub(crate) fn install_advice(self) -> &'static str {
        match self {
            Self::Linux => "",
            Self::Wsl => {
                "\nUnder WSL, install ROCm's packages for WSL, and AMD's driver in Windows."
            }
            Self::Windows => "\nReinstall AMD's graphics driver and the HIP SDK.",
        }
    }

    fn driver_advice(self) -> &'static str {
        match self {
            Self::Linux => {
                "Check that the amdgpu driver is loaded, that this user may open /dev/kfd and \
                 /dev/dri (groups render and video), and that this ROCm supports the GPU"
            }
            Self::Wsl => {
                "Under WSL the GPU is reached through /dev/dxg: check that Windows has an AMD \
                 driver with WSL support, and that ROCm was installed for WSL"
            }
            Self::Windows => {
                "Check that AMD's driver is installed and that it supports HIP on this GPU"
            }
        }
    }
}

/// Looks at the hardware itself, so the answer is the same when the driver or ROCm is broken.
pub(crate) fn has_amd_gpu(root: &Path) -> bool {
    const AMD: &str = "0x1002";
    const DISPLAY_AND_ACCELERATOR_CLASSES: [&str; 2] = ["0x03", "0x12"];

    let is_amd_gpu = |device: fs::DirEntry| {
        let read = |name| fs::read_to_string(device.path().join(name)).unwrap_or_default();
        read("vendor").trim() == AMD
            && DISPLAY_AND_ACCELERATOR_CLASSES
                .iter()
                .any(|class| read("class").starts_with(class))
    };
    root.join("dev/kfd").exists()
        || fs::read_dir(root.join("sys/bus/pci/devices"))
            .is_ok_and(|devices| devices.flatten().any(is_amd_gpu))
}

/// What to check when AMD's runtime finds no device.
pub(crate) fn advice() -> String {
    let driver = System::at(Path::new("/")).driver_advice();
    format!("{}. {driver}", hiding_variables())
}

/// A sentence for each variable that is set and can hide a GPU, each with a full stop in front.
pub(crate) fn hiding_variables() -> String {
    describe(|name| Some(env::var_os(name)?.to_string_lossy().into_owned()))
}

fn describe(value_of: impl Fn(&str) -> Option<String>) -> String {
    let mut text = String::new();
    if let Some(value) = value_of(OVERRIDE).filter(|value| !value.is_empty()) {
        let is_number = |part: &str| part.trim().parse::<u8>().is_ok();
        let is_version = value.split('.').map(is_number).eq([true; 3]);
        text += &match is_version {
            true => {
                format!(". {OVERRIDE} is {value:?}, which hides a GPU if ROCm does not know it")
            }
            false => {
                format!(". {OVERRIDE} is {value:?}, but must be three numbers, such as 10.3.0")
            }
        };
    }
    for name in FILTERS {
        if let Some(value) = value_of(name) {
            text += &format!(". {name} is {value:?}, which hides every GPU that it does not list");
        }
    }
    text
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn machine_with(vendor: &str, class: &str) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        let device = root.path().join("sys/bus/pci/devices/0000:03:00.0");
        fs::create_dir_all(&device).unwrap();
        fs::write(device.join("vendor"), format!("{vendor}\n")).unwrap();
        fs::write(device.join("class"), format!("{class}\n")).unwrap();
        root
    }

    #[test]
    fn an_amd_gpu_counts_without_its_driver() {
        assert!(has_amd_gpu(machine_with("0x1002", "0x030000").path()));
        assert!(has_amd_gpu(machine_with("0x1002", "0x120000").path()));
    }

    #[test]
    fn other_hardware_does_not_count() {
        assert!(!has_amd_gpu(machine_with("0x1002", "0x040300").path()));
        assert!(!has_amd_gpu(machine_with("0x10de", "0x030200").path()));
    }

    #[test]
    fn a_container_with_the_driver_node_counts() {
        let root = tempfile::tempdir().unwrap();
        assert!(!has_amd_gpu(root.path()));
        fs::create_dir(root.path().join("dev")).unwrap();
        fs::write(root.path().join("dev/kfd"), "").unwrap();
        assert!(has_amd_gpu(root.path()));
    }

    #[test]
    fn each_variable_that_hides_a_gpu_is_named() {
        let with =
            |set: &str, value: &str| describe(|name| (name == set).then(|| value.to_owned()));
        assert_eq!(with("PATH", "x"), "");
        assert!(with("ROCR_VISIBLE_DEVICES", "").contains("ROCR_VISIBLE_DEVICES is \"\""));
        assert!(with(OVERRIDE, "gfx1030").contains("must be three numbers"));
        assert!(with(OVERRIDE, "10.3").contains("must be three numbers"));
        assert!(with(OVERRIDE, "10.3.0").contains("if ROCm does not know it"));
    }

    #[test]
    fn under_wsl_a_broken_install_is_an_error_with_its_own_advice() {
        let root = tempfile::tempdir().unwrap();
        assert!(!System::at(root.path()).takes_install_for_gpu(Some(LoadErrorKind::Unloadable)));
        fs::create_dir_all(root.path().join("dev/dxg")).unwrap();
        let wsl = System::at(root.path());
        assert!(wsl.takes_install_for_gpu(Some(LoadErrorKind::Unloadable)));
        assert!(wsl.takes_install_for_gpu(None));
        assert!(!wsl.takes_install_for_gpu(Some(LoadErrorKind::NotFound)));
        assert!(wsl.driver_advice().contains("WSL") && !wsl.driver_advice().contains("amdgpu"));
    }
}
