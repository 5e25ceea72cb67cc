//! The built rustdoc, and the code in the pages on versions and on migrating.

use std::fs;

use anyhow::{ensure, Result};
use regex::Regex;
use testbed::build_dir;
use testbed::clean_env::cargo_in;
use testbed::downloads;
use testbed::package::Package;
use testbed::paths;
use testbed::process::Run;

use crate::harness::{tests, Test};

pub fn tests() -> Vec<Test> {
    tests![pages_give_the_facts, the_manuals_code_runs]
}

/// What a page must say. One that begins with `!` is what it must not.
const OF_7_15: &[(&str, &[&str])] = &[
    (
        "fn.hipMalloc",
        &[
            "Memory. In CUDA: cudaMalloc, cuMemAlloc.",
            "group___memory.html#:~:text=hipMalloc()",
            "check turns its status",
            "It is in HIP 5.2 and later.",
            "!deprecates",
            "!Refused",
        ],
    ),
    ("fn.hipCtxCreate", &["AMD deprecates it."]),
    (
        "fn.hiprtcCompileProgram",
        &["nvrtcCompileProgram", "check_hiprtc turns"],
    ),
    (
        "fn.hipGraphExecGetFlags",
        &[
            "headers since HIP 6.3, and known to be exported in 6.4 and later.",
            "hip-6-4",
        ],
    ),
    (
        "fn.hipGetDeviceProperties",
        &[
            "cudaGetDeviceProperties",
            "It is in HIP 6.0 and later.",
            "!5.2",
        ],
    ),
    (
        "fn.hipGreenCtxCreate",
        &["Contexts.", "7.14 and later, and not in 7.2", "has not run"],
    ),
    (
        "fn.hipPointerGetAttributes",
        &["Refused on HIP 6.0 and later if built for 5.2 to 5.7"],
    ),
    (
        "fn.hipExternalMemoryGetMappedMipmappedArray",
        &["no runtime is known to export it"],
    ),
    (
        "type.hipMemoryType",
        &["hipMemoryTypeDevice 2 6.1 and later", "!5.2 to 5.7"],
    ),
    (
        "topics/streams/index",
        &["hipStreamCreate cudaStreamCreate 5.2 and later"],
    ),
];
const OF_5_2: &[(&str, &[&str])] = &[
    (
        "type.hipMemoryType",
        &["hipMemoryTypeDevice 1 5.2 to 5.7", "!6.1 and later"],
    ),
    (
        "topics/contexts/index",
        &["hipCtxCreate (deprecated)", "!hipExecutionCtxDestroy"],
    ),
];

/// With warnings denied, every link must lead to an item that the set has.
fn pages_give_the_facts() -> Result<()> {
    let markup = Regex::new(r"(?s)<head>.*</head>|<nav.*?</nav>|</?(code|a|strong)\b[^>]*>|<wbr>")?;
    let spaces = Regex::new(r"(<[^>]*>|\s)+")?;
    let docs = build_dir::current().join("doc");
    for (version, pages) in [("5.2", OF_5_2), ("7.15", OF_7_15)] {
        let mut cargo = cargo_in(paths::repository());
        cargo.args(["doc", "--no-deps", "--lib", "--package=rocm-hip-sys"]);
        cargo.env("CARGO_TARGET_DIR", build_dir::current());
        cargo.envs([
            ("ROCM_HIP_SYS_VERSION", version),
            ("RUSTDOCFLAGS", "-D warnings"),
        ]);
        cargo.succeeds()?;
        for (page, expectations) in pages {
            let html = fs::read_to_string(docs.join(format!("rocm_hip_sys/{page}.html")))?;
            let text = spaces
                .replace_all(&markup.replace_all(&html, ""), " ")
                .into_owned();
            for expected in *expectations {
                let holds = match expected.strip_prefix('!') {
                    Some(unwanted) => !text.contains(unwanted),
                    None => text.contains(expected) || html.contains(expected),
                };
                ensure!(holds, "{page} of {version} fails {expected:?}: {text}");
            }
        }
    }

    // The summaries have CUDA's names too, so only the index of names shows that a search finds one.
    let mut names = String::new();
    for file in fs::read_dir(docs.join("search.index/name"))? {
        names += &fs::read_to_string(file?.path())?;
    }
    for alias in ["cudaMallocAsync", "cudaGetDeviceProperties", "cudaStream_t"] {
        ensure!(names.contains(alias), "a search for {alias} finds nothing");
    }
    Ok(())
}

/// Each Rust block is a program. The one that is a build script has a test of its own.
fn the_manuals_code_runs() -> Result<()> {
    let release = downloads::fetch("6.4")?;
    let package = Package::with_features(&["hip-7-1"])?;
    let (mut modules, mut main) = (String::new(), String::new());
    for page in ["docs/migrating.md", "docs/versions.md"] {
        let text = fs::read_to_string(paths::repository().join(page))?;
        let blocks = text.split("```").skip(1).step_by(2);
        let blocks = blocks.filter_map(|block| block.strip_prefix("rust\n"));
        for code in blocks.filter(|code| !code.contains("DEP_ROCM_HIP")) {
            let module = format!("block_{}", main.lines().count());
            modules += &format!(
                "mod {module} {{\n{}}}\n",
                code.replace("fn main(", "pub fn main(")
            );
            main += &format!("{module}::main().unwrap();\n");
        }
    }
    package.write(
        "src/main.rs",
        &format!("#![deny(warnings)]\n{modules}fn main() {{\n{main}}}\n"),
    )?;
    package.build_against(&release.prefix)?;
    let output = release
        .on_software_gpu(package.program("dependent")?)?
        .succeeds()?;
    output
        .says("copied back [1.0, 2.0, 3.0]")?
        .says("it is device memory")?;
    output.says("launching the older way, because HIP 6.4")?;
    Ok(())
}
