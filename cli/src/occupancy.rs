//! How many wavefronts of a kernel fit on one SIMD, by the hardware's limits.

use std::fmt;

use amdgpu_abi::{CodeObject, Family, Kernel, Target};
use serde::Serialize;

/// The fields of `COMPUTE_PGM_RSRC1`.
const VECTOR_REGISTER_BLOCKS: u32 = 0x3f;
const USES_A_PAIR_OF_COMPUTE_UNITS: u32 = 1 << 29;

#[derive(Clone, Copy, Serialize)]
pub struct Occupancy {
    wavefronts: u32,
    /// What the hardware has room for.
    most: u32,
    limited_by: Option<Resource>,
    /// The threads that share a block's memory.
    block_size: u32,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Resource {
    VectorRegisters,
    ScalarRegisters,
    SharedMemory,
}

struct Hardware {
    wavefronts: u32,
    /// For each lane of a wavefront of 64, and the step in which they are given out.
    vector_registers: [u32; 2],
    /// Where wavefronts compete for them.
    scalar_registers: Option<u32>,
    /// Of a compute unit, or on RDNA of a pair.
    shared_kib: u32,
}

impl Hardware {
    fn of(target: &Target) -> Option<Self> {
        const LARGE_REGISTER_FILES: [&str; 3] = ["gfx1100", "gfx1101", "gfx1151"];
        let processor = target.processor();
        let is_gfx9 = processor.starts_with("gfx9");
        let (wavefronts, vector_registers, scalar_registers, shared_kib) = match target.family() {
            Family::Gcn | Family::Cdna1 if is_gfx9 => (10, [256, 4], Some(800), 64),
            Family::Cdna2 | Family::Cdna3 => (8, [512, 8], Some(800), 64),
            Family::Cdna4 => (8, [512, 8], Some(800), 160),
            Family::Rdna1 => (20, [512, 4], None, 128),
            Family::Rdna3 if LARGE_REGISTER_FILES.contains(&processor) => {
                (16, [768, 12], None, 128)
            }
            Family::Rdna2 | Family::Rdna3 => (16, [512, 8], None, 128),
            Family::Rdna4 => (16, [768, 12], None, 128),
            _ => return None,
        };
        Some(Self {
            wavefronts,
            vector_registers,
            scalar_registers,
            shared_kib,
        })
    }
}

impl Occupancy {
    /// `None` where the target's limits are not known. Blocks are the largest allowed up to `block_size`.
    pub fn of(kernel: &Kernel, code: &CodeObject, block_size: Option<u32>) -> Option<Self> {
        let (hardware, settings) = (Hardware::of(code.target())?, code.pgm_rsrc1(kernel)?);
        let lanes = kernel
            .wavefront_size()
            .filter(|size| [32, 64].contains(size))?;
        let block_size = block_size
            .into_iter()
            .chain(kernel.max_block_size())
            .min()?;

        let [registers, step] = hardware.vector_registers.map(|count| count * 64 / lanes);
        // The compiler sets aside more than are used to keep to `amdgpu_waves_per_eu`.
        let is_cdna2_or_later = matches!(
            code.target().family(),
            Family::Cdna2 | Family::Cdna3 | Family::Cdna4
        );
        let block = if lanes == 32 || is_cdna2_or_later {
            8
        } else {
            4
        };
        let set_aside = ((settings & VECTOR_REGISTER_BLOCKS) + 1) * block;
        let by_vectors = Some(registers / step / set_aside.div_ceil(step));
        let by_scalars =
            (hardware.scalar_registers).and_then(|all| all.checked_div(kernel.scalar_registers()));
        let is_rdna = hardware.scalar_registers.is_none();
        let (shared_kib, simds) = match is_rdna && settings & USES_A_PAIR_OF_COMPUTE_UNITS == 0 {
            true => (hardware.shared_kib / 2, 2),
            false => (hardware.shared_kib, 4),
        };
        let blocks = (shared_kib << 10).checked_div(kernel.shared_bytes());
        let by_memory = blocks.map(|blocks| {
            blocks
                .saturating_mul(block_size.div_ceil(lanes))
                .div_ceil(simds)
        });

        let limits = [
            (Some(hardware.wavefronts), None),
            (by_vectors, Some(Resource::VectorRegisters)),
            (by_scalars, Some(Resource::ScalarRegisters)),
            (by_memory, Some(Resource::SharedMemory)),
        ];
        let (wavefronts, limited_by) = (limits.into_iter())
            .filter_map(|(limit, resource)| Some((limit?, resource)))
            .min_by_key(|&(limit, _)| limit)?;
        Some(Self {
            wavefronts,
            most: hardware.wavefronts,
            limited_by,
            block_size,
        })
    }
}

impl fmt::Display for Occupancy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} wavefronts a SIMD", self.wavefronts, self.most)?;
        match self.limited_by {
            None => Ok(()),
            Some(Resource::VectorRegisters) => f.write_str(", limited by vector registers"),
            Some(Resource::ScalarRegisters) => f.write_str(", limited by scalar registers"),
            Some(Resource::SharedMemory) => {
                write!(
                    f,
                    ", limited by shared memory in blocks of {}",
                    self.block_size
                )
            }
        }
    }
}
