//! Tests rocm-hip on this machine's own ROCm and GPUs. What the machine lacks shows as ignored.

mod allocations;
mod blas;
mod bundles;
mod cache;
mod graphs;
mod interop;
mod launches;
mod memory;
mod order;
mod processes;
mod random;
mod random_programs;
mod rccl;
mod support;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Completion, Trial};
use rocm_hip::Gpu;
use rocm_libs_sys::{hipblas, hipfft, hiprand};

use support::Outcome;

/// Something that a test needs. The error says why the machine lacks it.
type Need = fn() -> Outcome;

fn gpu() -> Outcome {
    Gpu::open_default()?;
    Ok(rocm_hip::rocm_hip_sys::load()?.check_function("hiprtcCreateProgram")?)
}

fn two_gpus() -> Outcome {
    gpu()?;
    match Gpu::all()?.len() {
        1 => Err("the test needs two GPUs".into()),
        _ => Ok(()),
    }
}

fn default_index() -> rocm_hip::Result<i32> {
    Ok(Gpu::open_default()?.device().index())
}

fn hipblas() -> Outcome {
    Ok(hipblas::check_device(default_index()?)?)
}

fn hipfft() -> Outcome {
    Ok(hipfft::check_device(default_index()?)?)
}

fn hiprand() -> Outcome {
    Ok(hiprand::check_device(default_index()?)?)
}

fn rccl() -> Outcome {
    two_gpus()?;
    Ok((0..2).try_for_each(rocm_libs_sys::rccl::check_device)?)
}

macro_rules! trials {
    ($is_listing:expr; $($need:ident: $($test:path),+;)*) => {
        vec![$($(trial(stringify!($test), $need, $test, $is_listing)),+),*]
    };
}

fn trial(name: &str, need: Need, test: fn() -> Outcome, is_listing: bool) -> Trial {
    let trial = Trial::ignorable_test(name, move || match need() {
        Ok(()) => Ok(test().map(|()| Completion::Completed)?),
        Err(reason) => Ok(Completion::ignored_with(
            reason.to_string().lines().next().unwrap_or_default(),
        )),
    });
    // nextest learns of ignored tests only from the list; `cargo test` can give the reason.
    trial.with_ignored_flag(is_listing && need().is_err())
}

fn main() -> ExitCode {
    if let Some(outcome) = processes::play_role() {
        outcome.unwrap();
        return ExitCode::SUCCESS;
    }
    let mut arguments = Arguments::from_args();
    let trials = trials! {
        arguments.list;
        gpu:
            memory::values_go_there_and_back,
            memory::a_large_download_is_complete,
            memory::slices_are_checked,
            memory::a_failed_allocation_harms_nothing,
            memory::a_transfer_owns_its_host_memory,
            launches::every_kind_of_parameter_works,
            launches::the_warp_functions_agree_on_every_release,
            launches::a_wrong_argument_is_named,
            launches::sizes_are_checked,
            launches::names_are_checked,
            launches::a_code_object_is_checked_by_its_metadata,
            launches::a_launch_allocates_nothing,
            bundles::each_gives_its_own_kernel,
            order::a_read_waits_for_another_streams_write,
            order::a_write_waits_for_another_streams_read,
            order::work_keeps_what_is_dropped,
            order::events_order_and_measure,
            graphs::a_graph_runs_only_when_replayed,
            graphs::a_graph_keeps_what_it_captured,
            graphs::a_failed_capture_leaves_the_stream_usable,
            graphs::other_work_goes_on_during_a_capture,
            random_programs::agree_with_the_host,
            interop::foreign_streams_and_buffers_are_ordered,
            cache::a_change_of_any_input_misses,
            cache::a_header_on_disk_is_never_stale,
            cache::damage_and_unusable_folders_cost_only_time,
            cache::the_limit_removes_the_oldest,
            processes::several_share_one_cache,
            processes::the_variables_move_the_cache_or_turn_it_off,
            processes::values_may_outlive_hip;
        two_gpus:
            launches::another_gpus_values_are_refused,
            order::buffers_pass_between_gpus;
        hipblas:
            blas::every_type_and_transposition,
            blas::batches_vectors_and_empty_shapes,
            blas::shapes_are_checked,
            blas::a_graph_keeps_its_handle;
        hiprand:
            random::gives_philox_and_the_right_distributions;
        hipfft:
            interop::hipfft_works_on_these_buffers;
        rccl:
            rccl::every_collective_from_one_thread,
            rccl::two_processes_on_loopback;
    };
    // HIP crashes if the process exits while a thread that used it is still ending, and the
    // harness does not wait for its workers. With one thread, it starts none.
    arguments.test_threads = Some(1);
    libtest_mimic::run(&arguments, trials).exit_code()
}
