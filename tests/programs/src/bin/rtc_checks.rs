//! Checks `rtc::Program` on the HIP that loads. All checks share one process, which must survive them.
//!
//! `rtc_checks` runs them all. `rtc_checks ARCH OPTION...` compiles one kernel and prints the outcome.

use std::{env, fs, thread};

use rocm_hip_sys::rtc::{Compiled, Program};
use rocm_hip_sys::{compile_source, load, Error, ErrorKind};

const ARCH: &str = "gfx908";
const KERNEL: &str = r#"extern "C" __global__ void fill(int* out) { *out = 42; }"#;

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if let [arch, options @ ..] = &arguments[..] {
        match Program::new(KERNEL).options(options).compile(arch) {
            Ok(compiled) => println!("compiled: {compiled:?}"),
            Err(error) => println!("{:?}: {error}", error.kind()),
        }
        return;
    }
    names_headers_and_warnings();
    an_expression_without_a_symbol_is_an_error();
    an_error_names_the_file_and_the_caller();
    installed_headers_are_found_and_the_callers_come_first();
    one_source_serves_every_release();
    bitcode_is_no_success();
    generic_targets();
    fatal_options_are_refused_while_other_threads_compile();
    deep_templates_on_a_small_stack();
    a_deleted_working_folder();
    println!("all checks passed");
}

fn is_at_least(major: u32, minor: u32) -> bool {
    load().unwrap().version().is_at_least(major, minor)
}

fn holds(code: &[u8], symbol: &str) -> bool {
    code.starts_with(b"\x7fELF") && String::from_utf8_lossy(code).contains(symbol)
}

#[track_caller]
fn refused<T>(outcome: Result<T, Error>, kind: ErrorKind, cause: &str) -> Error {
    let error = outcome.err().expect("an error");
    assert!(error.to_string().contains(cause), "{error}");
    assert_eq!(error.kind(), kind, "{error}");
    error
}

fn with_options(arch: &str, options: &[&str]) -> Result<Compiled, Error> {
    Program::new(KERNEL).options(options).compile(arch)
}

fn names_headers_and_warnings() {
    let source = "\u{feff}#include <hip/hip_runtime.h>\r\n#include <hip/hip_fp16.h>\r\n\
        #include \"math/twice.h\"\r\n#include <empty.h>\r\n#include \"kernel.hip\"\r\n\
        template <class T, int N> __global__ void scale(T* x) { *x = twice(*x) * T(1.0f * N); }\r\n\
        __device__ int careless(int x) { if (x) return LIMIT; } // no line end";
    let compiled = Program::new(source)
        .file_name("my \"kernels\"\\größe.cu")
        .header("math/twice.h", "#error replaced by the next")
        .header(
            "math/twice.h",
            "\u{feff}#pragma once\n#warning from a header\n#include \"add.h\"",
        )
        .header(
            "add.h",
            "template <class T> __device__ T twice(T x) { return x + x; }",
        )
        .header("empty.h", "")
        .header(
            "kernel.hip",
            "namespace tables { __device__ int counts[4]; }",
        )
        .name_expression("scale<float, 3>")
        .name_expression("&scale<float,3>")
        .name_expression(" scale<__half,\n 4>\n")
        .name_expression("tables::counts")
        .options([" -DLIMIT=7\r", "", "-Wall", "-Werror=unused-variable"])
        .compile(" GFX908:xnack-\n")
        .unwrap();
    for (expression, symbol) in [
        ("scale<float,3>", "_Z5scaleIfLi3EEvPT_"),
        ("scale<__half, 4>", "_Z5scaleI6__halfLi4EEvPT_"),
        ("&tables::counts", "_ZN6tables6countsE"),
    ] {
        assert_eq!(compiled.lowered_name(expression), Some(symbol));
        let for_hip = compiled.symbol(expression).unwrap().to_bytes_with_nul();
        assert_eq!(for_hip, format!("{symbol}\0").as_bytes());
        assert!(holds(compiled.code(), symbol), "{symbol}");
    }
    assert_eq!(compiled.lowered_name("scale<int, 3>"), None);
    let log = compiled.log();
    assert!(log.contains("my \"kernels\"\\größe.cu:7:"), "{log}");
    assert!(log.contains("does not return a value"), "{log}");
    assert!(
        log.contains("\nmath/twice.h:2:2: warning: from a header"),
        "{log}"
    );
    assert_eq!(with_options(ARCH, &[]).unwrap().log(), "");
}

fn an_expression_without_a_symbol_is_an_error() {
    let mut program = Program::new("__device__ int helper() { return 1; }");
    let outcome = program.name_expression("helper").compile(ARCH);
    refused(outcome, ErrorKind::Hiprtc, "no symbol for helper");
}

fn an_error_names_the_file_and_the_caller() {
    let outcome = compile_source("\n__device__ int x = y;", ARCH, &[]);
    let error = refused(outcome, ErrorKind::Hiprtc, "\nkernel.hip:2:");
    assert!(error.log().unwrap().contains("undeclared identifier"));
    assert!(format!("{error:?}").starts_with(file!()), "{error:?}");
}

