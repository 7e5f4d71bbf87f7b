//! Valid arguments, for the rows to mix with their bad ones.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::LazyLock;

use hip_safe::Code;
use hip_sys::*;

use crate::capturing::{LOCAL, position};
use crate::support::{answers, code, made};

/// The size of each piece of memory.
pub const BYTES: usize = 4096;

/// It lives until the process ends, and no row changes it.
pub struct Bench {
    pub device_count: c_int,
    pub stream: hipStream_t,
    /// It has been recorded and reached.
    pub event: hipEvent_t,
    pub device: *mut c_void,
    pub other_device: *mut c_void,
    pub pinned: *mut c_void,
    pub managed: *mut c_void,
    pub pageable: *mut c_void,
    pub code: Code,
    pub module: hipModule_t,
    /// It takes a pointer and an int.
    pub add: hipFunction_t,
    /// It takes nothing.
    pub idle: hipFunction_t,
    /// A fill and then a launch.
    pub graph: hipGraph_t,
    pub fill_node: hipGraphNode_t,
    pub launch_node: hipGraphNode_t,
    pub executable: hipGraphExec_t,
}

unsafe impl Send for Bench {}
unsafe impl Sync for Bench {}

impl Bench {
    pub fn get() -> &'static Self {
        static BENCH: LazyLock<Bench> = LazyLock::new(Bench::new);
        &BENCH
    }

    fn new() -> Self {
        let code = code().unwrap();
        let module = made!(hipModuleLoadData(code.as_bytes().as_ptr().cast()));
        let idle = made!(hipModuleGetFunction(module, c"idle".as_ptr()));
        let stream = made!(hipStreamCreateWithFlags(hipStreamNonBlocking));
        let (event, device) = (made!(hipEventCreate()), made!(hipMalloc(BYTES)));
        answers!(hipEventRecord(event, stream), hipSuccess);
        answers!(hipStreamSynchronize(stream), hipSuccess);

        let (mut graph, none) = (null_mut(), null_mut());
        answers!(hipStreamBeginCapture(stream, LOCAL), hipSuccess);
        answers!(hipMemsetAsync(device, 0, BYTES, stream), hipSuccess);
        let fill_node = position(stream).1[0];
        answers!(
            hipModuleLaunchKernel(idle, 1, 1, 1, 1, 1, 1, 0, stream, none, none),
            hipSuccess
        );
        let launch_node = position(stream).1[0];
        answers!(hipStreamEndCapture(stream, &mut graph), hipSuccess);
        Self {
            device_count: made!(hipGetDeviceCount()),
            stream,
            event,
            device,
            other_device: made!(hipMalloc(BYTES)),
            pinned: made!(hipHostMalloc(BYTES, 0)),
            managed: made!(hipMallocManaged(BYTES, hipMemAttachGlobal)),
            pageable: vec![0_u8; 4 * BYTES].leak().as_mut_ptr().cast(),
            code,
            module,
            add: made!(hipModuleGetFunction(module, c"add".as_ptr())),
            idle,
            graph,
            fill_node,
            launch_node,
            executable: made!(hipGraphInstantiate(graph, null_mut(), null_mut(), 0)),
        }
    }
}

/// A place for a result that nothing reads.
macro_rules! out {
    () => {
        &mut Default::default()
    };
}
pub(super) use out;

/// Makes something while the second device is the current one.
pub fn on_second_device<T>(make: impl FnOnce() -> T) -> T {
    answers!(hipSetDevice(1), hipSuccess);
    let made = make();
    answers!(hipSetDevice(0), hipSuccess);
    made
}
