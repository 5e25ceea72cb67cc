//! `Build::load_at_run_time` and the loader beside their control: the same host code, linked to HIP.

mod programs;

use std::path::Path;

use anyhow::{ensure, Result};
use testbed::downloads::{self, Release};
use testbed::process::{Output, Run};

use crate::harness::{tests, Test};
use programs::{Programs, Source};

const RELEASES: [&str; 2] = ["6.4", "7.2"];
const ONE_GPU: &str = "gfx908";
const CARD_AND_INTEGRATED: &str = "gfx908,gfx90c";

pub fn tests() -> Vec<Test> {
    type Body = fn(&'static str) -> Result<()>;
    let on_each: [(&str, Body); 7] = [
        ("handlers_keep_their_order", handlers_keep_their_order),
        (
            "a_handler_after_load_uses_hip",
            a_handler_after_load_uses_hip,
        ),
        (
            "a_handler_after_teardown_is_refused",
            a_handler_after_teardown_is_refused,
        ),
        (
            "plugins_exit_whoever_loads_hip",
            plugins_exit_whoever_loads_hip,
        ),
        (
            "kernels_run_beside_a_gpu_without_code",
            kernels_run_beside_a_gpu_without_code,
        ),
        (
            "a_gpu_without_code_gives_errors",
            a_gpu_without_code_gives_errors,
        ),
        (
            "a_managed_variable_needs_no_gpu",
            a_managed_variable_needs_no_gpu,
        ),
    ];
    let each = |(name, body)| Test::for_each(&format!("like_linked::{name}"), RELEASES, body);
    let mut all = Vec::from_iter(on_each.into_iter().flat_map(each));
    all.extend(tests![
        a_managed_variable_keeps_what_the_first_call_writes,
        a_refused_call_is_the_last_error,
    ]);
    all
}

struct Machine {
    hip: Release,
    gpus: &'static str,
    source: Source,
}

impl Machine {
    fn new(release: &str, gpus: &'static str) -> Result<Self> {
        let (hip, source) = (downloads::fetch(release)?, Source::Plain);
        Ok(Self { hip, gpus, source })
    }

    fn with_managed_variables(self) -> Self {
        let source = Source::Managed;
        Self { source, ..self }
    }

    /// In `steps`, PLUGIN, SECOND and HIP stand for those files.
    fn run(&self, program: &str, plugin: &Path, steps: &str) -> Result<Output> {
        let programs = Programs::get()?;
        let files = [
            ("PLUGIN", plugin.to_owned()),
            ("SECOND", programs.file("second.so")),
            ("HIP", self.hip.runtime_library()?),
        ];
        let with_files = |step: &str| {
            let fill = |step: String, (name, file): &(&str, std::path::PathBuf)| {
                step.replace(&format!("={name}"), &format!("={}", file.display()))
            };
            files.iter().fold(step.to_owned(), fill)
        };
        let mut command = self.hip.on_software_gpu(programs.file(program))?;
        command.args(steps.split(' ').map(with_files));
        command.env("GPU_MODEL_DEVICES", self.gpus);
        // Freed memory is overwritten, so that a use of it crashes every time.
        let poison = "glibc.malloc.tcache_count=0:glibc.malloc.perturb=165";
        command.env("GLIBC_TUNABLES", poison).succeeds()
    }

    fn ours(&self, steps: &str) -> Result<Output> {
        self.run("host", &Programs::get()?.plugin(self.source), steps)
    }

    fn prints(&self, steps: &str, lines: &str) -> Result<()> {
        has_lines(&self.ours(steps)?, lines)
    }

    /// The control has no step `load`, and needs none.
    fn both_print(&self, steps: &str, lines: &str) -> Result<()> {
        let linked = Programs::get()?.linked_plugin(self.source, &self.hip)?;
        let output = self.run("host", &linked, &steps.replace(" load", ""))?;
        has_lines(&output, &lines.replace("load true, ", ""))?;
        self.prints(steps, lines)
    }
}

fn has_lines(output: &Output, lines: &str) -> Result<()> {
    let printed = Vec::from_iter(output.stdout.lines()).join(", ");
    ensure!(printed == lines, "expected {lines:?} from {output}");
    Ok(())
}

fn handlers_keep_their_order(release: &str) -> Result<()> {
    let machine = Machine::new(release, ONE_GPU)?;
    machine.both_print(
        "open=PLUGIN on-fork later:say:2 exit=say:1 exit=fork run",
        "on-fork 0, later 0, run 42, fork handler, fork 1, say 1, say 2",
    )?;
    // Closing a plugin runs its handlers, and HIP goes on.
    machine.both_print(
        "open=PLUGIN later:which run callback close open=PLUGIN run",
        "later 0, run 42, callback 0, which 0, closed, run 42",
    )
}

fn a_handler_after_load_uses_hip(release: &str) -> Result<()> {
    let machine = Machine::new(release, "gfx908,gfx908")?;
    machine.both_print(
        "open=PLUGIN load later:free exit=which device:1 allocate",
        "load true, later 0, device 0, allocate 0, which 1, free 0",
    )?;
    machine.both_print(
        "open=PLUGIN thread=which later:free exit=which device:1 allocate",
        "which 0, later 0, device 0, allocate 0, which 1, free 0",
    )?;
    // A runtime that came before the plugin outlasts all of the plugin's handlers.
    machine.both_print(
        "library=HIP open=PLUGIN later:free allocate",
        "later 0, allocate 0, free 0",
    )
}

fn a_handler_after_teardown_is_refused(release: &str) -> Result<()> {
    let machine = Machine::new(release, ONE_GPU)?;
    let steps = "later:free rust-which allocate free allocate";
    let lines = "later 0, rust-which 0, allocate 0, free 0, allocate 0, free 4";
    machine.prints(&format!("open=PLUGIN {steps}"), lines)?;
    has_lines(&machine.run("fixed", "".as_ref(), steps)?, lines)?;
    machine.prints(
        "exit=rust-which exit=run library=HIP open=PLUGIN rust-which run",
        "rust-which 0, run 42, run -4, rust-which 4",
    )
}

fn plugins_exit_whoever_loads_hip(release: &str) -> Result<()> {
    let machine = Machine::new(release, ONE_GPU)?;
    machine.prints("open=PLUGIN library=HIP run", "run 42")?;
    machine.prints(
        "open=PLUGIN thread=run thread=callback close",
        "run 42, callback 0, closed",
    )?;
    for steps in [
        "open=PLUGIN open=SECOND run use=0 run",
        "open=PLUGIN open=SECOND use=0 thread=run use=1 run",
        "open=PLUGIN run open=SECOND run",
    ] {
        machine.prints(steps, "run 42, run 42")?;
    }
    Ok(())
}

fn kernels_run_beside_a_gpu_without_code(release: &str) -> Result<()> {
    let machine = Machine::new(release, CARD_AND_INTEGRATED)?;
    machine.both_print("open=PLUGIN run node", "run 42, node 0")?;
    // Also where the host has started HIP already.
    machine.prints("open=SECOND which open=PLUGIN run", "which 0, run 42")
}

fn a_gpu_without_code_gives_errors(release: &str) -> Result<()> {
    let mut ways = vec![
        ("launch", 98),
        ("per-thread", 98),
        ("extended", 98),
        ("cooperative", 218),
        ("attributes", 218),
        ("occupancy", 98),
        ("variable", 218),
        ("node", 98),
    ];
    ways.extend((release == "7.2").then_some(("configured", 98)));
    let steps = Vec::from_iter(ways.iter().map(|(way, _)| *way)).join(" ");
    let lines =
        Vec::from_iter(ways.iter().map(|(way, status)| format!("{way} {status}"))).join(", ");
    for (gpus, device) in [
        ("gfx90c", 0),
        (CARD_AND_INTEGRATED, 1),
        ("gfx90c,gfx908", 1),
    ] {
        Machine::new(release, gpus)?.prints(
            &format!("open=PLUGIN device:{device} {steps}"),
            &format!("device 0, {lines}"),
        )?;
    }
    let machine = Machine::new(release, CARD_AND_INTEGRATED)?;
    machine.prints(
        "open=PLUGIN other-stream last which run",
        "other-stream 98, last 98, which 0, run 42",
    )?;
    for step in ["rust-last", "text:218"] {
        let output = machine.ours(&format!("open=PLUGIN device:1 launch {step}"))?;
        output.says("built for gfx908, and GPU 1 is a gfx90c")?;
        output.says("GPU_ARCHS=\"gfx908;gfx90c\", or hide that GPU with HIP_VISIBLE_DEVICES")?;
    }
    Ok(())
}

fn a_managed_variable_keeps_what_the_first_call_writes() -> Result<()> {
    let machine = Machine::new("6.4", ONE_GPU)?.with_managed_variables();
    machine.both_print("open=PLUGIN managed", "managed 42")?;
    machine.prints("exit=product open=PLUGIN managed", "managed 42, product 42")?;
    let machine = Machine::new("7.2", ONE_GPU)?.with_managed_variables();
    machine.both_print("open=PLUGIN managed", "managed 42")?;
    let machine = Machine::new("6.3", CARD_AND_INTEGRATED)?.with_managed_variables();
    machine.prints("open=PLUGIN managed", "managed 42")
}

fn a_managed_variable_needs_no_gpu(release: &str) -> Result<()> {
    let machine = Machine::new(release, "gfx906")?.with_managed_variables();
    machine.prints("open=PLUGIN launch product", "launch 98, product 0")?;
    let programs = Programs::get()?;
    let mut without_gpu = machine.hip.command(programs.file("host"));
    without_gpu.arg(format!(
        "open={}",
        programs.plugin(machine.source).display()
    ));
    without_gpu.env("HIP_VISIBLE_DEVICES", "-1");
    has_lines(
        &without_gpu.args(["managed", "product"]).succeeds()?,
        "managed -100, product 0",
    )
}

/// HIP 6 lacks `configured`, and has another ABI for `changed`. A success clears its last error.
fn a_refused_call_is_the_last_error() -> Result<()> {
    let machine = Machine::new("6.4", ONE_GPU)?;
    machine.prints(
        "open=PLUGIN last configured peek last last changed peek last configured which last",
        "last 0, configured 302, peek 302, last 302, last 0, changed 801, peek 801, last 801, \
         configured 302, which 0, last 0",
    )?;
    machine.prints(
        "open=PLUGIN thread=configured last configured device:9 last",
        "configured 302, last 0, configured 302, device 101, last 101",
    )?;
    machine.prints("open=PLUGIN configured last", "configured 302, last 302")?;
    let output = machine.ours("open=PLUGIN configured rust-last")?;
    output.says("has no function hipLaunchKernelExC").map(drop)
}
