/* Comes before a library's wrapper wherever there is no C++ standard library: in bindgen, and for Windows.
   Some of the libraries' headers are C++ only, while HIP's are read as C, exactly as rocm-hip-sys reads them.
   The proof for Linux does without this file, and so checks it against the real headers. */
#include <stddef.h>

#pragma push_macro("__cplusplus")
#undef __cplusplus
extern "C" {
#include <wrapper.h>

#include <hip/hip_bfloat16.h>
}
#pragma pop_macro("__cplusplus")

/* The headers' own assertions use the standard library. */
#define static_assert(...)

/* In hip_fp16.h, a class with this one member. */
typedef struct __half {
  unsigned short __x;
} __half;
