#include <atomic>
#include <thread>

// A writer and a reader of one buffer.
struct Pair {
  int *values = holding(64, 1), *out = holding(64, 0);
  void write(hipStream_t stream, int value = 4) { set<<<1, 64, 0, stream>>>(values, 64, value); }
  void read(hipStream_t stream) { twice<<<1, 64, 0, stream>>>(values, out, 64); }
  bool is_right() { return at(out) == 8; }
};

CASE(the_null_stream_and_one_that_does_not_block, "race between streams|on the null stream|on stream 0x|line: set|line: twice") {
  Pair pair;
  pair.write(nullptr);
  pair.read(stream_with(faulty ? hipStreamNonBlocking : hipStreamDefault));
  return pair.is_right();
}

CASE(two_blocking_streams, "race between streams") {
  Pair pair;
  hipStream_t first = stream_with(hipStreamDefault), second = stream_with(hipStreamDefault);
  pair.write(first);
  if (!faulty) recorded_on(nullptr);
  pair.read(second);
  return pair.is_right();
}

CASE(work_that_has_merely_had_time_to_end, "race between streams") {
  Pair pair;
  hipStream_t first = stream_with(), second = stream_with();
  pair.write(first);
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  while (!faulty && hipStreamQuery(first) != hipSuccess) std::this_thread::yield();
  pair.read(second);
  return pair.is_right();
}

CASE(an_event_that_is_recorded_too_early, "race between streams") {
  Pair pair;
  hipStream_t first = stream_with(), second = stream_with(), between = stream_with();
  hipEvent_t early = recorded_on(first);
  pair.write(first);
  ok(hipStreamWaitEvent(between, faulty ? early : recorded_on(first), 0));
  ok(hipStreamWaitEvent(second, recorded_on(between), 0));
  pair.read(second);
  return pair.is_right();
}

CASE(a_writer_forgets_one_of_several_readers, "race between streams|twice<int>") {
  int* values = holding(64, 1);
  hipStream_t writer = stream_with();
  for (int reader = 0; reader < 5; reader++) {
    hipStream_t stream = stream_with();
    twice<<<1, 64, 0, stream>>>(values, fresh<int>(64), 64);
    if (!faulty || reader != 2) ok(hipStreamWaitEvent(writer, recorded_on(stream), 0));
  }
  set<<<1, 64, 0, writer>>>(values, 64, 2);
  return at(values) == 2;
}

CASE(an_upload_under_a_running_kernel, "race between streams|the write by hipMemcpyAsync") {
  Pair pair;
  int* next = pinned<int>(64);
  hipStream_t worker = stream_with(), copier = stream_with();
  pair.write(worker);
  pair.read(worker);
  if (!faulty) ok(hipEventSynchronize(recorded_on(worker)));
  ok(hipMemcpyAsync(pair.values, next, 256, hipMemcpyHostToDevice, copier));
  return pair.is_right();
}

CASE(a_plain_download_does_not_wait_for_every_stream, "race between streams|the read by hipMemcpy") {
  Pair pair;
  pair.write(stream_with(faulty ? hipStreamNonBlocking : hipStreamDefault));
  int value;
  ok(hipMemcpy(&value, pair.values, sizeof value, hipMemcpyDeviceToHost));
  return value == 4;
}

CASE(the_host_does_not_wait_for_a_memset, "race between streams|the write by hipMemsetD32") {
  Pair pair;
  ok(hipMemsetD32(pair.values, 4, 64));
  if (!faulty) ok(hipStreamSynchronize(nullptr));
  pair.read(stream_with());
  return pair.is_right();
}

CASE(two_copies_through_one_pinned_buffer, "race between streams|from hipHostMalloc") {
  int *from = holding(64, 3), *staging = pinned<int>(64), *to = fresh<int>(64);
  hipStream_t down = stream_with(), up = faulty ? stream_with() : down;
  ok(hipMemcpyAsync(staging, from, 256, hipMemcpyDeviceToHost, down));
  ok(hipMemcpyAsync(to, staging, 256, hipMemcpyHostToDevice, up));
  return at(to) == 3;
}

CASE(the_parts_of_two_streams_overlap, "race between streams|offset 101 of the 202 bytes") {
  char* bytes = fresh<char>(202);
  set<<<1, 128, 0, stream_with()>>>(bytes, 101 + faulty, 'a');
  ok(hipMemsetAsync(bytes + 101, 'b', 101, stream_with()));
  return at(bytes + 100) == 'a' && at(bytes + 101) == 'b';
}

CASE(streams_store_different_values, "race between streams|the write by kernel") {
  Pair pair;
  int *counter = holding(1, 0), *zeroes = fresh<int>(64);
  for (int each = 0; each < 2; each++) {
    hipStream_t stream = stream_with();
    pair.write(stream, 4 + each * faulty);
    count_at<<<1, 64, 0, stream>>>(counter, 0);
    ok(hipMemsetAsync(zeroes, 0, 256, stream));
  }
  return at(pair.values) == 4 && at(counter) == 128;
}

