CASE(half_of_a_buffer_is_uploaded, "uninitialised memory|computes with|offset 512 of the 1024 bytes|thread [128, 0, 0]|line: twice") {
  int *in = fresh<int>(256), *out = fresh<int>(256);
  const std::vector<int> zeroes(256);
  ok(hipMemcpy(in, zeroes.data(), faulty ? 512 : 1024, hipMemcpyHostToDevice));
  twice<<<1, 256>>>(in, out, 256);
  return at(out + 255) == 0;
}

CASE(unset_halves, "uninitialised memory|offset 62 of the 64 bytes") {
  __half *in = fresh<__half>(32), *out = fresh<__half>(32);
  set<<<1, 32>>>(in, 32 - faulty, __half(1.5f));
  twice<<<1, 32>>>(in, out, 32);
  return float(at(out + 31)) == 3;
}

CASE(unset_values_stay_so_through_copies, "uninitialised memory|twice<float>|offset 252 of the 256 bytes") {
  float *first = fresh<float>(64), *second = holding(64, 1.f), *third = holding(64, 1.f);
  ok(hipMemset(first, 0, faulty ? 252 : 256));
  ok(hipMemcpy(second, first, 256, hipMemcpyDeviceToDevice));
  move<<<1, 64>>>(second, third, 64);
  twice<<<1, 64>>>(third, first, 64);
  return at(first + 63) == 0;
}

CASE(memory_from_a_pool_is_unset_again, "uninitialised memory|from hipMallocAsync") {
  hipStream_t stream = stream_with();
  int* out = fresh<int>(64);
  for (int round = 0; round < 40; round++) {
    void* start;
    ok(hipMallocAsync(&start, 256, stream));
    if (!faulty || round < 39) ok(hipMemsetD32Async(start, 4, 64, stream));
    twice<<<1, 64, 0, stream>>>(static_cast<int*>(start), out, 64);
    ok(hipFreeAsync(start, stream));
  }
  return at(out) == 8;
}

CASE(a_counter_that_was_never_cleared, "uninitialised memory|atomically updates|offset 4 of the 8 bytes") {
  int* counters = fresh<int>(2);
  ok(hipMemset(counters, 0, faulty ? 4 : 8));
  count_at<<<2, 64>>>(counters, 1);
  return at(counters + 1) == 128;
}

__global__ void mark_matches(const int* keys, int* found) {
  if (keys[threadIdx.x] == 12345) found[threadIdx.x] = 1;  // line: mark_matches
}

CASE(a_branch_on_an_unset_value, "uninitialised memory|branches on|line: mark_matches") {
  int *keys = faulty ? fresh<int>(64) : holding(64, 12345), *found = holding(64, 0);
  mark_matches<<<1, 64>>>(keys, found);
  return at(found) == 1;
}

__global__ void look_up(const int* indices, const int* values, int* out) {
  out[threadIdx.x] = values[indices[threadIdx.x]];
}

CASE(an_unset_index, "uninitialised memory|makes an address from") {
  int *indices = faulty ? fresh<int>(64) : holding(64, 0), *out = fresh<int>(64);
  look_up<<<1, 64>>>(indices, holding(1, 6), out);
  return at(out) == 6;
}

__global__ void blend(float* sums, float beta, bool skips_zero) {
  sums[threadIdx.x] = skips_zero && beta == 0 ? 1 : 1 + beta * sums[threadIdx.x];
}

// An unset float may be a NaN.
CASE(zero_times_an_unset_float, "uninitialised memory|blend") {
  float* sums = fresh<float>(64);
  blend<<<1, 64>>>(sums, 0, !faulty);
  return at(sums) == 1;
}

__global__ void shared_histogram(int* out, int cleared) {
  __shared__ int bins[8];
  if (int(threadIdx.x) < cleared) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(bins + threadIdx.x % 8, 1);
  __syncthreads();
  if (threadIdx.x < 8) out[threadIdx.x] = bins[threadIdx.x];
}

CASE(a_shared_bin_that_was_never_cleared, "uninitialised memory|offset 28 of the block's 32 bytes") {
  int* out = fresh<int>(8);
  shared_histogram<<<1, 128>>>(out, 8 - faulty);
  return at(out + 7) == 16;
}

// The lanes past the first few add up unset values too, and their sums are dropped.
__global__ void sum_of_few(int* out, int set_lanes) {
  __shared__ int values[32];
  if (int(threadIdx.x) < set_lanes) values[threadIdx.x] = threadIdx.x;
  __syncthreads();
  int sum = values[threadIdx.x];
  for (int distance = 2; distance > 0; distance /= 2) sum += __shfl_down(sum, distance);
  if (threadIdx.x == 0) *out = sum;
}

