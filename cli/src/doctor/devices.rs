//! Whether each device runs a kernel.

use anyhow::{Result, ensure};
use hip_safe::rtc::{Cache, Compiler};
use hip_safe::{Backend, Device, Launch, Out};
use serde::Serialize;

use super::{Diagnosis, KERNEL, Problem};

#[derive(Serialize)]
pub(super) struct Description {
    pub name: String,
    pub target: String,
    pub compute_units: u32,
    pub wavefront_size: u32,
    pub memory_bytes: usize,
}

impl Diagnosis {
    pub(super) fn examine_devices(&mut self) -> Result<(), Problem> {
        let unusable = |error| {
            Problem::new(
                format_args!("no device can be used: {error}"),
                "Mend what is listed above, or choose a back end with HIP_BACKEND=amd, cuda or cpu.",
            )
        };
        let backend = hip_safe::backend().map_err(unusable)?;
        self.backend = Some(backend.to_string());
        Device::new(0).map_err(unusable)?;
        let devices = Device::all().map_err(unusable)?;
        self.devices = devices.iter().map(describe).collect();
        let remedy = match backend {
            Backend::Cpu => {
                "Install clang++ 17 or later, or g++ 12 or later, or name a C++ compiler in CXX."
            }
            Backend::Cuda => "Install an NVRTC that knows this GPU, or name one in HIP_CUDA_NVRTC.",
            _ => "Install a ROCm that knows this GPU.",
        };
        devices.into_iter().try_for_each(|device| {
            run_kernel(device).map_err(|error| {
                let ordinal = device.ordinal();
                Problem::new(
                    format_args!("device {ordinal} cannot run a kernel: {error}"),
                    remedy,
                )
            })
        })
    }

    /// Where kernels run, in a few words.
    pub(super) fn hardware(&self) -> String {
        let backend = self.backend.as_deref().unwrap_or_default();
        let kinds = (self.devices).chunk_by(|a, b| a.name == b.name && a.target == b.target);
        let kinds = kinds.map(|alike| match alike.len() {
            1 => alike[0].name.clone(),
            count => format!("{count} x {}", alike[0].name),
        });
        format!(
            "the {backend} back end: {}",
            Vec::from_iter(kinds).join(" and ")
        )
    }
}

fn describe(device: &Device) -> Description {
    let properties = device.properties();
    Description {
        name: properties.name.clone(),
        target: properties.target.clone(),
        compute_units: properties.compute_units,
        wavefront_size: properties.wavefront_size,
        memory_bytes: properties.total_memory,
    }
}

fn run_kernel(device: Device) -> Result<()> {
    let code = Compiler::new(KERNEL)
        .cache(Cache::off())
        .compile_for(device)?;
    let kernel = device.load(&code)?.kernel::<(Out<i32>,)>("answer")?;
    let stream = device.stream()?;
    let mut answer = stream.zeros(1)?;
    // SAFETY: the one thread writes the one element.
    unsafe { kernel.launch(&stream, Launch::new(1, 1), (&mut answer,)) }?;
    let answer = answer.to_vec()?;
    ensure!(answer == [42], "it gave {answer:?} in place of [42]");
    Ok(())
}
