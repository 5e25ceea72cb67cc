//! One kernel launch: splits the grid into groups and waves, and sets up their registers.

use super::memory::{Plain, View, ADDRESS_SPACE};
use super::packet::KernelDispatch;
use super::scheduler::{self, Group};
use crate::device::Device;
use crate::isa::{Decoder, Mode, Wave, LANES, SCRATCH_DESCRIPTOR};
use crate::settings::{Trace, SETTINGS};
use std::array;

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
    pub fn run(&self, decoder: &mut Decoder) {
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
        if architecture.major != 9 {
            stop!("running code on {architecture} is not modelled, only on GFX9 devices");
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
        let counts = array::from_fn(|axis| grid_size[axis].div_ceil(group_size[axis].into()));
        let local_bytes = (local_bytes as usize).next_multiple_of(LOCAL_GRANULE);
        let groups = coordinates(counts)
            .map(|group| Group::new(self.waves(&descriptor, group), local_bytes));
        decoder.invalidate();
        scheduler::run(groups, decoder, &mut memory);
    }

    /// The waves of one group, ready to start.
    fn waves(&self, descriptor: &KernelDescriptor, group: [u32; 3]) -> Vec<Wave> {
        // The last group along an axis may be smaller.
        let size = array::from_fn(|axis| {
            let full = u32::from(self.packet.group_size[axis]);
            full.min(self.packet.grid_size[axis] - group[axis] * full)
        });
        let entry = self
            .packet
            .descriptor_address
            .wrapping_add_signed(descriptor.entry_offset);
        let scalars = self.scalar_inputs(descriptor, group);
        let packed = self.device.architecture.packs_work_item_ids();
        let work_items: Vec<_> = coordinates(size).collect();
        let mode = Mode::of_kernel(descriptor.resources_1);
        let scratch_bytes = (self.packet.scratch_bytes as usize).next_multiple_of(SCRATCH_GRANULE);
        let wave = |work_items: &[[u32; 3]]| {
            let mut wave = Wave::new(entry, mode, work_items.len(), scratch_bytes);
            wave.scalars[..scalars.len()].copy_from_slice(&scalars);
            for (lane, &[x, y, z]) in work_items.iter().enumerate() {
                let ids = if packed {
                    [x | (y << 10) | (z << 20), 0, 0]
                } else {
                    [x, y, z]
                };
                for (register, id) in ids.into_iter().enumerate() {
                    wave.vectors[register][lane] = id;
                }
            }
            wave
        };
        work_items.chunks(LANES).map(wave).collect()
    }

    /// The values of the first scalar registers.
    fn scalar_inputs(&self, descriptor: &KernelDescriptor, group: [u32; 3]) -> Vec<u32> {
        let pair = |value: u64| vec![value as u32, (value >> 32) as u32];
        // Each wave has scratch memory of its own, so this and the wave's offset into it are zero.
        let flat_scratch = pair(0);
        let inputs = [
            SCRATCH_DESCRIPTOR.to_vec(),
            pair(self.packet_address),
            pair(self.queue_address),
            pair(self.packet.arguments_address),
            pair(self.packet_index),
            flat_scratch,
            vec![self.packet.scratch_bytes],
        ];
        let wanted = (0..)
            .zip(inputs)
            .filter(|(bit, _)| (descriptor.wanted_inputs >> bit) & 1 != 0);
        let mut registers: Vec<u32> = wanted.flat_map(|(_, input)| input).collect();
        registers.resize(descriptor.input_registers(), 0);
        registers.extend(
            (0..3)
                .filter(|&axis| descriptor.wants_group_id(axis))
                .map(|axis| group[axis]),
        );
        registers
    }
}

/// Every point of a box, with x changing fastest.
fn coordinates([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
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

    #[test]
    fn a_group_at_the_grids_edge_has_fewer_lanes() {
        let waves =
            |architecture| dispatch(architecture).waves(&KernelDescriptor::default(), [1, 0, 0]);
        let lanes: Vec<_> = waves("gfx908")
            .iter()
            .map(|wave| wave.active_lanes().count())
            .collect();
        assert_eq!(lanes, [64, 36 * 3 - 64]);
        let ids = |wave: &Wave| [wave.vectors[0][43], wave.vectors[1][43]];
        assert_eq!(ids(&waves("gfx908")[1]), [35, 2]);
        assert_eq!(ids(&waves("gfx90a")[1]), [35 | (2 << 10), 0]);
    }

    #[test]
    fn a_kernel_gets_the_inputs_that_it_asks_for() {
        let descriptor = KernelDescriptor {
            wanted_inputs: 0b1011,
            resources_2: (8 << 1) | (0b101 << 7),
            ..KernelDescriptor::default()
        };
        let registers = dispatch("gfx908").scalar_inputs(&descriptor, [11, 12, 13]);
        assert_eq!(registers[..4], SCRATCH_DESCRIPTOR);
        assert_eq!(registers[4..], [0x40, 0, 8, 7, 11, 13]);
    }
}
