/* Everything that the bindings cover. */
#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__
#endif

#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <hip/library_types.h>

/* HIP 5 declares the OpenGL functions in hip_runtime_api.h. Some header sets lack the outer hip_gl_interop.h. */
#if HIP_VERSION_MAJOR >= 6
#if __has_include(<hip/hip_gl_interop.h>)
#include <hip/hip_gl_interop.h>
#else
#include <hip/amd_detail/amd_hip_gl_interop.h>
#endif
#endif

/* The complex types as hip_complex.h gives them to C. That header needs the C library's math.h, and would
   bring the name float2 into the bindings. */
#ifndef HIP_INCLUDE_HIP_HIP_COMPLEX_H
typedef struct {
  float x, y;
} hipFloatComplex;
typedef struct {
  double x, y;
} hipDoubleComplex;
typedef hipFloatComplex hipComplex;
#endif

/* Declared here because its own header, hip_ext.h, is C++. */
hipError_t hipExtModuleLaunchKernel(hipFunction_t f, uint32_t globalWorkSizeX, uint32_t globalWorkSizeY,
                                    uint32_t globalWorkSizeZ, uint32_t localWorkSizeX, uint32_t localWorkSizeY,
                                    uint32_t localWorkSizeZ, size_t sharedMemBytes, hipStream_t hStream,
                                    void **kernelParams, void **extra, hipEvent_t startEvent, hipEvent_t stopEvent,
                                    uint32_t flags);
