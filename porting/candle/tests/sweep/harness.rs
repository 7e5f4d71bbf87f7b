//! Seeded inputs, their layouts on the GPU, and the comparison with candle's CPU back end.

use candle_core::DType::{self, *};
use candle_core::{Device, Result, Tensor, bail};
use rand::{Rng, SeedableRng, rngs::SmallRng};

use crate::exceptions;

pub const TYPES: [DType; 10] = [U8, U32, I16, I32, I64, F16, BF16, F32, F64, F8E4M3];

/// How an input lies in the GPU's memory. The CPU back end always gets it contiguous.
#[derive(Clone, Copy, Debug)]
pub enum Layout {
    Contiguous,
    /// One element into its storage, where loads of vectors would be misaligned.
    Offset,
    /// With its first and last dimension exchanged in memory.
    Strided,
}

pub const ANY_LAYOUT: &[Layout] = &[Layout::Contiguous, Layout::Offset, Layout::Strided];
pub const DENSE: &[Layout] = &[Layout::Contiguous, Layout::Offset];
pub const PLAIN: &[Layout] = &[Layout::Contiguous];

#[derive(Clone, Copy)]
pub enum Tolerance {
    /// Equal to the CPU back end's result in the same type.
    Exact,
    /// Within so many units in the last place of the CPU back end's result in `f64`: `narrow` for
    /// results of at most 16 bits, and `wide` for the others. Where terms cancel, the unit is that
    /// of `floor`, their size. Integers must still be equal.
    Ulps { narrow: f64, wide: f64, floor: f64 },
}

pub const fn ulps(narrow: f64, wide: f64, floor: f64) -> Tolerance {
    Tolerance::Ulps {
        narrow,
        wide,
        floor,
    }
}

/// Rounded to nearest, perhaps by way of `f32`.
pub const ROUNDED: Tolerance = ulps(0.501, 0.501, 0.0);

pub type Operation<'a> = &'a dyn Fn(&[Tensor]) -> Result<Tensor>;

/// `normal`, or `small` where `HIP_TEST_SIZE` asks for that.
pub fn sized<T>(normal: T, small: T) -> T {
    match std::env::var("HIP_TEST_SIZE").as_deref() {
        Ok("small") => small,
        _ => normal,
    }
}

/// More elements than a block of candle's has threads, or else than a wavefront has lanes.
pub fn shape() -> [usize; 3] {
    sized([3, 7, 53], [3, 5, 5])
}

pub fn host(tensor: &Tensor) -> Result<Tensor> {
    tensor.to_device(&Device::Cpu)
}

/// Converts on the host.
pub fn convert(tensor: &Tensor, dtype: DType) -> Result<Tensor> {
    let tensor = host(tensor)?;
    // candle's own way between these two types calls itself without end.
    match (tensor.dtype(), dtype) {
        (F8E4M3, F64) | (F64, F8E4M3) => tensor.to_dtype(F32)?.to_dtype(dtype),
        _ => tensor.to_dtype(dtype),
    }
}

/// A type's range, as far as `f64` holds all its integers.
pub fn range(dtype: DType) -> (f64, f64) {
    match dtype {
        U8 => (0.0, 255.0),
        U32 => (0.0, u32::MAX.into()),
        I16 => (i16::MIN.into(), i16::MAX.into()),
        I32 => (i32::MIN.into(), i32::MAX.into()),
        F8E4M3 => (-448.0, 448.0),
        F16 => (-65504.0, 65504.0),
        _ => (-4e15, 4e15),
    }
}

pub struct Sweep {
    gpu: Device,
    random: SmallRng,
    compared: usize,
    refused: usize,
    failures: Vec<String>,
}

impl Sweep {
    pub fn new() -> Result<Self> {
        Ok(Self {
            gpu: Device::new_cuda(0)?,
            random: SmallRng::seed_from_u64(1),
            compared: 0,
            refused: 0,
            failures: Vec::new(),
        })
    }

