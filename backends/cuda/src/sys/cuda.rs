//! The driver, from `cuda.h`.
//!
//! Each function is the version that CUDA 12.0 calls, which later drivers keep under its symbol.
// Old versions of HIP lack the calls that need some of these, such as the linker's.
#![cfg_attr(not(hip_at_least = "5.7"), allow(dead_code))]

use std::ffi::{c_char, c_int, c_uint, c_void};

use hip_sys::hipError_t;

use super::codes::from_cuda;
use super::declare::declare;

pub(crate) type CUdevice = c_int;
pub(crate) type CUdeviceptr = u64;
type CUhostFn = Option<unsafe extern "C" fn(*mut c_void)>;
type CUstreamCallback = Option<unsafe extern "C" fn(CUstream, CUresult, *mut c_void)>;
type CUoccupancyB2DSize = Option<unsafe extern "C" fn(c_int) -> usize>;
type Options = *mut CUjit_option;
type Pointers = *mut *mut c_void;

declare! {
    handles {
        CUarray = CUarray_st;
        CUcontext = CUctx_st;
        CUevent = CUevent_st;
        CUfunction = CUfunc_st;
        CUgraph = CUgraph_st;
        CUgraphExec = CUgraphExec_st;
        CUgraphNode = CUgraphNode_st;
        CUkernel = CUkern_st;
        CUlinkState = CUlinkState_st;
        CUmemoryPool = CUmemPoolHandle_st;
        CUmodule = CUmod_st;
        CUstream = CUstream_st;
    }
    enums {
        CUresult {}
        CUdevice_attribute {
            CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X = 2,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y = 3,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z = 4,
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5,
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y = 6,
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z = 7,
            CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY = 9,
            CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10,
            CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK = 12,
            CU_DEVICE_ATTRIBUTE_CLOCK_RATE = 13,
            CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
            CU_DEVICE_ATTRIBUTE_INTEGRATED = 18,
            CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY = 19,
            CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS = 31,
            CU_DEVICE_ATTRIBUTE_PCI_BUS_ID = 33,
            CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID = 34,
            CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE = 36,
            CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH = 37,
            CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE = 38,
            CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39,
            CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID = 50,
            CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
            CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
            CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS = 89,
            CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH = 95,
            CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
        }
        CUfunction_attribute {
            CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
            CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
            CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES = 2,
            CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
            CU_FUNC_ATTRIBUTE_NUM_REGS = 4,
            CU_FUNC_ATTRIBUTE_PTX_VERSION = 5,
            CU_FUNC_ATTRIBUTE_BINARY_VERSION = 6,
            CU_FUNC_ATTRIBUTE_CACHE_MODE_CA = 7,
            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
            CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT = 9,
        }
        CUpointer_attribute {
            CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
            CU_POINTER_ATTRIBUTE_DEVICE_POINTER = 3,
            CU_POINTER_ATTRIBUTE_HOST_POINTER = 4,
            CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
            CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
            CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE = 17,
        }
        CUmemorytype {
            CU_MEMORYTYPE_HOST = 1,
            CU_MEMORYTYPE_UNIFIED = 4,
        }
        CUstreamCaptureMode {
            CU_STREAM_CAPTURE_MODE_GLOBAL = 0,
            CU_STREAM_CAPTURE_MODE_THREAD_LOCAL = 1,
            CU_STREAM_CAPTURE_MODE_RELAXED = 2,
        }
        CUstreamCaptureStatus {
            CU_STREAM_CAPTURE_STATUS_NONE = 0,
        }
        CUgraphNodeType {
            CU_GRAPH_NODE_TYPE_KERNEL = 0,
            CU_GRAPH_NODE_TYPE_MEMCPY = 1,
            CU_GRAPH_NODE_TYPE_MEMSET = 2,
            CU_GRAPH_NODE_TYPE_HOST = 3,
            CU_GRAPH_NODE_TYPE_GRAPH = 4,
            CU_GRAPH_NODE_TYPE_EMPTY = 5,
            CU_GRAPH_NODE_TYPE_WAIT_EVENT = 6,
            CU_GRAPH_NODE_TYPE_EVENT_RECORD = 7,
            CU_GRAPH_NODE_TYPE_MEM_ALLOC = 10,
            CU_GRAPH_NODE_TYPE_MEM_FREE = 11,
        }
        CUmemLocationType {
            CU_MEM_LOCATION_TYPE_DEVICE = 1,
        }
        CUmemAccess_flags {
            CU_MEM_ACCESS_FLAGS_PROT_NONE = 0,
            CU_MEM_ACCESS_FLAGS_PROT_READ = 1,
            CU_MEM_ACCESS_FLAGS_PROT_READWRITE = 3,
        }
        CUjit_option {
            CU_JIT_ERROR_LOG_BUFFER = 5,
            CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
        }
        CUjitInputType {
            CU_JIT_INPUT_CUBIN = 0,
        }
    }
    constants {
        CU_MEMHOSTALLOC_PORTABLE: c_uint = 1;
        CU_MEMHOSTALLOC_DEVICEMAP: c_uint = 2;
        CU_MEMHOSTALLOC_WRITECOMBINED: c_uint = 4;
        CU_MEMHOSTREGISTER_PORTABLE: c_uint = 1;
        CU_MEMHOSTREGISTER_DEVICEMAP: c_uint = 2;
        CU_MEMHOSTREGISTER_IOMEMORY: c_uint = 4;
        CU_CTX_SCHED_MASK: c_uint = 7;
        CU_CTX_LMEM_RESIZE_TO_MAX: c_uint = 16;
        CU_DEVICE_CPU: CUdevice = -1;
    }
    structs {
        CUDA_MEMCPY2D {
            srcXInBytes: usize,
            srcY: usize,
            srcMemoryType: CUmemorytype,
            srcHost: *const c_void,
            srcDevice: CUdeviceptr,
            srcArray: CUarray,
            srcPitch: usize,
            dstXInBytes: usize,
            dstY: usize,
            dstMemoryType: CUmemorytype,
            dstHost: *mut c_void,
            dstDevice: CUdeviceptr,
            dstArray: CUarray,
            dstPitch: usize,
            WidthInBytes: usize,
            Height: usize,
        }
        CUDA_KERNEL_NODE_PARAMS_v2 {
            func: CUfunction,
            gridDimX: c_uint,
            gridDimY: c_uint,
            gridDimZ: c_uint,
            blockDimX: c_uint,
            blockDimY: c_uint,
            blockDimZ: c_uint,
            sharedMemBytes: c_uint,
            kernelParams: Pointers,
            extra: Pointers,
            kern: CUkernel,
            ctx: CUcontext,
        }
        CUmemLocation {
            kind as type: CUmemLocationType,
            id: c_int,
        }
        CUmemAccessDesc {
            location: CUmemLocation,
            flags: CUmemAccess_flags,
        }
    }
    functions Driver, CUresult, hipError_t, from_cuda {
        fn cuInit(flags: c_uint);
        fn cuDriverGetVersion(version: *mut c_int);
        fn cuDeviceGetCount(count: *mut c_int);
        fn cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
        fn cuDeviceGetName(name: *mut c_char, length: c_int, device: CUdevice);
        fn cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
        fn cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice);
        fn cuDeviceCanAccessPeer(can: *mut c_int, device: CUdevice, peer: CUdevice);
        fn cuDeviceGetDefaultMemPool(pool: *mut CUmemoryPool, device: CUdevice);
        fn cuDeviceGetMemPool(pool: *mut CUmemoryPool, device: CUdevice);
        fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
        fn cuDevicePrimaryCtxGetState(device: CUdevice, flags: *mut c_uint, is_active: *mut c_int);
        fn cuDevicePrimaryCtxSetFlags_v2(device: CUdevice, flags: c_uint);
        fn cuCtxGetCurrent(context: *mut CUcontext);
        fn cuCtxSetCurrent(context: CUcontext);
        fn cuCtxSynchronize();
        fn cuCtxEnablePeerAccess(peer: CUcontext, flags: c_uint);
        fn cuCtxGetStreamPriorityRange(least: *mut c_int, greatest: *mut c_int);
        fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
        fn cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
        fn cuMemAllocAsync(address: *mut CUdeviceptr, bytes: usize, stream: CUstream);
        fn cuMemAllocManaged(address: *mut CUdeviceptr, bytes: usize, flags: c_uint);
        fn cuMemHostAlloc(address: Pointers, bytes: usize, flags: c_uint);
        fn cuMemHostGetDevicePointer_v2(address: *mut CUdeviceptr, host: *mut c_void, flags: c_uint);
        fn cuMemHostRegister_v2(host: *mut c_void, bytes: usize, flags: c_uint);
        fn cuMemHostUnregister(host: *mut c_void);
        fn cuMemPrefetchAsync(address: CUdeviceptr, bytes: usize, to: CUdevice, stream: CUstream);
        fn cuMemPoolSetAccess(pool: CUmemoryPool, access: *const CUmemAccessDesc, count: usize);
        fn cuMemPoolTrimTo(pool: CUmemoryPool, kept_bytes: usize);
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
        fn cuStreamCreateWithPriority(stream: *mut CUstream, flags: c_uint, priority: c_int);
        fn cuStreamGetPriority(stream: CUstream, priority: *mut c_int);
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
        fn cuEventElapsedTime(ms: *mut f32, start: CUevent, end: CUevent);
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
        fn cuLaunchCooperativeKernel(function: CUfunction, grid_x: c_uint, grid_y: c_uint,
            grid_z: c_uint, block_x: c_uint, block_y: c_uint, block_z: c_uint, shared_bytes: c_uint,
            stream: CUstream, arguments: Pointers);
        fn cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut c_int, function: CUfunction,
            block_size: c_int, shared_bytes: usize);
        fn cuOccupancyMaxPotentialBlockSize(grid: *mut c_int, block: *mut c_int, function: CUfunction,
            shared_for_block: CUoccupancyB2DSize, shared_bytes: usize, limit: c_int);
        fn cuStreamBeginCapture_v2(stream: CUstream, mode: CUstreamCaptureMode);
        fn cuStreamEndCapture(stream: CUstream, graph: *mut CUgraph);
        fn cuThreadExchangeStreamCaptureMode(mode: *mut CUstreamCaptureMode);
        fn cuStreamIsCapturing(stream: CUstream, status: *mut CUstreamCaptureStatus);
        fn cuStreamGetCaptureInfo_v2(stream: CUstream, status: *mut CUstreamCaptureStatus,
            id: *mut u64, graph: *mut CUgraph, nodes: *mut *const CUgraphNode, count: *mut usize);
        fn cuGraphInstantiateWithFlags(exec: *mut CUgraphExec, graph: CUgraph, flags: u64);
        fn cuGraphExecKernelNodeSetParams_v2(exec: CUgraphExec, node: CUgraphNode,
            parameters: *const CUDA_KERNEL_NODE_PARAMS_v2);
        fn cuGraphGetNodes(graph: CUgraph, nodes: *mut CUgraphNode, count: *mut usize);
        fn cuGraphNodeGetType(node: CUgraphNode, kind: *mut CUgraphNodeType);
        fn cuGraphUpload(exec: CUgraphExec, stream: CUstream);
        fn cuGraphLaunch(exec: CUgraphExec, stream: CUstream);
        fn cuGraphExecDestroy(exec: CUgraphExec);
        fn cuGraphDestroy(graph: CUgraph);
        fn cuLinkCreate_v2(count: c_uint, options: Options, values: Pointers, link: *mut CUlinkState);
        fn cuLinkAddData_v2(link: CUlinkState, kind: CUjitInputType, data: *mut c_void, bytes: usize,
            name: *const c_char, count: c_uint, options: Options, values: Pointers);
        fn cuLinkComplete(link: CUlinkState, image: Pointers, bytes: *mut usize);
        fn cuLinkDestroy(link: CUlinkState);
    }
}
