//! What needs a GPU.

use std::ffi::{c_int, c_void};
use std::mem::size_of;
use std::ptr::{addr_of_mut, null_mut};

use rocm_hip_sys::*;

use crate::Outcome;

const SOURCE: &str = r#"
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}
"#;

const BLOCKS: u32 = 4;
const BLOCK_SIZE: u32 = 256;
const THREADS: usize = (BLOCKS * BLOCK_SIZE) as usize;

/// The kernel's parameters, laid out as it reads them.
#[repr(C)]
struct Arguments {
    a: f32,
    x: *mut c_void,
    y: *mut c_void,
    n: c_int,
}

impl Arguments {
    fn pointers(&mut self) -> [*mut c_void; 4] {
        let Self { a, x, y, n } = self;
        [
            addr_of_mut!(*a).cast(),
            addr_of_mut!(*x).cast(),
            addr_of_mut!(*y).cast(),
            addr_of_mut!(*n).cast(),
        ]
    }
}

pub fn lists_its_devices() -> Outcome {
    let (devices, mut count) = (devices()?, 0);
    // SAFETY: it writes only the count.
    check(unsafe { hipGetDeviceCount(&mut count) })?;
    assert!(devices.iter().map(Device::index).eq(0..count));

    // These calls pass no struct, so they are a second opinion on where `devices` finds each field.
    for device in devices {
        let (mut name, mut memory) = ([0u8; 256], 0);
        // SAFETY: each call writes only its one result, the name within the stated length.
        unsafe {
            check(hipDeviceGetName(
                name.as_mut_ptr().cast(),
                255,
                device.index(),
            ))?;
            check(hipDeviceTotalMem(&mut memory, device.index()))?;
        }
        assert_eq!(
            device.name(),
            String::from_utf8_lossy(&name).trim_matches(['\0', ' '])
        );
        assert_eq!(device.total_memory(), memory as u64);

        let attribute = |attribute| {
            let mut value = 0;
            // SAFETY: it writes only the value.
            check(unsafe { hipDeviceGetAttribute(&mut value, attribute, device.index()) })
                .map(|()| value as u32)
        };
        for (value, name) in [
            (device.is_integrated().into(), hipDeviceAttributeIntegrated),
            (device.warp_size(), hipDeviceAttributeWarpSize),
            (
                device.compute_units(),
                hipDeviceAttributeMultiprocessorCount,
            ),
            (
                device.shared_memory_per_block() as u32,
                hipDeviceAttributeMaxSharedMemoryPerBlock,
            ),
            (
                device.max_threads_per_block(),
                hipDeviceAttributeMaxThreadsPerBlock,
            ),
        ] {
            assert_eq!(value, attribute(name)?, "attribute {name} of {device:?}");
        }
        let (bus, slot) = (
            attribute(hipDeviceAttributePciBusId)?,
            attribute(hipDeviceAttributePciDeviceId)?,
        );
        assert!(
            device
                .pci_address()
                .contains(&format!(":{bus:02x}:{slot:02x}.")),
            "{device:?}"
        );
        assert!(
            device.arch().starts_with("gfx") && !device.arch().contains(':'),
            "{device:?}"
        );
    }
    Ok(())
}

pub fn tells_kinds_of_memory_apart() -> Outcome {
    let (mut device, mut pinned) = (null_mut(), null_mut());
    // SAFETY: each call writes only its pointer.
    unsafe {
        check(hipMalloc(&mut device, 4096))?;
        check(hipHostMalloc(&mut pinned, 4096, hipHostMallocDefault))?;
    }
    assert_eq!(memory_kind(device)?, MemoryKind::Device);
    assert_eq!(
        memory_kind(device.cast::<u8>().wrapping_add(100))?,
        MemoryKind::Device
    );
    assert_eq!(memory_kind(pinned)?, MemoryKind::Host);
    assert_eq!(memory_kind(&0u8)?, MemoryKind::Unregistered);
    assert_eq!(
        memory_kind(std::ptr::null::<u8>())?,
        MemoryKind::Unregistered
    );
    // `memory_kind` must leave no error behind for the program's next check.
    // SAFETY: the function takes no arguments.
    check(unsafe { hipGetLastError() })?;
    // SAFETY: both were allocated above, and are not used again.
    unsafe {
        check(hipFree(device))?;
        check(hipHostFree(pinned))?;
    }
    Ok(())
}

