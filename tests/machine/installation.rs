//! What works with a runtime and no GPU.

use std::path::Path;

use rocm_hip_sys::*;

use crate::Outcome;

/// Every HIP from 5.2 on compiles for this one.
const ARCH: &str = "gfx908";

pub fn reports_its_version() -> Outcome {
    let mut number = 0;
    // SAFETY: it writes only the number.
    check(unsafe { hipRuntimeGetVersion(&mut number) })?;
    let expected = format!(
        "{}.{}.{}",
        number / 10_000_000,
        number / 100_000 % 100,
        number % 100_000
    );
    assert_eq!(load()?.version().to_string(), expected);
    assert!(is_available());
    Ok(())
}

pub fn names_its_errors() -> Outcome {
    for status in [
        hipErrorInvalidValue,
        hipErrorOutOfMemory,
        hipErrorNotInitialized,
        hipErrorNoDevice,
    ] {
        // SAFETY: it returns a static C string.
        let name = unsafe { std::ffi::CStr::from_ptr(hipGetErrorName(status)) }.to_str()?;
        let error = check(status).unwrap_err();
        assert!(
            error.to_string().starts_with(&format!("{name} ({status})")),
            "{error}"
        );
        assert_eq!(
            (error.kind(), error.status()),
            (ErrorKind::Hip, Some(status))
        );
    }
    Ok(())
}

pub fn tells_which_functions_it_has() -> Outcome {
    load()?.check_function("hipMalloc")?;
    let error = load()?.check_function("hipNoSuchFunction").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::MissingFunction);
    Ok(())
}

pub fn has_headers_of_its_version() -> Outcome {
    let header = Path::new(&get_hip_include_path()?).join("hip/hip_version.h");
    let header = std::fs::read_to_string(header)?;
    let version = load()?.version();
    for (part, number) in [("MAJOR", Some(version.major())), ("MINOR", version.minor())] {
        let definition = format!("#define HIP_VERSION_{part} {}", number.unwrap());
        assert!(
            header.lines().any(|line| line.trim() == definition),
            "{header}"
        );
    }
    Ok(())
}

pub fn compiles_a_kernel() -> Outcome {
    let source = r#"extern "C" __global__ void NAME(int* out) { *out = 1; }"#;
    let code_object = compile_source(source, ARCH, &["-DNAME=named_by_option"])?;
    assert!(code_object.starts_with(b"\x7fELF"));
    let code_object = String::from_utf8_lossy(&code_object);
    assert!(code_object.contains("named_by_option") && code_object.contains(ARCH));
    Ok(())
}

pub fn gives_the_compilers_log() -> Outcome {
    let error = compile_source("__global__ void f() { misspelled(); }", ARCH, &[]).unwrap_err();
    assert_eq!(error.hiprtc_status(), Some(HIPRTC_ERROR_COMPILATION));
    assert!(
        error.log().is_some_and(|log| log.contains("misspelled")),
        "{error}"
    );
    let message = error.to_string();
    assert!(message.starts_with("HIPRTC_ERROR_COMPILATION") && message.contains("misspelled"));
    Ok(())
}

pub fn compiles_on_several_threads() -> Outcome {
    let threads = [(); 4].map(|()| std::thread::spawn(compiles_a_kernel));
    threads
        .into_iter()
        .try_for_each(|thread| thread.join().unwrap())
}

pub fn refuses_an_unknown_architecture() -> Outcome {
    for arch in [
        "gfx9999",
        "gfx",
        "gfx1030:xnack+",
        "gfx908:",
        "gfx908:xnack",
        "sm_80",
        "gfx908;gfx90a",
    ] {
        let error = compile_source("__global__ void f() {}", arch, &[]).unwrap_err();
        // A compiler that was given the name would fail with another kind, or crash.
        assert_eq!(error.kind(), ErrorKind::InvalidInput, "{arch}: {error}");
        let message = error.to_string();
        let mut words = message.split([' ', '"']);
        let is_it = |word: &str| word == arch || word.strip_suffix([';', ',']) == Some(arch);
        assert!(words.any(is_it), "{arch}: {message}");
    }
    Ok(())
}
