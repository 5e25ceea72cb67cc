extern "C" __device__ void __ockl_grid_sync();

// In each round, every group takes over what its neighbour had. That is right only if all of them meet in between.
KERNEL pass_round(u32* values, u64 rounds) {
    for (u32 round = 0; round < rounds; round++) {
        u32 next = values[(blockIdx.x + 1) % gridDim.x];
        __ockl_grid_sync();
        if (threadIdx.x == 0) values[blockIdx.x] = next;
        __ockl_grid_sync();
    }
}

// Each work-item reads and writes 16 bytes at once, wherever they start.
KERNEL add_one(u32* values) {
    typedef vector<u32, 4> __attribute__((aligned(4))) Four;
    ((Four*)values)[threadIdx.x] += 1;
}
