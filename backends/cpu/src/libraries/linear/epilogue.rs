//! The steps that follow a product.

use std::f32::consts::FRAC_2_PI;

use hipblaslt_sys::hipblasLtEpilogue_t;

use super::{NOT_SUPPORTED, Status};

#[derive(Clone, Copy, Default)]
pub(super) struct Epilogue {
    pub has_bias: bool,
    pub activation: Option<fn(f32) -> f32>,
}

impl Epilogue {
    pub fn of(raw: hipblasLtEpilogue_t) -> Status<Self> {
        let bias = hipblasLtEpilogue_t::HIPBLASLT_EPILOGUE_BIAS;
        let activation: Option<fn(f32) -> f32> = match hipblasLtEpilogue_t(raw.0 & !bias.0) {
            _ if raw == bias || raw == hipblasLtEpilogue_t::HIPBLASLT_EPILOGUE_DEFAULT => None,
            hipblasLtEpilogue_t::HIPBLASLT_EPILOGUE_RELU => Some(|x| if x < 0.0 { 0.0 } else { x }),
            hipblasLtEpilogue_t::HIPBLASLT_EPILOGUE_GELU => Some(gelu),
            hipblasLtEpilogue_t::HIPBLASLT_EPILOGUE_SWISH_EXT => Some(|x| x / (1.0 + (-x).exp())),
            _ => return Err(NOT_SUPPORTED),
        };
        Ok(Self {
            has_bias: raw.0 & bias.0 != 0,
            activation,
        })
    }
}

fn gelu(x: f32) -> f32 {
    0.5 * x * (1.0 + (FRAC_2_PI.sqrt() * (x + 0.044715 * x * x * x)).tanh())
}
