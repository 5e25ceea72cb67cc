//! The kernel cache, within one process.

use std::fs;
use std::path::{Path, PathBuf};

use rocm_hip::{Cache, Gpu, Launch, Program, Result};

use crate::support::Outcome;

/// A kernel that gives `VALUE`, which `start` defines.
pub fn program(start: &str) -> Program {
    Program::new(&format!(
        "{start}\n__global__ void get(int* out) {{ *out = VALUE; }}"
    ))
}

/// What the kernel gives, and whether it came from the cache.
pub fn run(gpu: &Gpu, program: &Program) -> Result<(i32, bool)> {
    let (module, stream) = (gpu.compile(program, &["get"])?, gpu.stream()?);
    let mut out = stream.zeros::<i32>(1)?;
    // SAFETY: the kernel writes one element.
    unsafe { stream.launch(&module.kernel("get")?, Launch::new(1, 1), (&mut out,))? };
    Ok((stream.download(&out)?[0], module.is_from_cache()))
}

fn caching_in(dir: &Path) -> Result<Gpu> {
    Ok(Gpu::open_default()?.with_cache(Cache::at(dir)))
}

pub fn files_in(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

pub fn a_change_of_any_input_misses() -> Outcome {
    let dir = tempfile::tempdir()?;
    let gpu = caching_in(dir.path())?;
    let version = |header: &str, option: &str, sign: &str| {
        let mut program = program(&format!(
            "#include \"a.h\"\n#warning kept\n#define VALUE (FIRST {sign} SECOND)"
        ));
        program.header("a.h", header).option(option).clone()
    };
    let versions = [
        (version("#define FIRST 10", "-DSECOND=1", "+"), 11),
        (version("#define FIRST 20", "-DSECOND=1", "+"), 21),
        (version("#define FIRST 10", "-DSECOND=2", "+"), 12),
        (version("#define FIRST 10", "-DSECOND=1", "-"), 9),
    ];
    for is_from_cache in [false, true] {
        for (program, value) in &versions {
            assert_eq!(run(&gpu, program)?, (*value, is_from_cache));
        }
    }
    assert!(gpu
        .compile(&versions[0].0, &["get"])?
        .log()
        .contains("warning: kept"));
    assert!(!gpu.compile(&versions[0].0, &[])?.is_from_cache());
    Ok(())
}

pub fn a_header_on_disk_is_never_stale() -> Outcome {
    let dir = tempfile::tempdir()?;
    let (gpu, early, late) = (
        caching_in(&dir.path().join("cache"))?,
        dir.path().join("early"),
        dir.path().join("la te"),
    );
    fs::create_dir_all(late.join("sub"))?;
    fs::write(late.join("sub/outer.h"), "#include \"../inner.h\"\n")?;
    fs::write(late.join("inner.h"), "#define VALUE 1\n")?;
    let options = [
        &format!("-I{}", early.display()),
        "-I",
        late.to_str().unwrap(),
    ];
    let program = program("#include <held.h>")
        .header("held.h", "#include <sub/outer.h>")
        .options(options)
        .clone();
    assert_eq!(run(&gpu, &program)?, (1, false));
    assert_eq!(run(&gpu, &program)?, (1, true));

    // Neither its size nor its time tells of this edit.
    let time = fs::metadata(late.join("inner.h"))?.modified()?;
    fs::write(late.join("inner.h"), "#define VALUE 2\n")?;
    fs::File::options()
        .write(true)
        .open(late.join("inner.h"))?
        .set_modified(time)?;
    assert_eq!(run(&gpu, &program)?, (2, false));

    fs::create_dir_all(early.join("sub"))?;
    fs::write(early.join("sub/outer.h"), "#define VALUE 3\n")?;
    assert_eq!(run(&gpu, &program)?, (3, false));

    let by_macro = self::program("#define NAME <inner.h>\n#include NAME")
        .options(options)
        .clone();
    let forced = self::program("")
        .options(["-include", late.join("inner.h").to_str().unwrap()])
        .clone();
    for value in [4, 5] {
        fs::write(late.join("inner.h"), format!("#define VALUE {value}\n"))?;
        assert_eq!(
            [run(&gpu, &by_macro)?, run(&gpu, &forced)?],
            [(value, false); 2]
        );
    }
    Ok(())
}

pub fn damage_and_unusable_folders_cost_only_time() -> Outcome {
    let dir = tempfile::tempdir()?;
    let (gpu, program) = (
        caching_in(dir.path())?,
        program("#include <hip/hip_runtime.h>\n#define VALUE 7"),
    );
    run(&gpu, &program)?;
    let [entry] = &files_in(dir.path())[..] else {
        panic!("one program is one file")
    };
    let mut bytes = fs::read(entry)?;
    let in_the_code = bytes.len() - 2000;
    bytes[in_the_code] ^= 1;
    for damaged in [&bytes[..], &bytes[..100]] {
        fs::write(entry, damaged)?;
        assert_eq!(
            [run(&gpu, &program)?, run(&gpu, &program)?],
            [(7, false), (7, true)]
        );
    }
    // Not even root can make a folder inside a file, or replace a folder with one.
    assert_eq!(
        run(&caching_in(&entry.join("inside"))?, &program)?,
        (7, false)
    );
    fs::remove_file(entry)?;
    fs::create_dir(entry)?;
    assert_eq!(run(&gpu, &program)?, (7, false));
    assert_eq!(files_in(dir.path()).len(), 1);
    Ok(())
}

pub fn the_limit_removes_the_oldest() -> Outcome {
    let dir = tempfile::tempdir()?;
    let programs = [1, 2, 3].map(|value| program(&format!("#define VALUE {value}")));
    run(&caching_in(dir.path())?, &programs[0])?;
    let size = fs::metadata(&files_in(dir.path())[0])?.len();
    fs::write(dir.path().join("notes.txt"), vec![0; 4 * size as usize])?;
    let gpu = Gpu::open_default()?.with_cache(Cache::at(dir.path()).max_bytes(size * 5 / 2));
    for (index, is_from_cache) in [(1, false), (0, true), (2, false), (0, true), (1, false)] {
        assert_eq!(
            run(&gpu, &programs[index])?,
            (index as i32 + 1, is_from_cache)
        );
    }
    assert_eq!(files_in(dir.path()).len(), 3);
    assert!(dir.path().join("notes.txt").exists());
    Ok(())
}
