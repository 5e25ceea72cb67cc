/* What HIP 7.14 and 7.15 add to 7.2. No registry has their headers, so the generator puts this file in the place of
   hip/hip_runtime_api.h, ahead of 7.2's and beside a hip_version.h with the newer number.

   The tests in tests/system/src/newer_hip hold it to AMD's Python wheel for 7.15, and to cubecl-hip-sys for 7.14.
   `cargo xtask bindings --include DIR` replaces a set with one from real headers. */
#ifndef ROCM_HIP_SYS_AFTER_7_2_H
#define ROCM_HIP_SYS_AFTER_7_2_H

#include <hip/hip_version.h>
#include <stddef.h>

/* hipLaunchAttributeValue needs these. */
#define HIP_EXT_DYN_DATA_PREFETCH_MAX_REGIONS 2
typedef enum hipClusterSchedulingPolicy {
  hipClusterSchedulingPolicyDefault, hipClusterSchedulingPolicySpread, hipClusterSchedulingPolicyLoadBalancing
} hipClusterSchedulingPolicy;
typedef enum hipExtDynDataPrefetchTemporal {
  hipExtDynDataPrefetchTemporalRegular, hipExtDynDataPrefetchTemporalHigh
} hipExtDynDataPrefetchTemporal;
typedef struct hipExtDynDataPrefetchRegion {
  void *address;
  size_t stride, width, height;
} hipExtDynDataPrefetchRegion;
typedef struct hipExtDynDataPrefetchConfig {
  unsigned numRegions;
  hipExtDynDataPrefetchTemporal temporal;
  hipExtDynDataPrefetchRegion regions[HIP_EXT_DYN_DATA_PREFETCH_MAX_REGIONS];
} hipExtDynDataPrefetchConfig;

/* C cannot reopen an enum or a union. Each of these names occurs once in 7.2's headers, inside the type that grew, so
   a macro can put the new members beside it. An end marker then takes the next value, as it does in AMD's headers. */
#define hipErrorTbd \
  hipErrorInvalidResourceType = 914, hipErrorInvalidResourceConfiguration, hipErrorStreamDetached, \
  hipErrorInvalidClusterSize = 1054, hipErrorTbd
#define hipDeviceAttributeCudaCompatibleEnd \
  hipDeviceAttributeDmaBufSupported = 93, hipDeviceAttributeGPUDirectRDMAWithHipVMMSupported, \
  hipDeviceAttributeHandleTypeFabricSupported, hipDeviceAttributeCudaCompatibleEnd
#define hipDeviceAttributeAmdSpecificEnd \
  hipDeviceAttributeExpertSchedMode = 10021, hipDeviceAttributeMaxDynDataPrefetchRegions, \
  hipDeviceAttributeAmdSpecificEnd
#define hipMemcpyFlagPreferOverlapWithCompute \
  hipMemcpyFlagExtPreferCE = 0x100, hipMemcpyFlagExtOpSwap = 0x200, hipMemcpyFlagExtOpIndirectSrc = 0x400, \
  hipMemcpyFlagExtOpIndirectDst = 0x800, hipMemcpyFlagPreferOverlapWithCompute
#define hipMemAllocationTypeMax hipMemAllocationTypeManaged = 2, hipMemAllocationTypeMax
#define hipMemHandleTypeWin32Kmt hipMemHandleTypeFabric = 8, hipMemHandleTypeWin32Kmt
#define HIP_FUNC_ATTRIBUTE_MAX \
  HIP_FUNC_ATTRIBUTE_CLUSTER_DIM_MUST_BE_SET = 10, HIP_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, \
  HIP_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, HIP_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, \
  HIP_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, HIP_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, \
  HIP_FUNC_ATTRIBUTE_MAX
#define hipFuncAttributeMax \
  hipFuncAttributeClusterDimMustBeSet = 10, hipFuncAttributeRequiredClusterWidth, \
  hipFuncAttributeRequiredClusterHeight, hipFuncAttributeRequiredClusterDepth, \
  hipFuncAttributeNonPortableClusterSizeAllowed, hipFuncAttributeClusterSchedulingPolicyPreference, \
  hipFuncAttributeMax
#define hipLaunchAttributeMax \
  hipLaunchAttributeIgnore = 0, hipLaunchAttributeClusterDimension = 4, \
  hipLaunchAttributeClusterSchedulingPolicyPreference, hipLaunchAttributeExtDynDataPrefetch = 1024, \
  hipLaunchAttributeMax
#define memSyncDomain \
  memSyncDomain; \
  struct { unsigned x, y, z; } clusterDim; \
  hipClusterSchedulingPolicy clusterSchedulingPolicyPreference; \
  const hipExtDynDataPrefetchConfig *dynDataPrefetch

