//! Loads and starts the CUDA driver.
// Before HIP 5.3 nothing calls the linker.
#![cfg_attr(not(hip_at_least = "5.3"), allow(dead_code))]

use std::ffi::{CString, c_char, c_int, c_uint, c_void};
use std::fs;
use std::path::Path;
use std::sync::OnceLock;

use cudarc::driver::sys::*;
use hip_sys::hipError_t;

use crate::function_table::function_table;
use crate::status::{self, Status};

const OLDEST_VERSION: c_int = 12_000;

type Options = *mut CUjit_option;
type Pointers = *mut *mut c_void;

function_table! {
    Driver, CUresult, hipError_t, status::from_cuda;
    fn cuInit(flags: c_uint);
    fn cuDriverGetVersion(version: *mut c_int);
    fn cuDeviceGetCount(count: *mut c_int);
    fn cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
    fn cuDeviceGetName(name: *mut c_char, length: c_int, device: CUdevice);
    fn cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
    fn cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice);
    fn cuDeviceCanAccessPeer(can: *mut c_int, device: CUdevice, peer: CUdevice);
    fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    fn cuCtxGetCurrent(context: *mut CUcontext);
    fn cuCtxSetCurrent(context: CUcontext);
    fn cuCtxSynchronize();
    fn cuCtxEnablePeerAccess(peer: CUcontext, flags: c_uint);
    fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    fn cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
    fn cuMemAllocAsync(address: *mut CUdeviceptr, bytes: usize, stream: CUstream);
    fn cuMemAllocManaged(address: *mut CUdeviceptr, bytes: usize, flags: c_uint);
    fn cuMemHostAlloc(address: Pointers, bytes: usize, flags: c_uint);
    fn cuMemHostGetDevicePointer_v2(address: *mut CUdeviceptr, host: *mut c_void, flags: c_uint);
    fn cuMemFree_v2(address: CUdeviceptr);
    fn cuMemFreeAsync(address: CUdeviceptr, stream: CUstream);
    fn cuMemFreeHost(address: *mut c_void);
    fn cuPointerGetAttributes(count: c_uint, which: *mut CUpointer_attribute, values: Pointers,
        address: CUdeviceptr);
    fn cuMemcpyAsync(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream);
    fn cuMemcpy2DAsync_v2(copy: *const CUDA_MEMCPY2D, stream: CUstream);
    fn cuMemcpyPeerAsync(to: CUdeviceptr, to_context: CUcontext, from: CUdeviceptr,
        from_context: CUcontext, bytes: usize, stream: CUstream);
    fn cuMemsetD8Async(to: CUdeviceptr, value: u8, bytes: usize, stream: CUstream);
    fn cuStreamCreate(stream: *mut CUstream, flags: c_uint);
    fn cuStreamDestroy_v2(stream: CUstream);
    fn cuStreamSynchronize(stream: CUstream);
    fn cuStreamQuery(stream: CUstream);
    fn cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint);
    fn cuStreamAddCallback(stream: CUstream, callback: CUstreamCallback, data: *mut c_void,
        flags: c_uint);
    fn cuLaunchHostFunc(stream: CUstream, function: CUhostFn, data: *mut c_void);
    fn cuEventCreate(event: *mut CUevent, flags: c_uint);
    fn cuEventDestroy_v2(event: CUevent);
    fn cuEventRecord(event: CUevent, stream: CUstream);
    fn cuEventQuery(event: CUevent);
    fn cuEventSynchronize(event: CUevent);
    fn cuEventElapsedTime(ms: *mut f32, start: CUevent, end: CUevent) like cuEventElapsedTime_v2;
    fn cuModuleLoadData(module: *mut CUmodule, image: *const c_void);
    fn cuModuleUnload(module: CUmodule);
    fn cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    fn cuModuleGetGlobal_v2(address: *mut CUdeviceptr, bytes: *mut usize, module: CUmodule,
        name: *const c_char);
    fn cuFuncGetAttribute(value: *mut c_int, attribute: CUfunction_attribute, function: CUfunction);
    fn cuFuncSetAttribute(function: CUfunction, attribute: CUfunction_attribute, value: c_int);
    fn cuLaunchKernel(function: CUfunction, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
        block_x: c_uint, block_y: c_uint, block_z: c_uint, shared_bytes: c_uint, stream: CUstream,
        arguments: Pointers, extra: Pointers);
    fn cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut c_int, function: CUfunction,
        block_size: c_int, shared_bytes: usize);
    fn cuOccupancyMaxPotentialBlockSize(grid: *mut c_int, block: *mut c_int, function: CUfunction,
        shared_for_block: CUoccupancyB2DSize, shared_bytes: usize, limit: c_int);
    fn cuStreamBeginCapture_v2(stream: CUstream, mode: CUstreamCaptureMode);
    fn cuStreamEndCapture(stream: CUstream, graph: *mut CUgraph);
    fn cuGraphInstantiateWithFlags(exec: *mut CUgraphExec, graph: CUgraph, flags: u64);
    fn cuGraphLaunch(exec: CUgraphExec, stream: CUstream);
    fn cuGraphExecDestroy(exec: CUgraphExec);
    fn cuGraphDestroy(graph: CUgraph);
    fn cuLinkCreate_v2(count: c_uint, options: Options, values: Pointers, link: *mut CUlinkState);
    fn cuLinkAddData_v2(link: CUlinkState, kind: CUjitInputType, data: *mut c_void, bytes: usize,
        name: *const c_char, count: c_uint, options: Options, values: Pointers);
    fn cuLinkComplete(link: CUlinkState, image: Pointers, bytes: *mut usize);
    fn cuLinkDestroy(link: CUlinkState);
}