CASE(the_host_does_not_wait_for_its_callback, "race between streams") {
  Pair pair;
  static std::atomic<bool> has_ended;
  hipStream_t first = stream_with();
  pair.write(first);
  if (!faulty) ok(hipLaunchHostFunc(first, [](void*) { has_ended = true; }, nullptr));
  while (!faulty && !has_ended) std::this_thread::yield();
  pair.read(stream_with());
  return pair.is_right();
}

CASE(each_thread_has_its_own_stream, "race between streams|on the thread's own stream") {
  Pair pair;
  pair.write(hipStreamPerThread);
  if (!faulty) ok(hipStreamSynchronize(hipStreamPerThread));
  std::thread([&] {
    pair.read(hipStreamPerThread);
    ok(hipStreamSynchronize(hipStreamPerThread));
  }).join();
  return pair.is_right();
}

template <class Work> static hipGraphExec_t captured(hipStream_t stream, Work work) {
  hipGraph_t graph;
  hipGraphExec_t executable;
  ok(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  work();
  ok(hipStreamEndCapture(stream, &graph));
  ok(hipGraphInstantiateWithFlags(&executable, graph, 0));
  return executable;
}

CASE(a_graph_and_another_stream, "race between streams|hipGraphLaunch") {
  Pair pair;
  hipStream_t capturing = stream_with(), launching = stream_with();
  ok(hipGraphLaunch(captured(capturing, [&] { pair.write(capturing); }), launching));
  pair.read(faulty ? capturing : launching);
  return pair.is_right();
}

CASE(a_graph_lacks_a_dependency, "race between nodes of a graph|line: set|line: twice") {
  Pair pair;
  hipStream_t main = stream_with(), side = stream_with();
  hipGraphExec_t graph = captured(main, [&] {
    ok(hipMemsetAsync(pair.out, 0, 256, main));
    hipEvent_t fork = recorded_on(main);
    pair.write(main);
    ok(hipStreamWaitEvent(side, faulty ? fork : recorded_on(main), 0));
    pair.read(side);
    ok(hipStreamWaitEvent(main, recorded_on(side), 0));
  });
  for (int round = 0; round < 3; round++) ok(hipGraphLaunch(graph, main));
  return pair.is_right();
}

__global__ void raise_flag(int* flag) {
  __threadfence();
  atomicExch(flag, 1);
}

__global__ void await(int* flag) {
  while (!__hip_atomic_load(flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT)) __builtin_amdgcn_s_sleep(1);
}

CASE(a_kernel_waits_for_another_streams_flag, "race between streams") {
  Pair pair;
  int* flag = holding(1, 0);
  hipStream_t first = stream_with(), second = stream_with();
  pair.write(first);
  raise_flag<<<1, 1, 0, first>>>(flag);
  if (!faulty) await<<<1, 1, 0, second>>>(flag);
  pair.read(second);
  return pair.is_right();
}

CASE(a_copy_between_devices, "race between streams") {
  int devices;
  ok(hipGetDeviceCount(&devices));
  Pair here;
  ok(hipSetDevice(devices - 1));
  Pair there;
  hipStream_t apart = stream_with();
  ok(hipSetDevice(0));
  here.write(nullptr);
  ok(hipMemcpyPeerAsync(there.values, devices - 1, here.values, 0, 256, nullptr));
  if (!faulty) ok(hipMemcpyPeer(there.values, devices - 1, here.values, 0, 256));
  // Within one device, that copy returns early.
  if (!faulty && devices == 1) ok(hipStreamSynchronize(nullptr));
  ok(hipSetDevice(devices - 1));
  there.read(apart);
  const bool is_right = there.is_right();
  there.write(nullptr, 9);
  ok(hipSetDevice(0));
  int value;
  ok(hipMemcpy(&value, there.values, sizeof value, hipMemcpyDeviceToHost));
  return is_right && value == 9;
}

// As the tests of one program do, each thread waits for work that it knows nothing of.
CASE(threads_work_side_by_side, "") {
  std::atomic<int> right{0};
  std::vector<std::thread> threads;
  for (int number = 0; number < 4; number++) {
    threads.emplace_back([&right, number] {
      hipStream_t stream = number ? stream_with(number % 2) : nullptr;
      for (int round = 0; round < 25; round++) {
        int *first = fresh<int>(64), *second = fresh<int>(64);
        set<<<1, 64, 0, stream>>>(first, 64, round);
        ok(hipMemcpyAsync(second, first, 256, hipMemcpyDeviceToDevice, stream));
        twice<<<1, 64, 0, stream>>>(second, first, 64);
        right += at(first) == 2 * round;
        ok(hipFree(first));
        ok(hipFree(second));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  return right == 100;
}
