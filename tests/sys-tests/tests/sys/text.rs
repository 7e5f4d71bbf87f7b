//! The exact text of particular types.

use std::ffi::c_char;
use std::ptr::without_provenance_mut as address;

use hip_sys::hip_fmt::{nullable, with_unions};
use hip_sys::*;
use hiprtc_sys::hiprtcResult;

const ONE_FLOAT: hipChannelFormatDesc = hipChannelFormatDesc {
    x: 32,
    y: 0,
    z: 0,
    w: 0,
    f: hipChannelFormatKind::hipChannelFormatKindFloat,
};

macro_rules! assert_text {
    ($($value:expr => $text:expr,)+) => {
        $(assert_eq!($value.to_string(), $text);)+
    };
}

#[test]
fn enums_print_their_c_names() {
    assert_text! {
        hipTextureFilterMode(1) => "hipFilterModeLinear",
        hipTextureReadMode(1) => "hipReadModeNormalizedFloat",
        hipTextureAddressMode(2) => "hipAddressModeMirror",
        hipMemcpyKind(1) => "hipMemcpyHostToDevice",
        hipMemcpyKind(77) => "hipMemcpyKind(77)",
        hipChannelFormatKind(1) => "hipChannelFormatKindUnsigned",
        hipArray_Format(0x20) => "HIP_AD_FORMAT_FLOAT",
        hipResourceViewFormat(0x18) => "hipResViewFormatFloat4",
        hipFunction_attribute(4) => "HIP_FUNC_ATTRIBUTE_NUM_REGS",
        hiprtcResult(2) => "HIPRTC_ERROR_PROGRAM_CREATION_FAILURE",
        hipJitOption(0) => "hipJitOptionMaxRegisters",
        hipFuncCache_t(2) => "hipFuncCachePreferL1",
        hipSharedMemConfig(2) => "hipSharedMemBankSizeEightByte",
        hipLibraryPropertyType(2) => "HIP_LIBRARY_PATCH_LEVEL",
        hipError_t(2) => "hipErrorOutOfMemory",
        hipDataType::HIP_C_64F => "HIP_C_64F",
    }
    #[cfg(hip_at_least = "6.0")]
    assert_text! { hipDataType(14) => "HIP_R_16BF", }
}

#[test]
fn api_ids_are_functions() {
    assert_text! {
        hip_api_id_t(1) => "__hipPopCallConfiguration",
        hip_api_id_t(3) => "hipArray3DCreate",
        hip_api_id_t(0) => "HIP_API_ID_NONE",
        hip_api_id_t(9999) => "hip_api_id_t(9999)",
    }
    assert_eq!("hipMalloc".parse(), Ok(hip_api_id_t::HIP_API_ID_hipMalloc));
    assert!(
        "hipBindTexture".parse::<hip_api_id_t>().is_err(),
        "it has no id"
    );
}

#[test]
fn structs_print_every_field() {
    let format = hipArray_Format::HIP_AD_FORMAT_HALF;
    let mipmapped = hipMipmappedArray {
        data: address(0x1000),
        desc: ONE_FLOAT,
        width: 8,
        format,
        ..Default::default()
    };
    let channels = if cfg!(hip_at_least = "5.7") { ",0" } else { "" };
    assert_text! {
        dim3 { x: 1, y: 2, z: 3 } => "{1,2,3}",
        make_hipExtent(640, 480, 1) => "{640,480,1}",
        ONE_FLOAT => "{32,0,0,0,hipChannelFormatKindFloat}",
        make_float2(1.5, -2.0) => "{1.5,-2}",
        HIP_ARRAY_DESCRIPTOR { Width: 4, Height: 5, Format: format, NumChannels: 2 } => "{4,5,HIP_AD_FORMAT_HALF,2}",
        HIP_ARRAY3D_DESCRIPTOR { Width: 4, Height: 5, Depth: 6, Format: format, NumChannels: 2, Flags: 1 }
            => "{4,5,6,HIP_AD_FORMAT_HALF,2,1}",
        hipResourceViewDesc { width: 1, height: 2, depth: 3, lastLayer: 7, ..Default::default() }
            => "{hipResViewFormatNone,1,2,3,0,0,0,7}",
        hipTextureDesc { borderColor: [0.5, 1.0, 0.0, -1.0], maxMipmapLevelClamp: 9.0, ..Default::default() }
            => "{{hipAddressModeWrap,hipAddressModeWrap,hipAddressModeWrap},hipFilterModePoint,\
                hipReadModeElementType,0,{0.5,1,0,-1},0,0,hipFilterModePoint,0,0,9}",
        textureReference { normalized: 1, channelDesc: ONE_FLOAT, numChannels: 4, format, ..Default::default() }
            => "{1,hipReadModeElementType,hipFilterModePoint,\
                {hipAddressModeWrap,hipAddressModeWrap,hipAddressModeWrap},{32,0,0,0,hipChannelFormatKindFloat},\
                0,0,hipFilterModePoint,0,0,0,nullptr,4,HIP_AD_FORMAT_HALF}",
        mipmapped => format!("{{0x1000,{ONE_FLOAT},0,8,0,0,0,0,0,HIP_AD_FORMAT_HALF{channels}}}"),
    }
}

