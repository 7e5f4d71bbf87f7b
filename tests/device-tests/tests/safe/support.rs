use std::fmt::Debug;
use std::sync::OnceLock;
use std::time::Duration;

pub use device_tests::block_on;
use hip_safe::rtc::Compiler;
use hip_safe::{Code, DeviceSlice, Error, ErrorKind, Kernel, Launch, Module, Out, Result, Stream};

pub type Add = Kernel<(Out<u32>, u32, u64)>;

pub fn code() -> Result<Code> {
    static CODE: OnceLock<Result<Code>> = OnceLock::new();
    CODE.get_or_init(|| Compiler::new(include_str!("kernels.hip")).compile())
        .clone()
}

/// A fresh module, so that no test sees another's device variables.
pub fn module(stream: &Stream) -> Result<Module> {
    stream.device().load(&code()?)
}

pub fn add(kernel: &Add, values: &mut DeviceSlice<u32>, amount: u32) -> Result<()> {
    let (stream, len) = (values.stream().clone(), values.len());
    // SAFETY: the kernel checks its index against the length.
    unsafe { kernel.launch(&stream, Launch::covering(len), (values, amount, len as u64)) }
}

/// Sets every byte, as another crate would: through the door, on any stream.
pub fn set_bytes(stream: &Stream, values: &mut DeviceSlice<u32>, byte: u8) -> Result<()> {
    let (start, bytes) = (values.as_mut_ptr().cast(), 4 * values.len());
    stream.work("set_bytes").write(values).enqueue(|raw| {
        // SAFETY: the call writes only the declared range, on the given stream.
        let status = unsafe { hip_sys::hipMemsetAsync(start, byte.into(), bytes, raw) };
        assert_eq!(status.result(), Ok(()));
        Ok(())
    })
}

/// Holds the stream up, so that a missing wait gives a wrong result.
pub fn delay(stream: &Stream) -> Result<()> {
    stream.on_complete(|| std::thread::sleep(Duration::from_millis(30)))
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T>, kind: ErrorKind, text: &str) -> Error {
    let error = result.expect_err("the call should fail");
    assert_eq!(error.kind(), kind, "{error}");
    assert!(
        error.to_string().contains(text),
        "{text:?} is not in: {error}"
    );
    error
}
