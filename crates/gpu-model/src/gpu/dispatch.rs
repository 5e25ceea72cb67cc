//! One kernel launch: splits the grid into groups and waves, and sets up their registers.

use super::memory::{Plain, View, ADDRESS_SPACE};
use super::packet::KernelDispatch;
use crate::checks::code::Kernel;
use crate::checks::pending::Work;
use crate::checks::run::Run;
use crate::device::Device;
use crate::isa::{self, Mode, Position, Watch, Wave, Width, EXEC, TTMP};
use crate::settings::{Trace, SETTINGS};
use std::array;
use std::sync::Arc;

/// A kernel that has arguments preloaded starts with this much code for firmware that cannot.
const PRELOAD_PROLOGUE_BYTES: u64 = 256;
// Hardware hands out a group's local memory and a work-item's scratch in multiples of these.
const LOCAL_GRANULE: usize = 512;
const SCRATCH_GRANULE: usize = 16;

/// What the compiler records about a kernel, as in LLVM's "AMDGPU Usage" guide.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct KernelDescriptor {
    segment_sizes: [u32; 4],
    entry_offset: i64,
    reserved: [u32; 5],
    resources_3: u32,
    resources_1: u32,
    resources_2: u32,
    /// Bit `n` asks for the `n`th of the inputs in [`Dispatch::scalar_inputs`].
    wanted_inputs: u16,
    /// Seven bits for how many words of the arguments go into registers, and then the first one.
    preloaded_arguments: u16,
    reserved_end: u32,
}

// SAFETY: integers, with no padding between them.
unsafe impl Plain for KernelDescriptor {}

impl KernelDescriptor {
    /// The first scalar register after the inputs, where the group's coordinates go.
    fn input_registers(&self) -> usize {
        (self.resources_2 >> 1) as usize & 0x1f
    }

    /// Whether the kernel asks for the register that describes its group. No compiler does.
    fn wants_group_info(&self) -> bool {
        (self.resources_2 >> 10) & 1 != 0
    }

    fn width(&self) -> Width {
        if (self.wanted_inputs >> 10) & 1 != 0 {
            Width::Wave32
        } else {
            Width::Wave64
        }
    }

    fn wants_group_id(&self, axis: usize) -> bool {
        (self.resources_2 >> (7 + axis)) & 1 != 0
    }
}

pub struct Dispatch {
    pub device: Device,
    pub packet: KernelDispatch,
    pub packet_address: u64,
    pub packet_index: u64,
    pub queue_address: u64,
}

impl Dispatch {
    pub fn launch(&self) -> Launch {
        let Device {
            index,
            architecture,
        } = self.device;
        let KernelDispatch {
            grid_size,
            group_size,
            local_bytes,
            ..
        } = self.packet;
        if !isa::runs_on(architecture) {
            stop!("running code on {architecture} is not modelled: use a GPU from gfx900 to gfx942, or from gfx1010 to gfx1201");
        }
        if SETTINGS.trace >= Trace::Dispatches {
            crate::log(format_args!(
                "dispatch on device {index} ({architecture}): grid {grid_size:?}, group {group_size:?}, {local_bytes} bytes of shared memory"
            ));
        }
        if group_size.contains(&0) {
            stop!("a dispatch has the empty group size {group_size:?}");
        }
        let mut memory = View::new(&ADDRESS_SPACE, self.device);
        let descriptor: KernelDescriptor = memory.read(self.packet.descriptor_address);
        if descriptor.wants_group_info() {
            stop!("the scalar register with the work-group's information is not modelled");
        }
        let (count, first) = (
            descriptor.preloaded_arguments & 0x7f,
            descriptor.preloaded_arguments >> 7,
        );
        let argument = |word| memory.read(self.packet.arguments_address + 4 * u64::from(word));
        let preloaded: Vec<u32> = (first..first + count).map(argument).collect();
        self.launch_of(descriptor, &preloaded)
    }

