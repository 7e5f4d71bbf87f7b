//! Continues a prompt with a Llama-shaped model. Nothing here knows of the stand-ins.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use candle_core::{DType, Device};
use candle_example::Model;
use candle_nn::VarBuilder;
use candle_transformers::models::llama::LlamaConfig;
use tokenizers::Tokenizer;

const USAGE: &str = "usage: candle-example [--check] FOLDER PROMPT [TOKENS]

FOLDER has config.json, tokenizer.json and model.safetensors. TOKENS is 32 unless given.
--check also runs candle's CPU back end, and fails unless its tokens are the same.";

fn main() -> Result<()> {
    let mut arguments: Vec<_> = std::env::args().skip(1).collect();
    let check = arguments.extract_if(.., |a| a == "--check").count() > 0;
    let (folder, prompt, count) = match &arguments[..] {
        [folder, prompt] => (folder, prompt, 32),
        [folder, prompt, count] => (folder, prompt, count.parse().context(USAGE)?),
        _ => bail!(USAGE),
    };

    let read = |name| {
        let path = Path::new(folder).join(name);
        std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
    };
    let config = serde_json::from_slice::<LlamaConfig>(&read("config.json")?)
        .context("config.json does not describe a Llama")?
        .into_config(false);
    let tokenizer = Tokenizer::from_bytes(read("tokenizer.json")?)
        .map_err(anyhow::Error::msg)
        .context("tokenizer.json is not a tokenizer")?;
    let weights = read("model.safetensors")?;

    let encoded = tokenizer
        .encode(prompt.as_str(), true)
        .map_err(anyhow::Error::msg)?;
    let decode_on = |device: &Device| -> Result<Vec<u32>> {
        let weights = VarBuilder::from_slice_safetensors(&weights, DType::F32, device)
            .context("model.safetensors is not in the safetensors format")?;
        Ok(Model::load(&config, weights)?.decode(encoded.get_ids(), count, |_| ())?)
    };

    let tokens = decode_on(&Device::new_cuda(0)?)?;
    let text = tokenizer.decode(&[encoded.get_ids(), &tokens].concat(), true);
    println!("{}", text.map_err(anyhow::Error::msg)?);

    if check {
        let expected = decode_on(&Device::Cpu)?;
        ensure!(
            tokens == expected,
            "the GPU gave {tokens:?}, but candle's CPU back end {expected:?}"
        );
        eprintln!(
            "candle's CPU back end gives the same {} tokens",
            tokens.len()
        );
    }
    Ok(())
}
