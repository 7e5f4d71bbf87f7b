use std::ffi::c_void;
use std::ptr::null_mut as null;

use hip_safe::hiprtc_sys::*;

use super::bench::out;

named! { hiprtcResult:
    SUCCESS = HIPRTC_SUCCESS,
    BAD_INPUT = HIPRTC_ERROR_INVALID_INPUT,
    BAD_PROGRAM = HIPRTC_ERROR_INVALID_PROGRAM,
    BAD_NAME = HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID,
}

const SOURCE: *const std::ffi::c_char = c"__global__ void k() {}".as_ptr();
const BITCODE: hiprtcJITInputType = hiprtcJITInputType::HIPRTC_JIT_INPUT_LLVM_BITCODE;
const CUBIN: hiprtcJITInputType = hiprtcJITInputType::HIPRTC_JIT_INPUT_CUBIN;

rows! { it;
    version_to_nowhere: hiprtcVersion(null(), null()) => BAD_INPUT;
    create_to_nowhere: hiprtcCreateProgram(null(), SOURCE, null(), 0, null(), null()) => BAD_PROGRAM;
    create_with_negative_count: hiprtcCreateProgram(out!(), SOURCE, null(), -1, null(), null()) => BAD_INPUT;
    create_with_null_headers: hiprtcCreateProgram(out!(), SOURCE, null(), 1, null(), null()) => BAD_INPUT;
    destroy_from_nowhere: hiprtcDestroyProgram(null()) => BAD_INPUT;
    add_null_name: with_program(|program| hiprtcAddNameExpression(program, null())) => BAD_INPUT;
    add_empty_name: with_program(|program| hiprtcAddNameExpression(program, c"".as_ptr())) => BAD_INPUT;
    lower_null_name: with_program(|program| hiprtcGetLoweredName(program, null(), out!())) => BAD_INPUT;
    lower_to_nowhere: with_program(|program| hiprtcGetLoweredName(program, c"k".as_ptr(), null())) => BAD_INPUT;
    lower_before_compiling: with_program(|program| hiprtcGetLoweredName(program, c"k".as_ptr(), out!())) => BAD_NAME;
    code_to_nowhere: with_program(|program| hiprtcGetCode(program, null())) => BAD_INPUT;
    code_size_to_nowhere: with_program(|program| hiprtcGetCodeSize(program, null())) => BAD_INPUT;
    log_to_nowhere: with_program(|program| hiprtcGetProgramLog(program, null())) => BAD_INPUT;
    log_size_to_nowhere: with_program(|program| hiprtcGetProgramLogSize(program, null())) => BAD_INPUT;
    bitcode_to_nowhere: with_program(|program| hiprtcGetBitcode(program, null())) => BAD_INPUT;
    bitcode_size_to_nowhere: with_program(|program| hiprtcGetBitcodeSize(program, null())) => BAD_INPUT;
    bitcode_size_before_compiling: with_program(|program| hiprtcGetBitcodeSize(program, out!())) => BAD_PROGRAM;

    linker_to_nowhere: hiprtcLinkCreate(0, null(), null(), null()) => BAD_INPUT;
    linker_with_null_options: hiprtcLinkCreate(1, null(), null(), out!()) => BAD_INPUT;
    link_null: with_linker(|linker| add(linker, BITCODE, null(), 0)) => BAD_INPUT;
    link_a_cubin: with_linker(|linker| add(linker, CUBIN, it.pageable, 1)) => BAD_INPUT;
    link_to_nowhere: with_linker(|linker| hiprtcLinkComplete(linker, null(), null())) => BAD_INPUT;
    destroy_null_linker: hiprtcLinkDestroy(null()) => BAD_INPUT;
    destroy_invented_linker: hiprtcLinkDestroy(it.pageable.cast()) => BAD_INPUT;
}

fn with_program(call: impl FnOnce(hiprtcProgram) -> hiprtcResult) -> hiprtcResult {
    let mut program = null();
    let created = unsafe { hiprtcCreateProgram(&mut program, SOURCE, null(), 0, null(), null()) };
    assert_eq!(created, SUCCESS);
    let status = call(program);
    assert_eq!(unsafe { hiprtcDestroyProgram(&mut program) }, SUCCESS);
    status
}

fn with_linker(call: impl FnOnce(hiprtcLinkState) -> hiprtcResult) -> hiprtcResult {
    let mut linker = null();
    assert_eq!(
        unsafe { hiprtcLinkCreate(0, null(), null(), &mut linker) },
        SUCCESS
    );
    let status = call(linker);
    assert_eq!(unsafe { hiprtcLinkDestroy(linker) }, SUCCESS);
    status
}

/// # Safety
/// `image` is null or has that many bytes.
unsafe fn add(
    linker: hiprtcLinkState,
    kind: hiprtcJITInputType,
    image: *mut c_void,
    bytes: usize,
) -> hiprtcResult {
    unsafe {
        hiprtcLinkAddData(
            linker,
            kind,
            image,
            bytes,
            c"unit".as_ptr(),
            0,
            null(),
            null(),
        )
    }
}
