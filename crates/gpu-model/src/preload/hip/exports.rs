//! The table of the functions. A number is that of an argument's word; a `dim3` takes two.

use super::call::{device, dispatch, Export};
use super::transfers::{copy, fill, Rows, Timing};
use super::{graphs, launches, memory, order};
use crate::checks::allocations::Kind::{Device, Host};
use std::arch::naked_asm;

/// Takes an `Export` in `r11`, and calls `dispatch` with it and a `Frame`.
#[unsafe(naked)]
unsafe extern "C" fn enter() {
    naked_asm!(
        ".cfi_startproc",
        ".irp register, r9, r8, rcx, rdx, rsi, rdi, r11",
        "push \\register",
        ".cfi_adjust_cfa_offset 8",
        ".endr",
        "mov rdi, r11",
        "lea rsi, [rsp + 8]",
        "call {}",
        "add rsp, 56",
        ".cfi_adjust_cfa_offset -56",
        "ret",
        ".cfi_endproc",
        sym dispatch,
    )
}

macro_rules! exports {
    ($($($name:ident)|+ => $handler:expr;)*) => {$($(
        const _: () = {
            static EXPORT: Export = Export::new(concat!(stringify!($name), "\0"), $handler);

            #[unsafe(naked)]
            #[cfg_attr(not(test), no_mangle)]
            #[cfg_attr(test, allow(dead_code, non_snake_case))]
            unsafe extern "C" fn $name() {
                naked_asm!("lea r11, [rip + {}]", "jmp {}", sym EXPORT, sym enter)
            }
        };
    )+)*};
}