    fn launch_of(&self, descriptor: KernelDescriptor, preloaded: &[u32]) -> Launch {
        let KernelDispatch {
            grid_size,
            descriptor_address,
            ..
        } = self.packet;
        let prologue = if preloaded.is_empty() {
            0
        } else {
            PRELOAD_PROLOGUE_BYTES
        };
        let mut template = Wave::new(
            descriptor_address.wrapping_add_signed(descriptor.entry_offset) + prologue,
            descriptor.width(),
            Mode::of_kernel(descriptor.resources_1, self.device.architecture),
            (self.packet.scratch_bytes as usize).next_multiple_of(SCRATCH_GRANULE),
        );
        let inputs = self
            .scalar_inputs(&descriptor)
            .chain(preloaded.iter().copied());
        for (register, input) in template.scalars[..descriptor.input_registers()]
            .iter_mut()
            .zip(inputs)
        {
            *register = input;
        }
        let group_size = self.packet.group_size.map(u32::from);
        let counts: [u32; 3] = array::from_fn(|axis| grid_size[axis].div_ceil(group_size[axis]));
        let work = Work::of_packet(self.queue_address, self.packet_index);
        Launch {
            device: self.device,
            is_watched: SETTINGS.checks.any() && !matches!(work, Some(Work::Transfer)),
            run: Arc::new(self.run(work)),
            asked_local_bytes: self.packet.local_bytes as usize,
            groups: counts.iter().fold(1, |groups, &count| {
                u64::saturating_mul(groups, count.into())
            }),
            local_bytes: (self.packet.local_bytes as usize).next_multiple_of(LOCAL_GRANULE),
            descriptor,
            template,
            grid_size,
            group_size,
            counts,
        }
    }

    fn run(&self, work: Option<Work>) -> Run {
        let operation = match work {
            Some(Work::Launch(launched)) => Some(launched.start()),
            _ => None,
        };
        let kernel = Kernel::at(self.packet.descriptor_address);
        Run::new(
            self.device,
            kernel,
            operation,
            SETTINGS.checks,
            &SETTINGS.exemptions,
        )
    }

    /// The values of the first scalar registers.
    fn scalar_inputs(&self, descriptor: &KernelDescriptor) -> impl Iterator<Item = u32> {
        let pair = |value: u64| ([value as u32, (value >> 32) as u32, 0, 0], 2);
        // Each wave has scratch memory of its own, so this and the wave's offset into it are zero.
        let flat_scratch = pair(0);
        let inputs = [
            (isa::scratch_descriptor(descriptor.width()), 4),
            pair(self.packet_address),
            pair(self.queue_address),
            pair(self.packet.arguments_address),
            pair(self.packet_index),
            flat_scratch,
            ([self.packet.scratch_bytes; 4], 1),
        ];
        let wanted = descriptor.wanted_inputs;
        let wanted = (0..)
            .zip(inputs)
            .filter(move |(bit, _)| (wanted >> bit) & 1 != 0);
        wanted.flat_map(|(_, (words, count))| words.into_iter().take(count))
    }
}

/// What the groups of a dispatch have in common.
pub struct Launch {
    pub device: Device,
    pub groups: u64,
    pub local_bytes: usize,
    pub run: Arc<Run>,
    is_watched: bool,
    asked_local_bytes: usize,
    descriptor: KernelDescriptor,
    /// A wave with the registers that are the same in all of them.
    template: Wave,
    grid_size: [u32; 3],
    group_size: [u32; 3],
    /// The groups along each axis.
    counts: [u32; 3],
}

impl Launch {
    /// The waves of a group. Groups are numbered with x changing fastest.
    pub fn positions(&self, number: u64) -> impl Iterator<Item = Position> {
        let [across, down, _] = self.counts.map(u64::from);
        let group = [
            number % across,
            number / across % down,
            number / across / down,
        ]
        .map(|id| id as u32);
        // The last group along an axis may be smaller.
        let group_size: [u32; 3] = array::from_fn(|axis| {
            let full = self.group_size[axis];
            full.min(self.grid_size[axis] - group[axis] * full)
        });
        let first_items = (0..group_size.iter().product()).step_by(self.template.width.lanes());
        first_items.map(move |first_item| Position {
            group,
            group_size,
            first_item,
        })
    }

    /// The checks on a group with that many waves, if there are any.
    pub fn watch(&self, position: Position, waves: usize) -> Option<Box<Watch>> {
        let local_bytes = [self.asked_local_bytes, self.local_bytes];
        let watch = || Box::new(Watch::new(&self.run, position, waves, local_bytes));
        self.is_watched.then(watch)
    }

    pub fn new_wave(&self) -> Wave {
        Wave::new(0, self.template.width, self.template.mode, 0)
    }

