//! `hip/hip_complex.h`, on values whose products are exact, so that fusing changes nothing.

use hip_safe::Stream;
use hiptensor_test_util::harness::{Test, TestResult, tests};
use num_complex::Complex32;

use crate::expressions::{cases, check, not_on_cuda, pairs_of};

pub fn tests() -> Vec<Test> {
    not_on_cuda(tests![both_precisions_compute], "hip_complex.h")
}

const INPUTS: &str = "#include <hip/hip_complex.h>
struct Inputs {
    hipComplex pf, qf;
    hipDoubleComplex p, q;
    __device__ Inputs(const unsigned* row)
        : pf(make_hipComplex(row[0], row[1])), qf(hipComplexDoubleToFloat(make_hipDoubleComplex(row[2], -(int)row[0]))),
          p(hipComplexFloatToDouble(pf)), q(make_hipDoubleComplex(row[2], -(int)row[0])) {}
};";

fn both_precisions_compute(stream: &Stream) -> TestResult {
    let rows = &pairs_of(&[1, 2, 5, 7, 12]);
    let inputs = |row: usize| {
        let [a, b, c] = rows[row].map(|it| it as f32);
        (Complex32::new(a, b), Complex32::new(c, -a))
    };
    let mut all = Vec::new();
    for f in ["f", ""] {
        all.extend(cases! { (p, _) = inputs;
            format!("(float)hipCsqabs{f}(p{f})") => p.norm_sqr(),
            format!("(int)(hipCabs{f}(p{f}) * 64 + 0.5f)") => (p.norm() * 64.0).round() as i32,
        });
        for name in ["real", "imag"] {
            let part = move |z: Complex32| if name == "real" { z.re } else { z.im };
            let of = |call: &str| format!("(float)hipC{name}{f}({})", call.replace('#', f));
            all.extend(cases! { (p, q) = inputs;
                of("hipConj#(p#)") => part(p.conj()),
                of("hipCadd#(p#, q#)") => part(p + q),
                of("hipCsub#(p#, q#)") => part(p - q),
                of("hipCmul#(p#, q#)") => part(p * q),
                of("hipCdiv#(p#, q#)") => part(p / q),
                of("hipCfma#(p#, q#, p#)") => part(p * q + p),
            });
        }
    }
    check(stream, INPUTS, rows, &all)
}
