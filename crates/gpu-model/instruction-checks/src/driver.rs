//! What needs more of the driver than memory and queues: cooperative launches, the virtual memory
//! API and managed memory.

use crate::gpu::{Buffer, Module, Stream};
use anyhow::{ensure, Result};
use rocm_hip_sys::*;
use std::ffi::c_void;
use std::ptr::null_mut;

const SOURCE: &str = include_str!("kernels/driver.hip");

/// As many groups as HIP says that the device runs at once.
pub fn cooperative(options: &[&str]) -> Result<()> {
    const GROUP_SIZE: u32 = 128;
    let kernel = Module::compile(SOURCE, options)?.kernel("pass_round")?;
    let (mut units, mut per_unit) = (0, 0);
    // SAFETY: the results are writable.
    unsafe {
        check(hipDeviceGetAttribute(
            &mut units,
            hipDeviceAttributeMultiprocessorCount,
            0,
        ))?;
        check(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
            &mut per_unit,
            kernel,
            GROUP_SIZE as i32,
            0,
        ))?;
    }
    let groups = (units * per_unit) as u32;
    let mut expected = Vec::from_iter(0..groups);
    let values = Buffer::new(&expected)?;
    let (mut address, mut rounds) = (values.address(), 3u64);
    let mut arguments: [*mut c_void; 2] = [(&raw mut address).cast(), (&raw mut rounds).cast()];
    // SAFETY: those are the kernel's arguments.
    unsafe {
        check(hipModuleLaunchCooperativeKernel(
            kernel,
            groups,
            1,
            1,
            GROUP_SIZE,
            1,
            1,
            0,
            null_mut(),
            arguments.as_mut_ptr(),
        ))?;
        check(hipDeviceSynchronize())?;
    }
    expected.rotate_left(3);
    ensure!(values.read()? == expected, "a group ran ahead");
    println!("all groups met, of which there are {groups}");
    Ok(())
}

/// Copies rectangles from one page, which HIP pins with several sizes at once.
pub fn pinning() -> Result<()> {
    const ROW: usize = 512;
    let values = Vec::from_iter(0..16 * ROW as u32);
    let (stream, copy) = (Stream::new()?, Buffer::<u32>::zeroed(values.len())?);
    for rows in [1, 4, 16, 4] {
        let (to, from, bytes) = (
            copy.address() as *mut c_void,
            values.as_ptr().cast(),
            4 * ROW,
        );
        // SAFETY: both sides have 16 rows, and outlive the copy.
        check(unsafe {
            hipMemcpy2DAsync(
                to,
                bytes,
                from,
                bytes,
                bytes / 2,
                rows,
                hipMemcpyHostToDevice,
                stream.0,
            )
        })?;
    }
    stream.wait()?;
    let expected = values
        .iter()
        .map(|&value| value * u32::from(value as usize % ROW < ROW / 2));
    ensure!(copy.read()?.into_iter().eq(expected), "the copy is wrong");
    println!("the rectangles arrived");
    Ok(())
}

/// Maps one piece of memory twice and another in between, works across their seams, and unmaps one.
/// Then it touches that one, which has to be a page fault.
pub fn virtual_memory(options: &[&str]) -> Result<()> {
    let module = Module::compile(SOURCE, options)?;
    // SAFETY: zeroes are valid properties, and the copy stays within what is mapped.
    unsafe {
        let mut kind: hipMemAllocationProp = std::mem::zeroed();
        (kind.type_, kind.location.type_) = (hipMemAllocationTypePinned, hipMemLocationTypeDevice);
        let (mut page, mut range, mut pieces) = (0, null_mut(), [null_mut(); 2]);
        check(hipMemGetAllocationGranularity(
            &mut page,
            &kind,
            hipMemAllocationGranularityMinimum,
        ))?;
        check(hipMemAddressReserve(&mut range, 4 * page, 0, null_mut(), 0))?;
        for piece in &mut pieces {
            check(hipMemCreate(piece, page, &kind, 0))?;
        }
        let access = hipMemAccessDesc {
            location: kind.location,
            flags: hipMemAccessFlagsProtReadWrite,
        };
        for (index, piece) in [0, 1, 0].into_iter().enumerate() {
            let start = range.byte_add(index * page);
            check(hipMemMap(start, page, 0, pieces[piece], 0))?;
            check(hipMemSetAccess(start, page, &access, 1))?;
            check(hipMemset(start, 0, page))?;
        }
        let add_one = |offset: usize| module.run("add_one", 1, 4, &[range as u64 + offset as u64]);
        add_one(page - 20)?;
        add_one(2 * page - 4)?;
        let read = |offset: usize| -> Result<[u32; 16]> {
            let mut values = [0; 16];
            check(hipMemcpy(
                values.as_mut_ptr().cast(),
                range.byte_add(offset),
                64,
                hipMemcpyDeviceToHost,
            ))?;
            Ok(values)
        };
        let (across, aliased) = (read(page - 20)?, read(0)?);
        ensure!(across == [1; 16], "across the seam: {across:?}");
        ensure!(
            aliased[..15] == [1; 15] && aliased[15] == 0,
            "through the other mapping: {aliased:?}"
        );
        check(hipMemUnmap(range.byte_add(page), page))?;
        check(hipMemRelease(pieces[1]))?;
        println!("virtual memory is right");
        add_one(page)
    }
}

/// Ends with a kernel on memory that is freed, which has to be a page fault.
pub fn managed_memory(options: &[&str]) -> Result<()> {
    const BYTES: usize = 1 << 16;
    let module = Module::compile(SOURCE, options)?;
    let (mut memory, mut is_supported) = (null_mut(), 0);
    // SAFETY: every access lies within the allocation, and happens while no kernel runs.
    unsafe {
        check(hipDeviceGetAttribute(
            &mut is_supported,
            hipDeviceAttributeManagedMemory,
            0,
        ))?;
        check(hipMallocManaged(&mut memory, BYTES, hipMemAttachGlobal))?;
        memory.cast::<u32>().write(41);
        check(hipMemAdvise(
            memory,
            BYTES / 2,
            hipMemAdviseSetReadMostly,
            0,
        ))?;
        check(hipMemPrefetchAsync(memory, BYTES, 0, null_mut()))?;
        module.run("add_one", 1, 1, &[memory as u64])?;
        let ask = |attribute, bytes| -> Result<i32> {
            let mut value = 99;
            check(hipMemRangeGetAttribute(
                (&raw mut value).cast(),
                4,
                attribute,
                memory,
                bytes,
            ))?;
            Ok(value)
        };
        let found = [
            is_supported,
            memory.cast::<i32>().read(),
            ask(hipMemRangeAttributeReadMostly, BYTES / 2)?,
            ask(hipMemRangeAttributeReadMostly, BYTES)?,
            ask(hipMemRangeAttributeLastPrefetchLocation, BYTES)?,
        ];
        ensure!(found == [1, 42, 1, 0, 0], "managed memory gives {found:?}");
        check(hipFree(memory))?;
    }
    println!("managed memory is right");
    module.run("add_one", 1, 1, &[memory as u64])
}
