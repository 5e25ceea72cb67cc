//! Waves, groups, queues and devices that wait for each other.

use crate::gpu::{self, Buffer, Module, Stream};
use anyhow::{ensure, Result};

const SOURCE: &str = include_str!("kernels/progress.hip");

/// Four groups of four waves, which any GPU runs at the same time.
pub fn groups(options: &[&str]) -> Result<()> {
    let module = Module::compile(SOURCE, options)?;
    for sleeps in [0, 1] {
        let (turn, order) = (Buffer::<u32>::zeroed(1)?, Buffer::<u32>::zeroed(16)?);
        module.run(
            "last_wave_first",
            4,
            256,
            &[turn.address(), order.address(), sleeps],
        )?;
        let order = order.read()?;
        ensure!(
            order.iter().copied().eq((0..16).rev()),
            "the waves ran in the order {order:?}"
        );
    }
    println!("16 waves in 4 groups took their turns");
    Ok(())
}

pub fn queues(options: &[&str]) -> Result<()> {
    let module = Module::compile(SOURCE, options)?;
    take_turns([(0, &module), (0, &module)])?;
    println!("two streams took their turns");
    Ok(())
}

/// The second device works in the memory of the first.
pub fn peers(options: &[&str]) -> Result<()> {
    let first = Module::compile(SOURCE, options)?;
    gpu::select(1)?;
    gpu::enable_peer(0)?;
    take_turns([(0, &first), (1, &Module::compile(SOURCE, options)?)])?;
    println!("two devices took their turns");
    Ok(())
}

/// Each player is a device and its module, and gets a stream. They alternate, and then add to the
/// same counters at the same time.
fn take_turns(players: [(usize, &Module); 2]) -> Result<()> {
    const TURNS: usize = 20;
    const ADDITIONS: u32 = 5000;
    gpu::select(0)?;
    let (turn, order, counters) = (
        Buffer::<u32>::zeroed(1)?,
        Buffer::<u32>::zeroed(TURNS)?,
        Buffer::<u32>::zeroed(2)?,
    );
    let mut streams = Vec::new();
    for (player, (device, module)) in (0..).zip(players) {
        gpu::select(device)?;
        let stream = Stream::new()?;
        module.launch(
            &stream,
            "alternate",
            1,
            1,
            &[turn.address(), order.address(), player, TURNS as u64],
        )?;
        module.launch(
            &stream,
            "count",
            1,
            64,
            &[counters.address(), ADDITIONS.into()],
        )?;
        streams.push(stream);
    }
    streams.iter().try_for_each(Stream::wait)?;
    let (order, counters) = (order.read()?, counters.read()?);
    ensure!(order == [1, 2].repeat(TURNS / 2), "the order was {order:?}");
    ensure!(
        counters == [64 * ADDITIONS; 2],
        "the counters lost additions: {counters:?}"
    );
    Ok(())
}