/// The started driver.
pub(crate) struct Cuda {
    pub driver: Driver,
    /// 1000 times the major version plus 10 times the minor.
    pub version: c_int,
    pub devices: Vec<Device>,
}

pub(crate) struct Device {
    pub handle: CUdevice,
    /// The address of the primary context, retained at first use and never released.
    pub context: OnceLock<usize>,
}

/// Why the driver did not start.
pub(crate) struct Failure {
    pub code: hipError_t,
    pub reason: CString,
}

impl Failure {
    fn new(code: hipError_t, reason: impl Into<Vec<u8>>) -> Self {
        let reason = CString::new(reason).unwrap_or_default();
        Self { code, reason }
    }
}

impl Cuda {
    #[inline]
    pub fn get() -> Result<&'static Self, &'static Failure> {
        static CUDA: OnceLock<Result<Cuda, Failure>> = OnceLock::new();
        CUDA.get_or_init(Self::start).as_ref()
    }

    pub fn device(&self, ordinal: c_int) -> Status<&Device> {
        let device = usize::try_from(ordinal)
            .ok()
            .and_then(|index| self.devices.get(index));
        device.ok_or(hipError_t::hipErrorInvalidDevice)
    }

    pub fn attribute(&self, device: &Device, attribute: CUdevice_attribute) -> Status<c_int> {
        let mut value = 0;
        // SAFETY: the output is a local.
        unsafe {
            self.driver
                .cuDeviceGetAttribute(&mut value, attribute, device.handle)
        }?;
        Ok(value)
    }