pub fn copies_on_the_threads_own_stream() -> Outcome {
    let (sent, mut received, mut buffer) = ([7u8, 8, 9, 10], [0u8; 4], null_mut());
    // SAFETY: all three buffers hold four bytes, and outlive the wait for the stream.
    unsafe {
        check(hipMalloc(&mut buffer, 4))?;
        check(hipMemcpyAsync(
            buffer,
            sent.as_ptr().cast(),
            4,
            hipMemcpyHostToDevice,
            hipStreamPerThread,
        ))?;
        check(hipMemcpyAsync(
            received.as_mut_ptr().cast(),
            buffer,
            4,
            hipMemcpyDeviceToHost,
            hipStreamPerThread,
        ))?;
        check(hipStreamSynchronize(hipStreamPerThread))?;
        check(hipFree(buffer))?;
    }
    assert_eq!(received, sent);
    Ok(())
}

pub fn launches_with_argument_pointers() -> Outcome {
    saxpy_on_each_gpu(|kernel, arguments| {
        let pointers = &mut arguments.pointers();
        let (stream, pointers) = (null_mut(), pointers.as_mut_ptr());
        // SAFETY: there is one pointer to a value of the right type for each parameter.
        unsafe {
            hipModuleLaunchKernel(
                kernel,
                BLOCKS,
                1,
                1,
                BLOCK_SIZE,
                1,
                1,
                0,
                stream,
                pointers,
                null_mut(),
            )
        }
    })
}

pub fn launches_with_an_argument_buffer() -> Outcome {
    saxpy_on_each_gpu(|kernel, arguments| {
        let mut size = size_of::<Arguments>();
        let mut extra = [
            HIP_LAUNCH_PARAM_BUFFER_POINTER,
            addr_of_mut!(*arguments).cast(),
            HIP_LAUNCH_PARAM_BUFFER_SIZE,
            addr_of_mut!(size).cast(),
            HIP_LAUNCH_PARAM_END,
        ];
        let (stream, extra) = (null_mut(), extra.as_mut_ptr());
        // SAFETY: the buffer holds the parameters as the kernel lays them out.
        unsafe {
            hipModuleLaunchKernel(
                kernel,
                BLOCKS,
                1,
                1,
                BLOCK_SIZE,
                1,
                1,
                0,
                stream,
                null_mut(),
                extra,
            )
        }
    })
}

pub fn launches_by_thread_count() -> Outcome {
    saxpy_on_each_gpu(|kernel, arguments| {
        let pointers = &mut arguments.pointers();
        let (threads, pointers) = (THREADS as u32, pointers.as_mut_ptr());
        let (stream, extra, event) = (null_mut(), null_mut(), null_mut());
        // SAFETY: there is one pointer to a value of the right type for each parameter.
        unsafe {
            hipExtModuleLaunchKernel(
                kernel, threads, 1, 1, BLOCK_SIZE, 1, 1, 0, stream, pointers, extra, event, event,
                0,
            )
        }
    })
}

/// Checks every value, and that the threads past `n` write nothing.
fn saxpy_on_each_gpu(launch: impl Fn(hipFunction_t, &mut Arguments) -> hipError_t) -> Outcome {
    const A: f32 = -4.5;
    const N: usize = 1000;
    let x: Vec<f32> = (0..THREADS).map(|i| i as f32).collect();
    let y: Vec<f32> = x.iter().map(|x| 7.0 - 2.0 * x).collect();
    let expected: Vec<f32> = (0..THREADS)
        .map(|i| if i < N { A * x[i] + y[i] } else { y[i] })
        .collect();
    let bytes = THREADS * size_of::<f32>();

    for device in devices()? {
        let code_object = compile_source(SOURCE, device.target_id(), &[])?;
        let (mut module, mut kernel) = (null_mut(), null_mut());
        let mut arguments = Arguments {
            a: A,
            x: null_mut(),
            y: null_mut(),
            n: N as c_int,
        };
        let mut result = vec![0.0f32; THREADS];
        // SAFETY: the name is a C string, and every buffer holds `bytes` bytes.
        unsafe {
            check(hipSetDevice(device.index()))?;
            check(hipModuleLoadData(&mut module, code_object.as_ptr().cast()))?;
            check(hipModuleGetFunction(
                &mut kernel,
                module,
                "saxpy\0".as_ptr().cast(),
            ))?;
            for (buffer, values) in [(&mut arguments.x, &x), (&mut arguments.y, &y)] {
                check(hipMalloc(buffer, bytes))?;
                check(hipMemcpyHtoD(*buffer, values.as_ptr().cast(), bytes))?;
            }
            check(launch(kernel, &mut arguments))?;
            check(hipDeviceSynchronize())?;
            check(hipMemcpyDtoH(
                result.as_mut_ptr().cast(),
                arguments.y,
                bytes,
            ))?;
            check(hipFree(arguments.x))?;
            check(hipFree(arguments.y))?;
            check(hipModuleUnload(module))?;
        }
        let wrong = result.iter().zip(&expected).filter(|(a, b)| a != b).count();
        assert!(wrong == 0, "{wrong} values are wrong on {device:?}");
    }
    Ok(())
}