CASE(an_unset_lane_in_a_shuffle, "uninitialised memory|sum_of_few|of the block's 128 bytes") {
  int* out = fresh<int>(1);
  sum_of_few<<<1, 32>>>(out, 4 - faulty);
  return at(out) == 6;
}

struct Padded {
  char tag;
  double weight;
  short count;
};

__global__ void set_fields(Padded* to, bool sets_count) {
  to[threadIdx.x].tag = 1;
  to[threadIdx.x].weight = 2;
  if (sets_count) to[threadIdx.x].count = 3;
}

__global__ void reverse_and_sum(Padded* items, Padded* copies, double* sums) {
  __shared__ Padded tile[64];
  tile[threadIdx.x] = items[threadIdx.x];
  __syncthreads();
  // An array with a computed index lives in scratch memory.
  Padded own[9];
  for (int index = 0; index < 9; index++) own[index] = tile[63 - (threadIdx.x + index) % 64];
  Padded item = own[items->tag + threadIdx.x % 7];
  item.tag += 1;
  copies[threadIdx.x] = item;
  sums[threadIdx.x] = item.tag + item.weight + item.count;
}

CASE(a_field_is_unset_as_padding_is, "uninitialised memory|reverse_and_sum|of the 1536 bytes") {
  Padded *items = fresh<Padded>(64), *copies = fresh<Padded>(64);
  double* sums = fresh<double>(64);
  set_fields<<<1, 64>>>(items, !faulty);
  reverse_and_sum<<<1, 64>>>(items, copies, sums);
  return at(sums) == 7 && at(copies).tag == 2;
}

struct Flags {
  unsigned unused : 2, small : 3, is_set : 1, large : 26;
};

__global__ void set_flags(Flags* flags, unsigned value) {
  flags[threadIdx.x].small = value;
  __syncthreads();
  flags[threadIdx.x].is_set = 1;
}

__global__ void read_flags(const Flags* flags, int* out, bool large) {
  out[threadIdx.x] = 1 + (large ? flags[threadIdx.x].large : flags[threadIdx.x].small);
}

CASE(an_unset_bit_field, "uninitialised memory|read_flags") {
  Flags* flags = fresh<Flags>(64);
  int* out = fresh<int>(64);
  set_flags<<<1, 64>>>(flags, 5);
  read_flags<<<1, 64>>>(flags, out, faulty);
  return at(out) == 6;
}

__global__ void mark_bit(unsigned* bitmap, int bit) { bitmap[threadIdx.x] |= 1u << bit; }

CASE(a_bitmap_that_was_never_cleared, "uninitialised memory|mark_bit") {
  unsigned* bitmap = faulty ? fresh<unsigned>(64) : holding(64, 0u);
  mark_bit<<<1, 64>>>(bitmap, 3);
  return at(bitmap) == 8;
}

CASE(rows_with_gaps_between_them, "uninitialised memory|offset 16 of the 64 bytes") {
  int *rows = fresh<int>(16), *out = fresh<int>(16), values[8] = {1, 1, 1, 1, 1, 1, 1, 1};
  ok(hipMemcpy2D(rows, 32, values, 16, 16, 2, hipMemcpyHostToDevice));
  twice<<<1, 8>>>(rows + 8, out, 4);
  twice<<<1, 8>>>(rows, out, 4 + faulty);
  return at(out + 3) == 2;
}

__device__ int ones[4] = {1, 1, 1, 1};

CASE(the_rarer_copies_and_fills_set_memory, "") {
  int *out = fresh<int>(4), values[4] = {1, 1, 1, 1}, *each[4];
  for (int*& one : each) one = fresh<int>(4);
  ok(hipMemcpyFromSymbol(each[0], HIP_SYMBOL(ones), 16, 0, hipMemcpyDeviceToDevice));
  ok(hipMemset2D(each[1], 8, 0, 8, 2));
  hipMemcpy3DParms copy = {};
  copy.srcPtr = make_hipPitchedPtr(values, 8, 8, 2);
  copy.dstPtr = make_hipPitchedPtr(each[2], 8, 8, 2);
  copy.extent = make_hipExtent(8, 2, 1);
  copy.kind = hipMemcpyHostToDevice;
  ok(hipMemcpy3D(&copy));
  hipGraph_t graph;
  hipGraphNode_t node;
  hipGraphExec_t executable;
  ok(hipGraphCreate(&graph, 0));
  ok(hipGraphAddMemcpyNode1D(&node, graph, nullptr, 0, each[3], values, 16, hipMemcpyHostToDevice));
  ok(hipGraphInstantiateWithFlags(&executable, graph, 0));
  ok(hipGraphLaunch(executable, nullptr));
  int sum = 0;
  for (int* one : each) {
    twice<<<1, 4>>>(one, out, 4);
    sum += at(out + 3);
  }
  return sum == 6;
}
