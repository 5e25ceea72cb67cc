//! Runs assembly text in unit tests, with no disassembler.

use super::operand::Operand;
use super::syntax::Statement;
use super::{vector, Action, Memory, Mode, Wave};
use crate::gpu::memory::tests::{device, one_page};
use crate::gpu::memory::View;

/// What HIP's compilers put into a kernel's descriptor: IEEE mode, with denormals.
const USUAL_MODE: u32 = 0xaf_0000;

pub fn is_modelled(text: &str) -> bool {
    Action::of(&Statement::parse(text, 0)).is_some()
}

/// Runs statements separated by `;` on four lanes, each with its number in `v0`. There is global
/// memory at `0x1000..0x2000`, 1 KiB of local memory, and 64 bytes of scratch for each lane.
pub fn run(program: &str) -> Wave {
    let space = one_page();
    let mut local = [0; 1024];
    let mut memory = Memory {
        global: &mut View::new(&space, device(0)),
        local: &mut local,
    };
    let mut wave = Wave::new(0x100, Mode::of_kernel(USUAL_MODE), 4, 64);
    wave.reserve_vectors(512);
    wave.vectors[0] = std::array::from_fn(|lane| lane as u32);
    for text in program.split(';') {
        let mut statement = Statement::parse(text, 0);
        if wave.mode.indexes_registers() && statement.mnemonic.starts_with("v_") {
            statement = vector::indexed(statement, &wave).unwrap();
        }
        let action = Action::of(&statement).unwrap_or_else(|| panic!("`{text}` is not modelled"));
        action.perform(&mut wave, &mut memory);
    }
    wave
}

/// What `register` holds in each of the first four lanes after `program`.
pub fn lanes(program: &str, register: &str) -> [u64; 4] {
    let operand = Operand::parse(register).unwrap();
    let wave = run(program);
    std::array::from_fn(|lane| wave.read64(&operand, lane))
}

/// Checks what each program leaves in `v[2:3]`, which has to be the same in all four lanes.
pub fn assert_results(cases: &[(&str, u64)]) {
    for &(program, expected) in cases {
        let found = lanes(program, "v[2:3]");
        assert!(
            found == [expected; 4],
            "`{program}` gives {found:x?}, not {expected:x}"
        );
    }
}
