/* Everything that the bindings cover. */
#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__
#endif

/* Unless told otherwise, the headers of HIP 7.17 and later show the next major's API, as inline functions that
   take the place of some that the library exports. */
#include <hip/hip_version.h>
#if HIP_VERSION_MAJOR >= 7 && !defined(HIP_TARGET_API_VERSION)
#define HIP_TARGET_API_VERSION (HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR)
#endif

#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

/* Only ROCm's libraries take these types, and their bindings are the same on every HIP. So the older versions get
   the enumerators of 7.1 too; no release has changed the value of one. */
#if HIP_VERSION >= 70100000 || defined(HIP_INCLUDE_HIP_LIBRARY_TYPES_H)
#include <hip/library_types.h>
#else
#define HIP_INCLUDE_HIP_LIBRARY_TYPES_H
typedef enum hipDataType {
  HIP_R_32F = 0, HIP_R_64F = 1, HIP_R_16F = 2, HIP_R_8I = 3, HIP_C_32F = 4, HIP_C_64F = 5, HIP_C_16F = 6,
  HIP_C_8I = 7, HIP_R_8U = 8, HIP_C_8U = 9, HIP_R_32I = 10, HIP_C_32I = 11, HIP_R_32U = 12, HIP_C_32U = 13,
  HIP_R_16BF = 14, HIP_C_16BF = 15, HIP_R_4I = 16, HIP_C_4I = 17, HIP_R_4U = 18, HIP_C_4U = 19, HIP_R_16I = 20,
  HIP_C_16I = 21, HIP_R_16U = 22, HIP_C_16U = 23, HIP_R_64I = 24, HIP_C_64I = 25, HIP_R_64U = 26, HIP_C_64U = 27,
  HIP_R_8F_E4M3 = 28, HIP_R_8F_E5M2 = 29, HIP_R_8F_UE8M0 = 30, HIP_R_6F_E2M3 = 31, HIP_R_6F_E3M2 = 32,
  HIP_R_4F_E2M1 = 33, HIP_R_8F_E4M3_FNUZ = 1000, HIP_R_8F_E5M2_FNUZ = 1001
} hipDataType;
typedef enum hipLibraryPropertyType {
  HIP_LIBRARY_MAJOR_VERSION, HIP_LIBRARY_MINOR_VERSION, HIP_LIBRARY_PATCH_LEVEL
} hipLibraryPropertyType;
#endif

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
