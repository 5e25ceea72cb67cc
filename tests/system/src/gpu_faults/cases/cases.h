// A case is one program in two forms. The faulty one checks nothing, so only the software GPU can
// stop it. Its twin differs in one point, and has to give the right values in silence.
#pragma once
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

struct Case {
  std::string name;
  // What the report has to say, separated by `|`. Without it the case has no faulty form.
  std::string report;
  bool (*run)(bool faulty);
};
static std::vector<Case> cases;

#define CASE(name, report)                                                  \
  static bool name(bool faulty);                                            \
  static const bool name##_is_listed = cases.emplace_back(Case{#name, report, name}).run; \
  static bool name([[maybe_unused]] bool faulty)

#define THREAD int(blockIdx.x * blockDim.x + threadIdx.x)

inline void ok(hipError_t status, int line = __builtin_LINE()) {
  if (status == hipSuccess) return;
  std::fprintf(stderr, "line %d: %s\n", line, hipGetErrorName(status));
  std::exit(2);
}

template <class T> T* fresh(size_t count) {
  void* start;
  ok(hipMalloc(&start, count * sizeof(T)));
  return static_cast<T*>(start);
}

template <class T> T* holding(size_t count, T value) {
  T* start = fresh<T>(count);
  const std::vector<T> values(count, value);
  ok(hipMemcpy(start, values.data(), count * sizeof(T), hipMemcpyHostToDevice));
  return start;
}

template <class T> T* pinned(size_t count) {
  void* start;
  ok(hipHostMalloc(&start, count * sizeof(T), 0));
  return static_cast<T*>(start);
}

template <class T> T at(const T* place) {
  T value;
  ok(hipDeviceSynchronize());
  ok(hipMemcpy(&value, place, sizeof(T), hipMemcpyDefault));
  return value;
}

inline hipStream_t stream_with(unsigned flags = hipStreamNonBlocking) {
  hipStream_t stream;
  ok(hipStreamCreateWithFlags(&stream, flags));
  return stream;
}

inline hipEvent_t recorded_on(hipStream_t stream) {
  hipEvent_t event;
  ok(hipEventCreateWithFlags(&event, hipEventDisableTiming));
  ok(hipEventRecord(event, stream));
  return event;
}

template <class T> __global__ void set(T* to, int count, T value) {
  if (THREAD < count) to[THREAD] = value;  // line: set
}

template <class T> __global__ void twice(const T* from, T* to, int count) {
  if (THREAD < count) to[THREAD] = T(2) * from[THREAD];  // line: twice
}

template <class T> __global__ void move(const T* from, T* to, int count) {
  if (THREAD < count) to[THREAD] = from[THREAD];
}

__global__ void count_at(int* counters, int index) { atomicAdd(counters + index, 1); }
