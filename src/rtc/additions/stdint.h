#pragma once
#pragma clang system_header
// The exact widths are declared before the source. Those of std are spelt out, in case the source has its own.
#define __ROCM_HIP_SYS_INTEGERS(bits, type) \
    typedef signed type int_least##bits##_t, int_fast##bits##_t; \
    typedef unsigned type uint_least##bits##_t, uint_fast##bits##_t; \
    namespace std { \
    typedef signed type int##bits##_t, int_least##bits##_t, int_fast##bits##_t; \
    typedef unsigned type uint##bits##_t, uint_least##bits##_t, uint_fast##bits##_t; \
    }
__ROCM_HIP_SYS_INTEGERS(8, char)
__ROCM_HIP_SYS_INTEGERS(16, short)
__ROCM_HIP_SYS_INTEGERS(32, int)
__ROCM_HIP_SYS_INTEGERS(64, long long)
typedef long long intmax_t;
typedef unsigned long long uintmax_t;
namespace std {
using ::intmax_t;
using ::uintmax_t;
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINTPTR_TYPE__ uintptr_t;
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
}

#define INT8_MAX 127
#define INT8_MIN (-INT8_MAX - 1)
#define UINT8_MAX 255
#define INT8_C(value) value
#define UINT8_C(value) value

#define INT16_MAX 32767
#define INT16_MIN (-INT16_MAX - 1)
#define UINT16_MAX 65535
#define INT16_C(value) value
#define UINT16_C(value) value

#define INT32_MAX 2147483647
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX 4294967295U
#define INT32_C(value) value
#define UINT32_C(value) value##U

#define INT64_MAX 9223372036854775807LL
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615ULL
#define INT64_C(value) value##LL
#define UINT64_C(value) value##ULL

#define INTMAX_MAX INT64_MAX
#define INTMAX_MIN INT64_MIN
#define UINTMAX_MAX UINT64_MAX
#define INTPTR_MAX __INTPTR_MAX__
#define INTPTR_MIN (-INTPTR_MAX - 1)
#define UINTPTR_MAX __UINTPTR_MAX__
#define PTRDIFF_MAX __PTRDIFF_MAX__
#define PTRDIFF_MIN (-PTRDIFF_MAX - 1)
#define SIZE_MAX __SIZE_MAX__
