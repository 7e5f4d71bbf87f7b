//! A product in some layout, and its check against a reference.

use hip_libs::blas::Matrix;
use hip_libs::blas::linear::{Activation, Epilogue};
use hip_safe::{DeviceSlice, Stream};
use hiptensor_test_util::Element;
use hiptensor_test_util::convert::{from_f64, to_f64};

/// Every type holds it. Gaps hold it before and after, and a result before.
const GAP: f64 = 96.0;

#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// The rows and columns of the result, and the inner size.
    pub sizes: [usize; 3],
    /// Of a, b and c.
    pub is_row_major: [bool; 3],
    /// The elements after each stored line.
    pub padding: usize,
    /// The elements before a, b, c and the bias in their buffers.
    pub offsets: [usize; 4],
    /// Of a, b and c.
    pub counts: [usize; 3],
    pub has_bias: bool,
    pub activation: Option<Activation>,
    /// The product of the scales that the call applies.
    pub scale: f64,
}

/// The layout that every library has kernels for.
pub const USUAL: Case = Case {
    sizes: [16, 32, 48],
    is_row_major: [true, false, true],
    padding: 0,
    offsets: [0; 4],
    counts: [1; 3],
    has_bias: false,
    activation: None,
    scale: 1.0,
};

pub type Inputs<'a, A, B> = (Matrix<&'a DeviceSlice<A>>, Matrix<&'a DeviceSlice<B>>);

impl Case {
    fn shape(&self, operand: usize) -> [usize; 2] {
        let [m, n, k] = self.sizes;
        [[m, k], [k, n], [m, n]][operand]
    }

    /// The stride between stored lines, and their number.
    fn lines(&self, operand: usize) -> (usize, usize) {
        let [rows, columns] = self.shape(operand);
        match self.is_row_major[operand] {
            true => (columns + self.padding, rows),
            false => (rows + self.padding, columns),
        }
    }

    fn index(&self, operand: usize, [matrix, row, column]: [usize; 3]) -> usize {
        let (stride, lines) = self.lines(operand);
        let (line, at) = if self.is_row_major[operand] {
            (row, column)
        } else {
            (column, row)
        };
        self.offsets[operand] + (matrix % self.counts[operand] * lines + line) * stride + at
    }

    fn places(&self, operand: usize) -> impl Iterator<Item = [usize; 3]> {
        let [rows, columns] = self.shape(operand);
        (0..self.counts[operand] * rows * columns)
            .map(move |at| [at / (rows * columns), at / columns % rows, at % columns])
    }

    /// The contents of an operand's buffer.
    fn contents(&self, operand: usize, mut value: impl FnMut() -> f64) -> Vec<f64> {
        let (stride, lines) = self.lines(operand);
        let mut all = vec![GAP; self.offsets[operand] + self.counts[operand] * lines * stride];
        self.places(operand)
            .for_each(|at| all[self.index(operand, at)] = value());
        all
    }

    fn matrix<M>(&self, operand: usize, memory: M) -> Matrix<M> {
        let [rows, columns] = self.shape(operand);
        let matrix = match self.is_row_major[operand] {
            true => Matrix::row_major(memory, rows, columns),
            false => Matrix::column_major(memory, rows, columns),
        };
        matrix
            .stride(self.lines(operand).0)
            .batch(self.counts[operand])
    }

    /// Gives `multiply` the operands, and panics unless its result is right and the gaps are untouched.
    pub fn check<A: Element, B: Element, U: Element>(
        &self,
        stream: &Stream,
        multiply: impl FnOnce(
            Inputs<'_, A, B>,
            Matrix<&mut DeviceSlice<U>>,
            Epilogue<'_, U>,
        ) -> hip_libs::Result<()>,
    ) -> hip_libs::Result<()> {
        // Every float holds these, and their sums are exact in 11 bits. Those of integers need 32.
        let mut random = fastrand::Rng::with_seed(1);
        let is_integer = to_f64(from_f64::<A>(0.25)) == 0.0;
        let mut value = || match is_integer {
            true => random.i8(..).into(),
            false => f64::from(random.i8(-4..=4)) / 4.0,
        };
        let [a, b] = [0, 1].map(|operand| self.contents(operand, &mut value));
        let mut bias = vec![GAP; self.offsets[3]];
        bias.extend((0..self.sizes[1]).map(|_| value()));
        let mut expected = self.contents(2, || GAP);

        let (a_buffer, b_buffer) = (stream.upload(&narrowed(&a))?, stream.upload(&narrowed(&b))?);
        let (mut c, bias_buffer) = (
            stream.upload(&narrowed(&expected))?,
            stream.upload(&narrowed(&bias))?,
        );
        let [a_start, b_start, c_start, bias_start] = self.offsets;
        let (a_view, b_view) = (a_buffer.slice(a_start..)?, b_buffer.slice(b_start..)?);
        let (bias_view, mut epilogue) = (bias_buffer.slice(bias_start..)?, Epilogue::new());
        if self.has_bias {
            epilogue = epilogue.bias(&bias_view);
        }
        if let Some(activation) = self.activation {
            epilogue = epilogue.activation(activation);
        }
        let inputs = (self.matrix(0, &*a_view), self.matrix(1, &*b_view));
        multiply(
            inputs,
            self.matrix(2, &mut *c.slice_mut(c_start..)?),
            epilogue,
        )?;

        let mut allowed = vec![0.0; expected.len()];
        for at @ [matrix, row, column] in self.places(2) {
            let term =
                |k| a[self.index(0, [matrix, row, k])] * b[self.index(1, [matrix, k, column])];
            let sum = self.scale * (0..self.sizes[2]).map(term).sum::<f64>();
            let bias = if self.has_bias {
                bias[bias_start + column]
            } else {
                0.0
            };
            let index = self.index(2, at);
            (expected[index], allowed[index]) = finished::<U>(sum + bias, self.activation);
        }
        for (index, found) in c.to_vec()?.into_iter().map(to_f64).enumerate() {
            let (expected, allowed) = (expected[index], allowed[index]);
            assert!(
                (found - expected).abs() <= allowed,
                "element {index} is {found}, not {expected}, for {self:?}"
            );
        }
        Ok(())
    }
}

fn narrowed<T: Element>(values: &[f64]) -> Vec<T> {
    values.iter().copied().map(from_f64).collect()
}

/// An element of the result and its tolerance. The sums here are so short that every type holds `x`.
fn finished<U: Element>(x: f64, activation: Option<Activation>) -> (f64, f64) {
    assert_eq!(to_f64(from_f64::<U>(x)), x, "the test's data are too large");
    let (exact, slack) = match activation {
        None => return (x, 0.0),
        Some(Activation::Relu) => return (x.max(0.0), 0.0),
        // NVIDIA's kernels use a tanh of 11 bits.
        Some(Activation::Gelu) => (
            0.5 * x * (1.0 + (0.797_884_560_8 * (x + 0.044715 * x.powi(3))).tanh()),
            x.abs() / 2048.0,
        ),
        Some(_) => (x / (1.0 + (-x).exp()), 1e-6),
    };
    let rounding = (to_f64(from_f64::<U>(exact)) - exact).abs();
    (exact, rounding + 2.0 * slack)
}
