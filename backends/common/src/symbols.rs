//! The functions that every back end has. Each macro takes them from the scope that calls it.

/// Lists HIP's functions and then `$more`. It defines those that the others are enough for.
#[macro_export]
macro_rules! hip_symbols {
    ($($more:tt)*) => {{
        // It is the same function under an older name.
        use hipHostFree as hipFreeHost;
        use hip_sys::{hipError_t, hipEvent_t, hipStream_t};

        unsafe extern "C" fn hipEventCreate(event: *mut hipEvent_t) -> hipError_t {
            // SAFETY: the contract is the same.
            unsafe { hipEventCreateWithFlags(event, hip_sys::hipEventDefault) }
        }

        unsafe extern "C" fn hipStreamCreate(stream: *mut hipStream_t) -> hipError_t {
            // SAFETY: the contract is the same.
            unsafe { hipStreamCreateWithFlags(stream, hip_sys::hipStreamDefault) }
        }

        unsafe extern "C" fn hipStreamCreateWithFlags(
            stream: *mut hipStream_t,
            flags: ::std::ffi::c_uint,
        ) -> hipError_t {
            // SAFETY: the contract is the same.
            unsafe { hipStreamCreateWithPriority(stream, flags, 0) }
        }

        unsafe extern "C" fn hipDeviceGetPCIBusId(
            address: *mut ::std::ffi::c_char,
            room: ::std::ffi::c_int,
            ordinal: ::std::ffi::c_int,
        ) -> hipError_t {
            // SAFETY: the contract is the same.
            unsafe { $crate::pci::write_address(address, room, ordinal, hipGetDeviceProperties) }
        }

        unsafe extern "C" fn hipDeviceGetByPCIBusId(
            ordinal: *mut ::std::ffi::c_int,
            address: *mut ::std::ffi::c_char,
        ) -> hipError_t {
            // SAFETY: the contract is the same.
            unsafe {
                $crate::pci::find_device(ordinal, address, hipGetDeviceCount, hipGetDeviceProperties)
            }
        }

        hip_sys::symbols![
            hip_backend_common::version::hipDriverGetVersion,
            hip_backend_common::version::hipRuntimeGetVersion,
            hip_backend_common::call::hipGetLastError,
            hip_backend_common::call::hipPeekAtLastError,
            hip_backend_common::texts::hipGetErrorName,
            hipDeviceCanAccessPeer,
            hipDeviceEnablePeerAccess,
            hipDeviceGetByPCIBusId,
            hipDeviceGetDefaultMemPool,
            hipDeviceGetMemPool,
            hipDeviceGetPCIBusId,
            hipDeviceGetStreamPriorityRange,
            hipDeviceSynchronize,
            hipEventCreate,
            hipEventCreateWithFlags,
            hipEventDestroy,
            hipEventElapsedTime,
            hipEventQuery,
            hipEventRecord,
            hipEventSynchronize,
            hipFree,
            hipFreeAsync,
            hipFreeHost,
            hipFuncGetAttribute,
            hipGetDevice,
            hipGetDeviceCount,
            hipGetDeviceFlags,
            hipGetDeviceProperties,
            hipGetErrorString,
            hipGraphDestroy,
            hipGraphExecDestroy,
            hipGraphExecKernelNodeSetParams,
            hipGraphGetNodes,
            hipGraphInstantiate,
            hipGraphLaunch,
            hipGraphNodeGetType,
            #[cfg(hip_at_least = "5.3")]
            hipGraphUpload,
            hipHostFree,
            hipHostGetDevicePointer,
            hipHostMalloc,
            hipHostRegister,
            hipHostUnregister,
            hipInit,
            hipMalloc,
            hipMallocAsync,
            hipMallocManaged,
            hipMallocPitch,
            hipMemGetInfo,
            hipMemPoolSetAccess,
            hipMemPoolTrimTo,
            hipMemPrefetchAsync,
            hipMemcpy,
            hipMemcpy2DAsync,
            hipMemcpyAsync,
            hipMemcpyDtoD,
            hipMemcpyDtoDAsync,
            hipMemcpyDtoH,
            hipMemcpyDtoHAsync,
            hipMemcpyHtoD,
            hipMemcpyHtoDAsync,
            hipMemcpyPeerAsync,
            hipMemset,
            hipMemsetAsync,
            hipModuleGetFunction,
            hipModuleGetGlobal,
            hipModuleLaunchKernel,
            hipModuleLoadData,
            hipModuleOccupancyMaxActiveBlocksPerMultiprocessor,
            hipModuleOccupancyMaxPotentialBlockSize,
            hipModuleUnload,
            hipPointerGetAttributes,
            hipSetDevice,
            hipSetDeviceFlags,
            hipStreamAddCallback,
            hipStreamBeginCapture,
            hipStreamCreate,
            hipStreamCreateWithFlags,
            hipStreamCreateWithPriority,
            hipStreamDestroy,
            hipStreamEndCapture,
            hipStreamGetCaptureInfo_v2,
            hipStreamGetPriority,
            hipStreamIsCapturing,
            hipStreamQuery,
            hipStreamSynchronize,
            hipStreamWaitEvent,
            hipThreadExchangeStreamCaptureMode,
            $($more)*
        ]
    }};
}

