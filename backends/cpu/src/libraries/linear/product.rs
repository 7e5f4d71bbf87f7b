//! `d = activation(a_scale * b_scale * a * b + bias)`, summed in `f32` or in `i32`.

use std::ffi::c_void;

use hip_backend_common::arguments::require_or;

use super::descriptors::{Layout, Operation};
use super::element::Kind;
use super::{INVALID, NOT_SUPPORTED, Status};
use crate::libraries::memory::Memory;

/// Layouts that agree, with the transpositions applied.
pub(super) struct Shape {
    operation: Operation,
    a: Layout,
    b: Layout,
    d: Layout,
}

impl Shape {
    pub fn new(operation: Operation, mut inputs: [Layout; 2], d: Layout) -> Status<Self> {
        let has_room = |layout: &Layout| layout.strides[1] >= layout.lengths[0];
        require_or(inputs.iter().all(has_room) && has_room(&d), INVALID)?;
        for (input, is_transposed) in inputs.iter_mut().zip(operation.is_transposed) {
            if is_transposed {
                input.lengths.swap(0, 1);
                input.strides.swap(0, 1);
            }
        }
        let ([a, b], [m, n, count]) = (inputs, d.lengths);
        let k = a.lengths[1];
        require_or(
            a.lengths == [m, k, count] && b.lengths == [k, n, count],
            INVALID,
        )?;

        let epilogue = operation.epilogue;
        let is_supported = match (a.kind, b.kind) {
            _ if [m, n, k, count].contains(&0) => false,
            (Kind::I8, Kind::I8) => {
                let is_plain = !epilogue.has_bias && epilogue.activation.is_none();
                operation.has_integer_sums
                    && d.kind == Kind::I32
                    && is_plain
                    && operation.scales == [0; 2]
            }
            (Kind::F16, Kind::F16)
            | (Kind::Bf16, Kind::Bf16)
            | (Kind::Float8(_), Kind::Float8(_)) => {
                !operation.has_integer_sums && d.kind.is_float_result()
            }
            _ => false,
        };
        require_or(is_supported, NOT_SUPPORTED)?;
        Ok(Self { operation, a, b, d })
    }

    pub fn has_integer_sums(&self) -> bool {
        self.operation.has_integer_sums
    }

    /// Fails unless the device knows all the memory.
    pub fn at(self, a: *mut c_void, b: *mut c_void, d: *mut c_void) -> Status<Product> {
        let vector = |address: usize, kind: Kind, len: usize| {
            let bytes = len.checked_mul(kind.bytes()).ok_or(INVALID)?;
            Memory::new(address as *mut u8, bytes).ok_or(INVALID)
        };
        let Self { operation, .. } = self;
        let bias_kind = operation.bias_kind.unwrap_or(self.d.kind);
        let bias = || {
            Ok((
                bias_kind,
                vector(operation.bias, bias_kind, self.d.lengths[0])?,
            ))
        };
        let scales = operation.scales.into_iter().filter(|&address| address != 0);
        Ok(Product {
            a: Matrix::new(self.a, |bytes| Memory::new(a, bytes))?,
            b: Matrix::new(self.b, |bytes| Memory::new(b, bytes))?,
            d: Matrix::new(self.d, |bytes| Memory::writable(d, bytes))?,
            scales: scales
                .map(|address| vector(address, Kind::F32, 1))
                .collect::<Status<_>>()?,
            bias: operation.epilogue.has_bias.then(bias).transpose()?,
            activation: operation.epilogue.activation,
        })
    }
}

struct Matrix {
    layout: Layout,
    memory: Memory,
}

impl Matrix {
    /// The layout is not empty.
    fn new(layout: Layout, find: impl FnOnce(usize) -> Option<Memory>) -> Status<Self> {
        let mut axes = layout.lengths.into_iter().zip(layout.strides);
        let span = axes.try_fold(1, |span: usize, (length, stride)| {
            (length - 1).checked_mul(stride)?.checked_add(span)
        });
        let memory = span.and_then(|span| find(span.checked_mul(layout.kind.bytes())?));
        Ok(Self {
            layout,
            memory: memory.ok_or(INVALID)?,
        })
    }

    /// Where the elements of one matrix are: row by row for an `outer` of 0, and column by column for 1.
    fn indices(&self, batch: usize, outer: usize) -> impl Iterator<Item = usize> {
        let Layout {
            lengths, strides, ..
        } = self.layout;
        (0..lengths[outer]).flat_map(move |line| {
            let start = batch * strides[2] + line * strides[outer];
            (0..lengths[1 - outer]).map(move |at| start + at * strides[1 - outer])
        })
    }
}

pub(super) struct Product {
    a: Matrix,
    b: Matrix,
    d: Matrix,
    scales: Vec<Memory>,
    bias: Option<(Kind, Memory)>,
    activation: Option<fn(f32) -> f32>,
}

impl Product {
    pub fn run(&self) {
        for batch in 0..self.d.layout.lengths[2] {
            match self.d.layout.kind {
                Kind::I32 => self.run_integers(batch),
                _ => self.run_floats(batch),
            }
        }
    }

    /// The rows of `a` and the columns of `b`, each in one piece.
    fn packed<T>(&self, batch: usize, read: impl Fn(&Matrix, usize) -> T) -> [Vec<T>; 2] {
        [(&self.a, 0), (&self.b, 1)].map(|(matrix, outer)| {
            let indices = matrix.indices(batch, outer);
            indices.map(|index| read(matrix, index)).collect()
        })
    }

    fn run_integers(&self, batch: usize) {
        let k = self.a.layout.lengths[1];
        let [a, b] = self.packed(batch, |matrix, index| matrix.memory.read::<i8>(index));
        let pairs =
            (b.chunks_exact(k)).flat_map(|column| a.chunks_exact(k).map(move |row| (row, column)));
        for (index, (row, column)) in self.d.indices(batch, 1).zip(pairs) {
            let terms = row
                .iter()
                .zip(column)
                .map(|(&x, &y)| i32::from(x) * i32::from(y));
            self.d.memory.write(index, terms.fold(0, i32::wrapping_add));
        }
    }

    fn run_floats(&self, batch: usize) {
        let ([m, n, _], k) = (self.d.layout.lengths, self.a.layout.lengths[1]);
        let [a, b] = self.packed(batch, |matrix, index| {
            matrix.layout.kind.read(&matrix.memory, index)
        });
        let mut sums = vec![0.0; m * n];
        let (a, b, line) = (a.as_ptr(), b.as_ptr(), k.cast_signed());
        // SAFETY: the three have these sizes and strides.
        unsafe {
            matrixmultiply::sgemm(
                m,
                k,
                n,
                1.0,
                a,
                line,
                1,
                b,
                1,
                line,
                0.0,
                sums.as_mut_ptr(),
                1,
                m.cast_signed(),
            );
        }
        let scale: f32 = self
            .scales
            .iter()
            .map(|scale| scale.read::<f32>(0))
            .product();
        for ((index, sum), row) in self.d.indices(batch, 1).zip(sums).zip((0..m).cycle()) {
            let bias = (self.bias.as_ref()).map_or(0.0, |(kind, memory)| kind.read(memory, row));
            let value = scale * sum + bias;
            let value = self
                .activation
                .map_or(value, |activation| activation(value));
            self.d.layout.kind.write(&self.d.memory, index, value);
        }
    }
}
