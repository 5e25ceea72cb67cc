//! Buffers that pass between streams, threads and GPUs.

use std::thread;
use std::time::Duration;

use rocm_hip::rocm_hip_sys::{check, hipGetDevice};
use rocm_hip::{ErrorKind, Gpu, Launch, Program};

use crate::support::{gpu, mix, refused, Outcome, MIX, SLOW};

pub fn a_read_waits_for_another_streams_write() -> Outcome {
    let (first, second) = (gpu()?.stream()?, gpu()?.stream()?);
    let (x, mut y, mut z) = (first.upload(&[5; 40])?, first.zeros(40)?, second.zeros(40)?);
    mix(&first, x.slice(..), y.slice_mut(..), 1, SLOW)?;
    mix(&second, y.slice(..), z.slice_mut(..), 1, 0)?;
    assert_eq!(second.download(&z)?, [7; 40]);
    Ok(())
}

pub fn a_write_waits_for_another_streams_read() -> Outcome {
    let (first, second) = (gpu()?.stream()?, gpu()?.stream()?);
    let (mut x, mut y) = (first.upload(&[5; 40])?, first.zeros(40)?);
    mix(&first, x.slice(..), y.slice_mut(..), 1, SLOW)?;
    second.write(&[100; 40], &mut x)?;
    assert_eq!(first.download(&y)?, [6; 40]);
    Ok(())
}

pub fn work_keeps_what_is_dropped() -> Outcome {
    let gpu = gpu()?;
    let (stream, other) = (gpu.stream()?, gpu.stream()?);
    let kernel = gpu.compile(&Program::new(MIX), &["mix"])?.kernel("mix")?;
    let (x, mut y) = (stream.upload(&[5u32; 40])?, stream.zeros::<u32>(40)?);
    drop(gpu);
    // SAFETY: both have 40 elements.
    unsafe {
        stream.launch(
            &kernel,
            Launch::new(1, 64),
            (&x, &mut y, 1u32, SLOW, 40usize),
        )?
    };
    thread::spawn(move || drop((x, kernel))).join().unwrap();
    let _in_its_place = other.upload(&[9u32; 40])?;
    drop(stream);
    assert_eq!(other.download(&y)?, [6; 40]);
    Ok(())
}

pub fn events_order_and_measure() -> Outcome {
    let (first, second) = (gpu()?.stream()?, gpu()?.stream()?);
    let (x, mut y) = (first.upload(&[5; 40])?, first.zeros(40)?);
    let start = first.record()?;
    mix(&first, x.slice(..), y.slice_mut(..), 1, SLOW)?;
    let end = first.record()?;
    second.wait(&end)?;
    second.record()?.synchronize()?;
    assert!(end.is_done()?);
    drop(first);
    assert!(end.duration_since(&start)? > Duration::ZERO);
    assert_eq!(second.download(&y)?, [6; 40]);
    Ok(())
}

pub fn buffers_pass_between_gpus() -> Outcome {
    let streams = [Gpu::open(0)?.stream()?, Gpu::open(1)?.stream()?];
    let [first, second] = &streams;
    for copier in &streams {
        let (x, mut y) = (first.upload(&[5; 40])?, first.zeros(40)?);
        let (mut there, mut z) = (second.zeros(40)?, second.zeros(40)?);
        mix(first, x.slice(..), y.slice_mut(..), 1, SLOW)?;
        copier.copy(&y, &mut there)?;
        // A new thread's current device is 0.
        thread::scope(|scope| {
            scope
                .spawn(|| mix(second, there.slice(..), z.slice_mut(..), 1, SLOW))
                .join()
                .unwrap()
        })?;
        assert_eq!(copier.download(&z)?, [7; 40]);
    }
    let mut current = -1;
    // SAFETY: it writes only the number.
    check(unsafe { hipGetDevice(&mut current) })?;
    assert_eq!(current, 0);
    refused(
        second.record()?.duration_since(&first.record()?),
        ErrorKind::InvalidInput,
        "no common clock",
    );
    Ok(())
}
