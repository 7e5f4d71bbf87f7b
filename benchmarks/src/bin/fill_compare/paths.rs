//! Every other path, as a multiple of its limit. Each tensor has the bytes of the dense f32 one.

use std::ops::RangeBounds;

use hip_safe::{Buffer, Device, Stream};
use hiptensor_test_util::{
    Comparison, Element, Fill, Report, TensorDescriptor, Timer, Tolerance, bf16, compare, f8e4m3fn,
};

use crate::{Baselines, Result, wall_time};

const RUNS: usize = 21;

struct Paths<'a> {
    stream: Stream,
    /// The elements of an f32 tensor are 2 to this power.
    log2: u32,
    baselines: &'a Baselines,
}

/// What a path is measured against, and its time.
type Limit = (&'static str, f64);

pub fn run(log2: u32, baselines: &Baselines) -> Result<()> {
    let stream = Device::new(0)?.stream()?;
    let paths = Paths {
        stream,
        log2,
        baselines,
    };
    println!("\n| Path, 2^{} bytes | Limit | PyTorch | Ours |", log2 + 2);
    println!("|---|---|---|---|");
    paths.against_host()?;
    paths.comparisons()?;
    paths.fills()?;
    copy_rates(&paths.stream)
}

/// A copy that fits in the cache shows whether the timer leaves it there.
fn copy_rates(stream: &Stream) -> Result<()> {
    let (source, mut copy) = (stream.zeros::<u8>(12 << 20)?, stream.zeros(12 << 20)?);
    let cold = Timer::new().bytes(2 * source.len());
    println!("\n| A copy of 12 MiB | `Timer` |\n|---|---|");
    for (name, timer) in [("cold", cold), ("warm", cold.warm_cache())] {
        let timing = timer.run(stream, || copy.copy_from(&source))?;
        println!("| {name} | {timing} |");
    }
    Ok(())
}

impl Paths<'_> {
    fn torch(&self, path: &str) -> Option<f64> {
        self.baselines.0.get(&format!("path\t{path}")).copied()
    }

    fn print(&self, path: &str, (name, limit): Limit, ours: f64) {
        let cell = |time: f64| format!("{time:.0} ({:.2}×)", time / limit);
        let torch = self.torch(path).map(cell).unwrap_or_default();
        println!("| {path} | {name}, {limit:.0} | {torch} | {} |", cell(ours));
    }

    /// Lengths of these many modes, as equal as powers of two can be.
    fn lengths(&self, modes: u32) -> Vec<usize> {
        let bits = |mode| (self.log2 + modes - 1 - mode) / modes;
        (0..modes).map(|mode| 1 << bits(mode)).collect()
    }

    fn padded(&self, modes: u32, padding: usize) -> Result<TensorDescriptor> {
        let lengths = self.lengths(modes);
        let room = Vec::from_iter(lengths.iter().map(|length| length + padding));
        let strides = TensorDescriptor::new(&room)?.strides().to_vec();
        Ok(TensorDescriptor::with_strides(&lengths, &strides)?)
    }

    fn buffer<T: Element>(&self) -> Result<Buffer<T>> {
        Ok(self.stream.zeros((4 << self.log2) / size_of::<T>())?)
    }

    /// Independent values that are all within the default tolerance of each other.
    fn close_to_one(&self, len: usize, seed: u64) -> Result<Buffer<f32>> {
        let mut buffer = self.stream.zeros(len)?;
        Fill::fast_uniform(1.0..1.00002, seed).on_device(&mut buffer)?;
        Ok(buffer)
    }

    fn against_host(&self) -> Result<()> {
        let result = self.close_to_one(1 << self.log2, 1)?;
        let reference = self.close_to_one(1 << self.log2, 2)?.to_vec()?;
        let mut pinned = Some(self.stream.device().pinned_zeros(result.len())?);
        let download = wall_time(7, || {
            let transfer = result.start_download(pinned.take().ok_or("it was lost")?)?;
            pinned = Some(transfer.wait()?);
            Ok(())
        })?;
        let ours = passing_time(|| Comparison::default().against_host(&result, &reference))?;
        let path = "f32 on the device against a host slice";
        self.print(path, ("a pinned download", download), ours);
        Ok(())
    }

    fn compare_tensors(&self, [first, second]: [&TensorDescriptor; 2]) -> Result<f64> {
        let (a, b) = (
            self.close_to_one(first.span(), 1)?,
            self.close_to_one(second.span(), 2)?,
        );
        passing_time(|| {
            Comparison::default()
                .tensors(first, second)
                .on_device(&a, &b)
        })
    }

    fn compare_bytes<T: Element>(&self, fills: [Fill<T>; 2]) -> Result<f64> {
        let (mut a, mut b) = (self.buffer()?, self.buffer()?);
        fills[0].on_device(&mut a)?;
        fills[1].on_device(&mut b)?;
        passing_time(|| compare(&a, &b, Tolerance::Default))
    }

    fn comparisons(&self) -> Result<()> {
        let (a, b) = (
            self.close_to_one(1 << self.log2, 1)?,
            self.close_to_one(1 << self.log2, 2)?,
        );
        let dense = (
            "dense f32",
            passing_time(|| compare(&a, &b, Tolerance::Default))?,
        );
        for (path, tensor) in [
            ("Compare, rows padded by 64", self.padded(2, 64)?),
            ("Compare, rows padded by 1", self.padded(2, 1)?),
            ("Compare, 6 modes padded by 1", self.padded(6, 1)?),
        ] {
            self.print(path, dense, self.compare_tensors([&tensor; 2])?);
        }

        let matrix = self.lengths(2);
        let sides = [
            &TensorDescriptor::new(&matrix)?,
            &TensorDescriptor::row_major(&matrix)?,
        ];
        self.print("Compare, transposed", dense, self.compare_tensors(sides)?);
        let images = TensorDescriptor::row_major(&self.lengths(4))?;
        let &[_, c, h, w] = images.lengths() else {
            unreachable!("it has four modes");
        };
        let nhwc = TensorDescriptor::with_strides(images.lengths(), &[h * w * c, 1, w * c, c])?;
        self.print(
            "Compare, NCHW against NHWC",
            dense,
            self.compare_tensors([&images, &nhwc])?,
        );

        let integers = [1, 1].map(|seed| Fill::<i8>::fast_uniform(.., seed));
        self.print("Compare, dense i8", dense, self.compare_bytes(integers)?);
        for (path, means) in [
            ("Compare, dense fp8, equal", [0.0, 0.0]),
            ("Compare, dense fp8, 1% unequal", [0.0, 0.0002]),
            ("Compare, dense fp8, 30% unequal", [0.0, 0.01]),
        ] {
            let floats = means.map(|mean| Fill::<f8e4m3fn>::fast_normal(mean, 1.0, 1));
            self.print(path, dense, self.compare_bytes(floats)?);
        }
        Ok(())
    }

    fn fill_time<T: Element>(&self, fill: Fill<T>, mut buffer: Buffer<T>) -> Result<f64> {
        // The buffer far exceeds any cache, and PyTorch's fills are timed back to back too.
        let timing = Timer::new()
            .warm_cache()
            .run(&self.stream, || fill.on_device(&mut buffer))?;
        Ok(timing.median().as_secs_f64() * 1e6)
    }

    /// The fast generator, then the other.
    fn random<T: Element>(&self, name: &str, limit: Limit, fills: [Fill<T>; 2]) -> Result<()> {
        for (prefix, fill) in ["fast_", ""].into_iter().zip(fills) {
            let path = format!("`{prefix}{name}`, {}", T::DATA_TYPE);
            self.print(&path, limit, self.fill_time(fill, self.buffer()?)?);
        }
        Ok(())
    }

    fn normal<T: Element>(&self, limit: Limit) -> Result<()> {
        let fills = [
            Fill::<T>::fast_normal(0.0, 1.0, 1),
            Fill::normal(0.0, 1.0, 1),
        ];
        self.random("normal", limit, fills)
    }

    fn uniform<T: Element>(
        &self,
        limit: Limit,
        range: impl RangeBounds<T::Component> + Clone,
    ) -> Result<()> {
        let fills = [
            Fill::<T>::fast_uniform(range.clone(), 1),
            Fill::uniform(range, 1),
        ];
        self.random("uniform", limit, fills)
    }

    fn fills(&self) -> Result<()> {
        let dense = (
            "dense fill",
            self.fill_time(Fill::<f32>::hiptensor(1), self.buffer()?)?,
        );
        for padding in [64, 1] {
            let tensor = self.padded(2, padding)?;
            let fill = Fill::<f32>::hiptensor(1).tensor(&tensor);
            let ours = self.fill_time(fill, self.stream.zeros(tensor.span())?)?;
            self.print(&format!("Fill, rows padded by {padding}"), dense, ours);
        }
        self.normal::<f32>(dense)?;
        self.normal::<bf16>(dense)?;
        self.normal::<f64>(dense)?;
        self.uniform::<f32>(dense, -1.0..1.0)?;
        self.uniform::<bf16>(dense, -bf16::ONE..bf16::ONE)?;
        self.uniform::<i8>(dense, -100..100)?;
        self.uniform::<i32>(dense, -1000..1000)
    }
}

/// The whole call by the host's clock.
fn passing_time(compare: impl Fn() -> hiptensor_test_util::Result<Report>) -> Result<f64> {
    wall_time(RUNS, || {
        let report = compare()?;
        assert!(report.passed() && !report.is_weak(), "{report}");
        Ok(())
    })
}
