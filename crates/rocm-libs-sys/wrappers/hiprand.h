#include <hip/hip_fp16.h>

/* A glob import of the name `half` would hide the crate of that name. */
#define half __half
#include <hiprand/hiprand.h>