    fn start() -> Result<Self, Failure> {
        let driver = load()?;
        let failed = |code| match code {
            hipError_t::hipErrorNoDevice => Failure::new(code, "the CUDA driver sees no GPU"),
            _ => Failure::new(code, format!("the CUDA driver did not start ({code})")),
        };
        let (mut version, mut count) = (0, 0);
        // SAFETY: the outputs are locals.
        unsafe {
            driver.cuDriverGetVersion(&mut version).map_err(failed)?;
            if version < OLDEST_VERSION {
                let major = version / 1000;
                let reason = format!("the driver is for CUDA {major}, and 12 or later is needed");
                return Err(Failure::new(hipError_t::hipErrorInsufficientDriver, reason));
            }
            driver.cuInit(0).map_err(failed)?;
            driver.cuDeviceGetCount(&mut count).map_err(failed)?;
        }
        let mut devices = Vec::new();
        for ordinal in 0..count {
            let mut handle = 0;
            // SAFETY: the output is a local.
            unsafe { driver.cuDeviceGet(&mut handle, ordinal) }.map_err(failed)?;
            devices.push(Device {
                handle,
                context: OnceLock::new(),
            });
        }
        if devices.is_empty() {
            return Err(failed(hipError_t::hipErrorNoDevice));
        }
        Ok(Self {
            driver,
            version,
            devices,
        })
    }
}

fn load() -> Result<Driver, Failure> {
    if cfg!(all(unix, target_feature = "crt-static")) {
        let reason = "a statically linked program (+crt-static) cannot load the CUDA driver";
        return Err(Failure::new(hipError_t::hipErrorNoDevice, reason));
    }
    // SAFETY: loading the driver only runs its initialisers.
    if !unsafe { is_culib_present() } {
        let reason = "the CUDA driver (libcuda.so.1 or nvcuda.dll) cannot be loaded";
        return Err(Failure::new(hipError_t::hipErrorNoDevice, reason));
    }
    // SAFETY: this is the driver, which cudarc keeps loaded. `culib` panics only if it is absent.
    unsafe { Driver::resolve(culib()) }.map_err(|name| {
        let reason = format!("the CUDA driver lacks {name}; CUDA 12 or later is needed");
        Failure::new(hipError_t::hipErrorInsufficientDriver, reason)
    })
}

/// Counts the NVIDIA GPUs that CUDA offers. It is 0 only if the machine has none at all.
///
/// A GPU is one that the process could reach: it has a device file such as `/dev/nvidia0`. So a
/// container that was given no GPU has none.
///
/// # Errors
/// There is a GPU, but its driver is missing, too old, does not start or hides it.
pub fn probe() -> Result<usize, String> {
    match Cuda::get() {
        Ok(cuda) => Ok(cuda.devices.len()),
        Err(failure) => judge(failure, Path::new("/dev")),
    }
}

fn judge(failure: &Failure, device_files: &Path) -> Result<usize, String> {
    let is_gpu = |name: &str| {
        name.strip_prefix("nvidia")
            .is_some_and(|n| n.parse::<u32>().is_ok())
    };
    let has_gpu = match fs::read_dir(device_files) {
        Ok(files) => files
            .flatten()
            .any(|file| file.file_name().to_str().is_some_and(is_gpu)),
        Err(_) => false,
    };
    // A toolkit's stub library, or a driver with no GPU to drive, fails in many ways. Only where
    // there are no device files to go by (Windows, WSL) is the driver's own answer the evidence.
    let driver_knows = !cfg!(target_os = "linux") || device_files.join("dxg").exists();
    if has_gpu || (driver_knows && failure.code != hipError_t::hipErrorNoDevice) {
        let reason = failure.reason.to_string_lossy();
        return Err(format!("this machine has an NVIDIA GPU, but {reason}"));
    }
    Ok(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_driver_is_a_fault_only_where_there_is_a_gpu() {
        let failure = Failure::new(hipError_t::hipErrorNoDevice, "the driver is missing");
        let files = tempfile::tempdir().unwrap();
        fs::write(files.path().join("nvidiactl"), "").unwrap();
        assert_eq!(judge(&failure, files.path()), Ok(0));
        fs::write(files.path().join("nvidia3"), "").unwrap();
        assert_eq!(
            judge(&failure, files.path()).unwrap_err(),
            "this machine has an NVIDIA GPU, but the driver is missing"
        );
    }
}
