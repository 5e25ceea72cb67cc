/* A mock of a library that cannot be had: hipBLAS for Windows, or of a version that was not compared.
   It has both symbols of ROCm 6's GemmEx, and prints which was called and with what. */
#include <stdio.h>

#define GEMM_EX(name)                                                                                              \
    int name(void *handle, int op_a, int op_b, int m, int n, int k, const void *alpha, const void *a, int a_type,   \
             int lda, const void *b, int b_type, int ldb, const void *beta, void *c, int c_type, int ldc,           \
             int compute_type, int algorithm) {                                                                    \
        printf("mock " #name ": ops %d %d, sizes %d %d %d, strides %d %d %d, types %d %d %d %d, algorithm %d\n",    \
               op_a, op_b, m, n, k, lda, ldb, ldc, a_type, b_type, c_type, compute_type, algorithm);               \
        fflush(stdout);                                                                                            \
        return handle || alpha || a || b || beta || c;                                                             \
    }

GEMM_EX(hipblasGemmEx)
GEMM_EX(hipblasGemmEx_v2)

/* ROCm 6.4 does not declare it. */
int hipblasSetWorkspace(void) { return 0; }

/* A status of some later release. */
int hipblasCreate(void) { return 77; }