    /// A tensor on the host. `value` gets each element's index and a source of numbers in `0..1`.
    pub fn draw(
        &mut self,
        dtype: DType,
        shape: &[usize],
        value: impl Fn(usize, &mut dyn FnMut() -> f64) -> f64,
    ) -> Result<Tensor> {
        let values = (0..shape.iter().product()).map(|i| value(i, &mut || self.random.random()));
        convert(
            &Tensor::from_vec(values.collect(), shape, &Device::Cpu)?,
            dtype,
        )
    }

    /// Uniform over as much of `low..high` as the type has.
    pub fn uniform(
        &mut self,
        dtype: DType,
        shape: &[usize],
        low: f64,
        high: f64,
    ) -> Result<Tensor> {
        let low = low.max(range(dtype).0);
        self.draw(dtype, shape, |_, unit| low + (high - low) * unit())
    }

    /// Whole numbers below `limit` in size, so that sums are exact in any order.
    pub fn whole(&mut self, dtype: DType, shape: &[usize], limit: f64) -> Result<Tensor> {
        let low = (-limit).max(range(dtype).0);
        self.draw(dtype, shape, |_, unit| {
            (low + (limit - low) * unit()).trunc()
        })
    }

    /// Values that use every bit of the type.
    pub fn any(&mut self, dtype: DType, shape: &[usize]) -> Result<Tensor> {
        let (low, high) = if dtype.is_int() {
            range(dtype)
        } else {
            (-4.0, 4.0)
        };
        self.uniform(dtype, shape, low, high)
    }

    /// Runs `operation` on the CPU back end, and on the GPU in each layout.
    pub fn check(
        &mut self,
        name: &str,
        inputs: &[&Tensor],
        layouts: &[Layout],
        tolerance: Tolerance,
        operation: Operation,
    ) {
        self.check_against(name, inputs, layouts, tolerance, operation, operation);
    }

    /// As `check`, where the CPU back end needs another way to the result.
    /// The first input's type is the type of the case.
    pub fn check_against(
        &mut self,
        name: &str,
        inputs: &[&Tensor],
        layouts: &[Layout],
        tolerance: Tolerance,
        on_gpu: Operation,
        on_cpu: Operation,
    ) {
        let dtype = inputs[0].dtype();
        let widened = |&input: &&Tensor| match tolerance {
            Tolerance::Ulps { .. } if !input.dtype().is_int() => convert(input, F64),
            _ => Ok(input.clone()),
        };
        let expected = || on_cpu(&inputs.iter().map(widened).collect::<Result<Vec<_>>>()?);
        for &layout in layouts {
            let placed: Result<Vec<_>> =
                inputs.iter().map(|x| place(x, layout, &self.gpu)).collect();
            let found = placed.and_then(|inputs| host(&on_gpu(&inputs)?));
            let failure = match (found, exceptions::refusal(name, dtype)) {
                (Ok(found), None) => {
                    self.compared += 1;
                    let compared =
                        expected().and_then(|expected| compare(&found, &expected, tolerance));
                    compared.err().map(|error| error.to_string())
                }
                (Err(error), Some(words)) if error.to_string().contains(words) => {
                    self.refused += 1;
                    None
                }
                (Err(error), _) => Some(format!("the GPU's error: {error}")),
                (Ok(_), Some(_)) => Some("it ran, but is listed as an exception".into()),
            };
            self.failures
                .extend(failure.map(|why| format!("{name}, {dtype:?}, {layout:?}: {why}")));
        }
    }

    /// Fails unless all cases passed, and so many were compared and refused.
    pub fn finish(self, compared: usize, refused: usize) -> Result<()> {
        assert!(self.failures.is_empty(), "{}", self.failures.join("\n"));
        assert_eq!(
            (self.compared, self.refused),
            (compared, refused),
            "cases compared and refused"
        );
        Ok(())
    }
}

