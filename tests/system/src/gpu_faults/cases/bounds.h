CASE(one_byte_too_many, "out of bounds|set<char>(char*, int, char)|offset 301 of the 301 bytes from hipMalloc|thread [45, 0, 0] of block [2, 0, 0]|line: set") {
  char* text = fresh<char>(301);
  set<<<3, 128>>>(text, 301 + faulty, 'x');
  return at(text + 300) == 'x';
}

CASE(a_wide_load_over_the_end, "out of bounds|the read of 16 bytes|offset 32 of the 47 bytes") {
  auto from = reinterpret_cast<float4*>(holding<char>(48 - faulty, 0));
  auto to = fresh<float4>(3);
  move<<<1, 3>>>(from, to, 3);
  return at(to + 2).w == 0;
}

__global__ void scale_by_last(const int* factors, int count, int* __restrict__ values) {
  values[threadIdx.x] = threadIdx.x * factors[count - 1];
}

CASE(a_load_that_all_threads_share, "out of bounds|offset 20 of the 20 bytes") {
  int* values = fresh<int>(64);
  scale_by_last<<<1, 64>>>(holding(5, 3), 5 + faulty, values);
  return at(values + 2) == 6;
}

CASE(an_atomic_past_the_end, "out of bounds|atomic update of 4 bytes|offset 40 of the 40 bytes") {
  int* counters = holding(10, 0);
  count_at<<<2, 32>>>(counters, 9 + faulty);
  return at(counters + 9) == 64;
}

CASE(an_atomic_before_the_start, "out of bounds|offset -4 of the 40 bytes") {
  int* counters = holding(10, 0);
  count_at<<<1, 1>>>(counters, -faulty);
  return at(counters) == 1;
}

CASE(a_leap_towards_the_neighbours, "out of bounds|offset 12288 of the 4096 bytes") {
  int* buffers[8];
  for (int*& each : buffers) each = holding(1024, 0);
  count_at<<<1, 1>>>(buffers[4], faulty ? 3 * 1024 : 1023);
  return at(buffers[4] + 1023) == 1;
}

CASE(a_wild_pointer, "GPU page fault|in kernel `void set<int>|line: set") {
  int* values = faulty ? reinterpret_cast<int*>(0x1000) : fresh<int>(1);
  set<<<1, 1>>>(values, 1, 3);
  ok(hipDeviceSynchronize());
  return at(values) == 3;
}

static bool fills(void* start, int count, bool faulty, hipStream_t stream = nullptr) {
  set<<<count / 256 + 1, 256, 0, stream>>>(static_cast<int*>(start), count + faulty, 5);
  return at(static_cast<int*>(start) + count - 1) == 5;
}

CASE(past_pinned_memory, "out of bounds|offset 400 of the 400 bytes from hipHostMalloc") {
  return fills(pinned<int>(100), 100, faulty);
}

CASE(past_registered_memory, "out of bounds|offset 400 of the 400 bytes from hipHostRegister") {
  void *on_host = new int[1000], *on_device;
  ok(hipHostRegister(on_host, 400, hipHostRegisterMapped));
  ok(hipHostGetDevicePointer(&on_device, on_host, 0));
  set<<<1, 256>>>(static_cast<int*>(on_device), 100 + faulty, 5);
  ok(hipDeviceSynchronize());
  ok(hipHostUnregister(on_host));
  return static_cast<int*>(on_host)[99] == 5;
}

CASE(past_managed_memory, "out of bounds|offset 4096 of the 4096 bytes from hipMallocManaged") {
  void* buffers[3];
  for (void*& each : buffers) ok(hipMallocManaged(&each, 4096));
  return fills(buffers[1], 1024, faulty);
}

CASE(past_the_last_row, "out of bounds|bytes from hipMallocPitch") {
  void* start;
  size_t pitch;
  ok(hipMallocPitch(&start, &pitch, 100, 3));
  return fills(start, 3 * pitch / 4, faulty);
}

CASE(past_memory_from_a_pool, "out of bounds|offset 1000 of the 1000 bytes from hipMallocAsync") {
  hipStream_t stream = stream_with();
  void* start;
  ok(hipMallocAsync(&start, 1024, stream));
  ok(hipFreeAsync(start, stream));
  ok(hipMallocAsync(&start, 1000, stream));
  return fills(start, 250, faulty, stream);
}

__device__ int table[100];

__global__ void fill_table(int count, int* last) {
  if (THREAD < count) table[THREAD] = THREAD;
  __syncthreads();
  if (THREAD == 0) *last = table[count / 2];
}

CASE(past_a_variable, "out of bounds|offset 400 of the 400 bytes of the variable `table`") {
  int* last = fresh<int>(1);
  fill_table<<<1, 128>>>(100 + faulty, last);
  return at(last) == 50;
}

__global__ void rotate(int* values, int count) {
  __shared__ int tile[65];
  tile[threadIdx.x] = 2 * threadIdx.x;
  __syncthreads();
  values[threadIdx.x] = tile[(threadIdx.x + 1) % count];
}

CASE(past_static_shared_memory, "out of bounds|offset 260 of the block's 260 bytes of shared memory") {
  int* values = fresh<int>(65);
  rotate<<<1, 65>>>(values, 65 + faulty);
  return at(values + 63) == 128;
}

__global__ void shared_bytes(char* out, int first) {
  extern __shared__ char bytes[];
  bytes[first + int(threadIdx.x)] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = bytes[first + 62 - int(threadIdx.x)];
}

CASE(past_dynamic_shared_memory, "out of bounds|offset 62 of the block's 62 bytes of shared memory") {
  char* out = fresh<char>(63);
  shared_bytes<<<1, 63, 63 - faulty>>>(out, 0);
  return at(out) == 62;
}

CASE(before_shared_memory, "out of bounds|before the start|offset -1 of the block's 63 bytes") {
  char* out = fresh<char>(63);
  shared_bytes<<<1, 63, 63>>>(out, -faulty);
  return at(out) == 62;
}
