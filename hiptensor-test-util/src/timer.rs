//! Timing a kernel on the device.

use std::fmt;
use std::time::{Duration, Instant};

use hip_safe::amdgpu_abi::Target;
use hip_safe::{Buffer, Properties, Stream};

/// A warm sample is at least this long, which hides the events' resolution.
const SHORTEST_SAMPLE: f64 = 200e-6;
const MAX_CALLS: f64 = 256.0;
/// A time of 0 would leave rates and ratios without meaning.
const SHORTEST_CALL: f64 = 1e-9;
/// HIP's properties leave out the last level of cache on AMD's GPUs. This is the MI300's.
const LARGEST_INFINITY_CACHE: usize = 256 << 20;
/// A device that takes this long to clear so little, in every try, is no real GPU.
const SLOWEST_PROBE: Duration = Duration::from_millis(1);
const PROBE_BYTES: usize = 256 << 10;
const PROBES: usize = 5;

/// Times work on a stream with events, after a warm-up that lets compilation and clocks settle.
///
/// ```no_run
/// use hiptensor_test_util::{Timer, fill, test_stream};
///
/// let stream = test_stream([])?;
/// let mut buffer = stream.zeros::<f32>(1 << 20)?;
/// let timing = Timer::new().bytes(4 << 20).run(&stream, || fill(&mut buffer, 1))?;
/// println!("{timing}");
/// # Ok::<(), hiptensor_test_util::Error>(())
/// ```
///
/// Each call finds the device's caches cold: before it, the timer clears a buffer of up to 512 MiB. A
/// sample is then one call, and includes the few microseconds that its events take.
/// [`warm_cache`](Self::warm_cache) times calls that follow each other instead.
#[derive(Clone, Copy, Debug)]
#[must_use = "nothing is timed until `run` is called"]
pub struct Timer {
    warm_up: Duration,
    samples: u16,
    is_cold: bool,
    bytes: Option<usize>,
    operations: Option<usize>,
}

/// The time of one call. `Display` gives the median, the quartiles and the rates.
#[derive(Clone, Debug, PartialEq)]
pub struct Timing {
    /// Seconds.
    samples: Samples,
    bytes: Option<usize>,
    operations: Option<usize>,
}

/// The times of two contenders. `Display` gives both, and their ratio.
#[derive(Clone, Debug, PartialEq)]
pub struct TimingPair {
    /// That of the first contender.
    pub first: Timing,
    /// That of the second.
    pub second: Timing,
    ratios: Samples,
}

impl Default for Timer {
    fn default() -> Self {
        Self::new()
    }
}

impl Timer {
    /// A timer with a cold cache, a warm-up of 25 ms and 21 samples.
    pub fn new() -> Self {
        Self {
            warm_up: Duration::from_millis(25),
            samples: 21,
            is_cold: true,
            bytes: None,
            operations: None,
        }
    }

    /// How long to keep the device busy first, after one call that may compile.
    pub fn warm_up(mut self, time: Duration) -> Self {
        self.warm_up = time;
        self
    }

    /// How many samples to take, at least one.
    pub fn samples(mut self, samples: u16) -> Self {
        self.samples = samples.max(1);
        self
    }

    /// The bytes that one call reads and writes.
    pub fn bytes(mut self, bytes: usize) -> Self {
        self.bytes = Some(bytes);
        self
    }

    /// The operations that one call does.
    pub fn operations(mut self, operations: usize) -> Self {
        self.operations = Some(operations);
        self
    }

    /// Leaves the data in the device's cache, as it is for a kernel that follows its producer. A sample
    /// of short work then has several calls, and work that is shorter than its launch is timed at the
    /// rate of launches.
    pub fn warm_cache(mut self) -> Self {
        self.is_cold = false;
        self
    }

    /// Calls `queue` many times. It must put its work on `stream`, and need not wait for it.
    pub fn run<E: From<hip_safe::Error>>(
        &self,
        stream: &Stream,
        mut queue: impl FnMut() -> Result<(), E>,
    ) -> Result<Timing, E> {
        let [samples] = self.measure(stream, [&mut queue])?;
        Ok(self.timing(samples))
    }

