//! Collectives over the first two GPUs.

use std::io::{self, Read, Write};
use std::process::Stdio;
use std::{fs, thread};

use rocm_hip::rccl::{run_together, Communicator, Id, Reduction};
use rocm_hip::{ErrorKind, Gpu};

use crate::processes::{in_role, output_of};
use crate::support::{refused, Outcome};

pub fn every_collective_from_one_thread() -> Outcome {
    let streams = [Gpu::open(0)?.stream()?, Gpu::open(1)?.stream()?];
    let (ranks, invalid) = (
        Communicator::for_streams(&streams)?,
        ErrorKind::InvalidInput,
    );
    let x = [
        streams[0].upload(&[1f32, 2.0, 3.0, 40.0])?,
        streams[1].upload(&[10f32, 20.0, 30.0, 4.0])?,
    ];
    let mut y = [streams[0].zeros::<f32>(4)?, streams[1].zeros(4)?];

    refused(
        Communicator::for_streams([&streams[0]; 2]),
        invalid,
        "a GPU of its own",
    );
    refused(
        ranks[0].all_gather(&x[0], &mut y[0]).run(),
        invalid,
        "cannot take 4 elements into 4",
    );
    refused(
        ranks[0].broadcast(&mut y[0], 2).run(),
        invalid,
        "only 2 ranks",
    );
    refused(
        ranks[0].broadcast(&mut y[1], 0).run(),
        invalid,
        "is on GPU 1",
    );
    let [first, second] = &mut y;
    let unlike = run_together([
        ranks[0].broadcast(first, 0),
        ranks[1].broadcast(&mut second.slice_mut(..3), 0),
    ]);
    refused(unlike, invalid, "of 3 × f32 where rank 0 calls");

    macro_rules! gives {
        (|$rank:ident, $x:ident, $y:ident| $call:expr, $inputs:expr, $outputs:expr, $expected:expr) => {{
            let inputs = x.each_ref().map(|x| x.slice(..$inputs));
            let mut outputs = y.each_mut().map(|y| y.slice_mut(..$outputs));
            let parts = ranks.iter().zip(&inputs).zip(&mut outputs);
            run_together(parts.map(|(($rank, $x), $y)| $call))?;
            // Other streams read the results.
            let results = [streams[1].download(&y[0])?, streams[0].download(&y[1])?];
            assert_eq!(
                results.map(|values| Vec::from_iter(values.into_iter().map(|value| value as i32))),
                $expected
            );
        }};
    }
    gives!(
        |rank, x, y| rank.all_reduce(x, y, Reduction::Sum),
        4,
        4,
        [[11, 22, 33, 44]; 2]
    );
    gives!(
        |rank, x, y| rank.reduce(x, y, Reduction::Max, 1),
        4,
        4,
        [[11, 22, 33, 44], [10, 20, 30, 40]]
    );
    gives!(
        |rank, _x, y| rank.broadcast(y, 1),
        4,
        4,
        [[10, 20, 30, 40]; 2]
    );
    gives!(
        |rank, x, y| rank.all_gather(x, y),
        2,
        4,
        [[1, 2, 10, 20]; 2]
    );
    gives!(
        |rank, x, y| rank.reduce_scatter(x, y, Reduction::Sum),
        4,
        2,
        [[11, 22, 10, 20], [33, 44, 10, 20]]
    );
    gives!(
        |rank, x, y| rank.all_to_all(x, y),
        4,
        4,
        [[1, 2, 10, 20], [3, 40, 30, 4]]
    );
    Ok(())
}

/// Rank 0 makes the ID and leaves it in a file, and this process passes it to rank 1.
pub fn two_processes_on_loopback() -> Outcome {
    let dir = tempfile::tempdir()?;
    let start = |role| {
        let mut command = in_role(role);
        command.envs([("NCCL_SOCKET_IFNAME", "lo"), ("NCCL_IB_DISABLE", "1")]);
        command
            .env("ROCM_HIP_TEST_ID", dir.path().join("id"))
            .stdin(Stdio::piped())
            .spawn()
    };
    let (mut first, mut second) = (start("rank 0")?, start("rank 1")?);
    let id = loop {
        match fs::read(dir.path().join("id")) {
            Ok(id) if id.len() == 128 => break id,
            _ if first.try_wait()?.is_some() => break Vec::new(),
            _ => thread::sleep(std::time::Duration::from_millis(50)),
        }
    };
    second.stdin.take().unwrap().write_all(&id)?;
    for rank in [second, first] {
        let output = output_of(rank);
        assert!(output.contains("[101, 202, 303]"), "{output}");
    }
    Ok(())
}

pub fn play(role: &str) -> Outcome {
    let (rank, id) = if role == "rank 0" {
        let id = Id::new()?;
        fs::write(std::env::var("ROCM_HIP_TEST_ID")?, id.to_bytes())?;
        (0, id)
    } else {
        let mut bytes = [0; 128];
        io::stdin().read_exact(&mut bytes)?;
        (1, Id::from_bytes(bytes))
    };
    let stream = Gpu::open(rank)?.stream()?;
    let communicator = Communicator::join(&stream, id, rank, 2)?;
    let mut values = stream.upload(&[1, 2, 3].map(|value| value * [1, 100][rank]))?;
    communicator
        .all_reduce_in_place(&mut values, Reduction::Sum)
        .run()?;
    println!("{:?}", stream.download(&values)?);
    Ok(())
}
