//! On seeded random shapes and strides, references equal plain loops, and the device equals the host.

use std::collections::HashMap;

use fastrand::Rng;
use hip_safe::{Buffer, Stream};
use hiptensor_test_util::convert::{from_complex, to_complex, to_f64};
use hiptensor_test_util::harness::{Size, Test, TestResult, size, tests};
use hiptensor_test_util::{
    Comparable, Complex, Contractible, Contraction, Element, Error, Fill, Floating, Permutation,
    Reduce, Reduction, Reference, TensorDescriptor, Tolerance, assert_close, bf16, f8e4m3fn,
    f8e5m2fnuz, f16,
};

use crate::number::Number;
use crate::tensors::{offset, random_layout};
use crate::{Result, assert_same_bits, for_types};

type Exact = Complex<f64>;

pub fn tests() -> Vec<Test> {
    let mut all = tests![
        special_values_agree,
        other_streams_and_captures,
        every_shape_of_tile_agrees,
        a_large_product_uses_the_norms_of_even_lines,
        integers_are_exact,
        eight_bit_floats_mix,
        equal_terms_agree
    ];
    all.extend(for_types!(contractions: f32, f8e4m3fn, Complex<bf16>, Complex<f64>));
    all.extend(for_types!(reductions: f16, f64, Complex<f32>));
    all.extend(for_types!(permutations: f16, Complex<f32>));
    all
}

/// A tensor with random strides and values, and NaN as its padding.
struct Tensor<T: Floating> {
    labels: &'static str,
    shape: TensorDescriptor,
    host: Vec<T>,
    device: Buffer<T>,
}

/// The labels of a random case, and their lengths.
struct Case {
    rng: Rng,
    lengths: HashMap<char, usize>,
}

impl Case {
    /// Capital letters are long enough to fill a tile, and `z` to be cut into chunks.
    fn new(seed: u64, labels: &str) -> Self {
        let mut rng = Rng::with_seed(seed);
        let letters: Vec<_> = labels.chars().filter(|it| it.is_alphabetic()).collect();
        let length = |&letter: &char| {
            let choices = match letter {
                'z' => 513..700,
                'M' if size() > Size::Small => 12..80,
                'A'..='Z' => 12..20,
                _ if letters.len() > 20 => 1..3,
                _ => 1..5,
            };
            (letter, rng.usize(choices))
        };
        let lengths = letters.iter().map(length).collect();
        Self { rng, lengths }
    }

    fn tensor<T: Floating>(&mut self, stream: &Stream, labels: &'static str) -> Result<Tensor<T>> {
        let lengths: Vec<_> = labels.chars().map(|label| self.lengths[&label]).collect();
        let shape = random_layout(&mut self.rng, &lengths);
        let mut host = vec![T::of(f64::NAN); shape.span()];
        let fill = Fill::fast_normal(0.2, 1.0, self.rng.u64(..));
        fill.tensor(&shape).on_host(&mut host)?;
        let device = stream.upload(&host)?;
        Ok(Tensor {
            labels,
            shape,
            host,
            device,
        })
    }

    fn factor<T: Floating>(&mut self) -> Exact {
        let factors = [
            Exact::ZERO,
            Exact::ONE,
            Exact::new(-0.7, 0.0),
            Exact::new(0.3, 1.1),
        ];
        factors[self.rng.usize(..3 + usize::from(T::DATA_TYPE.is_complex()))]
    }

    /// Visits every combination of coordinates.
    fn for_each(&self, mut visit: impl FnMut(&[usize; 128])) {
        let lengths: Vec<_> = self
            .lengths
            .iter()
            .map(|(&label, &n)| (label as usize, n))
            .collect();
        for mut rest in 0..self.lengths.values().product() {
            let mut at = [0; 128];
            for &(label, length) in &lengths {
                (at[label], rest) = (rest % length, rest / length);
            }
            visit(&at);
        }
    }
}

impl<T: Floating> Tensor<T> {
    fn offset(&self, at: &[usize; 128]) -> usize {
        let modes = self.labels.bytes().zip(self.shape.strides());
        modes
            .map(|(label, stride)| at[usize::from(label)] * stride)
            .sum()
    }

    fn get(&self, at: &[usize; 128]) -> Exact {
        to_complex(self.host[self.offset(at)])
    }
}