/// Lists the functions of rocBLAS that hip-libs calls.
#[macro_export]
macro_rules! rocblas_symbols {
    () => {
        rocblas_sys::symbols![
            rocblas_axpy_ex,
            rocblas_cgemv,
            rocblas_create_handle,
            rocblas_destroy_handle,
            rocblas_dgemv,
            rocblas_dot_ex,
            rocblas_dotc_ex,
            rocblas_gemm_ex,
            rocblas_gemm_strided_batched_ex,
            rocblas_hshgemv_strided_batched,
            rocblas_nrm2_ex,
            rocblas_scal_ex,
            rocblas_set_pointer_mode,
            rocblas_set_stream,
            rocblas_set_workspace,
            rocblas_sgemv,
            rocblas_tstgemv_strided_batched,
            rocblas_zgemv,
        ]
    };
}

/// Lists the functions of hipFFT that hip-libs calls.
#[macro_export]
macro_rules! hipfft_symbols {
    () => {
        hipfft_sys::symbols![
            hipfftCreate,
            hipfftDestroy,
            hipfftExecC2C,
            hipfftExecC2R,
            hipfftExecD2Z,
            hipfftExecR2C,
            hipfftExecZ2D,
            hipfftExecZ2Z,
            hipfftMakePlanMany64,
            hipfftSetAutoAllocation,
            hipfftSetStream,
            hipfftSetWorkArea,
        ]
    };
}

/// Lists the functions of hipBLASLt that hip-libs calls.
#[macro_export]
macro_rules! hipblaslt_symbols {
    () => {
        hipblaslt_sys::symbols![
            hipblasLtCreate,
            hipblasLtDestroy,
            hipblasLtGetVersion,
            hipblasLtMatmul,
            hipblasLtMatmulAlgoGetHeuristic,
            hipblasLtMatmulDescCreate,
            hipblasLtMatmulDescDestroy,
            hipblasLtMatmulDescSetAttribute,
            hipblasLtMatmulPreferenceCreate,
            hipblasLtMatmulPreferenceDestroy,
            hipblasLtMatmulPreferenceSetAttribute,
            hipblasLtMatrixLayoutCreate,
            hipblasLtMatrixLayoutDestroy,
            hipblasLtMatrixLayoutSetAttribute,
        ]
    };
}

/// Lists the functions of rocRAND that hip-libs calls.
#[macro_export]
macro_rules! rocrand_symbols {
    () => {
        rocrand_sys::symbols![
            rocrand_create_generator,
            rocrand_destroy_generator,
            rocrand_generate_normal,
            rocrand_generate_normal_double,
            rocrand_generate_uniform,
            rocrand_generate_uniform_double,
            rocrand_initialize_generator,
            rocrand_set_offset,
            rocrand_set_seed,
            rocrand_set_stream,
        ]
    };
}