exports! {
    hipMalloc | hipExtMallocWithFlags => |call| memory::allocate(call, Device(device()));
    hipHostMalloc | hipHostAlloc | hipMallocHost | hipMemAllocHost | hipMallocManaged => |call| memory::allocate(call, Host);
    hipMallocPitch | hipMemAllocPitch => memory::allocate_rows;
    hipMalloc3D => memory::allocate_planes;
    hipMallocAsync => |call| memory::allocate_on(call, 2);
    hipMallocFromPoolAsync => |call| memory::allocate_on(call, 3);
    hipHostRegister => memory::register;
    hipHostUnregister => memory::unregister;
    hipFree | hipHostFree | hipFreeHost => |call| memory::free(call, None);
    hipFreeAsync => |call| memory::free(call, Some(1));

    hipMemcpy | hipMemcpy_spt | hipMemcpyHtoD | hipMemcpyDtoH | hipMemcpyDtoD => |call| copy(call, Rows::one(0, 1, 2), Timing::Plain);
    hipMemcpyAsync | hipMemcpyAsync_spt => |call| copy(call, Rows::one(0, 1, 2), Timing::On(4));
    hipMemcpyHtoDAsync | hipMemcpyDtoHAsync | hipMemcpyDtoDAsync => |call| copy(call, Rows::one(0, 1, 2), Timing::On(3));
    hipMemcpyWithStream => |call| copy(call, Rows::one(0, 1, 2), Timing::Waits(Some(4)));
    hipMemcpyPeer => |call| copy(call, Rows::one(0, 2, 4), Timing::Plain);
    hipMemcpyPeerAsync => |call| copy(call, Rows::one(0, 2, 4), Timing::On(5));
    hipMemcpy2D | hipMemcpy2D_spt => |call| copy(call, Rows::many(0, 2, 4), Timing::Waits(None));
    hipMemcpy2DAsync | hipMemcpy2DAsync_spt => |call| copy(call, Rows::many(0, 2, 4), Timing::On(7));
    hipMemset | hipMemset_spt | hipMemsetD8 => |call| fill(call, Rows::one(0, 1, 2), 1, Timing::Plain);
    hipMemsetD16 => |call| fill(call, Rows::one(0, 1, 2), 2, Timing::Plain);
    hipMemsetD32 => |call| fill(call, Rows::one(0, 1, 2), 4, Timing::Plain);
    hipMemsetAsync | hipMemsetAsync_spt | hipMemsetD8Async => |call| fill(call, Rows::one(0, 1, 2), 1, Timing::On(3));
    hipMemsetD16Async => |call| fill(call, Rows::one(0, 1, 2), 2, Timing::On(3));
    hipMemsetD32Async => |call| fill(call, Rows::one(0, 1, 2), 4, Timing::On(3));

    // The rarer copies and fills are known by the kernels that carry them out.
    hipMemcpy3D | hipMemcpy3D_spt | hipMemcpy3DPeer | hipDrvMemcpy3D | hipMemcpyParam2D
    | hipDrvMemcpy2DUnaligned | hipMemcpyToSymbol | hipMemcpyToSymbol_spt | hipMemcpyFromSymbol
    | hipMemcpyFromSymbol_spt | hipMemset2D | hipMemset2D_spt | hipMemset3D | hipMemset3D_spt
    | hipMemsetD2D8 | hipMemsetD2D16 | hipMemsetD2D32 => |call| launches::launch_and_wait(call, None);
    hipMemcpy3DAsync | hipMemcpy3DAsync_spt | hipMemcpy3DPeerAsync | hipDrvMemcpy3DAsync
    | hipMemcpyParam2DAsync | hipMemset3DAsync | hipMemset3DAsync_spt => |call| launches::launch(call, 1);
    hipMemcpyToSymbolAsync | hipMemcpyToSymbolAsync_spt | hipMemset2DAsync | hipMemset2DAsync_spt
    | hipMemsetD2D8Async | hipMemsetD2D16Async | hipMemsetD2D32Async => |call| launches::launch(call, 5);
    hipMemcpyFromSymbolAsync | hipMemcpyFromSymbolAsync_spt => |call| launches::launch_and_wait(call, Some(5));
    hipMemcpyBatchAsync => |call| launches::launch(call, 8);
    hipMemcpy3DBatchAsync => |call| launches::launch(call, 4);
    hipStreamWriteValue32 | hipStreamWriteValue64 => |call| launches::launch_and_wait(call, Some(0));

    hipLaunchKernel | hipLaunchKernel_spt | hipLaunchCooperativeKernel | hipLaunchCooperativeKernel_spt => |call| launches::launch(call, 7);
    hipModuleLaunchKernel | hipModuleLaunchCooperativeKernel => |call| launches::launch(call, 8);
    hipExtLaunchKernel => |call| launches::launch_between_events(call, 7, 8);
    hipExtModuleLaunchKernel
    | _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j
        => |call| launches::launch_between_events(call, 8, 11);
    hipLaunchKernelExC | hipDrvLaunchKernelEx => launches::launch_configured;

    hipGraphInstantiate | hipGraphInstantiateWithFlags | hipGraphInstantiateWithParams => graphs::instantiate;
    hipGraphExecUpdate | hipGraphExecKernelNodeSetParams | hipGraphExecNodeSetParams => graphs::update;
    hipGraphExecDestroy => graphs::destroy;
    hipGraphLaunch | hipGraphLaunch_spt => graphs::launch;
    hipStreamBeginCapture | hipStreamBeginCapture_spt | hipStreamBeginCaptureToGraph => order::begin_capture;
    hipStreamEndCapture | hipStreamEndCapture_spt => order::end_capture;

    hipStreamCreate | hipExtStreamCreateWithCUMask => |call| order::create_stream(call, 0);
    hipStreamCreateWithFlags | hipStreamCreateWithPriority => |call| order::create_stream(call, call.words[1]);
    hipStreamDestroy => order::destroy_stream;
    hipStreamSynchronize | hipStreamSynchronize_spt | hipStreamQuery | hipStreamQuery_spt => order::await_stream;
    hipDeviceSynchronize | hipCtxSynchronize | hipDeviceReset => order::await_device;
    hipEventRecord | hipEventRecord_spt | hipEventRecordWithFlags => order::record_event;
    hipStreamWaitEvent | hipStreamWaitEvent_spt => order::wait_for_event;
    hipEventSynchronize | hipEventQuery => |call| order::await_events(call, 0..1);
    hipEventElapsedTime => |call| order::await_events(call, 1..3);
    hipEventDestroy => order::destroy_event;
    hipLaunchHostFunc | hipLaunchHostFunc_spt => |call| order::call_back(call, order::HOST_FUNCTION);
    hipStreamAddCallback | hipStreamAddCallback_spt => |call| order::call_back(call, order::STREAM_CALLBACK);
    hipStreamWaitValue32 | hipStreamWaitValue64 | hipStreamBatchMemOp | hipWaitExternalSemaphoresAsync
    | hipIpcOpenEventHandle | hipLaunchCooperativeKernelMultiDevice | hipExtLaunchMultiKernelMultiDevice
    | hipModuleLaunchCooperativeKernelMultiDevice => order::give_up;
}
