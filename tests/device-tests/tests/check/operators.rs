//! The device's own functions, quick ones too, stay within the errors that `Tracked` allows them.

use hip_safe::rtc::Compiler;
use hip_safe::{Launch, Stream};
use hiptensor_test_util::harness::{Size, Test, TestResult, size};
use hiptensor_test_util::{
    Comparison, Elementwise, Fill, Operator, Precision, Reference, TensorDescriptor, Tolerance,
    Tracked,
};

type Formula = fn(Tracked) -> Tracked;

const QUICK: [(&str, Formula); 12] = [
    ("__expf(x)", Tracked::exp),
    ("exp2f(x)", Tracked::exp2),
    ("__logf(x)", Tracked::ln),
    ("__log2f(x)", Tracked::log2),
    ("__sinf(x)", Tracked::sin),
    ("__cosf(x)", Tracked::cos),
    ("rsqrtf(x)", Tracked::rsqrt),
    ("__fdividef(3, x)", |x| 3.0 / x),
    ("powf(10000, x / 64)", |x| {
        Tracked::new(10_000).powf(x / 64.0)
    }),
    ("1 - 2 / (__expf(2 * x) + 1)", Tracked::tanh),
    ("0.5f * x * (1 + erff(x * 0.70710678f))", Tracked::gelu),
    (
        "0.5f * x * (1 + tanhf(0.79788456f * x * (1 + 0.044715f * x * x)))",
        Tracked::gelu_tanh,
    ),
];

pub fn tests() -> Vec<Test> {
    vec![
        Test::new("hiptensors::f32", hiptensors::<f32>),
        Test::new("hiptensors::f64", hiptensors::<f64>),
        Test::new("quick_functions", quick_functions),
    ]
}

/// The inputs, and each expression of them.
type Evaluated<T> = (Vec<T>, Vec<Vec<T>>);

fn evaluate<T: Precision>(
    stream: &Stream,
    expressions: &[String],
) -> Result<Evaluated<T>, Box<dyn std::error::Error>> {
    let len = if size() == Size::Small { 256 } else { 4096 };
    let mut x = vec![T::zeroed(); len];
    for (part, deviation) in x.chunks_mut(len / 4).zip([0.01, 0.5, 2.0, 15.0]) {
        Fill::fast_normal(0.0, deviation, 1).on_host(part)?;
    }
    let stores: String = (expressions.iter().enumerate())
        .map(|(row, text)| format!("y[{row} * {len} + i] = {text};\n"))
        .collect();
    let source = format!(
        r#"extern "C" __global__ void k(const T* in, T* y) {{
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            const T x = in[i];
            {stores}
        }}"#
    );
    let code = Compiler::new(source)
        .define("T", T::DATA_TYPE.cpp_name())
        .compile_for(stream.device())?;
    let kernel = stream.device().load(&code)?.dynamic_kernel("k")?;
    let (input, mut y) = (
        stream.upload(&x)?,
        stream.zeros::<T>(len * expressions.len())?,
    );
    // SAFETY: there is a thread for each input, and a row for each expression.
    unsafe {
        kernel
            .call()
            .arg(&input)
            .arg(&mut y)
            .launch(stream, Launch::with_grid(len / 64, 64))
    }?;
    Ok((x, y.to_vec()?.chunks(len).map(<[T]>::to_vec).collect()))
}

#[track_caller]
fn assert_within<T: Precision>(name: &str, y: &[T], expected: &Reference<f64>) -> TestResult {
    let report = expected.compare_host(
        y,
        Comparison::new(Tolerance::Default).accept_matching_non_finite(),
    )?;
    assert!(report.passed() && !report.is_weak(), "{name} {report}");
    Ok(())
}

fn hiptensors<T: Precision>(stream: &Stream) -> TestResult {
    let expression = |operator: &Operator| match operator {
        Operator::Identity | Operator::Conj => "x".into(),
        Operator::Relu => "x > 0 ? x : 0".into(),
        Operator::Rcp => "1 / x".into(),
        Operator::Sigmoid => "1 / (1 + exp(-x))".into(),
        Operator::Abs => "fabs(x)".into(),
        Operator::Neg => "-x".into(),
        other => format!("{other:?}(x)").to_lowercase(),
    };
    let expressions: Vec<_> = Operator::ALL.iter().map(expression).collect();
    assert_eq!(expressions.len(), 24);
    let (x, results) = evaluate::<T>(stream, &expressions)?;
    let tensor = TensorDescriptor::new(&[x.len()])?;
    for ((&operator, name), y) in Operator::ALL.iter().zip(&expressions).zip(results) {
        let operation = Elementwise::new("i->i", &[&tensor], &tensor)?.input(0, 1.0, operator);
        assert_within(name, &y, &operation.of(&[&x])?)?;
    }
    Ok(())
}

fn quick_functions(stream: &Stream) -> TestResult {
    let (x, results) = evaluate::<f32>(stream, &QUICK.map(|(text, _)| text.to_owned()))?;
    for ((name, formula), y) in QUICK.into_iter().zip(results) {
        assert_within(
            name,
            &y,
            &Reference::from_fn(&[x.len()], |at| formula(Tracked::new(x[at])))?,
        )?;
    }
    Ok(())
}
