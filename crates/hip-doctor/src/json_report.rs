//! The report for programs. Fields may be added; none is removed or changes its meaning.

use std::ffi::OsString;

use serde_json::{json, Value};

use crate::diagnosis::Finding;
use crate::facts::Facts;

pub fn of(facts: &Facts, findings: &[Finding]) -> Value {
    let text = |path: &OsString| path.to_string_lossy().into_owned();
    let search = &facts.listing.search;
    let installation = search.installation.as_ref().map(|hip| {
        json!({
            "version": hip.version,
            "source": hip.source,
            "prefix": text(&hip.prefix),
            "runtime": text(&hip.runtime),
            "hiprtc": hip.hiprtc.as_ref().map(text),
            "headers": hip.headers.as_ref().map(text),
            "compiler": hip.compiler.as_ref().map(text),
            "device_libraries": hip.device_libraries.as_ref().map(text),
        })
    });
    let candidates = search.candidates.iter().map(|place| {
        json!({
            "source": place.source,
            "path": text(&place.path),
            "verdict": place.verdict,
            "reason": place.reason,
        })
    });
    let libraries = facts.libraries.iter().map(|library| {
        let trials = facts.library_trials.iter();
        let devices = trials
            .filter(|trial| trial.job.name() == library.name)
            .map(|trial| {
                json!({
                    "index": trial.device,
                    "result": trial.status(),
                    "error": trial.failure.as_ref().map(|failure| &failure.detail),
                })
            });
        json!({
            "name": library.name,
            "state": library.state,
            "path": library.path.as_ref().map(text),
            "reason": library.reason,
            "devices": Value::from_iter(devices),
        })
    });
    let devices = facts.tried().map(|(gpu, failure)| {
        json!({
            "index": gpu.index,
            "name": gpu.name,
            "arch": gpu.arch,
            "target_id": gpu.target_id,
            "memory": gpu.memory,
            "integrated": gpu.integrated,
            "warp_size": gpu.warp_size,
            "compute_units": gpu.compute_units,
            "shared_memory_per_block": gpu.shared_memory_per_block,
            "max_threads_per_block": gpu.max_threads_per_block,
            "pci_address": gpu.pci_address,
            "failed_step": failure.as_ref().map(|failure| failure.step),
        })
    });
    let finding = |finding: &Finding| {
        let lines = [std::slice::from_ref(&finding.advice), &finding.commands].concat();
        json!({
            "code": finding.code,
            "message": finding.message,
            "fix": lines.join("\n"),
            "commands": finding.commands,
        })
    };
    let (notes, problems): (Vec<_>, Vec<_>) = findings.iter().partition(|finding| finding.is_note);
    json!({
        "schema": 1,
        "ready": facts.is_ready(),
        "library_fails": facts.library_failures().next().is_some(),
        "installation": installation,
        "candidates": Value::from_iter(candidates),
        "devices": Value::from_iter(devices),
        "libraries": Value::from_iter(libraries),
        "problems": Value::from_iter(problems.into_iter().map(finding)),
        "notes": Value::from_iter(notes.into_iter().map(finding)),
    })
}