fn installed_headers_are_found_and_the_callers_come_first() {
    let mut program = Program::new("#include <hip/hip_version.h>\n#include <hip/hip_common.h>");
    if load().unwrap().installation().include_dir().is_some() {
        program.compile(ARCH).unwrap();
    } else {
        refused(
            program.compile(ARCH),
            ErrorKind::Hiprtc,
            "development package",
        );
    }
    fs::create_dir_all("own/hip").unwrap();
    fs::write("own/hip/hip_runtime.h", "#define NAME from_own_header").unwrap();
    program = Program::new("#include <hip/hip_runtime.h>\n__global__ void NAME() {}");
    let compiled = program.option("-Iown").compile(ARCH).unwrap();
    assert!(holds(compiled.code(), "from_own_header"));
    fs::write("own/math.h", "#define NAME from_own_math").unwrap();
    program = Program::new("#include \"math.h\"\n__global__ void NAME(uint8_t) {}");
    let compiled = program.options(["-I", "own"]).compile(ARCH).unwrap();
    assert!(holds(compiled.code(), "from_own_math"));
}

fn one_source_serves_every_release() {
    if !is_at_least(6, 0) {
        return;
    }
    let kernel = "__global__ void total(uint64_t* out, uint8_t small) {\n\
                  *out = __shfl_xor_sync(~0ull, uint32_t(small), 1) + (small < INFINITY); }\n";
    let compile = |start: &str| {
        Program::new(&format!("{start}\n{kernel}"))
            .options(["-Wall", "-Werror"])
            .compile(ARCH)
    };
    let headers = "#include <hip/hip_runtime.h>\n#include <stdint.h>\n#include <cstdint>\n#include <math.h>\n#include <cmath>\n\
                   static_assert(std::int16_t(INT16_MAX) == 32767 && UINT64_C(1) << 63 > INT64_MAX, \"\");\n\
                   static_assert(M_PI * M_1_PI > 0.999 && NAN != NAN, \"\");\n\
                   __device__ float root(std::size_t x) { return std::sqrt(float(x)); }";
    let own_declarations = "typedef char int8_t; typedef unsigned char uint8_t;\n#define INFINITY 1e30f\n\
                            #ifndef M_PI\n#define M_PI 3.14f\n#endif\nstatic_assert(sizeof(M_PI) == 4, \"\");";
    for start in ["", headers, own_declarations] {
        assert!(holds(compile(start).unwrap().code(), "_Z5totalPyh"));
    }
    // Each of these compiles on that release with no addition.
    let own_version = if is_at_least(7, 0) {
        "typedef unsigned long uint64_t;"
    } else {
        "template <class M, class T> __device__ T __shfl_xor_sync(M, T x, int lane, int width = 64) { return x + lane + width; }"
    };
    compile(own_version).unwrap();
    let error = refused(
        compile(&format!("{own_version} int x = y;")),
        ErrorKind::Hiprtc,
        "kernel.hip:1:",
    );
    assert_eq!(
        error.log().unwrap().matches("error: ").count(),
        1,
        "{error}"
    );
}

fn bitcode_is_no_success() {
    let outcome = with_options(ARCH, &["-fgpu-rdc"]);
    if is_at_least(5, 3) {
        refused(outcome, ErrorKind::InvalidInput, "hiprtcGetBitcode");
    } else {
        assert!(holds(outcome.unwrap().code(), "fill.kd"));
    }
}

fn generic_targets() {
    let outcome = with_options("gfx11-generic", &[]);
    if is_at_least(6, 4) {
        assert!(holds(outcome.unwrap().code(), "gfx11-generic"));
    } else {
        refused(outcome, ErrorKind::InvalidInput, "need HIP 6.4");
    }
    let outcome = with_options("gfx11-generic", &["-mcode-object-version=5"]);
    refused(
        outcome,
        ErrorKind::InvalidInput,
        "needs code object version 6",
    );
}

fn fatal_options_are_refused_while_other_threads_compile() {
    let fatal: [(&[&str], &str); 4] = [
        (
            &["-mllvm", "-no-such-switch"],
            "Unknown command line argument",
        ),
        (&["-Xclang", "-mllvm", "-Xclang", "-nor-this"], "-nor-this"),
        (&["-mllvm", "-inline-threshold=many"], "value invalid"),
        (&["-mcmodel=tiny"], "tiny CodeModel"),
    ];
    thread::scope(|scope| {
        scope.spawn(|| {
            for macro_option in ["-DFIRST", "-DSECOND"] {
                let sound = ["-mllvm", "-amdgpu-early-inline-all=true", macro_option];
                assert!(holds(with_options(ARCH, &sound).unwrap().code(), "fill.kd"));
            }
        });
        for (options, cause) in fatal {
            refused(with_options(ARCH, options), ErrorKind::InvalidInput, cause);
        }
    });
}

fn deep_templates_on_a_small_stack() {
    let source =
        "template <int N> struct Sum { static const int value = Sum<N - 1>::value + N; };\n\
                  template <> struct Sum<0> { static const int value = 0; };\n\
                  __global__ void total(int* out) { *out = Sum<900>::value; }";
    let small = thread::Builder::new().stack_size(256 << 10);
    let worker = small.spawn(|| compile_source(source, ARCH, &[]).unwrap());
    assert!(holds(&worker.unwrap().join().unwrap(), "total"));
}

fn a_deleted_working_folder() {
    let dir = env::current_dir().unwrap().join("deleted");
    fs::create_dir(&dir).unwrap();
    env::set_current_dir(&dir).unwrap();
    fs::remove_dir(&dir).unwrap();
    let outcome = with_options(ARCH, &[]);
    if is_at_least(6, 4) {
        refused(outcome, ErrorKind::InvalidInput, "working folder");
    } else {
        assert!(holds(outcome.unwrap().code(), "fill.kd"));
    }
}
