enum Shape { Divergent, Convergent, Uniform };
constexpr u32 GROUP_SIZE = 128;

#define CHECK(name, shape, Argument, Result, ...)                                                \
    KERNEL __launch_bounds__(GROUP_SIZE) name(const u64* __restrict__ in, u64* __restrict__ out) { \
        u32 thread = __builtin_amdgcn_workitem_id_x(), lane = thread % LANES;                       \
        u32 group = __builtin_amdgcn_workgroup_id_x();                                           \
        u32 item = shape == Uniform ? group : group * GROUP_SIZE + thread;                       \
        if (shape == Divergent && lane % 11 == 0) return;                                        \
        using T = Argument;                                                                      \
        T a = as<T>(in[3 * item]), b = as<T>(in[3 * item + 1]), c = as<T>(in[3 * item + 2]);     \
        out[item] = as<u64, Result>(__VA_ARGS__);                                                \
    }

extern "C" __device__ u32 __ockl_wfred_add_u32(u32);
extern "C" __device__ u32 __ockl_wfred_max_u32(u32);
extern "C" __device__ u32 __ockl_wfscan_add_u32(u32, bool);

// A bit for each relation that holds, and for each class that `a` is in.
template <class T> __device__ u32 relations(T a, T b) {
    return (a < b) | (a <= b) << 1 | (a == b) << 2 | (a != b) << 3 | !(a > b) << 4 | !(a >= b) << 5 |
           __builtin_isunordered(a, b) << 6;
}
template <class T> __device__ u32 classes(T a) {
    constexpr int NANS = 0x3, INFINITE = 0x204, NORMAL = 0x108, DENORMAL = 0x90, NEGATIVE = 0x3c;
    return __builtin_isfpclass(a, NANS) | __builtin_isfpclass(a, INFINITE) << 1 |
           __builtin_isfpclass(a, NORMAL) << 2 | __builtin_isfpclass(a, DENORMAL) << 3 |
           __builtin_isfpclass(a, NEGATIVE) << 4;
}

// Gives `a` back if `frexp` splits it into a proper fraction and an exponent, and 7 otherwise.
template <class T> __device__ T split_and_join(T a) {
    int exponent;
    T fraction = frexp(a, &exponent);
    bool is_proper = fabs(fraction) < 1 && (fabs(fraction) >= T(0.5) || fraction == 0);
    return is_proper ? ldexp(fraction, exponent) : 7;
}

// Hides where a pointer leads, so that the access is a flat one and really happens.
template <class T> __device__ T* opaque(T* pointer) {
    asm volatile("" : "+v"(pointer) : : "memory");
    return pointer;
}

// Each of these puts `initial` into a cell of its own, and gives what `use` makes of the cell.
template <class T, class Use> __device__ auto in_global(u64* cell, T initial, Use use) {
    *(volatile T*)cell = initial;
    return use((T*)cell);
}
template <class T, class Use> __device__ auto in_shared(T initial, Use use) {
    __shared__ T cells[GROUP_SIZE];
    T* cell = &cells[threadIdx.x];
    *(volatile T*)cell = initial;
    return use(cell);
}
template <class T, class Use> __device__ auto in_any(u64* cell, T initial, Use use) {
    auto flat = [&](T* cell) { return use(opaque(cell)); };
    return threadIdx.x % 2 ? in_global(cell, initial, flat) : in_shared(initial, flat);
}

__device__ u64 subtract_in_shared(u64 a, u64 b) {
    return in_shared(vector<u64, 2>{a, b}, [](volatile auto* cell) {
        vector<u64, 2> both = *cell;
        return both.x - both.y;
    });
}

__device__ u32 add_to_the_waves_cell(u32 a) {
    __shared__ u32 cells[GROUP_SIZE / LANES];
    u32* cell = &cells[__builtin_amdgcn_readfirstlane(threadIdx.x / LANES)];
    *(volatile u32*)cell = 0;
    atomicAdd(cell, a);
    return *(volatile u32*)cell;
}

// Applies an atomic on `p` to a cell that holds `a`, in global, shared and flat memory. Gives the cell's new value
// if all three agree and return `a`.
#define ATOMIC(...)                                                                    \
    [&] {                                                                              \
        auto use = [&](T* p) {                                                         \
            T old = __VA_ARGS__;                                                       \
            return as<u64>(old) == as<u64>(a) ? *(volatile T*)p : T(12345);            \
        };                                                                             \
        T global = in_global(&out[item], a, use), shared = in_shared(a, use);          \
        T flat = in_any(&out[item], a, use);                                           \
        auto same = [](T x, T y) { return x == y || (x != x && y != y); };             \
        return same(global, shared) && same(global, flat) ? global : T(54321);         \
    }()
#define RELAXED __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT

// Reads a part of a cell, or overwrites one and reads the cell.
#define LOAD(Part, index) [&](auto* p) { return (i64)((Part*)p)[index]; }
#define STORE(Part, index, value) [&](auto* p) { ((volatile Part*)p)[index] = value; return *(volatile u64*)p; }

// An array that is too large for registers, and one that fits them.
__device__ u32 from_stack(u32 a, u32 b, u32 c) {
    u32 values[200];
    for (u32 i = 0; i < 200; i++) values[i] = a + i;
    values[b % 200] = 7;
    return values[c % 200] + ((u8*)values)[b % 800];
}
__device__ u32 from_registers(u32 a, u32 b, u32 c) {
    vector<u32, 32> values;
#pragma unroll
    for (u32 i = 0; i < 32; i++) values[i] = a * i;
    values[b % 32] = 7;
    return values[c % 32];
}

__device__ __noinline__ u32 fibonacci(u32 n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ u32 sum(u32 a, u32 b) { return a + b; }
__device__ __noinline__ u32 product(u32 a, u32 b) { return a * b; }
struct Large { u32 values[40]; };
__device__ Large large(u32 a) {
    Large large;
    for (u32 i = 0; i < 40; i++) large.values[i] = a ^ i;
    return large;
}
__device__ __noinline__ u32 pick(Large large, u32 index) { return large.values[index % 40]; }

// Word `index` of the arguments of the lane's wave, through a descriptor that covers only `words` of them.
__device__ u32 from_buffer(const u64* in, u32 words, u32 index) {
    void* start = (void*)(in + 3 * GROUP_SIZE * blockIdx.x + 3 * (threadIdx.x & -LANES));
#ifdef __GFX9__
    constexpr u32 RAW_WORDS = 0x20000;
#else
    constexpr u32 RAW_WORDS = 0x31014000;
#endif
    auto buffer = __builtin_amdgcn_make_buffer_rsrc(start, 0, 4 * words, RAW_WORDS);
    // The compiler puts the 400 into the instruction, and leaves the register negative in some lanes.
    u32 offset = 4 * index - 400;
    asm("" : "+v"(offset));
    return __builtin_amdgcn_raw_buffer_load_b32(buffer, offset + 400, 0, 0);
}

#define PERMLANE(kind, inactive, zero) __builtin_amdgcn_perm##kind(b, a, 0x6789abcd, 0xef012345, inactive, zero)
#define DPP(control, rows, banks, zero) __builtin_amdgcn_update_dpp(b, a, control, rows, banks, zero)
