//! What a target can do, what hipTensor supports there, and a stream for a test that depends on it.

use std::fmt;

use hip_safe::amdgpu_abi::Target;
use hip_safe::{Device, Stream};

use crate::{Error, Result};

/// Something that HIP kernels can use on some devices.
///
/// Every device computes in f16, f32 and f64. Matrix cores are AMD's MFMA and WMMA instructions. The CPU
/// device has those of the GPU that it stands for, and NVIDIA's have none. hipTensor supports less than the hardware can do: a test that
/// calls it asks through the methods that name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Capability {
    /// f16 tensors.
    F16,
    /// f32 tensors.
    F32,
    /// f64 tensors.
    F64,
    /// Matrix cores for f16 data with f16 compute.
    MatrixF16F16,
    /// Matrix cores for f16 data with f32 compute.
    MatrixF16F32,
    /// Matrix cores for f32 data with f16 compute.
    MatrixF32F16,
    /// Matrix cores for f32 data with f32 compute.
    MatrixF32F32,
    /// Matrix cores for f64 data with f32 compute.
    MatrixF64F32,
    /// Matrix cores for f64 data with f64 compute.
    MatrixF64F64,
}

impl Capability {
    /// Whether the target's processor can do this.
    pub fn is_supported_on(self, target: &Target) -> bool {
        (self.matrix_instruction())
            .is_none_or(|needed| matrix_instructions(target).contains(&needed))
    }

    /// Whether the device can do this.
    pub fn is_supported_by(self, device: Device) -> bool {
        let properties = device.properties();
        // A device that stands for a GPU ends its name with that one's target.
        let stands_for = properties
            .name
            .rsplit_once(" as ")
            .map(|(_, target)| target);
        match stands_for.unwrap_or(&properties.target).parse() {
            Ok(target) => self.is_supported_on(&target),
            Err(_) => self.matrix_instruction().is_none(),
        }
    }

    /// Whether hipTensor supports this on the target's processor. On one that it does not list, it
    /// supports nothing.
    pub fn is_in_hiptensor_on(self, target: &Target) -> bool {
        use Capability::*;
        match target.processor() {
            "gfx908" => matches!(self, F16 | F32 | MatrixF32F16 | MatrixF32F32 | MatrixF16F32),
            "gfx90a" | "gfx942" | "gfx950" => self != MatrixF16F16,
            "gfx1100" | "gfx1101" | "gfx1102" | "gfx1103" | "gfx1150" | "gfx1151" | "gfx1152"
            | "gfx1153" | "gfx1200" | "gfx1201" => {
                matches!(self, F16 | F32 | MatrixF32F16 | MatrixF16F16)
            }
            "gfx1250" => self != MatrixF64F64,
            _ => false,
        }
    }

    /// An error unless hipTensor supports this on the device.
    pub fn require_in_hiptensor(self, device: Device) -> Result<()> {
        let target = &device.properties().target;
        if (target.parse()).is_ok_and(|target| self.is_in_hiptensor_on(&target)) {
            return Ok(());
        }
        Err(Error::MissingInHipTensor {
            capability: self,
            target: target.clone(),
        })
    }

    pub(crate) fn require(self, device: Device) -> Result<()> {
        if self.is_supported_by(device) {
            return Ok(());
        }
        Err(Error::MissingCapability {
            capability: self,
            target: device.properties().target.clone(),
        })
    }

    /// Any device has the rest. Data can be converted to the compute type on its way to the cores.
    fn matrix_instruction(self) -> Option<Instruction> {
        match self {
            Self::F16 | Self::F32 | Self::F64 => None,
            Self::MatrixF16F16 => Some(Instruction::F16IntoF16),
            Self::MatrixF16F32 | Self::MatrixF32F16 => Some(Instruction::F16IntoF32),
            Self::MatrixF32F32 | Self::MatrixF64F32 => Some(Instruction::F32),
            Self::MatrixF64F64 => Some(Instruction::F64),
        }
    }
}

/// A kind of matrix instruction, by its factors and its sum.
#[derive(Clone, Copy, PartialEq)]
enum Instruction {
    F16IntoF16,
    F16IntoF32,
    F32,
    F64,
}

fn matrix_instructions(target: &Target) -> &'static [Instruction] {
    use Instruction::*;
    match target.processor() {
        "gfx908" => &[F16IntoF32, F32],
        "gfx90a" | "gfx940" | "gfx941" | "gfx942" | "gfx950" | "gfx9-4-generic" => {
            &[F16IntoF32, F32, F64]
        }
        name if name.starts_with("gfx125") => &[F16IntoF16, F16IntoF32, F32],
        name if name.starts_with("gfx11") || name.starts_with("gfx12") => &[F16IntoF16, F16IntoF32],
        _ => &[],
    }
}

impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::F16 => "f16",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::MatrixF16F16 => "f16-f16 matrix cores",
            Self::MatrixF16F32 => "f16-f32 matrix cores",
            Self::MatrixF32F16 => "f32-f16 matrix cores",
            Self::MatrixF32F32 => "f32-f32 matrix cores",
            Self::MatrixF64F32 => "f64-f32 matrix cores",
            Self::MatrixF64F64 => "f64-f64 matrix cores",
        })
    }
}

/// A new stream on device 0, for a plain `#[test]` that needs the given capabilities.
///
/// A plain test cannot mark itself as ignored, so a missing device or capability is an error and
/// the test fails. The `harness` module, behind the feature of that name, reports such a test as
/// ignored instead.
///
/// ```no_run
/// use hiptensor_test_util::{Capability, test_stream};
///
/// let anywhere = test_stream([])?;
/// let with_matrix_cores = test_stream([Capability::MatrixF16F32])?;
/// # Ok::<(), hiptensor_test_util::Error>(())
/// ```
pub fn test_stream(needs: impl IntoIterator<Item = Capability>) -> Result<Stream> {
    let device = Device::new(0)?;
    for capability in needs {
        capability.require(device)?;
    }
    Ok(device.stream()?)
}
