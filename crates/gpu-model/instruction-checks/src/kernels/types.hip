typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef _Float16 f16;
typedef float f32;
typedef double f64;
template <class T, int N> using vector = T __attribute__((ext_vector_type(N)));
typedef vector<f16, 2> f16x2;
typedef vector<f32, 2> f32x2;
typedef vector<u16, 2> u16x2;
typedef vector<i16, 2> i16x2;

#define KERNEL extern "C" __global__ void

// The low bytes of `from` as another type, which is filled up with zeroes.
template <class To, class From> __device__ To as(From from) {
    To to = {};
    __builtin_memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to;
}
