//! A Llama model on the GPU: tokens in, the next token's logits out.

use anyhow::ensure;
use rocm_hip::blas::{Blas, Matrix, MatrixMut};
use rocm_hip::half::f16;
use rocm_hip::{Buffer, Gpu, Graph, Kernel, Launch, Program, Result, Stream};

use crate::weights::{Config, Weights};

/// In each block.
const THREADS: u32 = 64;
/// The most tokens of a prompt that go through the model together.
const ROWS: usize = 64;

pub struct Model {
    pub config: Config,
    stream: Stream,
    blas: Blas,
    kernels: [Kernel; 5],
    weights: Weights,
    /// Each layer's keys and values, for `context` tokens.
    cache: Vec<[Buffer<f16>; 2]>,
    context: usize,
    position: usize,
    /// The position of the first row, and then each row's token.
    input: Buffer<u32>,
    /// The sum of the layers' outputs, which outgrows half precision.
    residual: Buffer<f32>,
    /// The input and the output of each product.
    narrow: Buffer<f16>,
    wide: Buffer<f32>,
    logits: Buffer<f32>,
    /// The forward pass of one token.
    step: Option<Graph>,
}

impl Model {
    /// Makes room for a text of `context` tokens.
    pub fn load(model: &str, context: usize) -> anyhow::Result<Self> {
        let gpu = Gpu::open_default()?;
        let stream = gpu.stream()?;
        let blas = Blas::new(&stream)?;
        let config = Config::read(model)?;
        let limit = config.max_position_embeddings;
        ensure!(
            context <= limit,
            "the prompt and the answer have {context} tokens, and the model takes {limit}"
        );
        let widest = (2 * config.intermediate_size).max(config.hidden_size + 2 * config.kv_size());
        let weights = Weights::upload(model, &config, &stream)?;
        let cached = || stream.zeros(context * config.kv_size());
        Ok(Self {
            kernels: compile(&gpu, &config)?,
            cache: weights
                .layers
                .iter()
                .map(|_| Ok([cached()?, cached()?]))
                .collect::<Result<_>>()?,
            input: stream.zeros(1 + ROWS)?,
            residual: stream.zeros(ROWS * config.hidden_size)?,
            narrow: stream.zeros(ROWS * widest)?,
            wide: stream.zeros(ROWS * widest)?,
            logits: stream.zeros(config.vocab_size)?,
            step: None,
            position: 0,
            context,
            config,
            stream,
            blas,
            weights,
        })
    }

    /// Adds `tokens` to the text, and gives the logits of the token after them.
    pub fn feed(&mut self, tokens: &[u32]) -> anyhow::Result<Vec<f32>> {
        ensure!(
            self.position + tokens.len() <= self.context,
            "the text is longer than the model has room for"
        );
        let is_known = |&token: &u32| (token as usize) < self.config.vocab_size;
        ensure!(
            tokens.iter().all(is_known),
            "the tokenizer is not that of this model"
        );
        let stream = self.stream.clone();
        for rows in tokens.chunks(ROWS) {
            let input = [&[self.position as u32], rows].concat();
            stream.write(&input, &mut self.input.slice_mut(..input.len()))?;
            if rows.len() == 1 && self.step.is_none() {
                self.step = Some(stream.capture(|_| self.forward(1))?);
            }
            match &self.step {
                Some(step) if rows.len() == 1 => stream.replay(step)?,
                _ => self.forward(rows.len())?,
            }
            self.position += rows.len();
        }
        Ok(stream.download(&self.logits)?)
    }

