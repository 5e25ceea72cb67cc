// Combines a value from every work-item of a group of 256, with shuffles and shared memory.
template <class Combine> __device__ f32 across_group(f32 value, Combine combine) {
    __shared__ f32 of_wave[8];
    for (int distance = warpSize / 2; distance > 0; distance /= 2) value = combine(value, __shfl_xor(value, distance));
    __syncthreads();
    if (threadIdx.x % warpSize == 0) of_wave[threadIdx.x / warpSize] = value;
    __syncthreads();
    value = of_wave[0];
    for (u32 wave = 1; wave < blockDim.x / warpSize; wave++) value = combine(value, of_wave[wave]);
    return value;
}

__device__ f32 group_sum(f32 value) {
    return across_group(value, [](f32 a, f32 b) { return a + b; });
}

// A group for each row.
KERNEL softmax(const f32* x, f32* y, u64 width) {
    x += blockIdx.x * width;
    y += blockIdx.x * width;
    f32 largest = -__builtin_inff(), total = 0;
    for (u32 i = threadIdx.x; i < width; i += blockDim.x) largest = fmaxf(largest, x[i]);
    largest = across_group(largest, [](f32 a, f32 b) { return fmaxf(a, b); });
    for (u32 i = threadIdx.x; i < width; i += blockDim.x) total += expf(x[i] - largest);
    total = group_sum(total);
    for (u32 i = threadIdx.x; i < width; i += blockDim.x) y[i] = expf(x[i] - largest) / total;
}

KERNEL rms_norm(const f32* x, const f32* weights, f32* y, u64 width) {
    x += blockIdx.x * width;
    y += blockIdx.x * width;
    f32 squares = 0;
    for (u32 i = threadIdx.x; i < width; i += blockDim.x) squares += x[i] * x[i];
    f32 scale = rsqrtf(group_sum(squares) / width + 1e-5f);
    for (u32 i = threadIdx.x; i < width; i += blockDim.x) y[i] = x[i] * scale * weights[i];
}

// A group for each tile of 16 × 16 results. The matrices are stored row by row.
KERNEL tiled_matmul(const __half* a, const __half* b, __half* c, u64 rows, u64 columns, u64 depth) {
    __shared__ __half tile_a[16][16], tile_b[16][16];
    u32 x = threadIdx.x % 16, y = threadIdx.x / 16, tiles_across = (columns + 15) / 16;
    u32 row = blockIdx.x / tiles_across * 16 + y, column = blockIdx.x % tiles_across * 16 + x;
    f32 sum = 0;
    for (u32 start = 0; start < depth; start += 16) {
        tile_a[y][x] = row < rows && start + x < depth ? a[row * depth + start + x] : __float2half(0);
        tile_b[y][x] = column < columns && start + y < depth ? b[(start + y) * columns + column] : __float2half(0);
        __syncthreads();
        for (u32 k = 0; k < 16; k++) sum = fmaf(__half2float(tile_a[y][k]), __half2float(tile_b[k][x]), sum);
        __syncthreads();
    }
    if (row < rows && column < columns) c[row * columns + column] = __float2half(sum);
}

KERNEL shuffle_sum(const f32* x, f32* total, u64 count) {
    f32 sum = 0;
    for (u32 i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) sum += x[i];
    for (int distance = warpSize / 2; distance > 0; distance /= 2) sum += __shfl_down(sum, distance);
    if (threadIdx.x % warpSize == 0) atomicAdd(total, sum);
}

KERNEL histogram(const u8* bytes, u32* counts, u64 count) {
    __shared__ u32 of_group[256];
    of_group[threadIdx.x] = 0;
    __syncthreads();
    for (u32 i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        atomicAdd(&of_group[bytes[i]], 1);
    __syncthreads();
    atomicAdd(&counts[threadIdx.x], of_group[threadIdx.x]);
}
