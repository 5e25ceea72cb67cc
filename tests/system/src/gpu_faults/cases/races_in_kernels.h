#include <hip/hip_cooperative_groups.h>

__global__ void transpose(int* out, bool waits) {
  __shared__ int tile[16][16];
  tile[threadIdx.y][threadIdx.x] = 0;
  __syncthreads();
  tile[threadIdx.y][threadIdx.x] = threadIdx.x;  // line: tile_write
  if (waits) __syncthreads();
  out[16 * threadIdx.y + threadIdx.x] = tile[threadIdx.x][threadIdx.y];  // line: tile_read
}

CASE(a_transpose_without_its_barrier, "race between waves|bytes of shared memory|line: tile_write|line: tile_read") {
  int* out = fresh<int>(256);
  transpose<<<1, dim3(16, 16)>>>(out, !faulty);
  return at(out + 16) == 1;
}

__global__ void count_in_block(int* out, bool waits_before, bool waits_after) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  if (waits_before) __syncthreads();
  out[1 + atomicAdd(&count, 1)] = 1;
  if (waits_after) __syncthreads();
  if (threadIdx.x == 0) *out = count;
}

CASE(atomics_before_the_counter_is_cleared, "race between waves|atomic update|write") {
  int* out = fresh<int>(257);
  count_in_block<<<1, 256>>>(out, !faulty, true);
  return at(out) == 256;
}

CASE(a_total_is_read_before_the_atomics_end, "race between waves|atomic update|read") {
  int* out = fresh<int>(257);
  count_in_block<<<1, 256>>>(out, true, !faulty);
  return at(out) == 256;
}

__global__ void agree(int* out, bool differs) {
  __shared__ int value[2];
  value[0] = differs ? threadIdx.x / 64 : 7;
  value[1] = 1;
  // Each thread may read what it has stored itself.
  out[threadIdx.x] = value[out[threadIdx.x]];
}

CASE(waves_store_different_values, "race between waves|the write and the write") {
  int* out = holding(256, 0);
  agree<<<1, 256>>>(out, faulty);
  return at(out + 255) == 7;
}

__global__ void exchange_in_global(int* values, int* out, bool waits) {
  values[threadIdx.x] = threadIdx.x;
  if (waits) __syncthreads();
  out[threadIdx.x] = values[127 - threadIdx.x];
}

CASE(waves_race_in_global_memory, "race between waves|from hipMalloc") {
  int* out = fresh<int>(128);
  exchange_in_global<<<1, 128>>>(holding(128, 0), out, !faulty);
  return at(out) == 127;
}

__global__ void smooth(const int* from, int* to, int count) {
  const int sum = from[THREAD] + from[(THREAD + 1) % count];
  __syncthreads();
  to[THREAD] = sum;
}

CASE(a_stencil_in_place, "race between blocks|smooth") {
  int *from = holding(512, 0), *to = faulty ? from : fresh<int>(512);
  smooth<<<4, 128>>>(from, to, 512);
  return at(to) == 0;
}

__global__ void interleave(char* bytes, int step) {
  bytes[threadIdx.x * step + blockIdx.x] = blockIdx.x;
}

CASE(blocks_share_a_byte_and_not_just_a_word, "race between blocks|offset 3 of the 256 bytes") {
  char* bytes = fresh<char>(256);
  interleave<<<4, 64>>>(bytes, 4 - faulty);
  return at(bytes + 255) == 3;
}

__device__ int visits;

__global__ void visit(bool is_atomic) {
  if (threadIdx.x == 0) is_atomic ? atomicAdd(&visits, 1) : visits++;
}

CASE(blocks_race_on_a_variable, "race between blocks|the variable `visits`") {
  visit<<<5, 64>>>(!faulty);
  int count;
  ok(hipMemcpyFromSymbol(&count, HIP_SYMBOL(visits), sizeof count));
  return count == 5;
}

__global__ void add_floats(float* sum, double* largest, bool clears) {
  if (clears && THREAD == 0) *sum = 0;
  atomicAdd(sum, 0.5f);
  auto bits = reinterpret_cast<unsigned long long*>(largest);
  for (auto seen = *bits, expected = ~seen; seen != expected;) {
    expected = seen;
    const double larger = fmax(__longlong_as_double(seen), double(THREAD));
    seen = atomicCAS(bits, expected, __double_as_longlong(larger));
  }
}

// Both loops of compare-and-swap begin with a plain load.
CASE(one_block_clears_what_others_add_to, "race between|add_floats") {
  float* sum = holding(1, 0.f);
  double* largest = holding(1, 0.);
  add_floats<<<6, 64>>>(sum, largest, faulty);
  return at(sum) == 192 && at(largest) == 383;
}

