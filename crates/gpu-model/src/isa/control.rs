//! Branches, calls, barriers, waits, fences and messages to the host.

use super::action::{Action, Flow, Memory, Spare};
use super::registers::{M0, VCC};
use super::syntax::Statement;
use super::wave::{Wave, UNIFORM};
use crate::gpu::events::EVENTS;
use crate::gpu::{clock, wakeup};
use std::sync::atomic::{fence, Ordering::SeqCst};

const MESSAGE_INTERRUPT: u32 = 1;
const MESSAGE_FREE_REGISTERS: u32 = 3;
const MESSAGE_GET_TIME: u32 = 131;
/// GFX12 numbers its barriers, and this is the one of the whole group.
const GROUP_BARRIER: i16 = -1;

/// The model has no pipeline to wait for, nothing to prefetch and no priorities.
const WITHOUT_EFFECT: &[&str] = &[
    "s_nop",
    "v_nop",
    "ds_nop",
    "s_setprio",
    "s_wakeup",
    "s_version",
    "s_clause",
    "s_delay_alu",
    "s_waitcnt_depctr",
    "s_wait_alu",
    "s_inst_prefetch",
    "s_set_inst_prefetch_distance",
    "s_prefetch_inst",
    "s_prefetch_inst_pc_rel",
    "s_prefetch_data",
    "s_prefetch_data_pc_rel",
    "s_buffer_prefetch_data",
    "s_icache_inv",
];

/// They write back or invalidate caches, which is how a fence reaches beyond a compute unit.
const FENCES: &[&str] = &[
    "s_dcache_inv",
    "s_dcache_inv_vol",
    "s_dcache_wb",
    "s_dcache_wb_vol",
    "s_gl1_inv",
    "buffer_wbinvl1",
    "buffer_wbinvl1_vol",
    "buffer_wbl2",
    "buffer_invl2",
    "buffer_inv",
    "buffer_gl0_inv",
    "buffer_gl1_inv",
    "global_inv",
    "global_wb",
    "global_wbinv",
];

pub fn action(statement: &Statement) -> Option<Action> {
    match statement.mnemonic {
        name if WITHOUT_EFFECT.contains(&name) => Action::flow(Flow::Next),
        name if FENCES.contains(&name) => {
            // Every scope is as good as the widest, except to the checks.
            statement.is_coherent();
            let acquires = empties_the_cache(statement);
            Action::access(move |wave, memory| {
                fence(SeqCst);
                if let (Some(watch), true) = (&mut memory.watch, acquires) {
                    watch.fences(wave);
                }
            })
        }
        // Hardware runs other waves meanwhile. That keeps a group's waves roughly in step, without
        // which some kernels, such as rocSOLVER's Cholesky factorisation, lose a race.
        _ if waits_for_stores(statement) => {
            Action::new(|wave: &mut Wave, memory: &mut Memory, _: &mut Spare| {
                if let Some(watch) = &mut memory.watch {
                    watch.settles(wave);
                }
                Flow::Ready
            })
        }
        name if name.starts_with("s_wait") => Action::flow(Flow::Ready),
        "s_endpgm" => Action::flow(Flow::End),
        "s_sleep" | "s_sleep_var" => Action::flow(Flow::Asleep),
        _ => barrier(statement).or_else(|| message(statement)),
    }
}

/// Whether a fence lets its wave see what other groups have stored.
fn empties_the_cache(statement: &Statement) -> bool {
    const SCOPE_OF_DEVICE: i64 = 2;
    match statement.mnemonic {
        "buffer_wbinvl1" | "buffer_wbinvl1_vol" | "buffer_invl2" | "buffer_gl1_inv" => true,
        "buffer_inv" => statement.flag("sc1"),
        "global_inv" | "global_wbinv" => statement.number("scope") >= Some(SCOPE_OF_DEVICE),
        _ => false,
    }
}

fn waits_for_stores(statement: &Statement) -> bool {
    let counter = match statement.mnemonic {
        "s_waitcnt" if statement.architecture.major == 9 => 0xc00f,
        "s_waitcnt_vscnt" | "s_wait_storecnt" => 0x3f,
        "s_wait_storecnt_dscnt" => 0x3f00,
        name => return name == "s_wait_idle",
    };
    let counts = statement
        .operands
        .last()
        .and_then(|counts| counts.immediate());
    counts.is_some_and(|counts| counts & counter == 0)
}

fn barrier(statement: &Statement) -> Option<Action> {
    let [number] = statement.at_most()?;
    let is_of_group = number.immediate()? as i16 == GROUP_BARRIER;
    match statement.mnemonic {
        "s_barrier" => Action::new(|wave: &mut Wave, _: &mut Memory, _: &mut Spare| {
            wave.arrivals += 1;
            Flow::Barrier
        }),
        "s_barrier_signal" if is_of_group => Action::compute(|wave| wave.arrivals += 1),
        "s_barrier_wait" if is_of_group => Action::flow(Flow::Barrier),
        _ => None,
    }
}