#include_next <hip/hip_runtime_api.h>

#undef hipErrorTbd
#undef hipDeviceAttributeCudaCompatibleEnd
#undef hipDeviceAttributeAmdSpecificEnd
#undef hipMemcpyFlagPreferOverlapWithCompute
#undef hipMemAllocationTypeMax
#undef hipMemHandleTypeWin32Kmt
#undef HIP_FUNC_ATTRIBUTE_MAX
#undef hipFuncAttributeMax
#undef hipLaunchAttributeMax
#undef memSyncDomain

/** @addtogroup Driver @{ */
#define HIP_GET_PROC_ADDRESS_DEFAULT 0
#define HIP_GET_PROC_ADDRESS_LEGACY_STREAM 1
#define HIP_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM 2
hipError_t hipGetProcAddress_spt(const char *symbol, void **pfn, int hipVersion, uint64_t flags,
                                 hipDriverProcAddressQueryResult *symbolStatus);
/** @} */

#define hipStreamWriteValueDefault 0
#define hipExtStreamWriteValueIncrement 0x1000
#define hipExtStreamWriteValueDecrement 0x1001

hipError_t hipExtEnableLogging(void);
hipError_t hipExtDisableLogging(void);
hipError_t hipExtSetLoggingParams(size_t log_level, size_t log_size, size_t log_mask);

/** @addtogroup ExecutionContext @{ */
#define HIP_RESOURCE_ABI_BYTES 40
typedef struct ihipExecutionCtx_t *hipExecutionCtx_t;
typedef struct ihipDevResourceDesc_t *hipDevResourceDesc_t;
typedef enum hipDevResourceType {
  hipDevResourceTypeInvalid, hipDevResourceTypeSm, hipDevResourceTypeWorkqueueConfig = 1000,
  hipDevResourceTypeWorkqueue = 10000
} hipDevResourceType;
typedef enum hipDevSmResourceGroup_flags {
  hipDevSmResourceGroupDefault, hipDevSmResourceGroupBackfill
} hipDevSmResourceGroup_flags;
typedef enum hipDevSmResourceSplitByCount_flags {
  hipDevSmResourceSplitIgnoreSmCoscheduling = 1, hipDevSmResourceSplitMaxPotentialClusterSize
} hipDevSmResourceSplitByCount_flags;
typedef enum hipDevWorkqueueConfigScope {
  hipDevWorkqueueConfigScopeDeviceCtx, hipDevWorkqueueConfigScopeGreenCtxBalanced
} hipDevWorkqueueConfigScope;
typedef struct hipDevSmResource {
  unsigned smCount, minSmPartitionSize, smCoscheduledAlignment, flags;
} hipDevSmResource;
typedef struct hipDevWorkqueueConfigResource {
  int device;
  unsigned wqConcurrencyLimit;
  hipDevWorkqueueConfigScope sharingScope;
} hipDevWorkqueueConfigResource;
typedef struct hipDevWorkqueueResource {
  unsigned char reserved[HIP_RESOURCE_ABI_BYTES];
} hipDevWorkqueueResource;
typedef struct hipDevResource_st {
  hipDevResourceType type;
  unsigned char _internal_padding[92];
  union {
    hipDevSmResource sm;
    hipDevWorkqueueConfigResource wqConfig;
    hipDevWorkqueueResource wq;
    unsigned char _oversize[HIP_RESOURCE_ABI_BYTES];
  };
  struct hipDevResource_st *nextResource;
} hipDevResource;
typedef struct hipDevSmResourceGroupParams_st {
  unsigned smCount, coscheduledSmCount, preferredCoscheduledSmCount, flags, reserved[12];
} hipDevSmResourceGroupParams;

hipError_t hipDeviceGetDevResource(hipDevice_t device, hipDevResource *resource, hipDevResourceType type);
hipError_t hipStreamGetDevResource(hipStream_t hStream, hipDevResource *resource, hipDevResourceType type);
hipError_t hipDevSmResourceSplitByCount(hipDevResource *result, unsigned *nbGroups, const hipDevResource *input,
                                        hipDevResource *remainder, unsigned flags, unsigned minCount);
hipError_t hipDevSmResourceSplit(hipDevResource *result, unsigned nbGroups, const hipDevResource *input,
                                 hipDevResource *remainder, unsigned flags, hipDevSmResourceGroupParams *groupParams);
