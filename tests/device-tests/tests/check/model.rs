//! `Check` with no settings catches each planted bug in a model's kernels, and passes each right way.
//!
//! `HIP_TEST_SEEDS` sets the number of seeds, which is 1 otherwise, and `HIP_TEST_FIRST_SEED` the first.

use hip_safe::rtc::Compiler;
use hip_safe::{Launch, Module, Stream};
use hiptensor_test_util::convert::to_f64;
use hiptensor_test_util::harness::{Size, Test, TestResult, size};
use hiptensor_test_util::{
    Attention, Case, CaseResult, Check, DataType, Error, FailureKind, LayerNorm, Precision,
    Reference, RmsNorm, Rotary, Softmax, Tracked, bf16, f16,
};

const EPSILON: f32 = 1e-5;

#[derive(Clone, Copy, PartialEq)]
enum Shows {
    /// It is no bug.
    Never,
    Always,
    In16Bits,
    InF16,
    /// A race, or a read that changes no result.
    UnderChecks,
}
use Shows::*;

struct Subject<'a> {
    stream: &'a Stream,
    module: Module,
    variant: i32,
}

type Body = fn(&Subject<'_>, &Case) -> CaseResult;
type Variants = &'static [(&'static str, Shows)];

#[rustfmt::skip]
fn kernels<T: Precision>() -> [(&'static str, Body, Variants); 7] {[
    ("softmax", softmax::<T>, &[
        ("three_passes", Never), ("online", Never), ("base_two", Never),
        ("maximum_is_not_subtracted", Always), ("maximum_starts_at_zero", Always),
        ("maximum_has_no_loop", Always), ("maximum_drops_its_tail", Always),
        ("maximum_reads_one_too_far", Always), ("sum_is_not_rescaled", Always),
        ("sum_drops_its_tail", Always), ("sum_has_no_loop", Always), ("sum_is_kept_in_16_bits", In16Bits),
        ("reduction_skips_half_the_block", Always), ("no_barrier_before_reuse", UnderChecks),
        ("input_is_scratch", Always), ("padding_is_cleared_past_the_end", Always),
    ]),
    ("rms_norm", rms_norm::<T>, &[
        ("rounds_once", Never), ("rounds_before_the_weight", Never),
        ("no_epsilon", Always), ("epsilon_of_another_model", Always), ("epsilon_outside_the_root", Always),
        ("squares_overflow_f16", InF16), ("mean_counts_padding", Always), ("weight_by_thread", Always),
    ]),
    ("layer_norm", layer_norm::<T>, &[
        ("two_passes", Never), ("one_pass", Never),
        ("variance_is_not_centred", Always), ("variance_is_unbiased", Always), ("bias_before_the_weight", Always),
    ]),
    ("rotary", rotary::<T>, &[
        ("frequency_by_powf", Never), ("frequency_by_powers", Never), ("frequency_by_products", Never), ("tables_in_the_type", Never),
        ("turns_backwards", Always), ("pairs_are_neighbours", Always), ("exponent_is_halved", Always),
        ("position_ignores_the_cache", Always), ("position_counts_from_one", Always),
        ("tokens_and_heads_swapped", Always), ("angle_is_kept_in_16_bits", In16Bits),
    ]),
    ("attention", attention::<T>, &[
        ("all_in_f32", Never), ("flash", Never),
        ("mask_shows_the_next_key", Always), ("mask_ignores_the_cache", Always), ("groups_are_interleaved", Always),
        ("scale_lacks_its_root", Always), ("output_is_not_rescaled", Always),
        ("running_maximum_starts_at_zero", Always), ("masked_values_are_read", Always),
    ]),
    ("matvec_q4", matvec_q4::<T>, &[
        ("scales_each_weight", Never), ("scales_each_group_once", Never),
        ("nibbles_swapped", Always), ("zero_point_of_seven", Always), ("groups_of_64", Always),
        ("scales_of_the_first_row", Always),
    ]),
    ("quantise", quantise::<T>, &[
        ("divides", Never), ("multiplies_by_the_inverse", Never),
        ("truncates", Always), ("maximum_lacks_its_abs", Always), ("zero_rows_are_skipped", Always),
    ]),
]}

pub fn tests() -> Vec<Test> {
    [tests_for::<f32>(), tests_for::<f16>(), tests_for::<bf16>()]
        .into_iter()
        .flatten()
        .collect()
}

