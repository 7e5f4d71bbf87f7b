//! Holds expressions of the kernel language against their models in Rust.

use hip_safe::rtc::Compiler;
use hip_safe::{Backend, Launch, Stream};
use hiptensor_test_util::harness::{Test, TestResult};

use crate::support::run;

/// The threads of a block: two wavefronts or more.
pub const BLOCK: usize = 128;

pub type Row = [u32; 3];

/// An expression, and the word that it must give for a row's number.
pub type Case<'a> = (String, Box<dyn Fn(usize) -> u32 + 'a>);

pub trait Word {
    fn word(self) -> u32;
}

impl Word for f32 {
    fn word(self) -> u32 {
        if self.is_nan() {
            0x7fc0_0000
        } else {
            self.to_bits()
        }
    }
}

macro_rules! integer_words {
    ($($integer:ty),*) => {$(
        impl Word for $integer {
            fn word(self) -> u32 {
                self as u32
            }
        }
    )*};
}
integer_words!(bool, u8, u16, i32, u32, i64, u64, usize);

/// Lists cases whose models name the parts of `$inputs(row number)`.
macro_rules! cases {
    ($parts:pat = $inputs:expr; $($expression:expr => $model:expr,)*) => {
        vec![$({
            #[allow(unused_variables, reason = "a model names only the parts that it needs")]
            let model = move |row: usize| {
                let $parts = ($inputs)(row);
                $crate::expressions::Word::word($model)
            };
            (String::from($expression), Box::new(model) as Box<dyn Fn(usize) -> u32>)
        }),*]
    };
}
pub(crate) use cases;

/// Fails with the first wrong row of each case.
pub fn check(stream: &Stream, inputs: &str, rows: &[Row], cases: &[Case<'_>]) -> TestResult {
    let length = 3 + cases.len();
    let store = |(expression, _): &Case<'_>| format!("*results++ = word({expression});");
    let code = Compiler::new(format!("{inputs}\n{}", include_str!("expressions.hip")))
        .define("ROW_LENGTH", length.to_string())
        .define("EXPRESSIONS", cases.iter().map(store).collect::<String>())
        .compile()?;
    let blocks = rows.len().div_ceil(BLOCK);
    let mut words = vec![0; blocks * BLOCK * length];
    for (place, row) in words.chunks_mut(length).zip(rows) {
        place[..3].copy_from_slice(row);
    }
    let launch = Launch::new(blocks as u32, BLOCK as u32);
    let module = stream.device().load(&code)?;
    let words = run(&module, stream, "evaluate", launch, &words)?;
    let mistake = |(column, (expression, model)): (usize, &Case<'_>)| {
        let found = |row: usize| words[row * length + 3 + column];
        let row = (0..rows.len()).find(|&row| found(row) != model(row))?;
        let (inputs, found, expected) = (rows[row], found(row), model(row));
        Some(format!(
            "{expression} gave {found:#x}, not {expected:#x}, in row {row}: {inputs:x?}\n"
        ))
    };
    let mistakes: String = cases.iter().enumerate().filter_map(mistake).collect();
    assert!(mistakes.is_empty(), "{mistakes}");
    Ok(())
}

/// Every pair of the values, with a third that varies.
pub fn pairs_of(values: &[u32]) -> Vec<Row> {
    let count = values.len();
    let row = |i: usize| [i / count, i, i / count * 3 + i * 5].map(|at| values[at % count]);
    (0..count * count).map(row).collect()
}

pub fn not_on_cuda(tests: Vec<Test>, missing: &'static str) -> Vec<Test> {
    let reason = move |_| {
        matches!(hip_safe::backend(), Ok(Backend::Cuda))
            .then(|| format!("the CUDA back end lacks {missing}"))
    };
    tests.into_iter().map(|it| it.ignore_if(reason)).collect()
}

/// For tests of what AMD's headers gained or changed in HIP 7.
pub fn since_hip_7(tests: Vec<Test>) -> Vec<Test> {
    let reason = |_| {
        (matches!(hip_safe::backend(), Ok(Backend::Amd)) && cfg!(not(hip_at_least = "7.0")))
            .then(|| "needs the headers of HIP 7".to_owned())
    };
    tests.into_iter().map(|it| it.ignore_if(reason)).collect()
}