hipError_t hipDevResourceGenerateDesc(hipDevResourceDesc_t *phDesc, hipDevResource *resources, unsigned nbResources);
hipError_t hipGreenCtxCreate(hipExecutionCtx_t *ctx, hipDevResourceDesc_t desc, int device, unsigned flags);
hipError_t hipDeviceGetExecutionCtx(hipExecutionCtx_t *ctx, int device);
hipError_t hipExecutionCtxDestroy(hipExecutionCtx_t ctx);
hipError_t hipExecutionCtxGetDevResource(hipExecutionCtx_t ctx, hipDevResource *resource, hipDevResourceType type);
hipError_t hipExecutionCtxGetDevice(int *device, hipExecutionCtx_t ctx);
hipError_t hipExecutionCtxGetId(hipExecutionCtx_t ctx, unsigned long long *ctxId);
hipError_t hipExecutionCtxRecordEvent(hipExecutionCtx_t ctx, hipEvent_t event);
hipError_t hipExecutionCtxStreamCreate(hipStream_t *stream, hipExecutionCtx_t greenctx, unsigned flags, int priority);
hipError_t hipExecutionCtxSynchronize(hipExecutionCtx_t ctx);
hipError_t hipExecutionCtxWaitEvent(hipExecutionCtx_t ctx, hipEvent_t event);
/** @} */

/** @addtogroup Execution @{ */
hipError_t hipKernelGetFunction(hipFunction_t *pFunc, hipKernel_t kernel);
hipError_t hipKernelSetAttribute(hipFunction_attribute attrib, int value, hipKernel_t kernel, hipDevice_t dev);
/** @} */

/** @addtogroup Module @{ */
hipError_t hipKernelGetAttribute(int *pi, hipFunction_attribute attrib, hipKernel_t kernel, hipDevice_t dev);
hipError_t hipKernelGetParamInfo(hipKernel_t kernel, size_t paramIndex, size_t *paramOffset, size_t *paramSize);
hipError_t hipLibraryGetGlobal(void **dptr, size_t *bytes, hipLibrary_t library, const char *name);
hipError_t hipLibraryGetManaged(void **dptr, size_t *bytes, hipLibrary_t library, const char *name);
/** @} */

/** @addtogroup Occupancy @{ */
hipError_t hipOccupancyMaxActiveClusters(int *numClusters, const void *f, const hipLaunchConfig_t *config);
hipError_t hipOccupancyMaxPotentialClusterSize(int *clusterSize, const void *f, const hipLaunchConfig_t *config);
/** @} */

/** @addtogroup Memory @{ */
typedef struct hipMemFabricHandle_st {
  unsigned char data[HIP_IPC_HANDLE_SIZE];
} hipMemFabricHandle_t;
typedef struct hipArrayMemoryRequirements {
  size_t alignment, size;
} hipArrayMemoryRequirements;
hipError_t hipMipmappedArrayGetMemoryRequirements(hipArrayMemoryRequirements *memoryRequirements,
                                                  hipMipmappedArray_t mipmap, hipDevice_t device);
/** @} */

/** @addtogroup MemoryM @{ */
hipError_t hipMemPrefetchBatchAsync(void **dev_ptrs, size_t *sizes, size_t count, hipMemLocation *prefetch_locs,
                                    size_t *prefetch_loc_idxs, size_t num_prefetch_locs, unsigned long long flags,
                                    hipStream_t stream);
hipError_t hipMemDiscardBatchAsync(void **dev_ptrs, size_t *sizes, size_t count, unsigned long long flags,
                                   hipStream_t stream);
hipError_t hipDrvMemDiscardBatchAsync(hipDeviceptr_t *dptrs, size_t *sizes, size_t count, unsigned long long flags,
                                      hipStream_t stream);
hipError_t hipMemDiscardAndPrefetchBatchAsync(void **dptrs, size_t *sizes, size_t count, hipMemLocation *prefetchLocs,
                                              size_t *prefetchLocIdxs, size_t numPrefetchLocs,
                                              unsigned long long flags, hipStream_t stream);
hipError_t hipDrvMemDiscardAndPrefetchBatchAsync(hipDeviceptr_t *dptrs, size_t *sizes, size_t count,
                                                 hipMemLocation *prefetchLocs, size_t *prefetchLocIdxs,
                                                 size_t numPrefetchLocs, unsigned long long flags, hipStream_t stream);
/** @} */

/** @addtogroup StreamO @{ */
hipError_t hipMemGetMemPool(hipMemPool_t *pool, hipMemLocation *location, hipMemAllocationType type);
hipError_t hipMemSetMemPool(hipMemLocation *location, hipMemAllocationType type, hipMemPool_t pool);
#if HIP_VERSION_MINOR >= 15
hipError_t hipMemGetDefaultMemPool(hipMemPool_t *memPool, hipMemLocation *location, hipMemAllocationType type);
#endif
/** @} */

#endif