#[test]
fn an_array_is_opaque_from_hip_6() {
    let fields =
        "nullptr,{0,0,0,0,hipChannelFormatKindSigned},0,0,0,0,hipArray_Format(0),0,false,0";
    let expected = match (BINDINGS.version.major, BINDINGS.version.minor) {
        (5, ..7) => format!("{{{fields}}}"),
        (5, _) => format!("{{{fields},0}}"),
        _ => "{}".to_owned(),
    };
    assert_eq!(hipArray::default().to_string(), expected);
}

#[test]
fn handles_print_in_hexadecimal() {
    let mut handle = hipIpcEventHandle_t::default();
    handle.reserved[..3].copy_from_slice(&[0x00, 0xff_u8, 0x1a].map(|byte| byte as c_char));
    assert_eq!(handle.to_string(), format!("{{00ff1a{}}}", "00".repeat(61)));
}

#[test]
fn names_print_as_text_with_or_without_a_nul() {
    let mut properties = hipDeviceProp_t::default();
    let name = b"AMD \xc2\xae\n\xff".map(|byte| byte as c_char);
    properties.name[..name.len()].copy_from_slice(&name);
    assert!(properties.to_string().starts_with("{AMD ®\\n\\xff,"));
    assert!(format!("{properties:?}").contains(" { name: \"AMD ®\\n\\xff\", "));
    properties.name.fill(b'x' as c_char);
    assert!(
        properties
            .to_string()
            .starts_with(&format!("{{{},", "x".repeat(256)))
    );
}

#[test]
fn bit_fields_and_callbacks_print() {
    let mut arch = hipDeviceArch_t::default();
    arch.set_hasGlobalFloatAtomicExch(1);
    assert_eq!(arch.to_string(), "{0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0}");

    extern "C" fn never_called(_: *mut std::ffi::c_void) {
        unreachable!()
    }
    let mut node = hipHostNodeParams::default();
    assert_eq!(node.to_string(), "{nullptr,nullptr}");
    let function = node.fn_.insert(never_called);
    let expected = format!("{{\n    fn: {:p},\n    userData: nullptr,\n}}", *function);
    assert_eq!(format!("{node:#}").replace("0x0000", "0x"), expected);
}

#[test]
fn a_union_is_read_only_through_the_unsafe_adapter() {
    use hipResourceType as Tag;
    let text = |desc: &hipResourceDesc| {
        // SAFETY: each value began as zeros, and its members were set in place.
        unsafe { with_unions(desc) }.to_string()
    };
    let mut desc = hipResourceDesc::default();
    desc.res.array.array = address(0x1000);
    assert_eq!(desc.to_string(), "{hipResourceTypeArray,{..}}");
    assert_eq!(
        format!("{desc:?}"),
        "hipResourceDesc { resType: hipResourceTypeArray, res: {..} }"
    );
    assert_eq!(text(&desc), "{hipResourceTypeArray,{0x1000}}");

    desc.resType = Tag::hipResourceTypeMipmappedArray;
    assert_eq!(text(&desc), "{hipResourceTypeMipmappedArray,{0x1000}}");
    // SAFETY: as above.
    assert!(format!("{:#}", unsafe { with_unions(&desc) }).contains("mipmap: 0x1000"));

    desc.resType = Tag::hipResourceTypeLinear;
    desc.res.linear.desc = ONE_FLOAT;
    desc.res.linear.sizeInBytes = 64;
    assert_eq!(
        text(&desc),
        format!("{{hipResourceTypeLinear,{{0x1000,{ONE_FLOAT},64}}}}")
    );

    desc.resType = Tag::hipResourceTypePitch2D;
    desc.res.pitch2D.pitchInBytes = 256;
    assert_eq!(
        text(&desc),
        format!("{{hipResourceTypePitch2D,{{0x1000,{ONE_FLOAT},64,0,256}}}}")
    );

    desc.resType = Tag(9);
    assert_eq!(text(&desc), "{hipResourceType(9),{..}}");
}

