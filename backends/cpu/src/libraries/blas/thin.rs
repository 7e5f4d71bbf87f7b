//! A matrix times a few vectors, in one pass over the matrix.
//!
//! matrixmultiply would first copy the matrix, which costs more than the product.

use super::compute::Compute;
use super::matrix::Matrix;

const MOST_VECTORS: usize = 4;
/// Longer sums are made in parts, as matrixmultiply's are, which keeps their rounding errors small.
const CHAIN: usize = 256;
/// Enough separate sums to keep the processor's vector units busy.
const LANES: usize = 32;

/// The product column by column, or `None` if matrixmultiply suits it better.
pub(super) fn multiply<T: Compute>(a: Matrix<'_>, vectors: Matrix<'_>) -> Option<Vec<T>> {
    #[cfg(target_arch = "x86_64")]
    let has_features = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    let has_features = true;
    let fills_lanes = a.is_column_major() || a.columns >= LANES;
    let suits = has_features && fills_lanes && vectors.columns <= MOST_VECTORS.min(a.rows);
    // SAFETY: the processor has the features.
    suits.then(|| unsafe { in_one_pass(a, &vectors.packed()) })
}

/// # Safety
/// On x86-64, the processor has AVX2 and FMA.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
unsafe fn in_one_pass<T: Compute>(a: Matrix<'_>, vectors: &[T]) -> Vec<T> {
    let (m, k) = (a.rows, a.columns);
    let vectors: Vec<_> = vectors.chunks_exact(k).collect();
    let mut sums = vec![T::default(); m * vectors.len()];
    if a.is_column_major() {
        let (mut buffer, mut parts) = (vec![T::default(); m], sums.clone());
        for first in (0..k).step_by(CHAIN) {
            for index in first..k.min(first + CHAIN) {
                let column = a.column(index, &mut buffer);
                for (parts, vector) in parts.chunks_exact_mut(m).zip(&vectors) {
                    let factor = vector[index];
                    for (part, &value) in parts.iter_mut().zip(column) {
                        *part = part.add_product(value, factor);
                    }
                }
            }
            for (sum, part) in sums.iter_mut().zip(&mut parts) {
                *sum = *sum + std::mem::take(part);
            }
        }
    } else {
        let mut buffer = vec![T::default(); k];
        for index in 0..m {
            let row = a.transposed().column(index, &mut buffer);
            for (column, vector) in vectors.iter().enumerate() {
                let sum = &mut sums[column * m + index];
                for (x, y) in row.chunks(CHAIN * LANES).zip(vector.chunks(CHAIN * LANES)) {
                    *sum = *sum + dot(x, y);
                }
            }
        }
    }
    sums
}

#[inline(always)]
fn dot<T: Compute>(x: &[T], y: &[T]) -> T {
    let ((x, x_rest), (y, y_rest)) = (x.as_chunks::<LANES>(), y.as_chunks::<LANES>());
    let mut lanes = [T::default(); LANES];
    for (x, y) in x.iter().zip(y) {
        for lane in 0..LANES {
            lanes[lane] = lanes[lane].add_product(x[lane], y[lane]);
        }
    }
    // Otherwise LLVM fits the loop above to the last addition below, two lanes wide.
    let (mut lanes, mut width) = (std::hint::black_box(lanes), LANES);
    while width > 1 {
        width /= 2;
        for lane in 0..width {
            lanes[lane] = lanes[lane] + lanes[lane + width];
        }
    }
    let mut rest = T::default();
    for (&x, &y) in x_rest.iter().zip(y_rest) {
        rest = rest.add_product(x, y);
    }
    lanes[0] + rest
}
