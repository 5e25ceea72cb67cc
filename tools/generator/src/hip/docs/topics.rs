//! The topics under which the documentation lists the functions.

use anyhow::{Context, Result};

pub struct Topic {
    /// Its page is `rocm_hip_sys::topics::MODULE`.
    pub module: &'static str,
    pub title: &'static str,
    /// The first sentence is the summary in the list of topics.
    pub introduction: &'static str,
    /// The groups of AMD's reference that it gathers.
    groups: &'static [&'static str],
    /// Parts of the names of its functions that AMD puts in no group, or in an unrelated one.
    words: &'static [&'static str],
}

pub const TOPICS: [Topic; 15] = [
    Topic {
        module: "contexts",
        title: "Contexts",
        introduction: "Giving work a share of a GPU's compute units, and the contexts of CUDA's driver API.\n\n\
            Most programs need neither: [`hipSetDevice`] chooses the GPU. A green context, from \
            `hipGreenCtxCreate`, confines its streams to a part of the GPU.",
        groups: &["Context", "ExecutionContext"],
        words: &[],
    },
    Topic {
        module: "devices",
        title: "Devices",
        introduction: "Listing GPUs, choosing one, asking what it can do, and access from one to another.\n\n\
            [`devices`](crate::devices()) lists them safely on every HIP version. [`hipSetDevice`] chooses the \
            GPU of the calling thread.",
        groups: &["Driver", "Device", "PeerToPeer"],
        words: &["DriverEntryPoint", "ProcAddress"],
    },
    Topic {
        module: "errors",
        title: "Errors",
        introduction: "The last error of a thread, and the names of statuses.\n\n\
            [`check`] turns a [`hipError_t`] into a `Result`, and says why a call was refused. \
            [`hipGetLastError`] does not see refused calls.",
        groups: &["Error"],
        words: &[],
    },
    Topic {
        module: "events",
        title: "Events",
        introduction: "Marking a point in a stream, to wait for it or to time the work before it.\n\n\
            Start with [`hipEventCreate`], [`hipEventRecord`] and [`hipEventElapsedTime`].",
        groups: &["Event"],
        words: &[],
    },
    Topic {
        module: "graphs",
        title: "Graphs",
        introduction: "Recording kernels and copies once, and launching them many times with one call.\n\n\
            The usual way is [`hipStreamBeginCapture`], [`hipStreamEndCapture`], [`hipGraphInstantiate`] \
            and then [`hipGraphLaunch`].",
        groups: &["Graph"],
        words: &["BatchMemOpNode"],
    },
    Topic {
        module: "interoperability",
        title: "Interoperability",
        introduction: "Sharing memory and semaphores with Vulkan, OpenGL and Direct3D.",
        groups: &["External", "GL", "GraphicsInterop"],
        words: &[],
    },
    Topic {
        module: "launching",
        title: "Launching kernels",
        introduction: "Starting a kernel, setting its attributes, and choosing a block size.\n\n\
            [`hipModuleLaunchKernel`] starts a kernel of a loaded [module](modules). [`hipLaunchKernel`] \
            is for kernels that were linked into the program.",
        groups: &["Clang", "Execution", "ModuleCooperativeG", "Occupancy"],
        words: &[],
    },
    Topic {
        module: "managed_memory",
        title: "Managed memory",
        introduction: "Memory that has one address on the host and the GPUs, and hints on where to keep it.\n\n\
            [`hipMallocManaged`] allocates it, and [`hipFree`] frees it.",
        groups: &["MemoryM"],
        words: &[],
    },
    Topic {
        module: "memory",
        title: "Memory",
        introduction: "Allocating, copying and filling device memory and pinned host memory.\n\n\
            Start with [`hipMalloc`], [`hipMemcpy`] and [`hipFree`]. [`memory_kind`] tells what is behind \
            a pointer on every HIP version.",
        groups: &["Memory", "MemoryD"],
        words: &["Memcpy2DUnaligned"],
    },
    Topic {
        module: "memory_pools",
        title: "Memory pools",
        introduction: "Allocating and freeing in the order of a stream, without waiting for the GPU.\n\n\
            [`hipMallocAsync`] and [`hipFreeAsync`] use the device's current pool.",
        groups: &["StreamO"],
        words: &[],
    },
    Topic {
        module: "modules",
        title: "Modules and runtime compilation",
        introduction: "Compiling source at run time, loading code objects, and finding the kernels in them.\n\n\
            [`compile_source`] and the module [`rtc`] wrap hiprtc safely. [`hipModuleLoadData`] loads the \
            result, and [`hipModuleGetFunction`] finds a kernel to [launch](launching).",
        groups: &["Module", "Runtime"],
        words: &["hiprtc", "PCH"],
    },
    Topic {
        module: "profiling",
        title: "Profiling and logging",
        introduction: "The runtime's own log, and the names that profilers show.",
        groups: &["Callback", "Profiler"],
        words: &["Logging"],
    },
    Topic {
        module: "streams",
        title: "Streams",
        introduction: "Queues of work that run in order, and beside one another.\n\n\
            Start with [`hipStreamCreate`] and [`hipStreamSynchronize`]. A null stream is the device's \
            default one.",
        groups: &["Stream", "StreamM"],
        words: &[],
    },
    Topic {
        module: "textures",
        title: "Textures and surfaces",
        introduction: "Arrays that kernels read and write through a GPU's image hardware.",
        groups: &["Surface", "Texture", "TextureD"],
        words: &["ChannelDesc"],
    },
    Topic {
        module: "virtual_memory",
        title: "Virtual memory",
        introduction: "Reserving addresses and mapping memory to them, so that a buffer can grow in place.\n\n\
            The steps are [`hipMemAddressReserve`], [`hipMemCreate`], [`hipMemMap`] and [`hipMemSetAccess`].",
        groups: &["Virtual"],
        words: &[],
    },
];

pub fn of(function: &str, group: Option<&str>) -> Result<&'static Topic> {
    let by_name = TOPICS
        .iter()
        .find(|topic| topic.words.iter().any(|word| function.contains(word)));
    let has_group = |topic: &&Topic| group.is_some_and(|group| topic.groups.contains(&group));
    let topic = by_name.or_else(|| TOPICS.iter().find(has_group));
    topic.with_context(|| {
        format!(
            "{function}, of group {group:?}, has no topic; give it one in \
             tools/generator/src/hip/docs/topics.rs"
        )
    })
}
