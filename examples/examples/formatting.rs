//! Prints HIP's types and OpenCL's enums. It needs no ROCm and no GPU.
//!
//! ```text
//! cargo run --example formatting
//! ```

use std::error::Error;

use hip_safe::hip_sys::hip_fmt::opencl::DeviceInfo;
use hip_safe::hip_sys::hip_fmt::{nullable, with_unions};
use hip_safe::hip_sys::*;

fn main() -> Result<(), Box<dyn Error>> {
    let show = |what: &str, text: &dyn std::fmt::Display| println!("{what:<24}{text}");

    show("an enum", &hipError_t(2));
    show("a value with no name", &hipMemcpyKind(77));
    show(
        "a name, parsed",
        &"hipMemcpyDefault".parse::<hipMemcpyKind>()?.0,
    );
    show("an API id", &hip_api_id_t(3));
    show("an OpenCL enum", &DeviceInfo::from(0x102B));
    show("a vector", &(make_float2(0.75, -1.0) * 2.0));

    let extent = make_hipExtent(640, 480, 1);
    show("a struct", &extent);
    show("padded", &format!("{extent:.>20}"));
    show("an optional reference", &nullable(None::<&hipExtent>));

    let mut resource = hipResourceDesc {
        resType: hipResourceType::hipResourceTypeLinear,
        ..Default::default()
    };
    resource.res.linear.desc = hipCreateChannelDescHalf2();
    resource.res.linear.sizeInBytes = 4096;
    show("a tagged union", &resource);
    // SAFETY: the value began as zeros, so the member that the tag selects is initialised.
    let with_member = unsafe { with_unions(&resource) };
    show("with its member", &with_member);

    println!("\nWith field names:\n{with_member:#}");
    Ok(())
}
