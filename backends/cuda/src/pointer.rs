//! What kind of memory an address belongs to.

use std::ffi::{c_int, c_uint, c_void};

use hip_backend_common::arguments::store;
use hip_backend_common::call::Status;
use hip_sys::{hipError_t, hipMemoryType, hipPointerAttribute_t};

use crate::context::with_context;
use crate::driver::Cuda;
use crate::managed;
use crate::sys::cuda::*;

pub(crate) unsafe extern "C" fn hipPointerGetAttributes(
    output: *mut hipPointerAttribute_t,
    pointer: *mut c_void,
) -> hipError_t {
    with_context(|cuda| {
        let mut found = cuda.describe(pointer)?;
        if found.is_on_host() && managed::is_stand_in(pointer) {
            found.managed = 1;
        }
        let memory_type = found.memory_type()?;
        let attributes = hipPointerAttribute_t {
            device: found.device,
            devicePointer: found.device_address as *mut c_void,
            hostPointer: found.host_address as *mut c_void,
            isManaged: c_int::from(found.managed != 0),
            ..Default::default()
        };
        // SAFETY: the caller passes a place for the result. The memory type is the first field in
        // every HIP version, though under three different names.
        unsafe {
            store(output, || Ok(attributes))?;
            store(output.cast(), || Ok(memory_type))
        }
    })
}

/// What the driver knows of an address. All is zero for memory that is not its own.
#[derive(Default)]
pub(crate) struct Description {
    kind: c_uint,
    device: c_int,
    managed: c_uint,
    device_address: CUdeviceptr,
    host_address: usize,
    pool: usize,
}

impl Description {
    pub fn is_known(&self) -> bool {
        self.kind != 0
    }

    pub fn is_on_host(&self) -> bool {
        self.kind == CU_MEMORYTYPE_HOST.0
    }

    pub fn is_from_pool(&self) -> bool {
        self.pool != 0
    }

    fn memory_type(&self) -> Status<hipMemoryType> {
        match self.kind {
            #[cfg(hip_at_least = "6.0")]
            0 => Ok(hipMemoryType::hipMemoryTypeUnregistered),
            #[cfg(not(hip_at_least = "6.0"))]
            0 => Err(hipError_t::hipErrorInvalidValue),
            #[cfg(hip_at_least = "6.0")]
            _ if self.managed != 0 => Ok(hipMemoryType::hipMemoryTypeManaged),
            _ if self.is_on_host() => Ok(hipMemoryType::hipMemoryTypeHost),
            _ => Ok(hipMemoryType::hipMemoryTypeDevice),
        }
    }
}

impl Cuda {
    pub fn describe(&self, pointer: *mut c_void) -> Status<Description> {
        let mut found = Description::default();
        let queries: [(_, *mut c_void); 6] = [
            (
                CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                (&raw mut found.kind).cast(),
            ),
            (
                CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                (&raw mut found.device).cast(),
            ),
            (
                CU_POINTER_ATTRIBUTE_IS_MANAGED,
                (&raw mut found.managed).cast(),
            ),
            (
                CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                (&raw mut found.device_address).cast(),
            ),
            (
                CU_POINTER_ATTRIBUTE_HOST_POINTER,
                (&raw mut found.host_address).cast(),
            ),
            (
                CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
                (&raw mut found.pool).cast(),
            ),
        ];
        let (mut which, mut values) = (queries.map(|query| query.0), queries.map(|query| query.1));
        // SAFETY: each value points to a field at least as wide as its attribute.
        unsafe {
            self.driver.cuPointerGetAttributes(
                which.len() as c_uint,
                which.as_mut_ptr(),
                values.as_mut_ptr(),
                pointer as CUdeviceptr,
            )
        }?;
        Ok(found)
    }
}
