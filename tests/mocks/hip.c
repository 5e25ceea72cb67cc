/* A mock of the libraries that cannot be had: AMD's Windows DLLs, and a HIP of a future major.
   It is compiled against real headers, with -DVERSION=<what hipRuntimeGetVersion gives>, and with
   -DRUNTIME or -DHIPRTC. It shows two GPUs, or none with -DNO_GPU, and runs no kernel. */
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <string.h>

#ifdef RUNTIME

static const struct {
    const char *name, *arch;
    int integrated;
} DEVICES[] = {{"Mock APU", "gfx90c:xnack-", 1}, {"Mock GPU", "gfx1031", 0}};
static const int DEVICE_COUNT = sizeof DEVICES / sizeof *DEVICES;
static int current_device;

#ifdef NEEDS_HELPER
/* From a DLL that lies beside this one, as comgr does. */
int mock_helper(void);
#else
static int mock_helper(void) { return 0; }
#endif

hipError_t hipInit(unsigned flags) { return flags ? hipErrorInvalidValue : hipSuccess; }

hipError_t hipRuntimeGetVersion(int *version) {
    *version = VERSION + mock_helper();
    return hipSuccess;
}

const char *hipGetErrorName(hipError_t status) { return status ? "mock error" : "hipSuccess"; }

const char *hipGetErrorString(hipError_t status) { return hipGetErrorName(status); }

hipError_t hipGetDeviceCount(int *count) {
#ifdef NO_GPU
    *count = 0;
    return hipErrorNoDevice;
#else
    *count = DEVICE_COUNT;
    return hipSuccess;
#endif
}

hipError_t hipSetDevice(int device) {
    if (device < 0 || device >= DEVICE_COUNT) return hipErrorInvalidDevice;
    current_device = device;
    return hipSuccess;
}

hipError_t hipGetDevice(int *device) {
    *device = current_device;
    return hipSuccess;
}

hipError_t hipDeviceGetPCIBusId(char *address, int length, int device) {
    (void)address, (void)length, (void)device;
    return hipErrorNotSupported;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
    if (device < 0 || device >= DEVICE_COUNT) return hipErrorInvalidDevice;
    memset(properties, 0, sizeof *properties);
    strcpy(properties->name, DEVICES[device].name);
    strcpy(properties->gcnArchName, DEVICES[device].arch);
    properties->integrated = DEVICES[device].integrated;
    properties->totalGlobalMem = (size_t)6 << 30;
    return hipSuccess;
}

#if HIP_VERSION_MAJOR >= 8
/* Fills all of the struct, however the future headers lay it out. */
hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *pointer) {
    memset(attributes, 0xff, sizeof *attributes);
    attributes->type = pointer ? hipMemoryTypeDevice : hipMemoryTypeUnregistered;
    attributes->isManaged = 0;
    return hipSuccess;
}
#endif

/* Takes an offload bundle whose table names the current device's processor. */
hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
    static const char MAGIC[] = "__CLANG_OFFLOAD_BUNDLE__";
    const char *next = image, *arch = DEVICES[current_device].arch;
    size_t arch_length = strcspn(arch, ":");
    uint64_t entries, entry[3]; /* An entry's offset, size and length of name. */
    if (memcmp(next, MAGIC, sizeof MAGIC - 1)) return hipErrorInvalidImage;
    memcpy(&entries, next += sizeof MAGIC - 1, sizeof entries);
    for (next += sizeof entries; entries--;) {
        memcpy(entry, next, sizeof entry);
        next += sizeof entry + entry[2];
        if (!memcmp(next - arch_length, arch, arch_length)) {
            *module = (hipModule_t)image;
            return hipSuccess;
        }
    }
    return hipErrorNoBinaryForGpu;
}

hipError_t hipModuleUnload(hipModule_t module) { return module ? hipSuccess : hipErrorInvalidHandle; }

#endif

#ifdef HIPRTC

hiprtcResult hiprtcVersion(int *major, int *minor) {
    *major = 9;
    *minor = 0;
    return HIPRTC_SUCCESS;
}

#endif
