//! Answers a prompt with SmolLM2, on an AMD GPU.

mod files;
mod model;
#[cfg(test)]
mod reference;
mod weights;

use std::io::{self, Write};
use std::time::Instant;

use anyhow::{Error, Result};
use clap::Parser;
use tokenizers::Tokenizer;

use model::Model;

#[derive(Parser)]
#[command(about)]
struct Options {
    #[arg(default_value = "What is the capital of France?")]
    prompt: String,
    /// A name on Hugging Face, or a folder with config.json, tokenizer.json and model.safetensors
    #[arg(long, default_value = "HuggingFaceTB/SmolLM2-135M-Instruct")]
    model: String,
    /// The most tokens to generate
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u16).range(1..))]
    tokens: u16,
}

fn main() -> Result<()> {
    let options = Options::parse();
    // So that a machine without a GPU or hipBLAS downloads nothing.
    rocm_hip::blas::Blas::new(&rocm_hip::Gpu::open_default()?.stream()?)?;
    let (tokenizer, prompt) = tokenize(&options)?;
    let mut model = Model::load(&options.model, prompt.len() + usize::from(options.tokens))?;

    let start = Instant::now();
    let mut token = most_likely(&model.feed(&prompt)?);
    let prompt_time = start.elapsed();
    let (mut text, mut steps) = (tokenizer.decode_stream(true), 0);
    while token != model.config.eos_token_id {
        print!(
            "{}",
            text.step(token).map_err(Error::msg)?.unwrap_or_default()
        );
        io::stdout().flush()?;
        if steps + 1 == options.tokens {
            break;
        }
        token = most_likely(&model.feed(&[token])?);
        steps += 1;
    }

    print!(
        "\n\nThe prompt's {} tokens took {prompt_time:.2?}.",
        prompt.len()
    );
    if steps > 0 {
        let rate = f64::from(steps) / (start.elapsed() - prompt_time).as_secs_f64();
        print!(" {steps} more came at {rate:.2} tokens a second.");
    }
    println!();
    Ok(())
}

/// The prompt as a turn of a chat, in the form that the model was tuned on.
fn tokenize(options: &Options) -> Result<(Tokenizer, Vec<u32>)> {
    let tokenizer =
        Tokenizer::from_file(files::file(&options.model, "tokenizer.json")?).map_err(Error::msg)?;
    let chat = format!(
        "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n",
        options.prompt
    );
    let tokens = tokenizer
        .encode(chat, false)
        .map_err(Error::msg)?
        .get_ids()
        .to_vec();
    Ok((tokenizer, tokens))
}

fn most_likely(logits: &[f32]) -> u32 {
    let best = (0..).zip(logits).max_by(|(_, a), (_, b)| a.total_cmp(b));
    best.map_or(0, |(token, _)| token)
}