fn seeds(patterns: usize) -> std::ops::Range<u64> {
    let rounds = match size() {
        Size::Small => 1,
        Size::Normal => 2,
        Size::Huge => 12,
    };
    0..(rounds * patterns) as u64
}

/// `plain` has the operation's value at each offset of `d`.
fn check<T: Floating + Comparable<T::Wide>>(
    [on_host, on_device]: [Reference<T::Wide>; 2],
    (alpha, plain): (Exact, Vec<Exact>),
    (beta, c): (Exact, &Tensor<T>),
    mut d: Tensor<T>,
) -> TestResult {
    let values = on_host.to_vec()?;
    assert_same_bits(&on_device.to_vec()?, &values);
    assert_same_bits(&on_device.bounds()?, &on_host.bounds()?);
    for (index, &value) in values.iter().enumerate() {
        let at = on_host.tensor().coordinates(index).unwrap();
        let addend = to_complex(c.host[offset(&c.shape, &at)]);
        let expected = alpha * plain[offset(&d.shape, &at)] + beta * addend;
        let distance = (to_complex(value) - expected).norm();
        assert!(
            distance <= 1e-11 * (1.0 + expected.norm()),
            "{value:?} at {at:?}, not {expected}"
        );
        d.host[offset(&d.shape, &at)] = from_complex(to_complex(value));
    }

    d.host[d.shape.span() - 1] = T::of(-400.0);
    d.device.copy_from_host(&d.host)?;
    let report = on_host.compare_host(&d.host, Tolerance::Default)?;
    assert_eq!(
        (report.mismatches(), report.worst_index()),
        (1, Some(values.len() - 1)),
        "{report}"
    );
    assert_eq!(on_device.compare(&d.device, Tolerance::Default)?, report);
    assert_eq!(on_device.compare_host(&d.host, Tolerance::Default)?, report);
    assert_eq!(on_host.compare(&d.device, Tolerance::Default)?, report);
    Ok(())
}

fn contractions<T: Floating + Comparable<T::Wide>>(stream: &Stream) -> TestResult {
    let patterns = [
        ["MK", "KN", "MN"],
        ["bMKa", "NabK", "NbM"],
        ["Az", "zN", "NA"],
        ["mnhk", "uvhk", "mnuv"],
        ["z", "z", ""],
        ["zkm", "kz", "m"],
        ["m", "n", "mn"],
        ["iijx", "yjk", "ki"],
        ["abcdefghijkl", "lkjihgmnopqr", "ambncodpeqfr"],
    ];
    for seed in seeds(patterns.len()) {
        let [a, b, d] = patterns[seed as usize % patterns.len()];
        let labels = format!("{a},{b}->{d}");
        let mut case = Case::new(seed, &labels);
        let [a, b, c, d] = [a, b, d, d].map(|labels| case.tensor::<T>(stream, labels));
        let (a, b, c, d) = (a?, b?, c?, d?);
        let (alpha, beta) = (case.factor::<T>() + 0.5, case.factor::<T>());
        let mut plain = vec![Exact::ZERO; d.shape.span()];
        case.for_each(|at| plain[d.offset(at)] += a.get(at) * b.get(at));

        let how = Contraction::new(&labels, &a.shape, &b.shape, &d.shape)?;
        let how = how.alpha(alpha).addend(&c.shape);
        let references = [
            how.on_host_adding(&a.host, &b.host, beta, &c.host)?,
            how.on_device_adding(&a.device, &b.device, beta, &c.device)?,
        ];
        check(references, (alpha, plain), (beta, &c), d)?;
    }
    Ok(())
}