    /// As [`run`](Self::run) for two contenders. They alternate, so that a drift of the clocks or
    /// another program's load meets both alike.
    ///
    /// ```no_run
    /// use hiptensor_test_util::{Fill, Timer, test_stream};
    ///
    /// let stream = test_stream([])?;
    /// let (mut a, mut b) = (stream.zeros::<f32>(1 << 20)?, stream.zeros::<f32>(1 << 20)?);
    /// let pair = Timer::new().run_pair(
    ///     &stream,
    ///     || Fill::fast_normal(0.0, 1.0, 1).on_device(&mut a),
    ///     || Fill::normal(0.0, 1.0, 1).on_device(&mut b),
    /// )?;
    /// println!("the first takes {:.2} of the second's time", pair.ratio());
    /// # Ok::<(), hiptensor_test_util::Error>(())
    /// ```
    pub fn run_pair<E: From<hip_safe::Error>>(
        &self,
        stream: &Stream,
        mut first: impl FnMut() -> Result<(), E>,
        mut second: impl FnMut() -> Result<(), E>,
    ) -> Result<TimingPair, E> {
        let [first, second] = self.measure(stream, [&mut first, &mut second])?;
        let ratios = first
            .iter()
            .zip(&second)
            .map(|(first, second)| first / second);
        Ok(TimingPair {
            ratios: Samples::new(ratios.collect()),
            first: self.timing(first),
            second: self.timing(second),
        })
    }

    fn timing(&self, samples: Vec<f64>) -> Timing {
        Timing {
            samples: Samples::new(samples),
            bytes: self.bytes,
            operations: self.operations,
        }
    }

    /// The seconds of one call, for each contender and each round.
    fn measure<E: From<hip_safe::Error>, const N: usize>(
        &self,
        stream: &Stream,
        mut contenders: [&mut dyn FnMut() -> Result<(), E>; N],
    ) -> Result<[Vec<f64>; N], E> {
        // These may compile.
        contenders.iter_mut().try_for_each(|queue| queue())?;
        let mut flush = match self.is_cold {
            true => flush_buffer(stream)?,
            false => None,
        };
        let most_calls = if flush.is_some() { 1.0 } else { MAX_CALLS };

        // Nothing waits between the samples, so that the device stays busy.
        let mut sample = |rounds: usize, calls: [u32; N]| -> Result<[Vec<f64>; N], E> {
            let mut events = Vec::new();
            for round in 0..rounds {
                for index in (round..round + N).map(|position| position % N) {
                    // Work before a sample also keeps the device busy while that is launched.
                    let is_warm = matches!(events.last(), Some(&(last, _, _)) if last == index);
                    match &mut flush {
                        Some(buffer) => buffer.zero()?,
                        None if is_warm => {}
                        None => contenders[index]()?,
                    }
                    let start = stream.record()?;
                    (0..calls[index]).try_for_each(|_| contenders[index]())?;
                    events.push((index, start, stream.record()?));
                }
            }
            stream.synchronize()?;
            let mut seconds = [const { Vec::new() }; N];
            for (index, start, end) in events {
                let elapsed = end.elapsed_since(&start)?.as_secs_f64() / f64::from(calls[index]);
                seconds[index].push(elapsed.max(SHORTEST_CALL));
            }
            Ok(seconds)
        };

        let (start, mut calls) = (Instant::now(), [1; N]);
        loop {
            let enough =
                |seconds: Vec<f64>| (SHORTEST_SAMPLE / seconds[0]).ceil().min(most_calls) as u32;
            calls = sample(1, calls)?.map(enough);
            if start.elapsed() >= self.warm_up {
                return sample(self.samples.into(), calls);
            }
        }
    }
}

