constexpr u32 WORDS = 32;

// A lane's registers of one operand, as whatever type the instruction takes.
struct Registers {
    const u32* words;
    template <class T> __device__ operator T() const {
        T value;
        __builtin_memcpy(&value, words + WORDS * threadIdx.x, sizeof(T));
        return value;
    }
};

// The call has the operands `a`, `b` and `c`, and for a sparse product `positions`.
#define MULTIPLY(name, ...)                                                                  \
    KERNEL __launch_bounds__(64) name(Registers a, Registers b, Registers c, Registers positions, u32* d) { \
        auto result = __builtin_amdgcn_##name(__VA_ARGS__);                                  \
        __builtin_memcpy(d + WORDS * threadIdx.x, &result, sizeof(result));                  \
    }
