//! Which number a Rust type holds, for the check against a kernel's parameter.

use amdgpu_abi::ElementType;

/// `name` is as [`std::any::type_name`] spells it, so any version of `half` will do. An array, a
/// vector or a complex number counts as its element.
pub(super) fn of_rust(name: &str) -> Option<ElementType> {
    let name = name
        .trim_start_matches('[')
        .trim_start_matches("num_complex::Complex<");
    let name = name.split([';', '>']).next()?;
    let (module, name) = name.rsplit_once("::").unwrap_or(("", name));
    Some(match (module.split("::").next()?, name) {
        ("", "i8" | "u8") => ElementType::Int8,
        ("", "i16" | "u16") => ElementType::Int16,
        ("", "i32" | "u32") => ElementType::Int32,
        ("", "i64" | "u64" | "isize" | "usize") => ElementType::Int64,
        ("", "f32") => ElementType::F32,
        ("", "f64") => ElementType::F64,
        ("half", "f16") => ElementType::F16,
        ("half", "bf16") => ElementType::Bf16,
        ("hip_sys", vector) => {
            let lane = vector
                .strip_suffix(['1', '2', '3', '4'])?
                .trim_start_matches('u');
            return hip_compile::types::element_of(
                lane.strip_prefix("longlong").map_or(lane, |_| "long"),
            );
        }
        _ => return None,
    })
}
