#![doc = include_str!("../README.md")]
// Entry points carry their C names. The safety contract of each is that of the C function.
#![allow(non_snake_case)]

mod context;
mod copy;
mod device;
mod driver;
mod event;
mod graph;
mod launch;
mod layouts;
mod libraries;
mod managed;
mod memory;
mod module;
mod pinned;
mod pointer;
mod pool;
mod probe;
mod rtc;
mod search;
mod stream;
mod sys;

use hip_backend_common::{call, texts, version};
use hip_sys::backend::{Backend, Symbol};

pub use probe::probe;

static HIP: &[Symbol] = hip_sys::symbols![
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
    driver::hipGetErrorString,
    event::hipEventCreate,
    event::hipEventCreateWithFlags,
    event::hipEventDestroy,
    event::hipEventElapsedTime,
    event::hipEventQuery,
    event::hipEventRecord,
    event::hipEventSynchronize,
    graph::hipGraphDestroy,
    graph::hipGraphExecDestroy,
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
    launch::hipGraphExecKernelNodeSetParams,
    #[cfg(hip_at_least = "5.7")]
    launch::hipModuleLaunchCooperativeKernel,
    launch::hipModuleLaunchKernel,
    managed::hipMallocManaged,
    managed::hipMemPrefetchAsync,
    memory::hipFree,
    memory::hipMalloc,
    memory::hipMallocPitch,
    memory::hipMemGetInfo,
    module::hipFuncGetAttribute,
    module::hipModuleGetFunction,
    module::hipModuleGetGlobal,
    module::hipModuleLoadData,
    module::hipModuleOccupancyMaxActiveBlocksPerMultiprocessor,
    module::hipModuleOccupancyMaxPotentialBlockSize,
    module::hipModuleUnload,
    pinned::hipFreeHost,
    pinned::hipHostFree,
    pinned::hipHostGetDevicePointer,
    pinned::hipHostMalloc,
    pinned::hipHostRegister,
    pinned::hipHostUnregister,
    pointer::hipPointerGetAttributes,
    pool::hipDeviceGetDefaultMemPool,
    pool::hipDeviceGetMemPool,
    pool::hipFreeAsync,
    pool::hipMallocAsync,
    pool::hipMemPoolSetAccess,
    pool::hipMemPoolTrimTo,
    stream::hipDeviceGetStreamPriorityRange,
    stream::hipLaunchHostFunc,
    stream::hipStreamAddCallback,
    stream::hipStreamCreate,
    stream::hipStreamCreateWithFlags,
    stream::hipStreamCreateWithPriority,
    stream::hipStreamDestroy,
    stream::hipStreamGetPriority,
    stream::hipStreamQuery,
    stream::hipStreamSynchronize,
    stream::hipStreamWaitEvent,
    texts::hipGetErrorName,
];

// SAFETY: each function keeps the contract of the HIP or hiprtc function of its name.
static BACKEND: Backend = unsafe { Backend::new("cuda", HIP, rtc::SYMBOLS, rtc::identity) }
    .with_libraries(libraries::ALL);

/// The back end, for [`hip_sys::backend::install`]. It loads nothing until its first call.
pub fn backend() -> &'static Backend {
    &BACKEND
}