fn tests_for<T: Precision>() -> Vec<Test> {
    let names: Vec<_> = (kernels::<T>().iter())
        .flat_map(|kernel| kernel.2)
        .map(|variant| variant.0)
        .collect();
    let source = format!(
        "enum Variant {{ {} }};\n{}",
        names.join(", "),
        include_str!("model.hip")
    );
    let compiler = Compiler::new(source).define("T", T::DATA_TYPE.cpp_name());
    let variants = kernels::<T>()
        .into_iter()
        .flat_map(|(kernel, body, variants)| {
            variants
                .iter()
                .map(move |&(name, shows)| (kernel, body, name, shows))
        });
    let can_show = |shows| match shows {
        In16Bits => T::DATA_TYPE.is_float16(),
        InF16 => T::DATA_TYPE == DataType::F16,
        _ => true,
    };
    let test = |(variant, (kernel, body, name, shows))| {
        let (compiler, kind) = (
            compiler.clone(),
            if shows == Never { "right" } else { "bug" },
        );
        Test::new(
            format!("{kind}::{kernel}::{name}::{}", T::DATA_TYPE),
            move |stream| {
                let module = stream
                    .device()
                    .load(&compiler.compile_for(stream.device())?)?;
                judge(
                    &Subject {
                        stream,
                        module,
                        variant,
                    },
                    body,
                    shows,
                )
            },
        )
        .ignore_if(move |device| {
            (shows == UnderChecks && !device.has_kernel_checks())
                .then(|| "needs kernel checks".into())
        })
        .ignore_for(
            (size() == Size::Small && T::DATA_TYPE != DataType::F16)
                .then_some("one type is enough at the small size"),
        )
    };
    (0..)
        .zip(variants)
        .filter(|(_, variant)| can_show(variant.3))
        .map(test)
        .collect()
}

fn judge(subject: &Subject<'_>, body: Body, shows: Shows) -> TestResult {
    let number = |name, default| std::env::var(name).map_or(Ok(default), |text| text.parse());
    let (first, seeds) = (
        number("HIP_TEST_FIRST_SEED", 0)?,
        number("HIP_TEST_SEEDS", 1)?,
    );
    let mut wrong = Vec::new();
    for seed in first..first + seeds {
        // Under `HIP_CPU_CHECK`, a bug can cost its stream.
        let stream = &subject.stream.device().stream()?;
        let subject = Subject {
            stream,
            module: subject.module.clone(),
            ..*subject
        };
        match (
            Check::new(stream)
                .seed(seed)
                .run(|case| body(&subject, case)),
            shows,
        ) {
            (Ok(()), Never) => {}
            (Err(Error::CheckFailed(failure)), shows)
                if shows != Never && failure.kind() != FailureKind::Error => {}
            (Ok(()), _) => wrong.push(format!("seed {seed} passes")),
            (Err(error), _) => wrong.push(format!("seed {seed}: {error}")),
        }
    }
    assert!(
        wrong.is_empty(),
        "{} of {seeds} seeds went wrong. {}",
        wrong.len(),
        wrong[0]
    );
    Ok(())
}

/// Launches one of the model's kernels.
macro_rules! launch {
    ($subject:ident.$kernel:ident($launch:expr; $($argument:expr),*)) => {{
        let kernel = $subject.module.dynamic_kernel(stringify!($kernel))?;
        let mut call = kernel.call();
        call$(.arg($argument))*.arg($subject.variant);
        // SAFETY: the sizes are those of the tensors. What a planted bug does beyond them stays in
        // their guard bands, and nothing else uses the inputs.
        unsafe { call.launch($subject.stream, $launch) }?;
    }};
}

fn rows_and_columns(case: &Case) -> [usize; 2] {
    [case.size("rows", 1..=3), case.size("n", 1..=3000)]
}

fn softmax<T: Precision>(subject: &Subject<'_>, case: &Case) -> CaseResult {
    let shape @ [rows, n] = rows_and_columns(case);
    let (x, mut y) = (case.input::<T>(&shape)?, case.output::<T>(&shape)?);
    let expected = Softmax::new(&shape)?.of(&x)?;
    launch!(subject.softmax(Launch::with_grid(rows, 64); x.as_ptr(), &mut y, n as i32));
    case.expect(&y, &expected)
}

fn rms_norm<T: Precision>(subject: &Subject<'_>, case: &Case) -> CaseResult {
    let shape @ [rows, n] = rows_and_columns(case);
    let (x, weight, mut y) = (
        case.input::<T>(&shape)?,
        case.input::<T>(&[n])?,
        case.output::<T>(&shape)?,
    );
    launch!(subject.rms_norm(Launch::with_grid(rows, 64); &x, &weight, &mut y, n as i32, EPSILON));
    case.expect(&y, &RmsNorm::new(&shape, EPSILON.into())?.of(&x, &weight)?)
}