    /// Runs the first `rows` tokens of `input` through the model.
    fn forward(&mut self, rows: usize) -> Result<()> {
        let Self {
            config,
            stream,
            blas,
            weights,
            residual,
            narrow,
            wide,
            ..
        } = self;
        let [embed, rms_norm, rotate_and_store, attend, swiglu] = &self.kernels;
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let (heads, qkv_size) = (config.num_attention_heads, width + 2 * config.kv_size());
        let (start, tokens) = (self.input.slice(..1), self.input.slice(1..));
        let blocks = |per_row: usize| Launch::new([per_row as u32, rows as u32], THREADS);
        let with_scores = blocks(heads).shared_memory(self.context * size_of::<f32>());
        // y = x · weightsᵀ + keep · y
        let linear = |x: &Buffer<f16>,
                      weights: &Buffer<f16>,
                      outputs: usize,
                      keep: f32,
                      y: &mut Buffer<f32>| {
            let inputs = weights.len() / outputs;
            let (x, mut y) = (x.slice(..rows * inputs), y.slice_mut(..rows * outputs));
            let weights = Matrix::new(weights, outputs, inputs)?.transposed();
            blas.matmul_scaled(
                1.0,
                Matrix::new(&x, rows, inputs)?,
                weights,
                keep,
                MatrixMut::new(&mut y, rows, outputs)?,
            )
        };

        // SAFETY: the kernels have the sizes of the configuration, with which the weights were compared.
        // The buffers have room for `ROWS` rows, and `feed` has checked the tokens and their positions.
        unsafe {
            stream.launch(
                embed,
                blocks(1),
                (&tokens, &weights.embeddings, &mut *residual),
            )?;
            for (layer, [keys, values]) in weights.layers.iter().zip(&mut self.cache) {
                stream.launch(
                    rms_norm,
                    blocks(1),
                    (&*residual, &layer.attention_norm, &mut *narrow),
                )?;
                linear(narrow, &layer.qkv, qkv_size, 0.0, wide)?;
                let all_heads = blocks(qkv_size / config.head_size());
                stream.launch(
                    rotate_and_store,
                    all_heads,
                    (&mut *wide, &start, &mut *keys, &mut *values),
                )?;
                stream.launch(
                    attend,
                    with_scores,
                    (&*wide, &start, &*keys, &*values, &mut *narrow),
                )?;
                linear(narrow, &layer.output, width, 1.0, residual)?;

                stream.launch(
                    rms_norm,
                    blocks(1),
                    (&*residual, &layer.mlp_norm, &mut *narrow),
                )?;
                linear(narrow, &layer.gate_and_up, 2 * inner, 0.0, wide)?;
                stream.launch(
                    swiglu,
                    blocks(inner.div_ceil(THREADS as usize)),
                    (&*wide, &mut *narrow),
                )?;
                linear(narrow, &layer.down, width, 1.0, residual)?;
            }
            let last = residual.slice((rows - 1) * width..);
            stream.launch(
                rms_norm,
                Launch::new(1, THREADS),
                (&last, &weights.norm, &mut *narrow),
            )?;
        }
        let embeddings = Matrix::new(&weights.embeddings, config.vocab_size, width)?;
        blas.matvec(embeddings, &narrow.slice(..width), &mut self.logits)
    }
}

fn compile(gpu: &Gpu, config: &Config) -> Result<[Kernel; 5]> {
    let sizes = format!(
        "constexpr int THREADS = {THREADS}, WIDTH = {}, INNER = {}, HEADS = {}, KV_HEADS = {}, HEAD_SIZE = {};\n\
         constexpr float EPSILON = {:?}, ROPE_BASE = {:?};",
        config.hidden_size,
        config.intermediate_size,
        config.num_attention_heads,
        config.num_key_value_heads,
        config.head_size(),
        config.rms_norm_eps,
        config.rope_theta,
    );
    let mut program = Program::new(include_str!("kernels.hip"));
    program.file_name("kernels.hip").header("sizes.h", &sizes);
    let names = ["embed", "rms_norm", "rotate_and_store", "attend", "swiglu"];
    let module = gpu.compile(&program, &names)?;
    let [a, b, c, d, e] = names.map(|name| module.kernel(name));
    Ok([a?, b?, c?, d?, e?])
}