fn reductions<T: Floating + Comparable<T::Wide>>(stream: &Stream) -> TestResult {
    type Combine = fn(Exact, Exact) -> Exact;
    let operations: [(Reduce, f64, Combine); 4] = [
        (Reduce::Sum, 0.0, |a, b| a + b),
        (Reduce::Product, 1.0, |a, b| a * b),
        (Reduce::Min, f64::INFINITY, |a, b| a.re.min(b.re).into()),
        (Reduce::Max, f64::NEG_INFINITY, |a, b| a.re.max(b.re).into()),
    ];
    let operations = &operations[..if T::DATA_TYPE.is_complex() { 2 } else { 4 }];
    let patterns = [
        ["Mn", "M"],
        ["abc", ""],
        ["azb", "ba"],
        ["AzB", "B"],
        ["ab", "ba"],
        ["AB", "BA"],
        ["abcdefghijkl", "kbjdfahcg"],
    ];
    for seed in seeds(patterns.len() * operations.len()) {
        let (reduce, start, combine) = operations[seed as usize % operations.len()];
        let [a, d] = patterns[seed as usize % patterns.len()];
        let labels = format!("{a}->{d}");
        let mut case = Case::new(seed, &labels);
        let [a, c, d] = [a, d, d].map(|labels| case.tensor::<T>(stream, labels));
        let (mut a, c, d) = (a?, c?, d?);
        if reduce == Reduce::Product {
            // Factors near 1 keep a long product in range.
            a.host
                .iter_mut()
                .for_each(|it| *it = from_complex(to_complex(*it) / 64.0 - 1.0));
            a.device.copy_from_host(&a.host)?;
        }
        let (alpha, beta) = (case.factor::<T>() + 0.5, case.factor::<T>());
        let mut plain = vec![Exact::from(start); d.shape.span()];
        case.for_each(|at| plain[d.offset(at)] = combine(plain[d.offset(at)], a.get(at)));

        let how = Reduction::new(reduce, &labels, &a.shape, &d.shape)?;
        let how = how.alpha(alpha).addend(&c.shape);
        let references = [
            how.on_host_adding(&a.host, beta, &c.host)?,
            how.on_device_adding(&a.device, beta, &c.device)?,
        ];
        check(references, (alpha, plain), (beta, &c), d)?;
    }
    Ok(())
}

fn permutations<T: Floating + Comparable<T::Wide>>(stream: &Stream) -> TestResult {
    let patterns = [
        ["MN", "NM"],
        ["nChw", "nhwC"],
        ["abcdefghijkl", "lkbjdfahcgei"],
    ];
    for seed in seeds(patterns.len()) {
        let [a, d] = patterns[seed as usize % patterns.len()];
        let labels = format!("{a}->{d}");
        let mut case = Case::new(seed, &labels);
        let [a, c, d] = [a, d, d].map(|labels| case.tensor::<T>(stream, labels));
        let (a, c, d, alpha) = (a?, c?, d?, case.factor::<T>());
        let mut plain = vec![Exact::ZERO; d.shape.span()];
        case.for_each(|at| plain[d.offset(at)] = a.get(at));

        let how = Permutation::new(&labels, &a.shape, &d.shape)?.alpha(alpha);
        let references = [how.on_host(&a.host)?, how.on_device(&a.device)?];
        check(references, (alpha, plain), (Exact::ZERO, &c), d)?;
    }
    Ok(())
}

/// The reference on the host, after checking that the device has the same bits.
fn agreed_product<A: Contractible, B: Contractible<Sum = A::Sum>>(
    stream: &Stream,
    how: &Contraction,
    a: &[A],
    b: &[B],
) -> Result<Reference<A::Sum>> {
    let on_host = how.on_host(a, b)?;
    let on_device = how.on_device(&stream.upload(a)?, &stream.upload(b)?)?;
    assert_same_bits(&on_device.to_vec()?, &on_host.to_vec()?);
    assert_same_bits(&on_device.bounds()?, &on_host.bounds()?);
    Ok(on_host)
}

fn product_of_rows([m, n, k]: [usize; 3]) -> Result<Contraction> {
    let [a, b, d] = [[m, k], [n, k], [m, n]].map(|lengths| TensorDescriptor::row_major(&lengths));
    Ok(Contraction::new("mk,nk->mn", &a?, &b?, &d?)?)
}

/// The same product in a plain loop.
fn plain_product<A: Element, B: Element>(a: &[A], b: &[B], k: usize) -> Vec<f64> {
    let dot = |a: &[A], b: &[B]| a.iter().zip(b).map(|(&a, &b)| to_f64(a) * to_f64(b)).sum();
    let rows = a.chunks(k);
    (rows.flat_map(|a| b.chunks(k).map(move |b| dot(a, b)))).collect()
}

fn normal<T: Floating>(len: usize, seed: u64) -> Result<Vec<T>> {
    let mut values = vec![T::zeroed(); len];
    Fill::fast_normal(0.0, 1.0, seed).on_host(&mut values)?;
    Ok(values)
}