fn layer_norm<T: Precision>(subject: &Subject<'_>, case: &Case) -> CaseResult {
    let shape @ [rows, n] = rows_and_columns(case);
    let (x, mut y) = (case.input::<T>(&shape)?, case.output::<T>(&shape)?);
    let (weight, bias) = (case.input::<T>(&[n])?, case.input::<T>(&[n])?);
    launch!(subject.layer_norm(Launch::with_grid(rows, 64); &x, &weight, &bias, &mut y, n as i32, EPSILON));
    case.expect(
        &y,
        &LayerNorm::new(&shape, EPSILON.into())?.of(&x, &weight, &bias)?,
    )
}

fn rotary<T: Precision>(subject: &Subject<'_>, case: &Case) -> CaseResult {
    let [tokens, heads, pairs] = [
        case.size("tokens", 1..=9),
        case.size("heads", 1..=3),
        case.size("pairs", 1..=64),
    ];
    let (first, shape) = (case.size("first", 0..=8000), [tokens, heads, 2 * pairs]);
    let (x, mut y) = (case.input::<T>(&shape)?, case.output::<T>(&shape)?);
    launch!(subject.rotary(Launch::covering(tokens * heads * pairs); &x, &mut y, tokens as i32, heads as i32, pairs as i32, first as i32));
    case.expect(&y, &Rotary::new(&shape)?.first_position(first).of(&x)?)
}

fn attention<T: Precision>(subject: &Subject<'_>, case: &Case) -> CaseResult {
    let [key_heads, group, queries] = [
        case.size("key heads", 1..=2),
        case.size("group", 1..=2),
        case.size("queries", 1..=9),
    ];
    let (keys, d) = (
        queries + case.size("cached", 0..=70),
        case.size("features", 1..=32),
    );
    let (heads, of_keys) = (key_heads * group, [key_heads, keys, d]);
    let (q, mut out) = (
        case.input::<T>(&[heads, queries, d])?,
        case.output::<T>(&[heads, queries, d])?,
    );
    let (k, v) = (case.input::<T>(&of_keys)?, case.input::<T>(&of_keys)?);
    let launch = Launch::with_grid(1, 64);
    launch!(subject.attention(launch; &q, &k, &v, &mut out, heads as i32, group as i32, queries as i32, keys as i32, d as i32));
    case.expect(
        &out,
        &Attention::new(&[heads, queries, d], &of_keys)?
            .causal()
            .of(&q, &k, &v)?,
    )
}

fn matvec_q4<T: Precision>(subject: &Subject<'_>, case: &Case) -> CaseResult {
    let [rows, groups] = [case.size("rows", 1..=3), case.size("groups", 1..=70)];
    let (weights, scales) = (
        case.input::<u8>(&[rows, groups * 16])?,
        case.input::<T>(&[rows, groups])?,
    );
    let (x, mut y) = (case.input::<T>(&[groups * 32])?, case.output::<T>(&[rows])?);
    launch!(subject.matvec_q4(Launch::with_grid(rows, 64); &weights, &scales, &x, &mut y, groups as i32));

    let (weights, scales, x) = (weights.to_vec()?, scales.to_vec()?, x.to_vec()?);
    let term = |at: usize| {
        let level = i32::from(weights[at / 2] >> (at % 2 * 4) & 15) - 8;
        Tracked::new(level) * Tracked::new(scales[at / 32]) * Tracked::new(x[at % x.len()])
    };
    case.expect(
        &y,
        &Reference::from_fn(&[rows], |row| {
            (row * x.len()..).take(x.len()).map(term).sum::<Tracked>()
        })?,
    )
}

fn quantise<T: Precision>(subject: &Subject<'_>, case: &Case) -> CaseResult {
    let shape @ [rows, n] = rows_and_columns(case);
    let (x, mut codes, mut scales) = (
        case.input::<T>(&shape)?,
        case.output::<i8>(&shape)?,
        case.output::<f32>(&[rows])?,
    );
    launch!(subject.quantise(Launch::with_grid(rows, 64); &x, &mut codes, &mut scales, n as i32));

    let x: Vec<_> = x.to_vec()?.into_iter().map(Tracked::new).collect();
    let largest = |row: &[Tracked]| {
        row.iter()
            .fold(1e-30f64, |largest, x| largest.max(x.value().abs()))
    };
    let expected: Vec<_> = x
        .chunks(n)
        .map(|row| Tracked::new(largest(row)) / 127.0)
        .collect();
    case.expect(&scales, &Reference::from_fn(&[rows], |row| expected[row])?)?;
    let codes: Vec<_> = codes.to_vec()?.into_iter().map(to_f64).collect();
    case.expect(
        &codes,
        &Reference::from_fn(&shape, |at| (x[at] / expected[at / n]).round())?,
    )
}