/// Arranges on the host, so that no kernel runs but the one under test.
fn place(tensor: &Tensor, layout: Layout, gpu: &Device) -> Result<Tensor> {
    match layout {
        Layout::Contiguous => tensor.to_device(gpu),
        Layout::Offset => {
            let flat = tensor.flatten_all()?;
            let count = flat.elem_count();
            let padded = Tensor::cat(&[&flat.narrow(0, count - 1, 1)?, &flat], 0)?;
            padded
                .to_device(gpu)?
                .narrow(0, 1, count)?
                .reshape(tensor.shape())
        }
        Layout::Strided => {
            let last = tensor.rank() - 1;
            tensor
                .transpose(0, last)?
                .contiguous()?
                .to_device(gpu)?
                .transpose(0, last)
        }
    }
}

fn compare(found: &Tensor, expected: &Tensor, tolerance: Tolerance) -> Result<()> {
    let dtype = found.dtype();
    let same_type = dtype == expected.dtype() || !matches!(tolerance, Tolerance::Exact);
    if found.shape() != expected.shape() || !same_type || found.elem_count() == 0 {
        bail!(
            "it gave {:?} {dtype:?} for {:?} {:?}",
            found.shape(),
            expected.shape(),
            expected.dtype()
        );
    }
    let values = |tensor| convert(tensor, F64)?.flatten_all()?.to_vec1::<f64>();
    let mut worst: Option<(f64, usize, f64, f64)> = None;
    for (i, (found, expected)) in values(found)?
        .into_iter()
        .zip(values(expected)?)
        .enumerate()
    {
        if found == expected || found.is_nan() && expected.is_nan() {
            continue;
        }
        let (allowed, floor) = match tolerance {
            Tolerance::Ulps {
                narrow,
                wide,
                floor,
            } if !dtype.is_int() => (
                if dtype.size_in_bytes() <= 2 {
                    narrow
                } else {
                    wide
                },
                floor,
            ),
            _ => (0.0, 0.0),
        };
        let error = (found - expected).abs() / ulp(dtype, expected.abs().max(floor));
        if (error.is_nan() || error > allowed) && worst.is_none_or(|worst| error > worst.0) {
            worst = Some((error, i, found, expected));
        }
    }
    match worst {
        Some((error, i, found, expected)) => {
            bail!("element {i} is {found}, not {expected} ({error:.2} ulps)")
        }
        None => Ok(()),
    }
}

fn ulp(dtype: DType, size: f64) -> f64 {
    let (fraction_bits, least_exponent) = match dtype {
        F8E4M3 => (3.0, -6.0),
        BF16 => (7.0, -126.0),
        F16 => (10.0, -14.0),
        F32 => (23.0, -126.0),
        F64 => (52.0, -1022.0),
        _ => return 1.0,
    };
    (size.log2().floor().max(least_exponent) - fraction_bits).exp2()
}

#[test]
fn the_comparison_sees_the_least_errors() -> Result<()> {
    let one = |value: f64, dtype| convert(&Tensor::new(&[value], &Device::Cpu)?, dtype);
    for (dtype, next) in [
        (F8E4M3, 1.125),
        (BF16, 1.0078125),
        (F32, 1.0000001),
        (I64, 2.0),
    ] {
        let (right, wrong) = (one(1.0, dtype)?, one(next, dtype)?);
        for tolerance in [Tolerance::Exact, ROUNDED] {
            assert!(compare(&right, &right, tolerance).is_ok());
            assert!(compare(&wrong, &right, tolerance).is_err(), "{dtype:?}");
        }
    }
    for (found, expected) in [(f64::NAN, 1.0), (1.0, f64::NAN), (1.0, f64::INFINITY)] {
        assert!(compare(&one(found, F32)?, &one(expected, F64)?, ulps(9.0, 9.0, 9.0)).is_err());
    }
    Ok(())
}
