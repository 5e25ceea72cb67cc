//! Captures and replays.

use std::sync::Arc;
use std::thread;

use rocm_hip::rocm_hip_sys::hipStreamSynchronize;
use rocm_hip::{Buffer, Error, ErrorKind, Launch, Program};

use crate::support::{gpu, mix, panics, refused, Outcome, MIX, SLOW};

pub fn a_graph_runs_only_when_replayed() -> Outcome {
    let (stream, other) = (gpu()?.stream()?, gpu()?.stream()?);
    let (mut x, mut y) = (stream.upload(&[5; 40])?, stream.zeros(40)?);
    let mut made_inside = None;
    let graph = stream.capture(|inner| {
        let scratch = made_inside.insert(inner.zeros(40)?);
        // The outer stream records too, as does the inner one on another thread.
        mix(&stream, x.slice(..), scratch.slice_mut(..), 1, SLOW)?;
        thread::scope(|scope| {
            scope
                .spawn(|| mix(inner, scratch.slice(..), y.slice_mut(..), 0, 0))
                .join()
                .unwrap()
        })
    })?;
    assert_eq!(stream.download(&y)?, [0; 40]);
    assert_eq!(stream.download(&made_inside.unwrap())?, [0; 40]);
    stream.replay(&graph)?;
    other.write(&[1; 40], &mut x)?;
    other.replay(&graph)?;
    assert_eq!(stream.download(&y)?, [3 * 6 + 2; 40]);
    Ok(stream.replay(&stream.capture(|_| Ok(()))?)?)
}

pub fn a_graph_keeps_what_it_captured() -> Outcome {
    let gpu = gpu()?;
    let stream = gpu.stream()?;
    let kernel = gpu.compile(&Program::new(MIX), &["mix"])?.kernel("mix")?;
    let (x, mut y) = (
        Arc::new(stream.upload(&[5u32; 40])?),
        stream.zeros::<u32>(40)?,
    );
    let memory = Arc::downgrade(&x);
    // SAFETY: the wrapper owns the buffer, and nothing else uses that.
    let x = unsafe { Buffer::from_raw(&stream, x.as_raw(), 40, x)? };
    // SAFETY: both have 40 elements.
    let graph = stream.capture(|stream| unsafe {
        stream.launch(
            &kernel,
            Launch::new(1, 64),
            (&x, &mut y, 1u32, SLOW, 40usize),
        )
    })?;
    drop((x, kernel, stream));
    assert!(memory.upgrade().is_some(), "the graph's input was freed");
    let stream = gpu.stream()?;
    let _in_its_place = stream.upload(&[9u32; 40])?;
    stream.replay(&graph)?;
    drop(graph);
    assert!(memory.upgrade().is_none());
    assert_eq!(stream.download(&y)?, [6; 40]);
    Ok(())
}

pub fn a_failed_capture_leaves_the_stream_usable() -> Outcome {
    let (stream, other) = (gpu()?.stream()?, gpu()?.stream()?);
    let (x, mut y) = (stream.upload(&[5; 40])?, stream.upload(&[1; 40])?);
    let graph = stream.capture(|stream| stream.copy(&x, &mut y))?;
    let capture = ErrorKind::Capture;
    refused(
        stream.capture(|inner| inner.download(&x).map(drop)),
        capture,
        "cannot download during a capture",
    );
    refused(
        stream.capture(|inner| inner.upload(&[1]).map(drop)),
        capture,
        "cannot upload",
    );
    refused(
        stream.capture(|_| stream.synchronize()),
        capture,
        "cannot wait for a stream",
    );
    refused(
        stream.capture(|inner| inner.replay(&graph)),
        capture,
        "cannot replay",
    );
    refused(
        stream.capture(|_| other.capture(|_| Ok(())).map(drop)),
        capture,
        "another stream",
    );
    let ahead = stream.capture(|inner| {
        inner
            .clear(&mut y)
            .and_then(|()| other.download(&y).map(drop))
    });
    refused(ahead, capture, "ahead of captured work");
    refused(
        stream.capture(|inner| inner.clear(&mut y).and(Err(Error::other("no")))),
        ErrorKind::Other,
        "no",
    );
    assert!(panics(
        || stream.capture(|inner| inner.clear(&mut y).map(|()| panic!()))
    ));
    // SAFETY: the stream exists. Waiting for it breaks the capture.
    let wait = |raw, ()| Ok(unsafe { hipStreamSynchronize(raw) });
    let broken = stream.capture(|inner| inner.with_raw((), wait).map(drop));
    refused(broken, ErrorKind::Hip, "cannot capture a graph");

    mix(&stream, x.slice(..), y.slice_mut(..), 0, 0)?;
    assert_eq!(stream.download(&y)?, [8; 40]);
    stream.replay(&stream.capture(|stream| stream.clear(&mut y))?)?;
    assert_eq!(stream.download(&y)?, [0; 40]);
    Ok(())
}

pub fn other_work_goes_on_during_a_capture() -> Outcome {
    let gpu = gpu()?;
    let (stream, other) = (gpu.stream()?, gpu.stream()?);
    let (x, mut y, mut busy) = (
        stream.upload(&[5; 40])?,
        stream.zeros(40)?,
        stream.zeros(40)?,
    );
    let unrelated = stream.zeros::<u8>(1 << 10)?;
    mix(&stream, x.slice(..), busy.slice_mut(..), 0, SLOW)?;
    let graph = stream.capture(|inner| {
        mix(inner, x.slice(..), y.slice_mut(..), 1, 0)?;
        assert_eq!(other.download(&busy)?, [5; 40]);
        drop((
            unrelated,
            gpu.pinned::<u8>(8)?,
            gpu.compile(&Program::new(MIX), &["mix"])?,
        ));
        let elsewhere = || stream.download(&stream.upload(&[3])?);
        assert_eq!(
            thread::scope(|scope| scope.spawn(elsewhere).join().unwrap())?,
            [3]
        );
        mix(inner, x.slice(..), y.slice_mut(..), 1, 0)
    })?;
    stream.replay(&graph)?;
    assert_eq!(stream.download(&y)?, [24; 40]);
    Ok(())
}
