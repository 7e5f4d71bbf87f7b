//! A model of SmolLM2's shape, small enough for an emulator, against candle's CPU back end.

use std::collections::HashSet;

use candle_core::{DType, Device, Result, Tensor};
use candle_example::{random_llama, smollm2_135m};
use candle_transformers::models::llama::Config;

const PROMPT: [u32; 5] = [3, 141, 59, 26, 5];
const STEPS: usize = 6;
/// With this seed each token leads the next by 0.19 or more, so that rounding does not choose.
const SEED: u64 = 48;

fn config() -> Config {
    Config {
        hidden_size: 72,
        intermediate_size: 192,
        vocab_size: 300,
        num_hidden_layers: 2,
        max_position_embeddings: 16,
        // With tied random weights, the likeliest token is the last one again.
        tie_word_embeddings: false,
        ..smollm2_135m()
    }
}

/// The tokens, and the logits of all steps.
fn decode(dtype: DType, device: &Device) -> Result<(Vec<u32>, Vec<f32>)> {
    let mut logits = Vec::new();
    let model = random_llama(&config(), SEED, dtype, device)?;
    let tokens = model.decode(&PROMPT, STEPS, |step| logits.push(step.clone()))?;
    Ok((tokens, Tensor::cat(&logits, 0)?.to_vec1()?))
}

/// The logits have a variance of about 1, so `tolerance` is absolute.
fn agrees(dtype: DType, on_cpu: DType, tolerance: f32) -> Result<()> {
    let (expected_tokens, expected) = decode(on_cpu, &Device::Cpu)?;
    let distinct: HashSet<_> = expected_tokens.iter().collect();
    assert!(
        distinct.len() > STEPS / 2,
        "a model that repeats itself shows little"
    );

    let (tokens, logits) = decode(dtype, &Device::new_cuda(0)?)?;
    assert_eq!(tokens, expected_tokens);
    assert_eq!(logits.len(), STEPS * config().vocab_size);
    for (i, (found, expected)) in logits.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= tolerance,
            "logit {i} is {found}, not {expected}"
        );
    }
    Ok(())
}

#[test]
fn in_f32() -> Result<()> {
    agrees(DType::F32, DType::F32, 2e-5)
}

#[test]
fn in_f16() -> Result<()> {
    agrees(DType::F16, DType::F16, 2e-2)
}

#[test]
fn in_bf16() -> Result<()> {
    // candle's CPU back end has no products in bf16.
    agrees(DType::BF16, DType::F32, 9e-2)
}

#[test]
fn a_prompt_must_fit_the_model() -> Result<()> {
    let model = random_llama(&config(), SEED, DType::F32, &Device::Cpu)?;
    let error = |prompt, count| model.decode(prompt, count, |_| ()).unwrap_err().to_string();
    assert!(error(&[], 1).contains("the prompt is empty"));
    assert!(error(&PROMPT, 12).contains("16 positions"));
    assert_eq!(model.decode(&PROMPT, 11, |_| ())?.len(), 11);
    Ok(())
}
