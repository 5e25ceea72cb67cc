typedef vector<f16, 4> f16x4;

// How a lane's share of a row of A, or of a column of B, is packed.
__device__ f32 pack_f32(const f32* values) { return values[0]; }
__device__ f16x4 pack_f16(const f32* values) { return {(f16)values[0], (f16)values[1], (f16)values[2], (f16)values[3]}; }
__device__ i16x2 pack_bf16(const f32* values) { return {as<i16x2>(values[0]).y, as<i16x2>(values[1]).y}; }
__device__ i32 pack_i8(const f32* values) {
    return as<i32>(vector<i8, 4>{(i8)values[0], (i8)values[1], (i8)values[2], (i8)values[3]});
}

// Adds A × B to D, for each block. A and D are stored row by row, and B column by column.
// The layout in the registers follows the formulas of the CDNA instruction set manual.
#define MULTIPLY(Result, N, K, BLOCKS, input)                                                       \
    KERNEL mfma_##N##x##K##input(const f32* a, const f32* b, f32* d) {                              \
        constexpr int K_L = K / (64 / (N * BLOCKS)), B_I = (256 + N * N - 1) / (N * N);             \
        constexpr int M_I = 64 / B_I / N, G = N / (4 * M_I);                                        \
        int lane = threadIdx.x, start = lane % (N * BLOCKS) * K + lane / (N * BLOCKS) * K_L;        \
        auto each_element = [&](auto visit) {                                                       \
            _Pragma("nounroll") for (int block = 0; block < BLOCKS; block++)                        \
                _Pragma("nounroll") for (int i = 0; i < N; i++)                                     \
                    if (lane / N == i / 4 % M_I + M_I * (block % B_I))                              \
                        visit(i % 4 + 4 * (i / (4 * M_I) + G * (block / B_I)),                      \
                              d[(block * N + i) * N + lane % N]);                                   \
        };                                                                                          \
        vector<Result, N * N * BLOCKS / 64> sums = 0;                                               \
        each_element([&](int item, f32& element) { sums[item] = element; });                        \
        sums = __builtin_amdgcn_mfma_##Result##_##N##x##N##x##K##input(                             \
            pack_##input(a + start), pack_##input(b + start), sums, 0, 0, 0);                       \
        each_element([&](int item, f32& element) { element = sums[item]; });                        \
    }
