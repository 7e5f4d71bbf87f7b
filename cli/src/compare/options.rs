//! The command line of `hiprs compare`.

use std::path::PathBuf;

use clap::Parser;
use hiptensor_test_util::{Comparison, DataType, Tolerance};

use super::files::RawTypes;

/// Compares the tensors of two .npy, .npz or .safetensors files, by default with hipTensor's
/// tolerance for their types
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
#[command(
    after_help = "Example:\n  hiprs compare result.safetensors expected.npz --torch --map errors.png"
)]
pub struct Options {
    /// The file to check
    pub(super) result: PathBuf,
    /// What it should be
    pub(super) reference: PathBuf,
    /// The values must be equal
    #[arg(long, group = "limit")]
    exact: bool,
    /// The limit of |a - b| / (|a| + |b| + 1)
    #[arg(long, group = "limit", value_parser = limit)]
    tolerance: Option<f64>,
    /// The limit in units of the last place
    #[arg(long, group = "limit", value_parser = limit)]
    ulps: Option<f64>,
    /// The verdict of torch.testing.assert_close with its defaults
    #[arg(long, group = "limit")]
    torch: bool,
    /// |a - b| <= atol + rtol |b|, for each part of a complex number
    #[arg(long, conflicts_with = "limit", value_parser = finite_limit)]
    atol: Option<f64>,
    /// See --atol; whichever is not given is 0
    #[arg(long, conflicts_with = "limit", value_parser = finite_limit)]
    rtol: Option<f64>,
    /// Let a NaN match a NaN, and an infinity the same infinity
    #[arg(long)]
    accept_non_finite: bool,
    /// Read all of NumPy's int16 and uint16 arrays as bf16
    #[arg(long)]
    bf16: bool,
    /// The form of NumPy's fp8 arrays, which their files do not record: e4m3fn, e4m3fnuz, e5m2 or
    /// e5m2fnuz. Two, with a comma, are the result's and the reference's
    #[arg(long, value_name = "FORM", value_parser = fp8_forms)]
    fp8: Option<[DataType; 2]>,
    /// Compare only this tensor; may be repeated
    #[arg(long = "tensor", value_name = "NAME")]
    pub(super) tensors: Vec<String>,
    /// Pass even if a tensor is in only one file
    #[arg(long)]
    pub(super) ignore_missing: bool,
    /// Draw where the errors lie, in the tensor with the most mismatches
    #[arg(long, value_name = "FILE.png")]
    pub(super) map: Option<PathBuf>,
}

fn limit(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|&number| number >= 0.0);
    number.ok_or("it must be a number, and not negative")
}

fn finite_limit(text: &str) -> Result<f64, &'static str> {
    Some(limit(text)?)
        .filter(|it| it.is_finite())
        .ok_or("it must be finite")
}

fn fp8_forms(text: &str) -> Result<[DataType; 2], &'static str> {
    let form = |name: &str| match name.trim_start_matches("float8_") {
        "e4m3fn" => Ok(DataType::F8E4M3Fn),
        "e4m3fnuz" => Ok(DataType::F8E4M3Fnuz),
        "e5m2" => Ok(DataType::F8E5M2),
        "e5m2fnuz" => Ok(DataType::F8E5M2Fnuz),
        _ => Err("the forms are e4m3fn, e4m3fnuz, e5m2 and e5m2fnuz"),
    };
    let (result, reference) = text.split_once(',').unwrap_or((text, text));
    Ok([form(result)?, form(reference)?])
}

impl Options {
    pub(super) fn comparison(&self) -> Comparison<'static> {
        let compound = self
            .atol
            .or(self.rtol)
            .map(|_| Tolerance::AbsoluteRelative {
                absolute: self.atol.unwrap_or(0.0),
                relative: self.rtol.unwrap_or(0.0),
            });
        let tolerance = compound
            .or(self.exact.then_some(Tolerance::Exact))
            .or(self.torch.then_some(Tolerance::Torch))
            .or(self.tolerance.map(Tolerance::Relative))
            .or(self.ulps.map(Tolerance::Ulps));
        let comparison = Comparison::new(tolerance.unwrap_or_default());
        match self.accept_non_finite {
            true => comparison.accept_matching_non_finite(),
            false => comparison,
        }
    }

    /// For the result, which is side 0, or the reference.
    pub(super) fn raw_types(&self, side: usize) -> RawTypes {
        RawTypes {
            shorts_are_bf16: self.bf16,
            fp8: self.fp8.map(|forms| forms[side]),
        }
    }
}
