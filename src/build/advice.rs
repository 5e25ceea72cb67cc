//! What a failure of the compiler means, where its own words do not say what to do.

use std::path::{Path, PathBuf};

/// How to get the part of the toolchain whose absence `log` shows. Distributions package them apart.
pub fn for_missing_part(log: &str) -> Option<&'static str> {
    let cannot_execute = ["doesn't exist", "No such file", "not executable"];
    let lacks_tool = log.lines().any(|line| {
        line.contains("unable to execute command")
            && cannot_execute.iter().any(|reason| line.contains(reason))
    });
    // The system loader's words. The tool is there, so installing it again would not help.
    if log.contains("error while loading shared libraries") {
        Some(
            "A tool that clang runs cannot start, because it lacks the shared library named above. \
             Install that library, or add its folder to LD_LIBRARY_PATH.",
        )
    } else if lacks_tool || log.contains("unable to find 'llvm-objcopy'") {
        Some(MISSING_TOOL)
    } else if log.contains("'cmath' file not found") || log.contains("standard C++ header") {
        Some(
            "clang finds no C++ standard library for the target. Install its headers: on Linux \
             those of the newest GCC present (Debian, Ubuntu: libstdc++-N-dev), on Windows Visual \
             Studio's C++ tools. A cross build may need the flag --sysroot=DIR.",
        )
    } else {
        None
    }
}

pub const MISSING_TOOL: &str =
    "clang needs lld, clang-offload-bundler, and LLVM's tools such as llvm-objcopy. Install those \
     of its version (Debian, Ubuntu: lld-N, clang-tools-N, llvm-N), or set HIP_CLANG_PATH to ROCm's clang.";

/// The fix for a source whose device code needs what it does not define.
pub fn for_undefined_symbol(log: &str) -> Option<String> {
    let is_undefined = |line: &str| line.contains("lld: error: undefined");
    log.lines().any(is_undefined).then(|| {
        "If another source defines that, give it to the same Build, and for a static library add \
         the flag -fgpu-rdc."
            .to_owned()
    })
}

/// The fix for a source that counts on nvcc. `headers` are those that it included.
pub fn for_cuda_habit(source: &Path, headers: &[PathBuf], log: &str) -> Option<String> {
    const PORTING: &str = "hipify-perl -inplace FILE, from ROCm's package hipify, does that";

    if let Some(header) = quoted_before(log, "' file not found").find(|name| is_cudas(name)) {
        let replacement = match header {
            "cuda.h" | "cuda_runtime.h" | "cuda_runtime_api.h" | "device_launch_parameters.h" => {
                "<hip/hip_runtime.h>"
            }
            "cuda_fp16.h" => "<hip/hip_fp16.h>",
            "cuda_bf16.h" => "<hip/hip_bf16.h>",
            "cooperative_groups.h" => "<hip/hip_cooperative_groups.h>",
            _ => "its counterpart in ROCm",
        };
        return Some(format!(
            "{header} belongs to CUDA. Include {replacement} instead, and give CUDA's functions \
             and types their HIP names, as in hipMalloc for cudaMalloc. {PORTING}."
        ));
    }

    let unknown = ["use of undeclared identifier '", "unknown type name '"];
    let unknown: Vec<_> = (unknown.iter().flat_map(|lead| quoted_after(log, lead))).collect();
    let has_runtime = |header: &PathBuf| header.ends_with("hip/hip_runtime.h");
    let is_cu = source.extension().is_some_and(|ending| ending == "cu");
    let lacks_names = unknown.iter().any(|name| is_cu || is_runtimes(name))
        || log.contains("ConfigureCall")
        || log.contains("__hipPushCallConfiguration");

    let mut advice = Vec::new();
    if lacks_names && !headers.iter().any(has_runtime) {
        advice.push(
            "nvcc includes its runtime's header by itself, and clang does not. Add \
             #include <hip/hip_runtime.h> at the top of the source."
                .to_owned(),
        );
    }
    if let Some(name) = unknown.iter().find(|name| name.starts_with("cuda")) {
        let in_hip = name.replacen("cuda", "hip", 1);
        advice.push(format!(
            "{name} is CUDA's name. Use HIP's names, such as {in_hip}. {PORTING}."
        ));
    }
    (!advice.is_empty()).then(|| advice.join("\n"))
}

fn is_cudas(header: &str) -> bool {
    let starts = "cuda cublas cufft curand cusparse cusolver cudnn cub/ cuComplex nvrtc \
                  cooperative_groups device_launch_parameters.h mma.h";
    starts.split(' ').any(|start| header.starts_with(start))
}

fn is_runtimes(name: &str) -> bool {
    let starts = "threadIdx blockIdx blockDim gridDim warpSize dim3 __global__ __device__ \
                  __shared__ __syncthreads atomicAdd hip cuda";
    starts.split(' ').any(|start| name.starts_with(start))
}

fn quoted_after<'a>(log: &'a str, lead: &'a str) -> impl Iterator<Item = &'a str> {
    let rests = log.split(lead).skip(1);
    rests.filter_map(|rest| Some(rest.split_once('\'')?.0))
}

fn quoted_before<'a>(log: &'a str, tail: &'a str) -> impl Iterator<Item = &'a str> {
    let starts = log.lines().filter_map(move |line| line.split_once(tail));
    starts.filter_map(|(start, _)| Some(start.rsplit_once('\'')?.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tool_that_lacks_a_library_is_not_called_missing() {
        let log = "lld: error while loading shared libraries: libxml2.so.2: cannot open shared \
                   object file\nclang++: error: unable to execute command: No such file or directory";
        assert!(for_missing_part(log).unwrap().contains("LD_LIBRARY_PATH"));
        let without_cause = log.lines().last().unwrap();
        assert_eq!(for_missing_part(without_cause), Some(MISSING_TOOL));
    }

    #[test]
    fn only_cuda_habits_get_cuda_advice() {
        let runtime = [PathBuf::from("/opt/rocm/include/hip/hip_runtime.h")];
        #[rustfmt::skip]
        let cases: [(&str, &[PathBuf], &str, Option<&str>); 8] = [
            ("a.cu", &[], "error: unknown type name 'float4'", Some("Add #include")),
            ("a.hip", &[], "error: use of undeclared identifier 'blockIdx'", Some("Add #include")),
            ("a.cu", &runtime, "error: use of undeclared identifier 'cudaFree'", Some("hipFree")),
            ("a.cu", &[], "fatal error: 'cuda_fp16.h' file not found", Some("<hip/hip_fp16.h>")),
            ("a.cu", &[], "fatal error: 'cublas_v2.h' file not found", Some("hipify-perl")),
            ("a.cu", &[], "fatal error: 'cube.h' file not found", None),
            ("a.cu", &runtime, "error: use of undeclared identifier 'typo'", None),
            ("a.hip", &[], "error: use of undeclared identifier 'typo'", None),
        ];
        for (source, headers, log, expected) in cases {
            let advice = for_cuda_habit(source.as_ref(), headers, log);
            assert_eq!(advice.is_some(), expected.is_some(), "{log}");
            let advice = advice.unwrap_or_default();
            assert!(advice.contains(expected.unwrap_or("")), "{log}: {advice}");
        }
    }
}
