// What a Llama model needs besides matrix products. The host writes sizes.h from the model's configuration.
// The grid's y is the row: one token of those that go through the model together.
#include <cmath>
#include <hip/hip_fp16.h>
#include "sizes.h"

constexpr int QKV = (HEADS + 2 * KV_HEADS) * HEAD_SIZE;
constexpr int KV = KV_HEADS * HEAD_SIZE;

// Combines one value from each thread of the block, and gives every thread the result.
template <class Combine> __device__ float reduce(float value, Combine combine) {
    __shared__ float values[THREADS];
    values[threadIdx.x] = value;
    __syncthreads();
    for (int step = THREADS / 2; step > 0; step /= 2) {
        if (threadIdx.x < step) values[threadIdx.x] = combine(values[threadIdx.x], values[threadIdx.x + step]);
        __syncthreads();
    }
    value = values[0];
    __syncthreads();
    return value;
}

__device__ float block_sum(float value) { return reduce(value, [](float a, float b) { return a + b; }); }
__device__ float block_max(float value) { return reduce(value, [](float a, float b) { return fmaxf(a, b); }); }

__global__ void embed(const uint32_t* tokens, const __half* table, float* x) {
    size_t row = blockIdx.y, token = tokens[row];
    for (int i = threadIdx.x; i < WIDTH; i += THREADS) x[row * WIDTH + i] = table[token * WIDTH + i];
}

__global__ void rms_norm(const float* x, const __half* weights, __half* out) {
    x += blockIdx.y * WIDTH;
    out += blockIdx.y * WIDTH;
    float squares = 0;
    for (int i = threadIdx.x; i < WIDTH; i += THREADS) squares += x[i] * x[i];
    float scale = rsqrtf(block_sum(squares) / WIDTH + EPSILON);
    for (int i = threadIdx.x; i < WIDTH; i += THREADS) out[i] = x[i] * scale * float(weights[i]);
}

// Rotates the queries and keys by their position, and adds the keys and values to the cache.
// The first row's position is in memory, so that one graph serves every step.
__global__ void rotate_and_store(float* qkv, const uint32_t* start, __half* keys, __half* values) {
    constexpr int HALF = HEAD_SIZE / 2;
    size_t position = *start + blockIdx.y;
    int head = blockIdx.x, kv_head = (head - HEADS) % KV_HEADS;
    float* own = qkv + blockIdx.y * QKV + head * HEAD_SIZE;
    for (int i = threadIdx.x; i < HALF; i += THREADS) {
        float angle = head < HEADS + KV_HEADS ? position * powf(ROPE_BASE, -float(i) / HALF) : 0;
        float low = own[i] * cosf(angle) - own[i + HALF] * sinf(angle);
        float high = own[i + HALF] * cosf(angle) + own[i] * sinf(angle);
        if (head < HEADS) {
            own[i] = low;
            own[i + HALF] = high;
        } else {
            __half* cached = (head < HEADS + KV_HEADS ? keys : values) + position * KV + kv_head * HEAD_SIZE;
            cached[i] = low;
            cached[i + HALF] = high;
        }
    }
}

// A block for each head. Several heads share one head of keys and values.
__global__ void attend(const float* qkv, const uint32_t* start, const __half* keys, const __half* values, __half* out) {
    extern __shared__ float scores[];
    int count = *start + blockIdx.y + 1, offset = blockIdx.x / (HEADS / KV_HEADS) * HEAD_SIZE;
    const float* query = qkv + blockIdx.y * QKV + blockIdx.x * HEAD_SIZE;

    float largest = -INFINITY, total = 0;
    for (int t = threadIdx.x; t < count; t += THREADS) {
        float score = 0;
        for (int i = 0; i < HEAD_SIZE; i++) score += query[i] * float(keys[t * KV + offset + i]);
        scores[t] = score * rsqrtf(HEAD_SIZE);
        largest = fmaxf(largest, scores[t]);
    }
    largest = block_max(largest);
    for (int t = threadIdx.x; t < count; t += THREADS) total += scores[t] = expf(scores[t] - largest);
    total = block_sum(total);

    for (int i = threadIdx.x; i < HEAD_SIZE; i += THREADS) {
        float sum = 0;
        for (int t = 0; t < count; t++) sum += scores[t] * float(values[t * KV + offset + i]);
        out[blockIdx.y * WIDTH + blockIdx.x * HEAD_SIZE + i] = sum / total;
    }
}

__global__ void swiglu(const float* gate_and_up, __half* out) {
    const float* gate = gate_and_up + blockIdx.y * 2 * INNER;
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i < INNER) out[blockIdx.y * INNER + i] = gate[i] / (1 + expf(-gate[i])) * gate[INNER + i];
}