    /// Makes a wave ready to start at `position`.
    pub fn prepare(&self, wave: &mut Wave, position: Position) {
        wave.restart(&self.template);
        wave.position = position;
        let Position {
            group,
            group_size,
            first_item,
        } = position;
        let wanted = (0..3).filter(|&axis| self.descriptor.wants_group_id(axis));
        for (register, axis) in (self.descriptor.input_registers()..).zip(wanted) {
            wave.scalars[register] = group[axis];
        }
        if self.device.architecture.major >= 12 {
            wave.scalars[TTMP + 7] = (group[1] & 0xffff) | (group[2] << 16);
            wave.scalars[TTMP + 8] = (first_item / wave.width.lanes() as u32) << 25;
            wave.scalars[TTMP + 9] = group[0];
        }

        let lanes = wave
            .width
            .lanes()
            .min((group_size.iter().product::<u32>() - first_item) as usize);
        wave.set_mask(EXEC, u64::MAX >> (64 - lanes));
        wave.reserve_vectors(3);
        let is_packed = self.device.architecture.packs_work_item_ids();
        // A run of lanes at a time, in which only x changes.
        let mut lane = 0;
        while lane < lanes {
            let [x, y, z] = position.work_item(lane);
            let run = lane..lanes.min(lane + (group_size[0] - x) as usize);
            let first = if is_packed {
                x | (y << 10) | (z << 20)
            } else {
                x
            };
            for (id, step) in wave.vectors[0][run.clone()].iter_mut().zip(0..) {
                *id = first + step;
            }
            if !is_packed {
                wave.vectors[1][run.clone()].fill(y);
                wave.vectors[2][run.clone()].fill(z);
            }
            lane = run.end;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dispatch(architecture: &str) -> Dispatch {
        // SAFETY: any bytes are a valid packet.
        let mut packet: KernelDispatch = unsafe { std::mem::zeroed() };
        packet.grid_size = [100, 6, 1];
        packet.group_size = [64, 3, 1];
        packet.arguments_address = 0x7_0000_0008;
        let device = crate::device::parse_list(architecture).unwrap()[0];
        Dispatch {
            device,
            packet,
            packet_address: 0x40,
            packet_index: 1,
            queue_address: 0x80,
        }
    }

    /// The waves of the last group, which is at [1, 1, 0].
    fn waves(architecture: &str, descriptor: KernelDescriptor, preloaded: &[u32]) -> Vec<Wave> {
        let launch = dispatch(architecture).launch_of(descriptor, preloaded);
        let wave = |position| {
            let mut wave = launch.new_wave();
            launch.prepare(&mut wave, position);
            wave
        };
        launch.positions(launch.groups - 1).map(wave).collect()
    }

    #[test]
    fn a_group_at_the_grids_edge_has_fewer_lanes() {
        let lanes =
            |waves: &[Wave]| Vec::from_iter(waves.iter().map(|wave| wave.active_lanes().count()));
        let wave64 = |architecture| waves(architecture, KernelDescriptor::default(), &[]);
        assert_eq!(lanes(&wave64("gfx908")), [64, 36 * 3 - 64]);
        let ids = |wave: &Wave| [wave.vectors[0][43], wave.vectors[1][43]];
        assert_eq!(ids(&wave64("gfx908")[1]), [35, 2]);
        assert_eq!(ids(&wave64("gfx90a")[1]), [35 | (2 << 10), 0]);
        let wave32 = KernelDescriptor {
            wanted_inputs: 1 << 10,
            ..KernelDescriptor::default()
        };
        assert_eq!(lanes(&waves("gfx1100", wave32, &[])), [32, 32, 32, 12]);
    }

    #[test]
    fn a_kernel_gets_the_inputs_that_it_asks_for() {
        let descriptor = KernelDescriptor {
            wanted_inputs: 0b1011,
            resources_2: (9 << 1) | (0b101 << 7),
            ..KernelDescriptor::default()
        };
        let wave = &waves("gfx942", descriptor, &[99])[0];
        assert_eq!(wave.scalars[..4], isa::scratch_descriptor(Width::Wave64));
        assert_eq!(wave.scalars[4..11], [0x40, 0, 8, 7, 99, 1, 0]);
        assert_eq!(wave.pc, PRELOAD_PROLOGUE_BYTES);
    }
}
