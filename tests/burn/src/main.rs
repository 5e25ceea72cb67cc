//! Trains one small classifier on burn-rocm and on Burn's CPU backend, and compares the losses.

use std::process::ExitCode;

use burn::backend::{Autodiff, NdArray, Rocm};
use burn::module::Param;
use burn::nn::loss::CrossEntropyLossConfig;
use burn::nn::Linear;
use burn::optim::{AdamConfig, GradientsParams, Optimizer};
use burn::prelude::*;
use burn::tensor::activation::gelu;
use burn::tensor::backend::AutodiffBackend;

const SAMPLES: usize = 24;
const FEATURES: usize = 10;
const HIDDEN: usize = 17;
const CLASSES: usize = 3;
const STEPS: usize = 6;
const LEARNING_RATE: f64 = 0.05;

/// The backends add in different orders, and have their own `exp` and `erf`.
const TOLERANCE: f32 = 1e-4;

#[derive(Module, Debug)]
struct Classifier<B: Backend> {
    hidden: Linear<B>,
    output: Linear<B>,
}

/// Scattered values between -1 and 1. The backends' own random generators differ.
fn scattered<B: Backend, const D: usize>(shape: [usize; D], seed: usize) -> Tensor<B, D> {
    let value = |index: usize| ((index + seed).pow(2) * 37 % 201) as f32 / 100.0 - 1.0;
    let values: Vec<f32> = (0..shape.iter().product()).map(value).collect();
    Tensor::from_data(TensorData::new(values, shape), &Default::default())
}

fn linear<B: Backend>(inputs: usize, outputs: usize, seed: usize) -> Linear<B> {
    let scale = (inputs as f32).sqrt();
    let weight = scattered::<B, 2>([inputs, outputs], seed) / scale;
    Linear {
        weight: Param::from_tensor(weight.detach()),
        bias: Some(Param::from_tensor(scattered([outputs], seed + 1))),
    }
}

/// The loss before each step of the optimiser.
fn train<B: AutodiffBackend>() -> [f32; STEPS] {
    let device = Default::default();
    let inputs = scattered::<B, 2>([SAMPLES, FEATURES], 3);
    let labels: [i32; SAMPLES] = std::array::from_fn(|sample| (sample % CLASSES) as i32);
    let labels = Tensor::<B, 1, Int>::from_data(labels, &device);
    let mut model = Classifier::<B> {
        hidden: linear(FEATURES, HIDDEN, 11),
        output: linear(HIDDEN, CLASSES, 29),
    };
    let cross_entropy = CrossEntropyLossConfig::new().init(&device);
    let mut optimizer = AdamConfig::new().init();

    std::array::from_fn(|_| {
        let hidden = gelu(model.hidden.forward(inputs.clone()));
        let loss = cross_entropy.forward(model.output.forward(hidden), labels.clone());
        let gradients = GradientsParams::from_grads(loss.backward(), &model);
        model = optimizer.step(LEARNING_RATE, model.clone(), gradients);
        loss.into_scalar().elem()
    })
}

fn main() -> ExitCode {
    let on_cpu = train::<Autodiff<NdArray>>();
    let on_gpu = train::<Autodiff<Rocm>>();
    let mut matching = 0;
    for (step, (cpu, gpu)) in on_cpu.into_iter().zip(on_gpu).enumerate() {
        println!("step {step}: loss {cpu:.6} on NdArray, {gpu:.6} on ROCm");
        matching += usize::from((cpu - gpu).abs() <= TOLERANCE * cpu);
    }
    println!("{matching} of {STEPS} losses match");
    let has_learnt = on_gpu.is_sorted_by(|earlier, later| earlier > later);
    if !has_learnt {
        println!("the loss on ROCm does not fall at every step");
    }
    ExitCode::from(u8::from(matching != STEPS || !has_learnt))
}
