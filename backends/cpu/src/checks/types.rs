//! Whether a Rust argument has the type that a kernel takes.

#[derive(Clone, Copy, PartialEq, Eq)]
enum Number {
    /// Of so many bytes. A sign changes no bits, and kernels mix signs freely.
    Integer(u8),
    Half,
    Bfloat16,
    Float,
    Double,
}

/// What the kernel takes, in C++, if it is known to differ from the Rust type `given`.
///
/// For a pointer both are the type that it points to. Bytes go with anything there.
pub(crate) fn other_type(declared: &str, given: &str, is_pointer: bool) -> Option<&'static str> {
    let (declared, given) = (of_cpp(declared)?, of_rust(given)?);
    let are_bytes = is_pointer && [declared, given].contains(&Number::Integer(1));
    (declared != given && !are_bytes).then_some(match declared {
        Number::Integer(1) => "an 8-bit integer",
        Number::Integer(2) => "a 16-bit integer",
        Number::Integer(4) => "a 32-bit integer",
        Number::Integer(_) => "a 64-bit integer",
        Number::Half => "__half",
        Number::Bfloat16 => "bfloat16",
        Number::Float => "float",
        Number::Double => "double",
    })
}

/// A vector counts as its element. Any other struct could hold anything.
fn of_cpp(name: &str) -> Option<Number> {
    let element = name
        .strip_prefix("HIP_vector_type<")
        .and_then(|it| it.split(',').next());
    let name = element.unwrap_or(name).trim_start_matches("__hipcpu::");
    let words = || name.split(' ');
    Some(match name {
        "float" => Number::Float,
        "double" => Number::Double,
        "_Float16" | "Narrow<10>" | "NarrowPair<10>" => Number::Half,
        "__bf16" | "Brain" | "hip_bfloat16" | "Narrow<7>" | "NarrowPair<7>" => Number::Bfloat16,
        _ if !words().all(|it| {
            matches!(
                it,
                "signed" | "unsigned" | "char" | "short" | "int" | "long"
            )
        }) =>
        {
            return None;
        }
        _ if words().any(|it| it == "char") => Number::Integer(1),
        _ if words().any(|it| it == "short") => Number::Integer(2),
        _ if words().any(|it| it == "long") => Number::Integer(8),
        _ => Number::Integer(4),
    })
}

/// An array or a complex number counts as its element.
fn of_rust(name: &str) -> Option<Number> {
    let name = name.strip_prefix("num_complex::Complex<").unwrap_or(name);
    Some(
        match name.trim_start_matches('[').split([';', '>']).next()? {
            "i8" | "u8" => Number::Integer(1),
            "i16" | "u16" => Number::Integer(2),
            "i32" | "u32" => Number::Integer(4),
            "i64" | "u64" | "isize" | "usize" => Number::Integer(8),
            "f32" => Number::Float,
            "f64" => Number::Double,
            name if name.starts_with("half::") && name.ends_with("::f16") => Number::Half,
            name if name.starts_with("half::") && name.ends_with("::bf16") => Number::Bfloat16,
            _ => return None,
        },
    )
}
