// Waits until `turn` is `wanted`. It traps eventually, so that a lack of progress does not hang.
__device__ void wait_for(u32* turn, u32 wanted, bool sleeps) {
    for (u32 tries = 0; __hip_atomic_load(turn, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM) != wanted; tries++) {
        if (tries == 300000) __builtin_trap();
        if (sleeps) __builtin_amdgcn_s_sleep(1);
    }
}

// Notes who had a turn, and passes it on.
__device__ void take_turn(u32* turn, u32* order, u32 now, u32 name) {
    order[now] = name;
    __hip_atomic_store(turn, now + 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
}

// Every 64th work-item leads a wave. Those waves take their turns from the last to the first, so each waits for one that starts later.
KERNEL last_wave_first(u32* turn, u32* order, u64 sleeps) {
    u32 wave = (blockIdx.x * blockDim.x + threadIdx.x) / 64, now = gridDim.x * blockDim.x / 64 - 1 - wave;
    if (threadIdx.x % 64 == 0) {
        wait_for(turn, now, sleeps);
        take_turn(turn, order, now, wave);
    }
    __syncthreads();
}

// Two of these take alternate turns.
KERNEL alternate(u32* turn, u32* order, u64 player, u64 turns) {
    for (u32 now = player; now < turns; now += 2) {
        wait_for(turn, now, true);
        take_turn(turn, order, now, 1 + player);
    }
}

KERNEL count(u32* counter, u64 times) {
    for (u32 i = 0; i < times; i++) atomicAdd_system(counter + threadIdx.x % 2, 1);
}
