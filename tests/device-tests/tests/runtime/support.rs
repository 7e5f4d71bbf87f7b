use std::ffi::c_void;
use std::ptr::{self, null_mut};
use std::sync::mpsc::{self, Receiver, Sender};

use hip_safe::rtc::Compiler;
use hip_safe::{Buffer, Code, Module, Stream};
use hip_sys::*;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Asserts that a raw call returns one of the named statuses.
macro_rules! answers {
    ($call:expr, $($status:ident)|+) => {{
        let status = unsafe { $call };
        let expected = [$(hip_sys::hipError_t::$status),+];
        assert!(expected.contains(&status), "{} gave {status}, not {expected:?}", stringify!($call));
    }};
}
pub(crate) use answers;

/// The value that a successful call stores through its first argument.
macro_rules! made {
    ($function:ident($($argument:expr),*)) => {{
        let mut value = Default::default();
        $crate::support::answers!($function(&mut value, $($argument),*), hipSuccess);
        value
    }};
}
pub(crate) use made;

pub fn memory_type(pointer: *const c_void) -> hipMemoryType {
    let attributes: hipPointerAttribute_t = made!(hipPointerGetAttributes(pointer));
    // It is the first field, under a name that differs between versions.
    unsafe { ptr::from_ref(&attributes).cast::<hipMemoryType>().read() }
}

pub fn code() -> hip_safe::Result<Code> {
    let source = r#"
        __device__ int table[3] = {4, 5, 6};
        extern "C" __global__ void add(int* cell, int amount) { *cell += amount; }
        extern "C" __global__ void idle() {}
        extern "C" __device__ int helper() { return 1; }
    "#;
    Compiler::new(source).compile()
}

/// A cell on the device, and a kernel that adds 7 to it.
pub struct Adder {
    pub function: hipFunction_t,
    pub cell: Buffer<i32>,
    _module: Module,
}

impl Adder {
    pub fn new(stream: &Stream) -> Result<Self> {
        let module = stream.device().load(&code()?)?;
        let function = made!(hipModuleGetFunction(module.as_raw(), c"add".as_ptr()));
        let cell = stream.zeros(1)?;
        stream.synchronize()?;
        Ok(Self {
            function,
            cell,
            _module: module,
        })
    }

    /// # Safety
    /// `stream` is live. A shape of more than one thread is one that the runtime refuses.
    pub unsafe fn launch_as(
        &self,
        grid: u32,
        block: u32,
        shared: u32,
        stream: hipStream_t,
    ) -> hipError_t {
        let (mut cell, mut amount) = (self.cell.as_ptr(), 7);
        let mut values = [
            ptr::from_mut(&mut cell).cast(),
            ptr::from_mut(&mut amount).cast(),
        ];
        unsafe {
            hipModuleLaunchKernel(
                self.function,
                grid,
                1,
                1,
                block,
                1,
                1,
                shared,
                stream,
                values.as_mut_ptr(),
                null_mut(),
            )
        }
    }

    pub fn launch(&self, stream: hipStream_t) {
        answers!(self.launch_as(1, 1, 0, stream), hipSuccess);
    }

    pub fn value(&self) -> Result<i32> {
        Ok(self.cell.to_vec()?[0])
    }
}

/// The arguments of the adder's kernel in one buffer, which is the first two fields.
#[repr(C)]
pub struct Packed {
    cell: *const i32,
    amount: i32,
    pub bytes: usize,
}

impl Packed {
    pub fn new(cell: *const i32, amount: i32) -> Self {
        let bytes = std::mem::offset_of!(Self, bytes);
        Self {
            cell,
            amount,
            bytes,
        }
    }

    pub fn extra(&mut self) -> [*mut c_void; 5] {
        let start = ptr::from_mut(self);
        [
            HIP_LAUNCH_PARAM_BUFFER_POINTER,
            start.cast(),
            HIP_LAUNCH_PARAM_BUFFER_SIZE,
            unsafe { &raw mut (*start).bytes }.cast(),
            HIP_LAUNCH_PARAM_END,
        ]
    }
}

/// Holds a stream up until the result is dropped.
pub fn hold(stream: hipStream_t) -> Sender<()> {
    unsafe extern "C" fn wait(_: hipStream_t, _: hipError_t, gate: *mut c_void) {
        unsafe { Box::from_raw(gate.cast::<Receiver<()>>()) }
            .iter()
            .for_each(drop);
    }
    let (sender, receiver) = mpsc::channel();
    answers!(
        hipStreamAddCallback(
            stream,
            Some(wait),
            Box::into_raw(Box::new(receiver)).cast(),
            0
        ),
        hipSuccess
    );
    sender
}
