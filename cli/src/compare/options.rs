//! The command line of `hiprs compare`.

use std::path::PathBuf;

use clap::Parser;
use hiptensor_test_util::{Comparison, DataType, Tolerance};

use super::files::{Microscaling, RawTypes, Stored};

/// Compares the tensors of two .npy, .npz or .safetensors files, or of sharded checkpoints by their
/// .index.json, by default with a tolerance that follows their types and the size of the reference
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
    /// hipTensor's limit of |a - b| / (|a| + |b| + 1) for the types, which hides errors in small values
    #[arg(long, group = "limit")]
    hiptensor: bool,
    /// |a - b| <= atol + rtol |b|, for each part of a complex number
    #[arg(long, conflicts_with = "limit", value_parser = finite_limit)]
    atol: Option<f64>,
    /// See --atol; whichever is not given is 0
    #[arg(long, conflicts_with = "limit", value_parser = finite_limit)]
    rtol: Option<f64>,
    /// Apply --atol, --rtol, --tolerance or --ulps to integers too, which otherwise must be equal
    #[arg(long)]
    inexact_integers: bool,
    /// Let a NaN match a NaN, and an infinity the same infinity
    #[arg(long)]
    accept_non_finite: bool,
    /// Read all of NumPy's int16, uint16 and plain void arrays as bf16
    #[arg(long)]
    bf16: bool,
    /// The form of NumPy's 1-byte floats, which their files do not record: e4m3fn, e4m3fnuz, e5m2,
    /// e5m2fnuz, e8m0fnu, e2m1fn, e2m3fn or e3m2fn. Two, with a comma, are the result's and the reference's
    #[arg(long, value_name = "FORM", value_parser = fp8_forms)]
    fp8: Option<[Stored; 2]>,
    /// Compare only this tensor; may be repeated
    #[arg(long = "tensor", value_name = "NAME")]
    pub(super) tensors: Vec<String>,
    /// Leave this tensor out; may be repeated
    #[arg(long = "exclude", value_name = "NAME")]
    pub(super) excluded: Vec<String>,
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
        .filter(|number| number.is_finite())
        .ok_or("it must be finite")
}

fn fp8_forms(text: &str) -> Result<[Stored; 2], &'static str> {
    // ml_dtypes calls them float8_e4m3fn and so on.
    let form = |name: &str| match name.rsplit('_').next().unwrap_or(name) {
        "e4m3fn" => Ok(DataType::F8E4M3Fn.into()),
        "e4m3fnuz" => Ok(DataType::F8E4M3Fnuz.into()),
        "e5m2" => Ok(DataType::F8E5M2.into()),
        "e5m2fnuz" => Ok(DataType::F8E5M2Fnuz.into()),
        "e8m0fnu" => Ok(Stored::Microscaling(Microscaling::E8M0)),
        "e2m1fn" => Ok(Stored::Microscaling(Microscaling::E2M1)),
        "e2m3fn" => Ok(Stored::Microscaling(Microscaling::E2M3)),
        "e3m2fn" => Ok(Stored::Microscaling(Microscaling::E3M2)),
        _ => Err(
            "the forms are e4m3fn, e4m3fnuz, e5m2, e5m2fnuz, e8m0fnu, e2m1fn, e2m3fn and e3m2fn",
        ),
    };
    let (result, reference) = text.split_once(',').unwrap_or((text, text));
    Ok([form(result)?, form(reference)?])
}

impl Options {
    pub(super) fn comparison(&self, types: [Stored; 2]) -> Comparison<'static> {
        let comparison = Comparison::new(self.tolerance_for(types));
        if self.accept_non_finite {
            comparison.accept_matching_non_finite()
        } else {
            comparison
        }
    }

    /// Whether a limit was given that these types do not get, for want of `--inexact-integers`.
    pub(super) fn withholds_limit_from(&self, types: [Stored; 2]) -> bool {
        let has_limit = [self.atol, self.rtol, self.tolerance, self.ulps]
            .iter()
            .any(Option::is_some);
        let is_integer = |stored: &Stored| stored.data_type().is_integer();
        has_limit && !self.inexact_integers && types.iter().all(is_integer)
    }

    fn tolerance_for(&self, types: [Stored; 2]) -> Tolerance {
        if self.exact || self.withholds_limit_from(types) {
            return Tolerance::Exact;
        }
        if self.atol.or(self.rtol).is_some() {
            return Tolerance::AbsoluteRelative {
                absolute: self.atol.unwrap_or(0.0),
                relative: self.rtol.unwrap_or(0.0),
            };
        }
        if let Some(limit) = self.tolerance {
            return Tolerance::Relative(limit);
        }
        // The rest follow the type, and f32's says nothing of these.
        if types
            .iter()
            .any(|stored| matches!(stored, Stored::Microscaling(_)))
        {
            return Tolerance::Exact;
        }
        if self.torch {
            return Tolerance::Torch;
        }
        if self.hiptensor {
            return Tolerance::HipTensor;
        }
        self.ulps.map_or(Tolerance::Default, Tolerance::Ulps)
    }

    /// For the result, which is side 0, or the reference.
    pub(super) fn raw_types(&self, side: usize) -> RawTypes {
        RawTypes {
            shorts_are_bf16: self.bf16,
            fp8: self.fp8.map(|forms| forms[side]),
        }
    }
}
