//! hip-safe on a back end that the program installs, which also shows what no real device can.

mod mock;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::Once;

use hip_safe::amdgpu_abi::{Arg, ArgKind, Envelope, Kernel};
use hip_safe::{Backend, Code, Device, Launch, Result, Stream};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call goes on to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn stream() -> Result<Stream> {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        // SAFETY: the other tests' threads wait here, and do not read the environment before.
        unsafe { std::env::remove_var("HIP_BACKEND") };
        mock::install();
    });
    Device::new(0)?.stream()
}

#[test]
fn an_installed_back_end_is_used() -> Result<()> {
    assert_eq!(stream()?.device().properties().target, mock::TARGET);
    assert_eq!(hip_safe::backend()?, Backend::Custom);
    Ok(())
}

#[test]
fn a_dynamic_launch_of_32_arguments_allocates_nothing() -> Result<()> {
    let stream = stream()?;
    let described = |name, size, kind| Kernel::new(name, vec![Arg::new(0, size, kind); 32]);
    let kernels = [
        described("pointers", 8, ArgKind::Pointer),
        described("structs", 128, ArgKind::Value),
    ];
    // SAFETY: the back end ignores the code.
    let code = unsafe { Code::from_bytes(&Envelope::write(mock::TARGET, &kernels, b"")) }?;
    let module = stream.device().load(&code)?;
    let (pointers, structs) = (
        module.dynamic_kernel("pointers")?,
        module.dynamic_kernel("structs")?,
    );
    let bytes = stream.zeros::<u8>(8)?;

    let before = ALLOCATIONS.get();
    let (mut pointers, mut structs) = (pointers.call(), structs.call());
    for _ in 0..16 {
        pointers.arg(&bytes).arg(bytes.cast::<u32>()?);
        structs.arg([1u8; 128]).arg([1f64; 16]);
    }
    for call in [pointers, structs] {
        // SAFETY: the back end runs nothing.
        unsafe { call.launch(&stream, Launch::covering(100)) }?;
    }
    assert_eq!((ALLOCATIONS.get() - before, mock::LAUNCHES.get()), (0, 2));
    Ok(())
}

#[test]
fn a_copy_that_outlives_a_fault_writes_no_borrowed_memory() -> Result<()> {
    let stream = stream()?;
    let (buffer, mut borrowed) = (stream.zeros::<u8>(8)?, [1; 8]);
    mock::WILL_FAULT.set(true);
    assert!(
        buffer
            .copy_to_host(&mut borrowed)
            .unwrap_err()
            .is_device_fault()
    );
    let [pending] = mock::DESTINATIONS.take()[..] else {
        panic!("there should be one copy");
    };
    assert_ne!(pending, borrowed.as_ptr().addr());
    assert_eq!(borrowed, [1; 8]);
    Ok(())
}

#[tokio::test]
async fn a_future_completes_with_a_fault() -> Result<()> {
    let stream = stream()?;
    let buffer = stream.zeros::<u8>(8)?;
    let download = buffer.start_download(stream.device().pinned_zeros(8)?)?;
    assert!(download.await.unwrap_err().is_device_fault());
    assert!(stream.finished().await.unwrap_err().is_device_fault());
    Ok(())
}

#[test]
fn later_errors_say_that_the_device_has_faulted() -> Result<()> {
    let stream = stream()?;
    let buffer = stream.zeros::<u8>(8)?;
    let download = buffer.start_download(stream.device().pinned_zeros(8)?)?;
    mock::WILL_FAULT.set(true);
    for error in [
        download.wait().unwrap_err(),
        stream.zeros::<u8>(1).unwrap_err(),
        stream
            .work("nothing")
            .enqueue(|_| Result::Ok(()))
            .unwrap_err(),
    ] {
        assert!(error.is_device_fault());
        assert_eq!(
            error.to_string().matches("the device has faulted").count(),
            1,
            "{error}"
        );
    }
    Ok(())
}
