#include <stdint.h>

/* In C++ hipsparseBfloat16 is a class that needs <iostream>, so it is read as C. */
#if __has_include(<hipsparse/hipsparse-bfloat16.h>)
#pragma push_macro("__cplusplus")
#undef __cplusplus
#include <hipsparse/hipsparse-bfloat16.h>
#pragma pop_macro("__cplusplus")
#endif

#include <hipsparse/hipsparse.h>
