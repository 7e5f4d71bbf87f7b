//! Greedy decoding with candle's Llama, and models with seeded random weights.

use std::collections::HashMap;

use candle_core::{DType, Device, Result, Tensor, bail};
use candle_nn::VarBuilder;
use candle_transformers::models::llama::{Cache, Config, Llama, LlamaEosToks};
use rand::{Rng, SeedableRng, rngs::SmallRng};

/// A Llama, with what a decode needs to know about it.
pub struct Model {
    llama: Llama,
    config: Config,
    dtype: DType,
    device: Device,
}

impl Model {
    /// Reads the weights, in the type and onto the device of `weights`.
    pub fn load(config: &Config, weights: VarBuilder) -> Result<Self> {
        Ok(Self {
            config: config.clone(),
            dtype: weights.dtype(),
            device: weights.device().clone(),
            llama: Llama::load(weights, config)?,
        })
    }

    /// Continues `prompt` with the likeliest token, `count` times or until the model ends its text.
    /// `on_step` sees the logits from which each token was chosen.
    pub fn decode(
        &self,
        prompt: &[u32],
        count: usize,
        mut on_step: impl FnMut(&Tensor),
    ) -> Result<Vec<u32>> {
        let limit = self.config.max_position_embeddings;
        if prompt.is_empty() {
            bail!("the prompt is empty");
        }
        if prompt.len().saturating_add(count) > limit {
            bail!("the prompt and {count} more tokens exceed the model's {limit} positions");
        }
        let mut cache = Cache::new(true, self.dtype, &self.config, &self.device)?;
        let mut tokens = prompt.to_vec();
        let mut cached = 0;
        for _ in 0..count {
            let input = Tensor::new(&tokens[cached..], &self.device)?.unsqueeze(0)?;
            let logits = self.llama.forward(&input, cached, &mut cache)?.squeeze(0)?;
            let token = logits.argmax(0)?.to_scalar()?;
            on_step(&logits);
            cached = tokens.len();
            tokens.push(token);
            if self.ends_text(token) {
                break;
            }
        }
        Ok(tokens.split_off(prompt.len()))
    }

    fn ends_text(&self, token: u32) -> bool {
        match &self.config.eos_token_id {
            Some(LlamaEosToks::Single(end)) => token == *end,
            Some(LlamaEosToks::Multiple(ends)) => ends.contains(&token),
            None => false,
        }
    }
}

/// The shape of SmolLM2-135M. It has no token that ends a text, so every decode has its full length.
pub fn smollm2_135m() -> Config {
    Config {
        hidden_size: 576,
        intermediate_size: 1536,
        vocab_size: 49152,
        num_hidden_layers: 30,
        num_attention_heads: 9,
        num_key_value_heads: 3,
        use_flash_attn: false,
        rms_norm_eps: 1e-5,
        rope_theta: 100_000.0,
        bos_token_id: None,
        eos_token_id: None,
        rope_scaling: None,
        max_position_embeddings: 8192,
        tie_word_embeddings: true,
    }
}

/// A Llama whose weights are drawn on the host, so that a seed gives the same model on every device.
pub fn random_llama(config: &Config, seed: u64, dtype: DType, device: &Device) -> Result<Model> {
    let (hidden, inner) = (config.hidden_size, config.intermediate_size);
    let keys = hidden / config.num_attention_heads * config.num_key_value_heads;
    let mut shapes = vec![
        (
            "model.embed_tokens".to_owned(),
            vec![config.vocab_size, hidden],
        ),
        ("model.norm".to_owned(), vec![hidden]),
    ];
    if !config.tie_word_embeddings {
        shapes.push(("lm_head".to_owned(), vec![config.vocab_size, hidden]));
    }
    for layer in 0..config.num_hidden_layers {
        let parts = [
            ("input_layernorm", vec![hidden]),
            ("self_attn.q_proj", vec![hidden, hidden]),
            ("self_attn.k_proj", vec![keys, hidden]),
            ("self_attn.v_proj", vec![keys, hidden]),
            ("self_attn.o_proj", vec![hidden, hidden]),
            ("post_attention_layernorm", vec![hidden]),
            ("mlp.gate_proj", vec![inner, hidden]),
            ("mlp.up_proj", vec![inner, hidden]),
            ("mlp.down_proj", vec![hidden, inner]),
        ];
        shapes.extend(parts.map(|(name, shape)| (format!("model.layers.{layer}.{name}"), shape)));
    }

    let mut random = SmallRng::seed_from_u64(seed);
    let mut weights = HashMap::new();
    for (name, shape) in shapes {
        // A norm scales by about 1, and a matrix keeps its input's variance.
        let (middle, spread) = match shape[..] {
            [_, columns] => (0.0, (3.0 / columns as f32).sqrt()),
            _ => (1.0, 0.5),
        };
        let values = (0..shape.iter().product::<usize>())
            .map(|_| middle + spread * (2.0 * random.random::<f32>() - 1.0))
            .collect();
        let tensor = Tensor::from_vec(values, shape, &Device::Cpu)?;
        weights.insert(name + ".weight", tensor.to_dtype(dtype)?);
    }
    Model::load(config, VarBuilder::from_tensors(weights, dtype, device))
}
