//! What candle 0.11.1 lacks on every GPU. These cases still run, and must fail as listed.

use candle_core::DType::{self, *};

const NO_KERNEL: &str = "NOT_FOUND";
const INTEGERS: &[DType] = &[U8, U32, I16, I32, I64];

/// The starts of the cases' names, their types, and words of the error. The first match counts.
#[rustfmt::skip]
const REFUSED: &[(&[&str], &[DType], &str)] = &[
    // Products are cuBLAS's, and only for these four types: f16, bf16, f32 and f64.
    (&["matmul/", "conv/col2im"], &[U8, U32, I16, I32, I64, F8E4M3], "dtype mismatch in matmul"),
    (&["conv/im2col"], &[U8, U32], "dtype mismatch in matmul"),
    // The host's code has no arm for these types.
    (&["compare/", "nn/layer_norm"], &[I16, I32], "dtype mismatch"),
    (&["nn/rope"], &[U8, U32, I16, I32, I64, F8E4M3], "unsupported dtype"),
    // candle-kernels has no kernel for these types.
    (&["unary/", "nn/"], INTEGERS, NO_KERNEL),
    (&["binary/", "where/", "reduce/", "sort/", "index/", "copy/", "cast/"], &[I16, I32], NO_KERNEL),
    (&["conv/", "pool/", "upsample/"], &[I16, I32, I64, F8E4M3], NO_KERNEL),
    (&["reduce/", "sort/", "nn/"], &[F8E4M3], NO_KERNEL),
    (&["cast/i16", "cast/i32"], &[U8, U32, I64, F16, BF16, F32, F64], NO_KERNEL),
    (&["cast/f16", "cast/bf16"], &[I64], NO_KERNEL),
    (&["cast/i64"], &[F16, BF16], NO_KERNEL),
    // candle asks for `*_f8e4m3`, but the kernels are named `*_f8_e4m3` or `*_fp8_e4m3`.
    // The module `by_name` launches them.
    (&["unary/", "binary/", "compare/", "affine/", "cast/", "where/", "index/", "copy/strided"], &[F8E4M3], NO_KERNEL),
    (&["cast/f8e4m3"], &[U8, U32, I64, F16, BF16, F32, F64], NO_KERNEL),
    // Q8K has kernels only to dequantise.
    (&["quantised/embedding/Q8K", "quantised/vector/Q8K"], &[F32], "unsupported dtype"),
];

pub fn refusal(name: &str, dtype: DType) -> Option<&'static str> {
    let listed = REFUSED.iter().find(|(starts, types, _)| {
        types.contains(&dtype) && starts.iter().any(|start| name.starts_with(start))
    });
    listed.map(|(_, _, words)| *words)
}
