/* Makes its complex types HIP's own. */
#define ROCM_MATHLIBS_API_USE_HIP_COMPLEX
#define ROCBLAS_BETA_FEATURES_API
#include <rocblas/rocblas.h>
