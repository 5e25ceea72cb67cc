//! Seeded random programs over streams, threads and all GPUs, beside a model on the host.

use std::sync::Mutex;
use std::thread;

use fastrand::Rng;
use rocm_hip::{Buffer, Gpu, Graph, Result, Stream};

use crate::support::{mix, Outcome};

const LEN: usize = 48;
const THREADS: u64 = 3;
const STEPS: usize = 50;

/// Two buffers of one GPU, what they should hold, and a graph that mixes the first into the second.
struct Pair {
    gpu: usize,
    buffers: [Buffer<u32>; 2],
    model: [Vec<u32>; 2],
    graph: Option<Graph>,
}

struct World {
    /// Three for each GPU, which all threads share.
    streams: Vec<Vec<Mutex<Stream>>>,
    pairs: Vec<Mutex<Pair>>,
}

/// `ROCM_HIP_TEST_SEEDS` asks for more programs.
pub fn agree_with_the_host() -> Outcome {
    let count = std::env::var("ROCM_HIP_TEST_SEEDS").map_or(Ok(3), |text| text.parse())?;
    for seed in 0..count {
        let world = &World::new()?;
        thread::scope(|scope| {
            let run = |thread| {
                let mut random = Rng::with_seed(seed * THREADS + thread);
                scope.spawn(move || (0..STEPS).try_for_each(|_| world.step(&mut random)))
            };
            Vec::from_iter((0..THREADS).map(run))
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap())
        })?;
        for pair in &world.pairs {
            let pair = pair.lock().unwrap();
            let stream = world.stream(pair.gpu, &mut Rng::with_seed(seed));
            for (buffer, model) in pair.buffers.iter().zip(&pair.model) {
                assert_eq!(stream.download(buffer)?, *model, "seed {seed}");
            }
        }
    }
    Ok(())
}

fn mix_on_host(x: &[u32], y: &mut [u32], add: u32) {
    for (y, x) in y.iter_mut().zip(x) {
        *y = y.wrapping_mul(3).wrapping_add(*x).wrapping_add(add);
    }
}

impl World {
    fn new() -> Result<Self> {
        let (mut streams, mut pairs) = (Vec::new(), Vec::new());
        for (index, gpu) in Gpu::all()?.iter().enumerate() {
            streams.push(
                (0..3)
                    .map(|_| gpu.stream().map(Mutex::new))
                    .collect::<Result<_>>()?,
            );
            for _ in 0..3 {
                pairs.push(Mutex::new(Pair {
                    gpu: index,
                    buffers: [gpu.stream()?.zeros(LEN)?, gpu.stream()?.zeros(LEN)?],
                    model: [vec![0; LEN], vec![0; LEN]],
                    graph: None,
                }));
            }
        }
        Ok(Self { streams, pairs })
    }

    fn stream(&self, gpu: usize, random: &mut Rng) -> Stream {
        self.streams[gpu][random.usize(..3)].lock().unwrap().clone()
    }

    /// The locks order only the host's calls. The GPUs run behind, each stream at its own pace.
    fn step(&self, random: &mut Rng) -> Result<()> {
        let index = random.usize(..self.pairs.len());
        let pair = &mut *self.pairs[index].lock().unwrap();
        let stream = self.stream(pair.gpu, random);
        let any_stream = self.stream(random.usize(..self.streams.len()), random);
        let (start, delay) = (random.usize(..LEN), [0, 200, 1000][random.usize(..3)]);
        let range = start..random.usize(start..=LEN);
        let ([first, second], [first_model, second_model]) = (&mut pair.buffers, &mut pair.model);
        if let (Some(graph), 0) = (&pair.graph, random.u8(..4)) {
            mix_on_host(first_model, second_model, 1);
            return stream.replay(graph);
        }
        if random.u8(..12) == 0 {
            pair.graph =
                Some(stream.capture(|stream| {
                    mix(stream, first.slice(..), second.slice_mut(..), 1, delay)
                })?);
            return Ok(());
        }
        let mut sides = [(first, first_model), (second, second_model)];
        random.shuffle(&mut sides);
        let [(x, x_model), (y, y_model)] = sides;
        let (expected, mut part) = (&mut y_model[range.clone()], y.slice_mut(range.clone()));
        match random.u8(..16) {
            0..=5 => {
                let add = random.u32(..);
                mix(&stream, x.slice(range.clone()), part, add, delay)?;
                mix_on_host(&x_model[range], expected, add);
            }
            6..=8 => {
                // To wait for a second lock could deadlock.
                if let Ok(other) = self.pairs[random.usize(..self.pairs.len())].try_lock() {
                    any_stream.copy(&other.buffers[1].slice(range.clone()), &mut part)?;
                    expected.copy_from_slice(&other.model[1][range]);
                }
            }
            9 => {
                expected.fill_with(|| random.u32(..));
                any_stream.write(expected, &mut part)?;
            }
            10 => {
                expected.fill(0);
                stream.clear(&mut part)?;
            }
            11 | 12 => assert_eq!(any_stream.download(&part)?, expected),
            13 => {
                let transfer = stream.read_async(&part, stream.gpu().pinned(part.len())?)?;
                self.stream(pair.gpu, random).clear(&mut part)?;
                assert_eq!(*transfer.wait()?, *expected);
                expected.fill(0);
            }
            14 => {
                let mut moved = stream.zeros(LEN)?;
                self.stream(pair.gpu, random).copy(y, &mut moved)?;
                (*y, pair.graph) = (moved, None);
            }
            _ => {
                *self.streams[pair.gpu][random.usize(..3)].lock().unwrap() =
                    stream.gpu().stream()?
            }
        }
        Ok(())
    }
}
