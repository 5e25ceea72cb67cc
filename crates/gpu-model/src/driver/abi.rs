//! The numbers and argument layouts of the ioctls, as in Linux's `kfd_ioctl.h`.

pub const GET_VERSION: u8 = 0x01;
pub const CREATE_QUEUE: u8 = 0x02;
pub const DESTROY_QUEUE: u8 = 0x03;
pub const SET_MEMORY_POLICY: u8 = 0x04;
pub const GET_CLOCK_COUNTERS: u8 = 0x05;
pub const UPDATE_QUEUE: u8 = 0x07;
pub const CREATE_EVENT: u8 = 0x08;
pub const DESTROY_EVENT: u8 = 0x09;
pub const SET_EVENT: u8 = 0x0a;
pub const RESET_EVENT: u8 = 0x0b;
pub const WAIT_EVENTS: u8 = 0x0c;
pub const SET_SCRATCH_BACKING_VA: u8 = 0x11;
pub const GET_TILE_CONFIG: u8 = 0x12;
pub const SET_TRAP_HANDLER: u8 = 0x13;
pub const GET_PROCESS_APERTURES_NEW: u8 = 0x14;
pub const ACQUIRE_VM: u8 = 0x15;
pub const ALLOC_MEMORY_OF_GPU: u8 = 0x16;
pub const FREE_MEMORY_OF_GPU: u8 = 0x17;
pub const MAP_MEMORY_TO_GPU: u8 = 0x18;
pub const UNMAP_MEMORY_FROM_GPU: u8 = 0x19;
pub const SET_CU_MASK: u8 = 0x1a;
pub const ALLOC_QUEUE_GWS: u8 = 0x1e;
pub const SVM: u8 = 0x20;
pub const SET_XNACK_MODE: u8 = 0x21;
pub const AVAILABLE_MEMORY: u8 = 0x23;
pub const EXPORT_DMABUF: u8 = 0x24;
pub const RUNTIME_ENABLE: u8 = 0x25;
/// Not in Linux: only AMD's own build of the driver has it.
pub const DEBUG_TRAP: u8 = 0x82;

pub const QUEUE_TYPE_COMPUTE_AQL: u32 = 2;
pub const ALLOC_VRAM: u32 = 1 << 0;
pub const ALLOC_USERPTR: u32 = 1 << 2;
pub const WAIT_COMPLETE: u32 = 0;
pub const WAIT_TIMEOUT: u32 = 1;
pub const WAIT_FOREVER: u32 = u32::MAX;

pub const SVM_SET: u32 = 0;
pub const SVM_PREFERRED_LOCATION: u32 = 0;
pub const SVM_PREFETCH_LOCATION: u32 = 1;
pub const SVM_ACCESS: u32 = 2;
pub const SVM_ACCESS_IN_PLACE: u32 = 3;
pub const SVM_NO_ACCESS: u32 = 4;
pub const SVM_SET_FLAGS: u32 = 5;
pub const SVM_CLEAR_FLAGS: u32 = 6;
pub const SVM_LOCATION_UNDEFINED: u32 = u32::MAX;
/// The host has access, and it is coherent.
pub const SVM_DEFAULT_FLAGS: u32 = 3;

#[repr(C)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
}

/// The leading fields. The rest describe preemption, and grow from release to release.
#[repr(C)]
pub struct CreateQueue {
    pub ring_address: u64,
    pub write_index_address: u64,
    pub read_index_address: u64,
    pub doorbell_offset: u64,
    pub ring_bytes: u32,
    pub gpu_id: u32,
    pub queue_type: u32,
    pub percentage: u32,
    pub priority: u32,
    pub queue_id: u32,
}

#[repr(C)]
pub struct ClockCounters {
    pub gpu: u64,
    pub cpu: u64,
    pub system: u64,
    pub system_hz: u64,
}

#[repr(C)]
pub struct CreateEvent {
    pub page_offset: u64,
    pub trigger_data: u32,
    pub event_type: u32,
    pub auto_reset: u32,
    pub node: u32,
    pub event_id: u32,
    pub slot: u32,
}

#[repr(C)]
pub struct WaitEvents {
    pub events: *mut EventData,
    pub count: u32,
    pub wait_for_all: u32,
    pub timeout_ms: u32,
    pub result: u32,
}

#[repr(C)]
pub struct EventData {
    /// The age at which the caller last saw the event, or zero if it does not keep count.
    pub age: u64,
    pub exception: [u64; 3],
    pub extension: u64,
    pub event_id: u32,
}

#[repr(C)]
pub struct TileConfig {
    pub tables: [u64; 2],
    pub table_lengths: [u32; 2],
    pub gpu_id: u32,
    pub address_config: u32,
    pub banks: u32,
    pub ranks: u32,
}

#[repr(C)]
pub struct ProcessApertures {
    pub apertures: *mut DeviceApertures,
    pub count: u32,
}

/// Each range is its first and its last address.
#[repr(C)]
pub struct DeviceApertures {
    pub local: [u64; 2],
    pub scratch: [u64; 2],
    pub global: [u64; 2],
    pub gpu_id: u32,
}

#[repr(C)]
pub struct AllocMemory {
    pub address: u64,
    pub bytes: u64,
    pub handle: u64,
    /// Comes in as the host's address with `ALLOC_USERPTR`; otherwise goes out as a file offset.
    pub mmap_offset: u64,
    pub gpu_id: u32,
    pub flags: u32,
}

#[repr(C)]
pub struct MapMemory {
    pub handle: u64,
    pub gpu_ids: *const u32,
    pub count: u32,
    pub done: u32,
}

#[repr(C)]
pub struct AvailableMemory {
    pub bytes: u64,
    pub gpu_id: u32,
}

#[repr(C)]
pub struct ExportBuffer {
    pub handle: u64,
    pub flags: u32,
    pub descriptor: i32,
}

/// Its attributes follow it.
#[repr(C)]
pub struct Svm {
    pub address: u64,
    pub bytes: u64,
    pub operation: u32,
    pub count: u32,
}

#[repr(C)]
pub struct SvmAttribute {
    pub kind: u32,
    pub value: u32,
}
