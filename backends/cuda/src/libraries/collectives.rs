//! RCCL on NCCL. RCCL keeps NCCL's names, types and numbers, so the calls pass as they are.

use std::ffi::{c_char, c_int, c_void};

use hip_sys::backend::Replacement;
use hip_sys::hipStream_t;
use libloading::Library;
use rccl_sys::{ncclComm_t, ncclConfig_t, ncclDataType_t, ncclRedOp_t, ncclResult_t, ncclUniqueId};

use super::lazy::Lazy;
use crate::search::Wanted;

type Address = *mut c_void;

const WANTED: Wanted = Wanted {
    name: "NCCL",
    variable: "HIP_CUDA_NCCL",
    package: "nvidia-nccl",
    file: |_| "libnccl.so.2".to_owned(),
};

// SAFETY: the table is NCCL's.
static NCCL: Lazy<Functions> = unsafe { Lazy::new(WANTED, Functions::resolve) };

macro_rules! forward {
    ($(fn $name:ident($($arg:ident: $type:ty),*);)*) => {
        struct Functions {
            $($name: unsafe extern "C" fn($($type),*) -> ncclResult_t,)*
            last_error: unsafe extern "C" fn(ncclComm_t) -> *mut c_char,
        }

        impl Functions {
            /// # Safety
            /// `library` is NCCL, and outlives the table.
            unsafe fn resolve(library: &Library) -> Result<Self, &'static str> {
                // SAFETY: `symbols!` holds these signatures to RCCL's, which are NCCL's.
                unsafe {
                    Ok(Self {
                        $($name: *library.get(stringify!($name)).map_err(|_| stringify!($name))?,)*
                        last_error: *library.get("ncclGetLastError").map_err(|_| "ncclGetLastError")?,
                    })
                }
            }
        }

        $(unsafe extern "C" fn $name($($arg: $type),*) -> ncclResult_t {
            NCCL.call(ncclResult_t::ncclSuccess, ncclResult_t::ncclUnhandledCudaError, |nccl| {
                // SAFETY: the two functions have the same contract.
                unsafe { (nccl.$name)($($arg),*) }.result()
            })
        })*

        // SAFETY: each function is the one of its name.
        pub(super) static REPLACEMENT: Replacement = unsafe {
            Replacement::new("rccl", rccl_sys::symbols![$($name,)* ncclGetLastError], || NCCL.describe())
        };
    };
}

forward! {
    fn ncclGetVersion(version: *mut c_int);
    fn ncclGetUniqueId(id: *mut ncclUniqueId);
    fn ncclCommInitRankConfig(comm: *mut ncclComm_t, size: c_int, id: ncclUniqueId, rank: c_int,
        config: *mut ncclConfig_t);
    fn ncclCommGetAsyncError(comm: ncclComm_t, error: *mut ncclResult_t);
    fn ncclCommFinalize(comm: ncclComm_t);
    fn ncclCommAbort(comm: ncclComm_t);
    fn ncclGroupStart();
    fn ncclGroupEnd();
    fn ncclAllReduce(from: Address, to: Address, count: usize, kind: ncclDataType_t,
        reduction: ncclRedOp_t, comm: ncclComm_t, stream: hipStream_t);
    fn ncclBroadcast(from: Address, to: Address, count: usize, kind: ncclDataType_t, root: c_int,
        comm: ncclComm_t, stream: hipStream_t);
    fn ncclAllGather(from: Address, to: Address, count: usize, kind: ncclDataType_t,
        comm: ncclComm_t, stream: hipStream_t);
    fn ncclReduceScatter(from: Address, to: Address, count: usize, kind: ncclDataType_t,
        reduction: ncclRedOp_t, comm: ncclComm_t, stream: hipStream_t);
    fn ncclSend(from: Address, count: usize, kind: ncclDataType_t, peer: c_int, comm: ncclComm_t,
        stream: hipStream_t);
    fn ncclRecv(to: Address, count: usize, kind: ncclDataType_t, peer: c_int, comm: ncclComm_t,
        stream: hipStream_t);
}

unsafe extern "C" fn ncclGetLastError(comm: ncclComm_t) -> *mut c_char {
    // SAFETY: the two functions have the same contract.
    (NCCL.functions()).map_or(c"".as_ptr().cast_mut(), |nccl| unsafe {
        (nccl.last_error)(comm)
    })
}