fn message(statement: &Statement) -> Option<Action> {
    let [a, b] = statement.at_most()?;
    let time = |read: fn() -> u64| Action::compute(move |wave| wave.write(&a, UNIFORM, read()));
    match statement.mnemonic {
        "s_trap" => {
            let number = a.immediate()?;
            Action::compute(move |wave| {
                wave.fault(
                    wave.active_lanes().next().unwrap_or(0),
                    format_args!(
                        "a kernel executed `s_trap {number}`, as `abort` and a failed `assert` do"
                    ),
                )
            })
        }
        "s_sendmsg" => match a.immediate()? {
            // A kernel wakes the host this way, for `printf`. The event may be gone already.
            MESSAGE_INTERRUPT => Action::compute(|wave| {
                EVENTS.set(wave.scalars[M0]);
                wakeup::HOST.wake();
            }),
            MESSAGE_FREE_REGISTERS if statement.architecture.major >= 11 => {
                Action::flow(Flow::Next)
            }
            _ => None,
        },
        "s_memtime" => time(clock::system),
        "s_memrealtime" => time(clock::gpu),
        "s_sendmsg_rtn_b32" | "s_sendmsg_rtn_b64" if b.immediate()? == MESSAGE_GET_TIME => {
            time(clock::gpu)
        }
        _ => None,
    }
}

pub fn branch(statement: &Statement) -> Option<Action> {
    fn when(
        words: u32,
        is_taken: impl Fn(&Wave) -> bool + Send + Sync + 'static,
    ) -> Option<Action> {
        Action::compute(move |wave| {
            if is_taken(wave) {
                jump(wave, words);
            }
        })
    }
    let [a, b] = statement.at_most()?;
    match statement.mnemonic {
        "s_getpc_b64" => Action::compute(move |wave| wave.write(&a, UNIFORM, wave.pc)),
        "s_setpc_b64" => Action::compute(move |wave| wave.pc = wave.read64(&a, UNIFORM)),
        "s_swappc_b64" => Action::compute(move |wave| {
            let target = wave.read64(&b, UNIFORM);
            wave.write(&a, UNIFORM, wave.pc);
            wave.pc = target;
        }),
        "s_call_b64" => {
            let words = b.immediate()?;
            Action::compute(move |wave| {
                wave.write(&a, UNIFORM, wave.pc);
                jump(wave, words);
            })
        }
        "s_branch" => when(a.immediate()?, |_| true),
        "s_cbranch_scc0" => when(a.immediate()?, |wave| !wave.scc),
        "s_cbranch_scc1" => when(a.immediate()?, |wave| wave.scc),
        "s_cbranch_vccz" => when(a.immediate()?, |wave| wave.mask(VCC) == 0),
        "s_cbranch_vccnz" => when(a.immediate()?, |wave| wave.mask(VCC) != 0),
        "s_cbranch_execz" => when(a.immediate()?, |wave| wave.exec() == 0),
        "s_cbranch_execnz" => when(a.immediate()?, |wave| wave.exec() != 0),
        _ => None,
    }
}

/// The disassembler prints the signed count of words as unsigned.
fn jump(wave: &mut Wave, words: u32) {
    wave.pc = wave.pc.wrapping_add_signed(4 * i64::from(words as i16));
}

#[cfg(test)]
mod tests {
    use crate::isa::testing::{lanes, run};

    #[test]
    fn a_branch_moves_by_signed_words_if_its_condition_holds() {
        for (program, pc) in [
            ("s_branch 3", 0x10c),
            ("s_branch 65534", 0xf8),
            ("s_cbranch_scc0 1; s_cbranch_scc1 2", 0x104),
            (
                "s_cmp_eq_u32 0, 0; s_cbranch_scc0 1; s_cbranch_scc1 2",
                0x108,
            ),
            ("s_cbranch_vccz 1; s_cbranch_vccnz 2", 0x104),
            (
                "s_mov_b32 vcc_hi, 1; s_cbranch_vccz 1; s_cbranch_vccnz 2",
                0x108,
            ),
            ("s_cbranch_execz 1; s_cbranch_execnz 2", 0x108),
            (
                "s_mov_b64 exec, 0; s_cbranch_execz 1; s_cbranch_execnz 2",
                0x104,
            ),
            ("s_waitcnt 0x0", 0x100),
        ] {
            assert_eq!(run(program).pc, pc, "{program}");
        }
        assert_eq!(lanes("s_getpc_b64 s[0:1]", "s[0:1]")[0], 0x100);
    }

    #[test]
    fn a_call_keeps_its_return_address() {
        for call in [
            "s_mov_b64 s[0:1], 0x10c; s_swappc_b64 s[0:1], s[0:1]",
            "s_call_b64 s[0:1], 3",
        ] {
            let wave = run(call);
            assert_eq!((wave.pc, wave.pair(0)), (0x10c, 0x100), "{call}");
            assert_eq!(run(&format!("{call}; s_setpc_b64 s[0:1]")).pc, 0x100);
        }
    }
}
