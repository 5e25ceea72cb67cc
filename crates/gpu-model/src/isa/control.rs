//! Branches, calls, barriers, waits and messages to the host.

use super::syntax::Statement;
use super::wave::{Wave, M0, UNIFORM, VCC};
use super::{Action, Flow};
use crate::gpu::clock;
use crate::gpu::events::EVENTS;

const MESSAGE_INTERRUPT: u32 = 1;

/// The model has no pipeline to wait for, no cache to flush and no priorities.
const WITHOUT_EFFECT: [&str; 11] = [
    "s_nop",
    "s_setprio",
    "s_wakeup",
    "s_icache_inv",
    "s_dcache_inv",
    "s_dcache_inv_vol",
    "s_dcache_wb",
    "s_dcache_wb_vol",
    "buffer_wbinvl1",
    "buffer_wbinvl1_vol",
    "ds_nop",
];

pub fn action(statement: &Statement) -> Option<Action> {
    let [a, b] = statement.at_most()?;
    let is_taken: fn(&Wave) -> bool = match statement.mnemonic {
        name if WITHOUT_EFFECT.contains(&name) => return Action::compute(|_| {}),
        // Hardware runs other waves meanwhile. That keeps a group's waves roughly in step, without
        // which some kernels, such as rocSOLVER's Cholesky factorisation, lose a race.
        "s_waitcnt" => return Some(Action::Yield(Flow::Ready)),
        "s_endpgm" => return Some(Action::Yield(Flow::End)),
        "s_barrier" => return Some(Action::Yield(Flow::Barrier)),
        "s_sleep" => return Some(Action::Yield(Flow::Asleep)),
        "s_trap" => {
            let number = a.immediate()?;
            return Action::compute(move |_| {
                stop!("a kernel executed `s_trap {number}`, as `abort` and a failed `assert` do")
            });
        }
        // A kernel wakes the host this way, for `printf`. The event may be gone already.
        "s_sendmsg" if a.immediate()? == MESSAGE_INTERRUPT => {
            return Action::compute(|wave| _ = EVENTS.set(wave.scalars[M0]))
        }
        "s_memtime" => {
            return Action::compute(move |wave| wave.write(&a, UNIFORM, clock::system()))
        }
        "s_memrealtime" => {
            return Action::compute(move |wave| wave.write(&a, UNIFORM, clock::gpu()))
        }
        "s_getpc_b64" => return Action::compute(move |wave| wave.write(&a, UNIFORM, wave.pc)),
        "s_setpc_b64" => return Action::compute(move |wave| wave.pc = wave.read64(&a, UNIFORM)),
        "s_swappc_b64" => {
            return Action::compute(move |wave| {
                let target = wave.read64(&b, UNIFORM);
                wave.write(&a, UNIFORM, wave.pc);
                wave.pc = target;
            })
        }
        "s_call_b64" => {
            let words = b.immediate()?;
            return Action::compute(move |wave| {
                wave.write(&a, UNIFORM, wave.pc);
                jump(wave, words);
            });
        }
        "s_branch" => |_| true,
        "s_cbranch_scc0" => |wave| !wave.scc,
        "s_cbranch_scc1" => |wave| wave.scc,
        "s_cbranch_vccz" => |wave| wave.pair(VCC) == 0,
        "s_cbranch_vccnz" => |wave| wave.pair(VCC) != 0,
        "s_cbranch_execz" => |wave| wave.exec() == 0,
        "s_cbranch_execnz" => |wave| wave.exec() != 0,
        _ => return None,
    };
    let words = a.immediate()?;
    Action::compute(move |wave| {
        if is_taken(wave) {
            jump(wave, words);
        }
    })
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
            ("s_waitcnt vmcnt(0) lgkmcnt(0)", 0x100),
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