fn every_shape_of_tile_agrees(stream: &Stream) -> TestResult {
    // A large tile is chosen only where there is one for each compute unit.
    let units = stream.device().properties().compute_units as usize;
    let (long, k) = (64 * units - 3, 11);
    for [m, n] in [[15, 13], [9, long], [long, 9], [long, 61], [131, 133]] {
        let (a, b) = (normal::<f32>(m * k, 1)?, normal::<f32>(n * k, 2)?);
        let reference = agreed_product(stream, &product_of_rows([m, n, k])?, &a, &b)?;
        // A product of two f32 is exact in f64, and the order is the same.
        assert_same_bits(&reference.to_vec()?, &plain_product(&a, &b, k));
    }
    Ok(())
}

fn a_large_product_uses_the_norms_of_even_lines(stream: &Stream) -> TestResult {
    // The second has several chunks, and the third takes the plain kernel.
    let shapes = [[256, 257, 256], [256, 257, 1100], [400, 420, 100]];
    let shapes = &shapes[..if size() == Size::Huge { 3 } else { 1 }];
    (shapes.iter()).try_for_each(|&shape| check_norms(stream, shape))
}

fn check_norms(stream: &Stream, [m, n, k]: [usize; 3]) -> TestResult {
    let (mut a, mut b) = (normal::<f32>(m * k, 1)?, normal::<f32>(n * k, 2)?);
    // The norm of the first row is all in a factor that meets only zeros.
    a[0] = 1e20;
    b.iter_mut().step_by(k).for_each(|first| *first = 0.0);
    a[200 * k..][..k].fill(0.0);
    let large = agreed_product(stream, &product_of_rows([m, n, k])?, &a, &b)?;
    let (values, bounds) = (large.to_vec()?, large.bounds()?);
    for (row, ratios) in [
        (0, 0.99..1.01),
        (1, 1.1..2.0),
        (200, 0.99..1.01),
        (255, 1.1..2.0),
    ] {
        let small = product_of_rows([1, n, k])?.on_host(&a[row * k..], &b)?;
        let report = small.compare_host(&values[row * n..][..n], Tolerance::Relative(1e-12))?;
        assert!(report.passed(), "{report}");
        let ratio =
            bounds[row * n..][..n].iter().sum::<f64>() / small.bounds()?.iter().sum::<f64>();
        assert!(ratios.contains(&ratio), "row {row}: {ratio}");
    }
    Ok(())
}

fn integers_are_exact(stream: &Stream) -> TestResult {
    let mut rng = Rng::with_seed(1);
    for [m, n, k] in [[13, 17, 1100], [3, 1, 5000]] {
        let a = Vec::from_iter((0..m * k).map(|_| rng.i8(100..)));
        let b = Vec::from_iter((0..n * k).map(|_| rng.u8(100..)));
        let c = Vec::from_iter((0..m * n).map(|_| rng.i32(..)));
        let sums = plain_product(&a, &b, k);
        let scaled = |(&sum, &c): (&f64, &i32)| (-301 * sum as i64 + 3 * i64::from(c)) as i32;
        let mut result = Vec::from_iter(sums.iter().zip(&c).map(scaled));

        let how = product_of_rows([m, n, k])?.alpha(-301.0);
        let uploaded = (stream.upload(&a)?, stream.upload(&b)?, stream.upload(&c)?);
        let references = [
            how.on_host_adding(&a, &b, 3.0, &c)?,
            how.on_device_adding(&uploaded.0, &uploaded.1, 3.0, &uploaded.2)?,
        ];
        for reference in &references {
            assert_close!(stream.upload(&result)?, reference);
        }
        result[2] ^= 1;
        for reference in &references {
            let report = reference.compare(&stream.upload(&result)?, Tolerance::Default)?;
            assert_eq!((report.mismatches(), report.worst_index()), (1, Some(2)));
            assert_eq!(reference.compare_host(&result, Tolerance::Default)?, report);
        }
    }
    Ok(())
}

fn eight_bit_floats_mix(stream: &Stream) -> TestResult {
    let [m, n, k] = [9, 10, 300];
    let (a, b) = (
        normal::<f8e4m3fn>(m * k, 1)?,
        normal::<f8e5m2fnuz>(n * k, 2)?,
    );
    let reference = agreed_product(stream, &product_of_rows([m, n, k])?.alpha(0.25), &a, &b)?;
    let result = |scale: f64| {
        let sums = plain_product(&a, &b, k).into_iter();
        Vec::from_iter(sums.map(|sum| bf16::from_f64(sum * scale)))
    };
    assert_close!(result(0.25), reference);
    assert!(!(reference.compare_host(&result(0.253), Tolerance::Default)?).passed());
    Ok(())
}

