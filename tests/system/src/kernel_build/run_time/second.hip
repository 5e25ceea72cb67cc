#include <hip/hip_runtime.h>

__device__ void elsewhere();
static __global__ void nothing() { elsewhere(); }

// It checks nothing before the launch.
extern "C" hipError_t second_launch() {
    nothing<<<1, 1>>>();
    hipError_t status = hipGetLastError();
    return status ? status : hipDeviceSynchronize();
}

extern "C" const char* second_describe(hipError_t status) { return hipGetErrorString(status); }

// Its struct is twice as large in HIP 7.
extern "C" hipError_t second_changed_function() {
    return hipGraphKernelNodeGetAttribute(nullptr, hipKernelNodeAttributeCooperative, nullptr);
}
