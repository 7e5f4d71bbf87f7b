//! Times greedy decoding with seeded random weights.
//!
//! Nothing here knows of the stand-ins. So the same file, built without the two patch lines, is the baseline.

use std::time::Instant;

use anyhow::{Result, bail};
use candle_core::{DType, Device};
use candle_example::{Model, random_llama, smollm2_135m};
use candle_transformers::models::llama::Config;

const USAGE: &str = "usage: speed [--no-events] [135m-f32] [135m-bf16] [1b-bf16]

It times the models that are named, or else all three.
--no-events turns off cudarc's events for each slice, which candle leaves on.";

const MODELS: [&str; 3] = ["135m-f32", "135m-bf16", "1b-bf16"];
const PROMPT: [u32; 8] = [1, 22, 333, 4444, 5, 66, 777, 8888];
const TOKENS: usize = 64;
const REPEATS: usize = 5;

/// The shape of TinyLlama-1.1B.
fn tinyllama() -> Config {
    Config {
        hidden_size: 2048,
        intermediate_size: 5632,
        vocab_size: 32000,
        num_hidden_layers: 22,
        num_attention_heads: 32,
        num_key_value_heads: 4,
        rope_theta: 10_000.0,
        max_position_embeddings: 2048,
        tie_word_embeddings: false,
        ..smollm2_135m()
    }
}

/// The tokens, and how many came in a second. The clock starts once the prompt has given its token.
fn decode(model: &Model) -> Result<(Vec<u32>, f64)> {
    let mut times = Vec::with_capacity(TOKENS + 1);
    let tokens = model.decode(&PROMPT, TOKENS + 1, |_| times.push(Instant::now()))?;
    let seconds = (times[TOKENS] - times[0]).as_secs_f64();
    Ok((tokens, TOKENS as f64 / seconds))
}

fn measure(name: &str, model: &Model) -> Result<()> {
    // This also warms up, and loads the kernels.
    let (tokens, _) = decode(model)?;
    let mut rates = Vec::new();
    for _ in 0..REPEATS {
        let (again, rate) = decode(model)?;
        if again != tokens {
            bail!("{name} gave {tokens:?}, and then {again:?}");
        }
        rates.push(rate);
    }
    rates.sort_by(f64::total_cmp);
    let checksum = (tokens.iter()).fold(0u32, |sum, &token| sum.wrapping_mul(65599) ^ token);
    println!(
        "{name:9} {:6.1} tokens/s ({:.1} to {:.1}), checksum {checksum:08x}",
        rates[REPEATS / 2],
        rates[0],
        rates[REPEATS - 1]
    );
    Ok(())
}

fn main() -> Result<()> {
    let mut names: Vec<_> = std::env::args().skip(1).collect();
    let no_events = names.extract_if(.., |name| name == "--no-events").count() > 0;
    if !names.iter().all(|name| MODELS.contains(&name.as_str())) {
        bail!(USAGE);
    }

    let device = Device::new_cuda(0)?;
    if no_events {
        // SAFETY: all work is on this device's one stream.
        unsafe { device.as_cuda_device()?.disable_event_tracking() };
    }
    let shapes = [
        (smollm2_135m(), DType::F32),
        (smollm2_135m(), DType::BF16),
        (tinyllama(), DType::BF16),
    ];
    for (name, (config, dtype)) in MODELS.into_iter().zip(shapes) {
        if names.is_empty() || names.iter().any(|wanted| wanted == name) {
            measure(name, &random_llama(&config, 0, dtype, &device)?)?;
        }
    }
    Ok(())
}
