//! A Llama model's sizes, and its weights on the GPU.

use std::fs;

use anyhow::{bail, ensure, Context, Result};
use rocm_hip::half::{bf16, f16};
use rocm_hip::{Buffer, Stream};
use safetensors::{Dtype, SafeTensors};

use crate::files::file;

/// What is needed of config.json.
#[derive(serde::Deserialize)]
pub struct Config {
    model_type: String,
    tie_word_embeddings: bool,
    rope_scaling: Option<serde_json::Value>,
    num_hidden_layers: usize,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_attention_heads: usize,
    pub num_key_value_heads: usize,
    pub vocab_size: usize,
    pub max_position_embeddings: usize,
    pub rms_norm_eps: f32,
    pub rope_theta: f32,
    pub eos_token_id: u32,
}

impl Config {
    pub fn read(model: &str) -> Result<Self> {
        let text = fs::read(file(model, "config.json")?)?;
        let this: Self =
            serde_json::from_slice(&text).context("config.json is not that of a Llama model")?;
        let (heads, kv_heads) = (this.num_attention_heads, this.num_key_value_heads);
        let is_like_smollm =
            this.model_type == "llama" && this.tie_word_embeddings && this.rope_scaling.is_none();
        let divides = this.hidden_size.checked_rem(2 * heads) == Some(0)
            && heads.checked_rem(kv_heads) == Some(0);
        ensure!(
            is_like_smollm && divides,
            "{model} is not built like SmolLM2, a Llama with tied embeddings and no RoPE scaling"
        );
        Ok(this)
    }

    pub fn head_size(&self) -> usize {
        self.hidden_size / self.num_attention_heads
    }

    /// The number of keys, and of values, that a token adds to a layer's cache.
    pub fn kv_size(&self) -> usize {
        self.num_key_value_heads * self.head_size()
    }
}

/// Each matrix has a row for each of its outputs.
pub struct Weights {
    pub embeddings: Buffer<f16>,
    pub layers: Vec<Layer>,
    pub norm: Buffer<f16>,
}

pub struct Layer {
    pub attention_norm: Buffer<f16>,
    pub qkv: Buffer<f16>,
    pub output: Buffer<f16>,
    pub mlp_norm: Buffer<f16>,
    pub gate_and_up: Buffer<f16>,
    pub down: Buffer<f16>,
}

impl Weights {
    pub fn upload(model: &str, config: &Config, stream: &Stream) -> Result<Self> {
        let bytes = fs::read(file(model, "model.safetensors")?)?;
        let tensors = SafeTensors::deserialize(&bytes)
            .context("model.safetensors is damaged; download it again")?;
        // Matrices with the same input are stacked, so that one product serves them.
        let stacked = |prefix: &str, names: &[&str], len: usize| {
            let mut values = Vec::new();
            for name in names {
                let name = format!("model.{prefix}{name}.weight");
                let tensor = tensors.tensor(&name)?;
                let bits = tensor
                    .data()
                    .chunks_exact(2)
                    .map(|pair| u16::from_le_bytes([pair[0], pair[1]]));
                match tensor.dtype() {
                    Dtype::F16 => values.extend(bits.map(f16::from_bits)),
                    Dtype::BF16 => values
                        .extend(bits.map(|bits| f16::from_f32(bf16::from_bits(bits).to_f32()))),
                    other => bail!("{name} is {other}; save the model in half precision"),
                }
            }
            ensure!(
                values.len() == len,
                "{prefix}{names:?} lacks the size that config.json gives"
            );
            Ok(stream.upload(&values)?)
        };
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let layer = |index| {
            let prefix = &format!("layers.{index}.");
            let qkv = ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"];
            Ok(Layer {
                attention_norm: stacked(prefix, &["input_layernorm"], width)?,
                qkv: stacked(prefix, &qkv, (width + 2 * config.kv_size()) * width)?,
                output: stacked(prefix, &["self_attn.o_proj"], width * width)?,
                mlp_norm: stacked(prefix, &["post_attention_layernorm"], width)?,
                gate_and_up: stacked(prefix, &["mlp.gate_proj", "mlp.up_proj"], 2 * inner * width)?,
                down: stacked(prefix, &["mlp.down_proj"], width * inner)?,
            })
        };
        Ok(Self {
            embeddings: stacked("", &["embed_tokens"], config.vocab_size * width)?,
            layers: (0..config.num_hidden_layers)
                .map(layer)
                .collect::<Result<_>>()?,
            norm: stacked("", &["norm"], width)?,
        })
    }
}
