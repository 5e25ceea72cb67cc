// Stands in for rocBLAS. It computes nothing, and FAULT makes its product crash or hang.

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int has_fault(const char *name) {
    const char *fault = getenv("FAULT");
    return fault && strcmp(fault, name) == 0;
}

int rocblas_create_handle(void) { return 0; }

int rocblas_sgemm(void) {
    if (has_fault("crash")) abort();
    if (has_fault("hang")) sleep(600);
    return 0;
}
