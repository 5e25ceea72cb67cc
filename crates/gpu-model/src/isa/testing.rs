//! Runs assembly text in unit tests.

use super::action::{self, Memory};
use super::checked::trials;
use super::checked::undefined::Taint;
use super::instruction::translate;
use super::lanes::Width;
use super::mode::Mode;
use super::operand::Operand;
use super::registers::{EXEC, M0};
use super::wave::Wave;
use crate::device::Architecture;
use crate::gpu::memory::tests::{device, one_page};
use crate::gpu::memory::View;

/// What HIP's compilers put into a kernel's descriptor: IEEE mode, with denormals.
const USUAL_MODE: u32 = 0xaf_0000;

/// A program is for gfx908, unless it starts with another architecture, like `gfx1100:`.
fn target(program: &str) -> (Architecture, &str) {
    let named = |(name, rest)| Some((Architecture::parse(name)?, rest));
    let named = program.split_once(':').and_then(named);
    named.unwrap_or((device(0).architecture, program))
}

pub fn is_modelled(text: &str) -> bool {
    let (architecture, text) = target(text);
    translate(text, architecture, None).is_some()
}

/// Runs statements separated by `;` on four lanes, each with its number in `v0`. There is global
/// memory at `0x1000..0x2000`, 1 KiB of local memory, and 64 bytes of scratch for each lane.
pub fn run(program: &str) -> Wave {
    with_undefined(0, program)
}

/// Like [`run`], with these bits of `v1` undefined.
pub fn with_undefined(bits: u32, program: &str) -> Wave {
    let (architecture, program) = target(program);
    let (space, mut spare) = (one_page(), action::spare());
    let mut memory = Memory {
        global: View::new(&space, device(0)),
        local: vec![0; 1024],
        watch: None,
    };
    let width = match architecture.wave_size() {
        32 => Width::Wave32,
        _ => Width::Wave64,
    };
    let mut wave = Wave::new(0x100, width, Mode::of_kernel(USUAL_MODE, architecture), 64);
    wave.set_mask(EXEC, 0b1111);
    wave.reserve_vectors(512);
    wave.vectors[0].set(width, |lane| lane as u32);
    let (mut taint, mut trial) = (Box::new(Taint::NONE), Wave::new(0, width, wave.mode, 0));
    taint.bits[..4].fill(bits);
    wave.undefined.set(1, taint);
    for text in program.split(';').map(str::trim) {
        let is_indexed = wave.mode.indexes_registers() && text.starts_with("v_");
        let index = is_indexed.then_some(wave.scalars[M0] as u16);
        let (action, _, uses) = translate(text, architecture, index)
            .unwrap_or_else(|| panic!("`{text}` is not modelled"));
        trials::perform(
            (&action, &uses),
            &mut wave,
            &mut memory,
            (&mut spare, &mut trial),
        );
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
