/* A mock of hipBLASLt, MIOpen and RCCL in the releases that cannot be had. It prints the enumerators
   that reach it, and each descriptor of hipBLASLt gives back the value that was set last. */
#include <stdio.h>
#include <string.h>

static int got(unsigned value) { return printf("got %u; ", value) < 0; }

static unsigned stored;

#define DESCRIPTOR(name)                                                               \
    int name##SetAttribute(void *descriptor, unsigned attribute, const void *value) {  \
        memcpy(&stored, value, sizeof stored);                                         \
        return !descriptor || got(attribute) || got(stored);                           \
    }                                                                                  \
    int name##GetAttribute(void *descriptor, unsigned attribute, void *value) {        \
        memcpy(value, &stored, sizeof stored);                                         \
        return !descriptor || attribute > 200;                                         \
    }                                                                                  \
    int name##Destroy(void) { return 0; }

DESCRIPTOR(hipblasLtMatmulDesc)
DESCRIPTOR(hipblasLtMatrixLayout)
DESCRIPTOR(hipblasLtMatrixTransformDesc)

int hipblasLtMatmul(void) { return printf("multiplied; ") < 0; }

struct argument {
    unsigned id;
    void *descriptor, *buffer;
};

int miopenSetProblemTensorDescriptor(void *problem, unsigned id) { return !problem || got(id); }
int miopenSetFindOptionPreallocatedTensor(void *options, unsigned id) { return !options || got(id); }
int miopenBackendCreateDescriptor(unsigned type) { return got(type); }
int miopenSetActivationDescriptor(void *descriptor, unsigned mode) { return !descriptor || got(mode); }

int miopenRunSolution(void *handle, void *solution, size_t count, const struct argument *arguments) {
    for (size_t index = 0; index < count; index++)
        if (got(arguments[index].id) || arguments[index].buffer != solution) return 1;
    return !handle;
}

int ncclSend(void *buffer, size_t count, unsigned type) { return !buffer || !count || got(type); }
int ncclMemFree(void) { return printf("freed; ") < 0; }

/* ROCm 10.0's ncclTimeout, which has the number of ncclNumResults in the bindings. */
int ncclGroupEnd(void) { return 8; }
