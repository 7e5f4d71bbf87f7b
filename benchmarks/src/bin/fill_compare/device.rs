//! Fills and comparisons on the device.

use hip_safe::rtc::Compiler;
use hip_safe::{Buffer, Device, DeviceSlice, In, Kernel, Launch, Module, Out, Stream};
use hiptensor_test_util::{Element, Fill, Tolerance, bf16, compare, f16, fill};

use crate::{Baselines, Result, Table, median, wall_time};

const RUNS: usize = 21;
const SMALL: usize = 4096;
const UNROLLS: [usize; 3] = [1, 2, 4];
const BLOCK: usize = 256;

/// A kernel that takes the result, the reference, an output and a length.
type OverBoth<T, O> = Kernel<(In<T>, In<T>, Out<O>, u64)>;

#[derive(Default)]
struct Tables {
    large: Table,
    small: Table,
    fills: Table,
}

pub fn run(log2: u32, baselines: &Baselines) -> Result<()> {
    let device = Device::new(0)?;
    println!("{}", device.properties().name);
    let (stream, len, mut tables) = (device.stream()?, 1 << log2, Tables::default());
    Bench::new(&stream, len, f16::from_f32)?.measure(&mut tables, baselines)?;
    Bench::new(&stream, len, bf16::from_f32)?.measure(&mut tables, baselines)?;
    Bench::new(&stream, len, f32::from)?.measure(&mut tables, baselines)?;
    Bench::new(&stream, len, f64::from)?.measure(&mut tables, baselines)?;
    tables
        .large
        .print(&format!("Comparison, 2^{log2} elements"));
    tables.small.print(&format!("Comparison, {SMALL} elements"));
    tables.fills.print(&format!("Fill, 2^{log2} elements"));
    Ok(())
}

struct Bench<T> {
    stream: Stream,
    module: Module,
    number: fn(f32) -> T,
    result: Buffer<T>,
    reference: Buffer<T>,
}

impl<T: Element> Bench<T> {
    fn new(stream: &Stream, len: usize, number: fn(f32) -> T) -> Result<Self> {
        let mut compiler = Compiler::new(include_str!("baselines.hip"))
            .define(T::DATA_TYPE.to_string().to_uppercase(), 1);
        for unroll in UNROLLS {
            compiler = compiler
                .name_expression(format!("read_both<{unroll}>"))
                .name_expression(format!("store<{unroll}>"));
        }
        Ok(Self {
            stream: stream.clone(),
            module: stream
                .device()
                .load(&compiler.compile_for(stream.device())?)?,
            number,
            result: stream.zeros(len)?,
            reference: stream.zeros(len)?,
        })
    }

    fn measure(mut self, tables: &mut Tables, baselines: &Baselines) -> Result<()> {
        self.measure_fill(&mut tables.fills)?;
        fill(&mut self.reference, 1)?;
        self.derive_result("nudge")?;
        self.measure_small(&mut tables.small)?;

        let table = &mut tables.large;
        let read = self.fastest_read()?;
        table.column(T::DATA_TYPE);
        table.add("a kernel that only reads both", read, read);
        table.add(
            "`compare`, nearly equal data",
            self.time(Tolerance::Default, true)?,
            read,
        );
        table.add(
            "the same under `Tolerance::HipTensor`",
            self.time(Tolerance::HipTensor, true)?,
            read,
        );
        baselines.add_to(table, "torch.compile, the largest error alone", read);
        baselines.add_to(table, "torch.testing.assert_close", read);
        let theirs = self.time_hiptensor(&self.result, &self.reference, true, 5)?;
        table.add("hipTensor's method", theirs, read);
        self.measure_bad_data(table, read)
    }

    fn measure_bad_data(&mut self, table: &mut Table, read: f64) -> Result<()> {
        let number = self.number;
        let mut add = |bench: &Self, row| -> Result<()> {
            table.add(row, bench.time(Tolerance::Default, false)?, read);
            Ok(())
        };
        fill(&mut self.result, 12345)?;
        add(self, "`compare`, all wrong")?;
        self.derive_result("drift")?;
        add(self, "`compare`, errors rising with the index")?;
        Fill::value(number(f32::NAN)).on_device(&mut self.result)?;
        add(self, "`compare`, all NaN")?;
        let huge = if T::DATA_TYPE == f16::DATA_TYPE {
            6e4
        } else {
            1e30
        };
        Fill::value(number(huge)).on_device(&mut self.result)?;
        add(self, "`compare`, huge values")?;

        self.derive_result("spoil")?;
        std::mem::swap(&mut self.result, &mut self.reference);
        self.derive_result("spoil")?;
        add(self, "`compare`, all wrong, NaNs scattered in both")?;

        Fill::value(number(2.0)).on_device(&mut self.reference)?;
        self.derive_result("drift")?;
        add(self, "`compare`, errors rising in runs of ties")?;
        Fill::value(number(1.0)).on_device(&mut self.result)?;
        let at_limit = self.time(Tolerance::Relative(0.25), true)?;
        table.add(
            "`compare`, all errors equal to the tolerance",
            at_limit,
            read,
        );
        Ok(())
    }

