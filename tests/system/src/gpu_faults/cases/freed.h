CASE(after_further_allocations, "freed memory|of the 1024 bytes from hipMalloc|freed by hipFree|line: twice") {
  int *old = holding(256, 1), *latest = nullptr;
  ok(hipFree(old));
  for (int round = 0; round < 100; round++) {
    if (round % 2) ok(hipFree(latest));
    latest = holding(256, 2);
  }
  int* out = fresh<int>(256);
  twice<<<1, 256>>>(faulty ? old : latest, out, 256);
  return at(out) == 4;
}

CASE(after_a_pool_could_have_reused_it, "freed memory|comes after hipFreeAsync") {
  hipStream_t stream = stream_with();
  void *old, *next;
  ok(hipMallocAsync(&old, 1024, stream));
  set<<<1, 256, 0, stream>>>(static_cast<int*>(old), 256, 1);
  ok(hipFreeAsync(old, stream));
  ok(hipMallocAsync(&next, 1024, stream));
  set<<<1, 256, 0, stream>>>(static_cast<int*>(faulty ? old : next), 256, 2);
  return at(static_cast<int*>(next)) == 2;
}

CASE(freed_on_a_stream_that_does_not_wait, "freed memory|is not ordered before hipFreeAsync") {
  hipStream_t user = stream_with(), other = stream_with();
  void* start;
  ok(hipMallocAsync(&start, 1024, user));
  set<<<1, 256, 0, user>>>(static_cast<int*>(start), 256, 1);
  if (!faulty) ok(hipStreamWaitEvent(other, recorded_on(user), 0));
  ok(hipFreeAsync(start, other));
  return true;
}

CASE(pinned_memory_that_is_freed, "freed memory|freed by hipHostFree") {
  int *gone = pinned<int>(64), *out = fresh<int>(64);
  for (int index = 0; index < 64; index++) gone[index] = 4;
  if (faulty) ok(hipHostFree(gone));
  twice<<<1, 64>>>(gone, out, 64);
  if (!faulty) ok(hipHostFree(gone));
  return at(out) == 8;
}

CASE(a_copy_from_freed_memory, "freed memory|the read by hipMemcpy comes after hipFree") {
  int* gone = holding(4, 9);
  if (faulty) ok(hipFree(gone));
  return at(gone) == 9;
}

// The host runs far ahead, so that one address has several lives among the waiting kernels.
CASE(a_pool_that_has_to_reuse_its_memory, "") {
  hipStream_t stream = stream_with();
  int* out = fresh<int>(256);
  for (int round = 0; round < 200; round++) {
    const int count = 250 + round % 7;
    void* start;
    ok(hipMallocAsync(&start, 4 * count, stream));
    set<<<1, 256, 0, stream>>>(static_cast<int*>(start), count, round);
    twice<<<1, 256, 0, stream>>>(static_cast<int*>(start), out, count);
    ok(hipFreeAsync(start, stream));
  }
  return at(out) == 398;
}
