#include <hip/hip_runtime.h>

__device__ int launches = 100;
__constant__ int factor;

// Rust defines it. Its name only looks like one of HIP's.
extern "C" int hipMyOwnFactor();

template <class T> __global__ void scale(T* cell, T value) {
    *cell = value * factor + ++launches;
}

#define TRY(call) if (hipError_t status = call) return status

extern "C" hipError_t first_scale(int value, int* result) {
    int *cell = nullptr, chosen = hipMyOwnFactor();
    TRY(hipMalloc(&cell, sizeof *cell));
    TRY(hipMemcpyToSymbol(HIP_SYMBOL(factor), &chosen, sizeof chosen));
    scale<<<1, 1>>>(cell, value);
    TRY(hipGetLastError());
    TRY(hipMemcpy(result, cell, sizeof *cell, hipMemcpyDeviceToHost));
    return hipFree(cell);
}

// These two call no function of HIP.
extern "C" const void* first_launches() { return &launches; }
extern "C" float first_as_bfloat16(float x) { return static_cast<__bf16>(x); }
