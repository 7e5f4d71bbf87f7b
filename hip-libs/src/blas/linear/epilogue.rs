//! What follows a product.

use hip_safe::DeviceSlice;
use hipblaslt_sys::hipblasLtEpilogue_t;

/// A function of each element of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Activation {
    /// `max(x, 0)`. A GPU's library may turn a NaN into 0, so do not count on either result.
    Relu,
    /// GELU in its form with `tanh`, which is PyTorch's `gelu(x, approximate="tanh")`.
    Gelu,
    /// `x / (1 + exp(-x))`.
    #[doc(alias = "swish")]
    Silu,
}

/// The steps that follow a product: first a bias, and then an activation. Each is optional.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Epilogue<'a, T> {
    pub(super) bias: Option<&'a DeviceSlice<T>>,
    pub(super) activation: Option<Activation>,
}

impl<'a, T> Epilogue<'a, T> {
    /// No steps, which leaves the plain product.
    pub fn new() -> Self {
        Self {
            bias: None,
            activation: None,
        }
    }

    /// Adds `bias`, which has an element for each column of the result, to every row.
    pub fn bias(mut self, bias: &'a DeviceSlice<T>) -> Self {
        self.bias = Some(bias);
        self
    }

    /// Applies `activation` to every element.
    pub fn activation(mut self, activation: Activation) -> Self {
        self.activation = Some(activation);
        self
    }

    pub(super) fn steps(&self) -> Steps {
        Steps {
            has_bias: self.bias.is_some(),
            activation: self.activation,
        }
    }
}

impl<T> Default for Epilogue<'_, T> {
    fn default() -> Self {
        Self::new()
    }
}

/// An epilogue without its memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Steps {
    pub has_bias: bool,
    pub activation: Option<Activation>,
}

impl Steps {
    pub const NONE: Self = Self {
        has_bias: false,
        activation: None,
    };

    /// What is left once `done`, which are the first of these steps, have been taken.
    pub fn after(self, done: Self) -> Self {
        Self {
            has_bias: self.has_bias && !done.has_bias,
            activation: self.activation.filter(|_| done.activation.is_none()),
        }
    }

    pub fn raw(self) -> hipblasLtEpilogue_t {
        let activation = match self.activation {
            Some(Activation::Relu) => hipblasLtEpilogue_t::HIPBLASLT_EPILOGUE_RELU,
            Some(Activation::Gelu) => hipblasLtEpilogue_t::HIPBLASLT_EPILOGUE_GELU,
            Some(Activation::Silu) => hipblasLtEpilogue_t::HIPBLASLT_EPILOGUE_SWISH_EXT,
            None if self.has_bias => hipblasLtEpilogue_t::HIPBLASLT_EPILOGUE_BIAS,
            None => hipblasLtEpilogue_t::HIPBLASLT_EPILOGUE_DEFAULT,
        };
        match self.has_bias {
            true => {
                hipblasLtEpilogue_t(activation.0 | hipblasLtEpilogue_t::HIPBLASLT_EPILOGUE_BIAS.0)
            }
            false => activation,
        }
    }
}
