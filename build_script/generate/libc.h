/* Replaces the C library's headers while AMD's are parsed. A libclang that is found far from its own
   headers, or asked for another target, has none, and the declarations need only these few types. */
#ifndef ROCM_HIP_SYS_LIBC_H
#define ROCM_HIP_SYS_LIBC_H

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINTPTR_TYPE__ uintptr_t;
typedef __INT8_TYPE__ int8_t;
typedef __INT16_TYPE__ int16_t;
typedef __INT32_TYPE__ int32_t;
typedef __INT64_TYPE__ int64_t;
typedef __UINT8_TYPE__ uint8_t;
typedef __UINT16_TYPE__ uint16_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __UINT64_TYPE__ uint64_t;

#ifndef __cplusplus
#define bool _Bool
#define true 1
#define false 0
#define NULL ((void *)0)
#else
#define NULL __null
#endif
#define INT_MAX __INT_MAX__
#define INT_MIN (-__INT_MAX__ - 1)
#define UINT_MAX (__INT_MAX__ * 2U + 1U)

void *memset(void *, int, size_t);

#endif