    fn measure_small(&self, table: &mut Table) -> Result<()> {
        let (a, b) = (self.result.slice(..SMALL)?, self.reference.slice(..SMALL)?);
        let theirs = self.time_hiptensor(&a, &b, true, 501)?;
        let ours = wall_time(501, || {
            assert!(compare(&a, &b, Tolerance::Default)?.passed());
            Ok(())
        })?;
        table.column(T::DATA_TYPE);
        table.add("hipTensor's method", theirs, theirs);
        let no_waits = self.time_hiptensor(&a, &b, false, 501)?;
        table.add(
            "the same without its wait after each launch",
            no_waits,
            theirs,
        );
        table.add("`compare`", ours, theirs);
        Ok(())
    }

    fn measure_fill(&mut self, table: &mut Table) -> Result<()> {
        let (stream, words) = (self.stream.clone(), self.words());
        let mut store = device_time(&stream, || Ok(self.result.zero()?))?;
        for (unroll, shape) in self.shapes() {
            let kernel: Kernel<(Out<T>, u32, u64)> =
                self.module.kernel(&format!("store<{unroll}>"))?;
            store = store.min(device_time(&stream, || {
                // SAFETY: the buffer is `words` long, a whole number of tiles.
                Ok(unsafe {
                    kernel.launch(&stream, shape, (&mut self.result, 0x3c3c_3c3c, words))
                }?)
            })?);
        }
        let ours = device_time(&stream, || Ok(fill(&mut self.result, 1)?))?;
        table.column(T::DATA_TYPE);
        table.add("the fastest plain store or memset", store, store);
        table.add("`fill`", ours, store);
        Ok(())
    }

    /// The whole call by the host's clock, the report and its read-back included.
    fn time(&self, tolerance: Tolerance, passes: bool) -> Result<f64> {
        wall_time(RUNS, || {
            let report = compare(&self.result, &self.reference, tolerance)?;
            assert_eq!(report.passed(), passes, "{report}");
            Ok(())
        })
    }

    fn fastest_read(&self) -> Result<f64> {
        let mut out = self.stream.zeros::<u32>(1)?;
        let mut fastest = f64::INFINITY;
        for (unroll, shape) in self.shapes() {
            let kernel: OverBoth<T, u32> = self.module.kernel(&format!("read_both<{unroll}>"))?;
            fastest = fastest.min(device_time(&self.stream, || {
                let arguments = (&self.result, &self.reference, &mut out, self.words());
                // SAFETY: both buffers are `words` long, a whole number of tiles.
                Ok(unsafe { kernel.launch(&self.stream, shape, arguments) }?)
            })?);
        }
        Ok(fastest)
    }

    fn time_hiptensor(
        &self,
        a: &DeviceSlice<T>,
        b: &DeviceSlice<T>,
        waits: bool,
        runs: usize,
    ) -> Result<f64> {
        let errors: OverBoth<T, f64> = self.module.kernel("errors")?;
        let reduce: Kernel<(Out<f64>, u64, u64)> = self.module.kernel("reduce")?;
        let (stream, len) = (&self.stream, a.len() as u64);
        let expected = compare(a, b, Tolerance::HipTensor)?.max_error();
        let mut scratch = stream.zeros::<f64>(a.len())?;
        let wait = || if waits { stream.synchronize() } else { Ok(()) };
        wall_time(runs, || {
            let shape = Launch::new(len.div_ceil(1024) as u32, 1024);
            // SAFETY: all three buffers have `len` elements.
            unsafe { errors.launch(stream, shape, (a, b, &mut scratch, len)) }?;
            wait()?;
            let mut stride = 1;
            while stride < len {
                let shape = Launch::new(len.div_ceil(1024 * stride) as u32, 512);
                // SAFETY: the kernel stays under `len`.
                unsafe { reduce.launch(stream, shape, (&mut scratch, stride, len)) }?;
                wait()?;
                stride *= 1024;
            }
            let mut largest = [0.0];
            scratch.slice(..1)?.copy_to_host(&mut largest)?;
            assert_eq!(largest, [expected]);
            Ok(())
        })
    }

    fn derive_result(&mut self, name: &str) -> Result<()> {
        let kernel: Kernel<(In<T>, Out<T>, u64)> = self.module.kernel(name)?;
        let len = self.result.len();
        let shape = Launch::new(len.div_ceil(BLOCK) as u32, BLOCK as u32);
        // SAFETY: both buffers have `len` elements.
        Ok(unsafe {
            kernel.launch(
                &self.stream,
                shape,
                (&self.reference, &mut self.result, len as u64),
            )
        }?)
    }

    fn words(&self) -> u64 {
        (self.result.len() * size_of::<T>() / 16) as u64
    }

    /// The launches that the baselines try: a block for each tile, and grids that loop.
    fn shapes(&self) -> Vec<(usize, Launch)> {
        let units = self.stream.device().properties().compute_units as usize;
        let mut shapes = Vec::new();
        for unroll in UNROLLS {
            let tiles = self.words() as usize / (BLOCK * unroll);
            for blocks in [tiles, 4 * units, 8 * units, 64 * units] {
                shapes.push((unroll, Launch::new(blocks.min(tiles) as u32, BLOCK as u32)));
            }
        }
        shapes
    }
}

/// The median time on the device alone, between two events behind other work.
fn device_time(stream: &Stream, mut queue: impl FnMut() -> Result<()>) -> Result<f64> {
    median(RUNS, || {
        queue()?;
        let start = stream.record()?;
        queue()?;
        let end = stream.record()?;
        stream.synchronize()?;
        Ok(end.elapsed_since(&start)?.as_secs_f64() * 1e6)
    })
}
