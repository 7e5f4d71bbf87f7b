//! What a device is and what it allows.

use std::ffi::{c_char, c_int};

use crate::Result;
use crate::error::hip;

/// The fixed facts about a device.
#[doc(alias = "hipGetDeviceProperties")]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Properties {
    /// The product's name.
    pub name: String,
    /// What kernels are compiled for, such as `gfx942:sramecc+:xnack-`. On AMD it parses as an
    /// [`amdgpu_abi::Target`]; the other back ends never give a gfx name.
    pub target: String,
    /// Device memory in bytes.
    pub total_memory: usize,
    /// Threads that run in lockstep: 32 or 64.
    pub wavefront_size: u32,
    /// The number of compute units, as HIP counts them. On RDNA (gfx10 and later) it counts
    /// work-group processors, which are pairs, so this is half the number in the product's data sheet.
    pub compute_units: u32,
    /// The most threads that one compute unit holds at once.
    pub max_threads_per_compute_unit: u32,
    /// The most threads in one block.
    pub max_threads_per_block: u32,
    /// The largest block, per dimension.
    pub max_block: [u32; 3],
    /// The largest grid, per dimension.
    pub max_grid: [u32; 3],
    /// Shared memory per block in bytes, static and dynamic together.
    pub shared_bytes_per_block: usize,
    /// The second-level cache in bytes.
    pub l2_cache_bytes: usize,
    /// Whether the device shares its memory with the host.
    pub integrated: bool,
    /// The PCI address as domain, bus and device.
    pub pci_address: [u32; 3],
    /// Whether the device takes [cooperative](crate::Launch::cooperative) launches.
    pub cooperative_launch: bool,
}

impl Properties {
    pub(crate) fn query(ordinal: c_int) -> Result<Self> {
        let mut raw = hip_sys::hipDeviceProp_t::default();
        // SAFETY: the pointer is to a local of the type that the function fills.
        unsafe { hip!(hipGetDeviceProperties(&mut raw, ordinal)) }?;
        Ok(Self {
            name: text(&raw.name),
            target: text(&raw.gcnArchName),
            total_memory: raw.totalGlobalMem,
            wavefront_size: unsigned(raw.warpSize),
            compute_units: unsigned(raw.multiProcessorCount),
            max_threads_per_compute_unit: unsigned(raw.maxThreadsPerMultiProcessor),
            max_threads_per_block: unsigned(raw.maxThreadsPerBlock),
            max_block: raw.maxThreadsDim.map(unsigned),
            max_grid: raw.maxGridSize.map(unsigned),
            shared_bytes_per_block: raw.sharedMemPerBlock,
            l2_cache_bytes: unsigned(raw.l2CacheSize) as usize,
            integrated: raw.integrated != 0,
            pci_address: [raw.pciDomainID, raw.pciBusID, raw.pciDeviceID].map(unsigned),
            cooperative_launch: cfg!(hip_at_least = "5.7") && raw.cooperativeLaunch != 0,
        })
    }
}

pub(crate) fn unsigned(value: c_int) -> u32 {
    value.try_into().unwrap_or(0)
}

fn text(characters: &[c_char]) -> String {
    let bytes: &[u8] = bytemuck::cast_slice(characters);
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}
