//! Scaled dot-product attention.

use super::rows::softmax;
use super::{Precision, Tracked, computing_for, invalid, read_tensor};
use crate::{AsOperand, Reference, Result, Shape, TensorDescriptor};

/// `softmax(scale * Q Kᵀ) V`, for tensors whose last three modes are heads, tokens and features.
///
/// With fewer heads of keys than of queries, each serves a group of neighbouring query heads. The
/// bound allows for an online softmax, and for rounding the probabilities to the inputs' type.
///
/// ```
/// use hiptensor_test_util::{Attention, assert_close};
///
/// let attention = Attention::new(&[1, 2, 1], &[1, 2, 1])?.causal();
/// let expected = attention.of(&[0.0f32, 0.0], &[5.0f32, 7.0], &[1.0f32, 3.0])?;
/// assert_close!([1.0f32, 2.0], expected);
/// # Ok::<(), hiptensor_test_util::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is computed until `of` is called"]
pub struct Attention {
    queries: TensorDescriptor,
    keys: TensorDescriptor,
    /// Heads, tokens and features, of the queries and of the keys.
    lengths: [[usize; 3]; 2],
    scale: Option<f64>,
    is_causal: bool,
    rounds_scores: bool,
}

impl Attention {
    /// The result has the shape of the queries, and the values have that of the keys. Any modes before
    /// the last three are a batch. For tokens that come before heads in memory, or for the used part
    /// of a cache, give descriptors with those strides.
    pub fn new(queries: &(impl Shape + ?Sized), keys: &(impl Shape + ?Sized)) -> Result<Self> {
        let (queries, keys) = (queries.descriptor()?, keys.descriptor()?);
        let (q, k) = (queries.lengths(), keys.lengths());
        let misfit = |reason| {
            invalid(format!(
                "the queries have lengths {q:?} and the keys {k:?}: {reason}"
            ))
        };
        let (Some((batch, &of_queries)), Some((key_batch, &of_keys))) =
            (q.split_last_chunk(), k.split_last_chunk())
        else {
            return Err(misfit("both need heads, tokens and features"));
        };
        let lengths @ [[heads, _, features], [key_heads, _, key_features]] = [of_queries, of_keys];
        if batch != key_batch || features != key_features {
            return Err(misfit("their batches and features must be the same"));
        }
        if !heads.is_multiple_of(key_heads) {
            return Err(misfit(
                "the heads of the keys must divide those of the queries",
            ));
        }
        Ok(Self {
            queries,
            keys,
            lengths,
            scale: None,
            is_causal: false,
            rounds_scores: false,
        })
    }

    /// Hides later keys from each query. The last query sees all keys, as when it decodes with a
    /// cache. A query that sees none gives zeros.
    pub fn causal(mut self) -> Self {
        self.is_causal = true;
        self
    }

    /// The factor of the scores. It is 1 over the square root of the features unless set.
    pub fn scale(mut self, scale: f64) -> Self {
        self.scale = Some(scale);
        self
    }

    /// Allows for a kernel that rounds the scaled queries, or the scores, to the inputs' type.
    pub fn rounding_scores(mut self) -> Self {
        self.rounds_scores = true;
        self
    }

    /// The reference for inputs on the host or the device.
    pub fn of<T: Precision, K: Precision>(
        &self,
        queries: &(impl AsOperand<T> + ?Sized),
        keys: &(impl AsOperand<K> + ?Sized),
        values: &(impl AsOperand<K> + ?Sized),
    ) -> Result<Reference<f64>> {
        if let Some(scale) = self.scale.filter(|scale| !scale.is_finite()) {
            return Err(invalid(format!(
                "the scale is {scale}, which is not finite"
            )));
        }
        let queries = read_tensor(queries, &self.queries)?;
        let (keys, values) = (
            read_tensor(keys, &self.keys)?,
            read_tensor(values, &self.keys)?,
        );
        computing_for!(T, attend(self, [&queries, &keys, &values]))
    }
}

fn attend<C: Precision, T: Precision>(
    attention: &Attention,
    [q, k, v]: [&[f64]; 3],
) -> Result<Reference<f64>> {
    let [[heads, queries, features], [key_heads, keys, _]] = attention.lengths;
    let scale = attention
        .scale
        .map_or_else(|| Tracked::<C>::of(features as f64).rsqrt(), Tracked::of);
    Reference::from_rows(&attention.queries, |row| {
        let query = &q[row * features..][..features];
        let start = row / queries / (heads / key_heads) * keys * features;
        let seen = match attention.is_causal {
            true => (row % queries + 1 + keys).saturating_sub(queries),
            false => keys,
        };
        let [keys, values] = [k, v].map(|all| all[start..][..seen * features].chunks(features));
        let score = |key: &[f64]| match attention.rounds_scores {
            true => {
                let term = |(&q, &k): (&f64, &f64)| (q * scale).round_to::<T>() * k;
                query
                    .iter()
                    .zip(key)
                    .map(term)
                    .sum::<Tracked<C>>()
                    .round_to::<T>()
                    .round_to::<T>()
            }
            false => Tracked::<C>::dot(query, key) * scale,
        };
        // The sum that divides them may be of the rounded probabilities or of the others.
        let weights = softmax(keys.map(score).collect()).into_iter();
        let weights = weights.map(|weight| weight.round_to::<T>().round_to::<T>());
        Tracked::weighted_rows(weights.zip(values), features)
    })
}