fn equal_terms_agree(stream: &Stream) -> TestResult {
    // In tiles and in lanes, each with one chunk and with several.
    for [m, n, k] in [[8, 8, 500], [8, 8, 1500], [2, 1, 1500], [2, 1, 40_000]] {
        let (mut a, b) = (vec![0.1f32; m * k], vec![0.7f32; n * k]);
        a[k - 1] = 0.11;
        let bounds = agreed_product(stream, &product_of_rows([m, n, k])?, &a, &b)?.bounds()?;
        assert!(bounds[n] > 1.5 * bounds[0], "{bounds:?}");
    }
    Ok(())
}

fn special_values_agree(stream: &Stream) -> TestResult {
    let (nan, inf) = (f64::NAN, f64::INFINITY);
    let values = [1.0, nan, 3.0, inf, -inf, 2.0, -0.0, -0.0, -0.0];
    let rows = TensorDescriptor::new(&[3])?;
    for (reduce, length, expected) in [
        (Reduce::Sum, 3, [nan, nan, -0.0]),
        (Reduce::Product, 3, [nan, -inf, -0.0]),
        (Reduce::Min, 3, [nan, -inf, -0.0]),
        (Reduce::Max, 3, [nan, inf, -0.0]),
        (Reduce::Sum, 0, [-0.0; 3]),
        (Reduce::Product, 0, [1.0; 3]),
        (Reduce::Min, 0, [inf; 3]),
    ] {
        let how = Reduction::new(
            reduce,
            "mn->m",
            &TensorDescriptor::row_major(&[3, length])?,
            &rows,
        )?;
        // As in BLAS, a beta of 0 ignores a NaN in C.
        assert_same_bits(
            &how.on_host_adding(&values, 0.0, &[nan; 3])?.to_vec()?,
            &expected,
        );
        assert_same_bits(
            &how.on_device(&stream.upload(&values)?)?.to_vec()?,
            &expected,
        );
    }
    let extreme = [
        Exact::new(1e308, 0.0),
        Exact::new(inf, 1.0),
        Exact::new(nan, 1.0),
    ];
    let copy = Permutation::new("m->m", &rows, &rows)?;
    for reference in [
        copy.on_host(&extreme)?,
        copy.on_device(&stream.upload(&extreme)?)?,
    ] {
        assert_eq!(reference.bounds()?, [Exact::ZERO; 3]);
    }
    let hollow = TensorDescriptor::with_strides(&[3, 0], &[usize::MAX, 1])?;
    let sums = Reduction::new(Reduce::Sum, "mn->m", &hollow, &rows)?.on_host::<f32>(&[])?;
    assert_eq!(sums.to_vec()?, [0.0; 3]);
    let none = TensorDescriptor::new(&[0, 5])?;
    let empty = Permutation::new("ab->ab", &none, &none)?.on_device(&stream.zeros::<f32>(0)?)?;
    assert_eq!(
        empty
            .compare_host::<f32>(&[], Tolerance::Default)?
            .compared(),
        0
    );
    Ok(())
}

fn other_streams_and_captures(stream: &Stream) -> TestResult {
    let (vector, scalar) = (
        TensorDescriptor::new(&[20_000])?,
        TensorDescriptor::new(&[])?,
    );
    let dot = Contraction::new("k,k->", &vector, &vector, &scalar)?;
    let a = stream.upload(&[2f32; 20_000])?;
    let mut b = stream.device().stream()?.zeros::<f32>(20_000)?;
    (0..20u8).try_for_each(|value| Fill::value(value.into()).on_device(&mut b))?;
    assert_close!([760_000f32], dot.on_device(&a, &b)?, Tolerance::Exact);

    let matrix = TensorDescriptor::new(&[100; 2])?;
    let product = Contraction::new("mk,kn->mn", &matrix, &matrix, &matrix)?;
    let mut c = stream.device().stream()?.upload(&[1f32; 10_000])?;
    let reference = product.on_device_adding(&a, &b, 1f32, &c)?;
    b.zero()?;
    c.zero()?;
    assert_close!([3801f32; 10_000], reference, Tolerance::Exact);

    let outcome = stream.capture(|| dot.on_device(&a, &a).map(drop));
    assert!(matches!(outcome, Err(Error::InvalidOperation(_))));
    Ok(())
}
