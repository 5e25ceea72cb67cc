//! Compares the logits with those of candle's Llama, on the CPU in single precision.

use std::fs;

use anyhow::{ensure, Result};
use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::llama::{Cache, Llama, LlamaConfig};
use clap::Parser;

use crate::model::Model;
use crate::{files, most_likely, tokenize, Options};

/// Logits reach about 30. Half precision leaves errors near 0.02, and a wrong kernel gives errors above 1.
const TOLERANCE: f32 = 0.1;

/// The prompt, and then two replays of the graph.
const PASSES: usize = 3;

#[test]
fn the_logits_are_those_of_candle() -> Result<()> {
    let options = Options::parse_from(["smollm"]);
    let (_, mut tokens) = tokenize(&options)?;
    let mut model = Model::load(&options.model, tokens.len() + PASSES)?;

    let config: LlamaConfig =
        serde_json::from_slice(&fs::read(files::file(&options.model, "config.json")?)?)?;
    let (config, cpu) = (config.into_config(false), &Device::Cpu);
    let file = fs::read(files::file(&options.model, "model.safetensors")?)?;
    let reference = Llama::load(
        VarBuilder::from_buffered_safetensors(file, DType::F32, cpu)?,
        &config,
    )?;
    let mut cache = Cache::new(true, DType::F32, &config, cpu)?;

    let (mut position, mut largest) = (0, 0f32);
    for pass in 0..PASSES {
        let input = Tensor::new(&tokens[..], cpu)?.unsqueeze(0)?;
        let expected: Vec<f32> = reference
            .forward(&input, position, &mut cache)?
            .squeeze(0)?
            .to_vec1()?;
        let actual = model.feed(&tokens)?;
        ensure!(actual.len() == expected.len());
        for (token, (actual, expected)) in actual.iter().zip(&expected).enumerate() {
            let error = (actual - expected).abs();
            ensure!(
                error <= TOLERANCE,
                "in pass {pass}, token {token} has the logit {actual}, not {expected}"
            );
            largest = largest.max(error);
        }
        ensure!(most_likely(&actual) == most_likely(&expected));
        position += tokens.len();
        tokens = vec![most_likely(&expected)];
    }
    println!("the largest error of a logit is {largest}");
    Ok(())
}
