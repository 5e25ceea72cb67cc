//! The types that wrapper.h declares itself, against AMD's headers for them.

use std::process::Command;

use anyhow::{ensure, Result};
use generator::hip::set_proof::hip_only_includes;
use generator::hip::{self, sources};
use generator::types::Declarations;
use regex::Regex;
use testbed::package::Package;
use testbed::process::Run;
use testbed::skip::require_tool;
use testbed::version::Version;

use crate::harness::{tests, Test};

pub fn tests() -> Vec<Test> {
    tests![
        complex_numbers_pass_by_value_to_c_and_cpp,
        no_release_has_another_value_of_a_data_type
    ]
}

/// ROCm's libraries are C++, where these types are classes.
const CALLEE: &str = r#"
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#include <hip/hip_complex.h>
#ifdef __cplusplus
extern "C"
#endif
hipDoubleComplex NAME(int k, hipComplex a, hipDoubleComplex b, hipFloatComplex *layout) {
    hipDoubleComplex result;
    result.x = k * a.x + b.x;
    result.y = k * a.y + b.y;
    layout->x = sizeof a + __alignof__(a) / 100.f;
    layout->y = sizeof b + __alignof__(b) / 100.f;
    return result;
}
"#;

const CALLER: &str = r#"
use rocm_hip_sys::*;
use std::mem::{align_of, size_of};

extern "C" {
    fn in_c(k: i32, a: hipComplex, b: hipDoubleComplex, layout: *mut hipFloatComplex) -> hipDoubleComplex;
    fn in_cpp(k: i32, a: hipComplex, b: hipDoubleComplex, layout: *mut hipFloatComplex) -> hipDoubleComplex;
}

fn main() {
    for callee in [in_c, in_cpp] {
        let mut layout = hipFloatComplex::default();
        let (a, b) = (hipComplex { x: 1., y: 2. }, hipDoubleComplex { x: 0.5, y: 0.25 });
        let result = unsafe { callee(10, a, b, &mut layout) };
        println!("{} {}, {:.2} {:.2}", result.x, result.y, layout.x, layout.y);
    }
    let (float, double) = (size_of::<hipComplex>(), size_of::<hipDoubleComplex>());
    println!("{float}.{:02} {double}.{:02}", align_of::<hipComplex>(), align_of::<hipDoubleComplex>());
}
"#;

fn complex_numbers_pass_by_value_to_c_and_cpp() -> Result<()> {
    let package = Package::with_features(&[])?;
    package.write("src/main.rs", CALLER)?;
    package.write("callee.c", CALLEE)?;
    let includes = hip_only_includes(Version(7, 2), package.dir())?;
    let mut cargo = package.cargo("rustc");
    cargo.arg("--");
    for (language, name) in [("c", "in_c"), ("c++", "in_cpp")] {
        let object = package.dir().join(name).with_extension("o");
        let mut compiler = Command::new(require_tool("c++")?);
        compiler.current_dir(package.dir()).args(&includes);
        compiler.args(["-x", language, "-c", "-fPIC", "callee.c"]);
        compiler
            .arg(format!("-DNAME={name}"))
            .arg("-o")
            .arg(&object)
            .succeeds()?;
        cargo.arg(format!("-Clink-arg={}", object.display()));
    }
    cargo.arg("-lstdc++").succeeds()?;
    let output = Command::new(package.program("dependent")?).succeeds()?;
    // The sum, and then each type's size and alignment: from C, from C++, and in Rust.
    output.says("10.5 20.25, 8.04 16.08\n10.5 20.25, 8.08 16.16\n8.04 16.08\n")?;
    Ok(())
}

fn no_release_has_another_value_of_a_data_type() -> Result<()> {
    let enumerator = Regex::new(r"(HIP_[RC]_\w+)\s*=\s*(\d+)")?;
    // The bindings of later releases take the type from the header itself.
    for (&version, headers) in sources::read()?.range(..Version(7, 0)) {
        let set = Declarations::parse(&hip::committed_view(version)?)?;
        let file = sources::include_dirs(headers)?[0].join("hip/library_types.h");
        let header = std::fs::read_to_string(file)?;
        ensure!(header.contains("HIP_R_32F"), "{version} lacks hipDataType");
        for found in enumerator.captures_iter(&header) {
            let (_, [name, value]) = found.extract();
            ensure!(
                set.value(name) == Some(value.parse()?),
                "{name} differs in {version}"
            );
        }
        ensure!(
            set.value("HIP_R_4F_E2M1") == Some(33),
            "{version} lacks the newer types"
        );
    }
    Ok(())
}