#[test]
fn other_tagged_unions_print_likewise() {
    fn assert_selects(value: &(impl hip_fmt::Text + ToString), member: &str) {
        assert!(value.to_string().contains("{..}"));
        // SAFETY: each value began as zeros, and its members were set in place.
        let text = format!("{:#}", unsafe { with_unions(value) });
        assert!(text.contains(member), "{text}");
    }
    let mut memory = hipExternalMemoryHandleDesc::default();
    (memory.type_, memory.handle.fd) = (
        hipExternalMemoryHandleType::hipExternalMemoryHandleTypeOpaqueFd,
        7,
    );
    assert_selects(&memory, "handle: 7,");

    let driver = HIP_RESOURCE_DESC {
        resType: HIPresourcetype::HIP_RESOURCE_TYPE_PITCH2D,
        ..Default::default()
    };
    assert_selects(&driver, "pitchInBytes: 0,");

    #[cfg(hip_at_least = "6.4")]
    {
        let node = hipGraphNodeParams {
            type_: hipGraphNodeType::hipGraphNodeTypeMemFree,
            ..Default::default()
        };
        assert_selects(&node, "dptr: nullptr,");

        let mut operation = hipStreamBatchMemOpParams::default();
        operation.waitValue.operation = hipStreamBatchMemOpType::hipStreamMemOpWaitValue64;
        operation.waitValue.__bindgen_anon_1.value64 = 1 << 40;
        assert_selects(&operation, "_: 1099511627776,");
    }
    #[cfg(hip_at_least = "7.0")]
    {
        let mut attribute = hipLaunchAttribute::default();
        (attribute.id, attribute.__bindgen_anon_1.val.priority) =
            (hipLaunchAttributeID::hipLaunchAttributePriority, -3);
        assert_selects(&attribute, "_: -3,");
    }
}

#[test]
fn flags_apply_to_the_whole_text() {
    let size = dim3 { x: 1, y: 2, z: 3 };
    assert_eq!(
        format!("[{size:9}] [{size:>9}] [{size:*^10}] [{size:3}]"),
        "[{1,2,3}  ] [  {1,2,3}] [*{1,2,3}**] [{1,2,3}]"
    );
    assert_eq!(
        format!("{:>12}|{:<19}|", hipError_t(0), hipMemcpyKind(77)),
        "  hipSuccess|hipMemcpyKind(77)  |"
    );
    assert_eq!(format!("{:.2}", make_float2(1.5, -2.0)), "{1.50,-2.00}");
    let nested = hipMemAccessDesc::default();
    assert_eq!(
        format!("{nested:#}"),
        "{\n    location: {\n        type: hipMemLocationTypeInvalid,\n        id: 0,\n    },\n    flags: hipMemAccessFlagsProtNone,\n}"
    );
    assert_eq!(
        format!("{} {:>8}", nullable(Some(&size)), nullable(None::<&dim3>)),
        "{1,2,3}  nullptr"
    );
}

#[test]
fn a_status_is_an_error() {
    fn check(status: hipError_t, compiler: hiprtcResult) -> Result<(), Box<dyn std::error::Error>> {
        status.result()?;
        Ok(compiler.result()?)
    }
    assert!(check(hipError_t(0), hiprtcResult(0)).is_ok());
    assert_eq!(
        format!("{:?}", check(hipError_t(100), hiprtcResult(0))),
        "Err(hipErrorNoDevice)"
    );
    assert_eq!(
        check(hipError_t(0), hiprtcResult(6))
            .unwrap_err()
            .to_string(),
        "HIPRTC_ERROR_COMPILATION"
    );
}