enum Lack { NOTHING, RELEASE, ACQUIRE, SAME_COUNTER };

// All threads store a part, and all threads of the last block to finish add the parts up.
template <Lack lack> __global__ void finish_last(int* parts, unsigned* counters, int* total) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    parts[blockIdx.x] = 1;
    if (lack != RELEASE) __threadfence();
    const bool is_apart = lack == SAME_COUNTER && blockIdx.x == 0;
    const unsigned others = gridDim.x - (lack == SAME_COUNTER ? 2 : 1);
    is_last = atomicAdd(counters + is_apart, 1) == others;
  }
  __syncthreads();
  if (!is_last) return;
  if (lack != ACQUIRE) __threadfence();
  if (threadIdx.x < gridDim.x) atomicAdd(total, parts[threadIdx.x]);
  if (threadIdx.x == 0) *counters = 0;
}

template <Lack lack> static bool finishes_last(bool faulty) {
  int *parts = holding(100, 0), *total = holding(1, 0);
  (faulty ? finish_last<lack> : finish_last<NOTHING>)<<<100, 128>>>(parts, holding(2, 0u), total);
  return at(total) == 100;
}

CASE(no_fence_before_the_atomic, "race between blocks|fence") { return finishes_last<RELEASE>(faulty); }
CASE(no_fence_after_the_atomic, "race between blocks|fence") { return finishes_last<ACQUIRE>(faulty); }
CASE(a_block_counts_elsewhere, "race between blocks|fence") { return finishes_last<SAME_COUNTER>(faulty); }

__global__ void with_lock(int* lock, int* total, bool leaves_early) {
  if (threadIdx.x != 0) return;
  while (atomicCAS(lock, 0, 1) != 0) __builtin_amdgcn_s_sleep(1);
  __threadfence();
  if (!leaves_early) *total += 1;
  __hip_atomic_store(lock, 0, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
  if (leaves_early) *total += 1;
}

CASE(work_after_the_lock_is_released, "race between blocks|with_lock") {
  int* total = holding(1, 0);
  with_lock<<<50, 64>>>(holding(1, 0), total, faulty);
  return at(total) == 50;
}

// Each block waits for the one before it, and so follows all earlier ones.
__global__ void chain(int* values, volatile int* ready, int waits_from) {
  if (threadIdx.x != 0) return;
  if (blockIdx.x > 0 && int(blockIdx.x) >= waits_from) {
    while (!ready[blockIdx.x - 1]) __builtin_amdgcn_s_sleep(1);
  }
  __threadfence();
  int sum = 1;
  for (unsigned block = 0; block < blockIdx.x; block++) sum += values[block];
  values[blockIdx.x] = sum;
  __threadfence();
  ready[blockIdx.x] = 1;
}

CASE(a_chain_of_flags_with_a_gap, "race between blocks|chain") {
  int* values = holding(6, 0);
  chain<<<6, 64>>>(values, holding(6, 0), 1 + faulty);
  return at(values + 5) == 32;
}

__global__ void hand_over_in_block(int* out, bool waits) {
  __shared__ int value, is_ready;
  if (threadIdx.x == 0) value = is_ready = 0;
  __syncthreads();
  if (threadIdx.x == 64) {
    value = out[0] + 1;
    __threadfence_block();
    atomicExch(&is_ready, 1);
  } else if (threadIdx.x == 0) {
    while (waits && !__hip_atomic_load(&is_ready, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP)) {
    }
    out[1] = value;
  }
}

CASE(a_wave_does_not_wait_for_the_flag, "race between waves|hand_over_in_block") {
  int* out = holding(2, 8);
  hand_over_in_block<<<1, 128>>>(out, !faulty);
  return at(out + 1) == 9;
}

__global__ void across_the_grid(int* values, int* out, bool waits) {
  for (int round = 0; round < 3; round++) {
    values[THREAD] = THREAD + round;
    if (waits) cooperative_groups::this_grid().sync();
    out[THREAD] = values[255 - THREAD];
    cooperative_groups::this_grid().sync();
  }
}

CASE(one_barrier_too_few_in_a_cooperative_launch, "race between blocks|across_the_grid") {
  int *values = holding(256, 0), *out = fresh<int>(256);
  bool waits = !faulty;
  void* arguments[] = {&values, &out, &waits};
  ok(hipLaunchCooperativeKernel(across_the_grid, dim3(2), dim3(128), arguments, 0, nullptr));
  return at(out) == 257;
}
