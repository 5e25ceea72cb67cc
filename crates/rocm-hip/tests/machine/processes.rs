//! What needs a process of its own: this program, started again in a role.

use std::any::Any;
use std::env;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use rocm_hip::Gpu;

use crate::cache::{files_in, program, run};
use crate::support::{gpu, mix, Outcome, SLOW};

const ROLE: &str = "ROCM_HIP_TEST_ROLE";

pub fn in_role(role: &str) -> Command {
    // Under another loader, `current_exe` would name that.
    let mut command = Command::new(env::args_os().next().unwrap());
    command
        .env(ROLE, role)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

pub fn output_of(child: Child) -> String {
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

pub fn play_role() -> Option<Outcome> {
    Some(match &*env::var(ROLE).ok()? {
        "compile" => compile(),
        "exit" => drop_at_exit(),
        role => crate::rccl::play(role),
    })
}

fn compile() -> Outcome {
    match run(&Gpu::open_default()?, &program("#define VALUE 7")) {
        Ok(outcome) => print!("{outcome:?}"),
        Err(error) => print!("{error}"),
    }
    Ok(())
}

pub fn several_share_one_cache() -> Outcome {
    let dir = tempfile::tempdir()?;
    let start = || {
        in_role("compile")
            .env("ROCM_HIP_CACHE_DIR", dir.path())
            .env_remove("ROCM_HIP_CACHE_MAX_MB")
            .spawn()
    };
    for child in [start()?, start()?, start()?] {
        assert!(output_of(child).starts_with("(7, "));
    }
    assert_eq!(output_of(start()?), "(7, true)");
    assert_eq!(files_in(dir.path()).len(), 1);
    Ok(())
}

pub fn the_variables_move_the_cache_or_turn_it_off() -> Outcome {
    let home = tempfile::tempdir()?;
    let with = |name: &str, value: &str| {
        let mut command = in_role("compile");
        command.envs(["XDG_CACHE_HOME", "LOCALAPPDATA"].map(|name| (name, home.path())));
        command.envs([
            ("ROCM_HIP_CACHE_DIR", ""),
            ("ROCM_HIP_CACHE_MAX_MB", ""),
            (name, value),
        ]);
        output_of(command.spawn().unwrap())
    };
    assert_eq!(with("ROCM_HIP_CACHE_MAX_MB", " 10\r"), "(7, false)");
    assert_eq!(files_in(&home.path().join("rocm-hip")).len(), 1);
    assert_eq!(with("ROCM_HIP_CACHE_MAX_MB", ""), "(7, true)");
    assert_eq!(with("ROCM_HIP_CACHE_MAX_MB", "0"), "(7, false)");
    assert_eq!(with("HIPRTC_COMPILE_OPTIONS_APPEND", "-O1"), "(7, false)");
    assert!(with("ROCM_HIP_CACHE_MAX_MB", "1G").contains("a whole number of megabytes"));
    Ok(())
}

pub fn values_may_outlive_hip() -> Outcome {
    assert_eq!(output_of(in_role("exit").spawn()?), "dropped");
    Ok(())
}

fn drop_at_exit() -> Outcome {
    static KEPT: Mutex<Option<Box<dyn Any + Send>>> = Mutex::new(None);
    extern "C" {
        fn atexit(handler: extern "C" fn()) -> i32;
    }
    extern "C" fn drop_all() {
        drop(KEPT.lock().unwrap().take().unwrap());
        print!("dropped");
        std::io::Write::flush(&mut std::io::stdout()).unwrap();
    }

    // SAFETY: the handler is part of the program. It comes before HIP's, and so runs after that.
    unsafe { atexit(drop_all) };
    let gpu = gpu()?;
    let stream = gpu.stream()?;
    let (x, mut y) = (stream.zeros(8)?, stream.zeros(8)?);
    let graph =
        stream.capture(|stream| mix(stream, x.slice(..), y.slice_mut(..), 1, SLOW / 100))?;
    stream.replay(&graph)?;
    let (transfer, event) = (stream.read_async(&y, gpu.pinned(8)?)?, stream.record()?);
    let module = gpu.compile(&program("#define VALUE 1"), &["get"])?;
    let values = (
        x,
        y,
        graph,
        transfer,
        event,
        module,
        gpu.pinned::<u8>(1)?,
        stream,
        gpu,
    );
    *KEPT.lock().unwrap() = Some(Box::new(values));
    Ok(())
}