/// Memory whose clearing pushes all else out of the device's caches, if it has real ones.
fn flush_buffer(stream: &Stream) -> hip_safe::Result<Option<Buffer<u8>>> {
    let wanted = flush_bytes(stream.device().properties());
    if wanted == 0 {
        return Ok(None);
    }
    // An emulator reports a GPU's caches, and would take minutes to clear that much.
    let mut probe = stream.zeros::<u8>(PROBE_BYTES)?;
    for _ in 0..PROBES {
        let start = stream.record()?;
        probe.zero()?;
        if stream.record()?.elapsed_since(&start)? < SLOWEST_PROBE {
            return stream.zeros(wanted).map(Some);
        }
    }
    Ok(None)
}

/// Several times the cache, as no cache replaces strictly its oldest lines.
fn flush_bytes(properties: &Properties) -> usize {
    let unreported = match properties.target.parse::<Target>() {
        Ok(_) => 2 * LARGEST_INFINITY_CACHE,
        Err(_) => 0,
    };
    (4 * properties.l2_cache_bytes)
        .max(unreported)
        .min(properties.total_memory / 8)
}

impl Timing {
    /// The median time of a call.
    pub fn median(&self) -> Duration {
        Duration::from_secs_f64(self.samples.quantile(0.5))
    }

    /// The times between which the middle half of the samples lie.
    pub fn quartiles(&self) -> [Duration; 2] {
        [0.25, 0.75].map(|share| Duration::from_secs_f64(self.samples.quantile(share)))
    }

    /// The rate at the median, if the timer was told the [`bytes`](Timer::bytes).
    pub fn bytes_per_second(&self) -> Option<f64> {
        self.bytes
            .map(|bytes| bytes as f64 / self.samples.quantile(0.5))
    }

    /// The rate at the median, if the timer was told the [`operations`](Timer::operations).
    pub fn operations_per_second(&self) -> Option<f64> {
        (self.operations).map(|operations| operations as f64 / self.samples.quantile(0.5))
    }
}

impl TimingPair {
    /// The first contender's time over the second's: the median of that ratio in each round.
    pub fn ratio(&self) -> f64 {
        self.ratios.quantile(0.5)
    }

    /// The ratios between which the middle half of the rounds lie. If 1 is between them, neither
    /// contender is clearly the quicker.
    pub fn ratio_quartiles(&self) -> [f64; 2] {
        [0.25, 0.75].map(|share| self.ratios.quantile(share))
    }
}

/// Some numbers, in rising order.
#[derive(Clone, Debug, PartialEq)]
struct Samples(Vec<f64>);

impl Samples {
    fn new(mut numbers: Vec<f64>) -> Self {
        numbers.sort_by(f64::total_cmp);
        Self(numbers)
    }

    fn quantile(&self, share: f64) -> f64 {
        let position = share * (self.0.len() - 1) as f64;
        let [below, above] = [position.floor(), position.ceil()].map(|at| self.0[at as usize]);
        below + (above - below) * position.fract()
    }
}

impl fmt::Display for TimingPair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ratio, [low, high]) = (self.ratio(), self.ratio_quartiles());
        writeln!(f, "first: {}\nsecond: {}", self.first, self.second)?;
        write!(
            f,
            "first / second: {ratio:.3} (quartiles {low:.3} to {high:.3})"
        )
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (median, [low, high]) = (self.median(), self.quartiles());
        write!(f, "{median:.1?} (quartiles {low:.1?} to {high:.1?})")?;
        let rates = [self.bytes_per_second(), self.operations_per_second()];
        for (rate, unit) in rates.into_iter().zip(["B/s", "op/s"]) {
            if let Some(rate) = rate {
                let thousands = (rate.log10() / 3.0).clamp(0.0, 5.0) as usize;
                let prefix = ["", "k", "M", "G", "T", "P"][thousands];
                write!(
                    f,
                    ", {:.2} {prefix}{unit}",
                    rate / 1e3f64.powi(thousands as i32)
                )?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timing_has_its_median_spread_and_rates() {
        let timing = Timing {
            samples: Samples::new(vec![1e-3, 90e-3, 3e-3, 2e-3]),
            bytes: Some(5_000_000),
            operations: Some(10),
        };
        assert_eq!(
            timing.to_string(),
            "2.5ms (quartiles 1.8ms to 24.8ms), 2.00 GB/s, 4.00 kop/s"
        );
    }
}
