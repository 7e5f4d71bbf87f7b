//! The C functions. The safety contract of each is that of the HIP or hiprtc function of its name.
#![allow(non_snake_case)]

mod copy;
mod device;
mod event;
mod graph;
pub(crate) mod launch_checks;
mod memory;
mod module;
mod pool;
mod rtc;
mod status;
pub(crate) mod stream;

use hip_backend_common::rtc::Hiprtc;
use hip_backend_common::{call, texts, version};
use hip_sys::backend::Symbol;

pub(crate) static HIP: &[Symbol] = hip_sys::symbols![
    version::hipDriverGetVersion,
    version::hipRuntimeGetVersion,
    call::hipGetLastError,
    call::hipPeekAtLastError,
    copy::hipMemcpy,
    copy::hipMemcpy2DAsync,
    copy::hipMemcpyAsync,
    copy::hipMemcpyDtoD,
    copy::hipMemcpyDtoDAsync,
    copy::hipMemcpyDtoH,
    copy::hipMemcpyDtoHAsync,
    copy::hipMemcpyHtoD,
    copy::hipMemcpyHtoDAsync,
    copy::hipMemcpyPeerAsync,
    copy::hipMemset,
    copy::hipMemsetAsync,
    device::hipDeviceCanAccessPeer,
    device::hipDeviceEnablePeerAccess,
    device::hipDeviceSynchronize,
    device::hipGetDevice,
    device::hipGetDeviceCount,
    device::hipGetDeviceFlags,
    device::hipGetDeviceProperties,
    device::hipInit,
    device::hipSetDevice,
    device::hipSetDeviceFlags,
    event::hipEventCreate,
    event::hipEventCreateWithFlags,
    event::hipEventDestroy,
    event::hipEventElapsedTime,
    event::hipEventQuery,
    event::hipEventRecord,
    event::hipEventSynchronize,
    event::hipStreamWaitEvent,
    graph::hipGraphDestroy,
    graph::hipGraphExecDestroy,
    graph::hipGraphExecKernelNodeSetParams,
    graph::hipGraphGetNodes,
    graph::hipGraphInstantiate,
    graph::hipGraphLaunch,
    graph::hipGraphNodeGetType,
    #[cfg(hip_at_least = "5.3")]
    graph::hipGraphUpload,
    graph::hipStreamBeginCapture,
    graph::hipStreamEndCapture,
    graph::hipStreamGetCaptureInfo_v2,
    graph::hipStreamIsCapturing,
    graph::hipThreadExchangeStreamCaptureMode,
    memory::hipFree,
    memory::hipFreeAsync,
    memory::hipFreeHost,
    memory::hipHostFree,
    memory::hipHostGetDevicePointer,
    memory::hipHostMalloc,
    memory::hipHostRegister,
    memory::hipHostUnregister,
    memory::hipMalloc,
    memory::hipMallocAsync,
    memory::hipMallocManaged,
    memory::hipMallocPitch,
    memory::hipMemGetInfo,
    memory::hipMemPrefetchAsync,
    memory::hipPointerGetAttributes,
    module::hipFuncGetAttribute,
    module::hipModuleGetFunction,
    module::hipModuleGetGlobal,
    module::hipModuleLaunchKernel,
    module::hipModuleLoadData,
    module::hipModuleOccupancyMaxActiveBlocksPerMultiprocessor,
    module::hipModuleOccupancyMaxPotentialBlockSize,
    module::hipModuleUnload,
    pool::hipDeviceGetDefaultMemPool,
    pool::hipDeviceGetMemPool,
    pool::hipMemPoolSetAccess,
    pool::hipMemPoolTrimTo,
    status::hipGetErrorString,
    stream::hipDeviceGetStreamPriorityRange,
    #[cfg(hip_at_least = "5.3")]
    stream::hipLaunchHostFunc,
    stream::hipStreamAddCallback,
    stream::hipStreamCreate,
    stream::hipStreamCreateWithFlags,
    stream::hipStreamCreateWithPriority,
    stream::hipStreamDestroy,
    stream::hipStreamGetPriority,
    stream::hipStreamQuery,
    stream::hipStreamSynchronize,
    texts::hipGetErrorName,
];

pub(crate) static HIPRTC: &[Symbol] = Hiprtc::<rtc::HostCompiler>::SYMBOLS;
