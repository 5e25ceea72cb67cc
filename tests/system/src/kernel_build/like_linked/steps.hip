// A plugin's host code. Each step prints its name and a status or a value.
#include <hip/hip_ext.h>
#include <hip/hip_runtime.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

__device__ int cell = 40;
__global__ void add_two() { cell += 2; }

#ifdef MANAGED
__managed__ int terms[2], product;
__global__ void multiply() { product = terms[0] * terms[1]; }
#endif

static void* memory;
static char* saved_step;

extern "C" void run_step(const char* text);

static int launch_and_read() {
    int value = 0;
    add_two<<<1, 1>>>();
    if (hipError_t status = hipGetLastError()) return -status;
    hipError_t status = hipMemcpyFromSymbol(&value, HIP_SYMBOL(cell), sizeof value);
    return status ? -status : value;
}

// HIP's own thread takes the system loader's lock when it first calls back. `dlclose` holds that lock
// while HIP waits for the thread, so a plugin that is closed before then hangs, also if it is linked.
static int wait_for_a_callback() {
    static sem_t called;
    sem_init(&called, 0, 0);
    hipError_t status = hipLaunchHostFunc(nullptr, [](void*) { sem_post(&called); }, nullptr);
    return status ? status : sem_wait(&called);
}

static int fork_and_wait() {
    if (fork() == 0) _exit(0);
    return wait(nullptr) > 0;
}

static int outcome(const char* name, const char* argument) {
    auto is = [&](const char* other) { return strcmp(name, other) == 0; };
    const void* kernel = (const void*)add_two;
    void* none[1] = {};
    dim3 one(1);
    int number = -1;
    size_t size;
    hipStream_t stream;
    hipFuncAttributes attributes;
    hipGraph_t graph;
    hipGraphNode_t node;

    if (is("say")) return atoi(argument);
    if (is("later")) return saved_step = strdup(argument), atexit([] { run_step(saved_step); });
    if (is("on-fork")) return pthread_atfork([] { puts("fork handler"); }, nullptr, nullptr);
    if (is("fork")) return fork_and_wait();
    if (is("allocate")) return hipMalloc(&memory, 64);
    if (is("free")) return hipFree(memory);
    if (is("device")) return hipSetDevice(atoi(argument));
    if (is("which")) return hipGetDevice(&number) ? -1 : number;
    if (is("run")) return launch_and_read();
    if (is("callback")) return wait_for_a_callback();
    if (is("last")) return hipGetLastError();
    if (is("peek")) return hipPeekAtLastError();
    if (is("text")) return puts(hipGetErrorString(hipError_t(atoi(argument)))) < 0;
    if (is("launch")) return hipLaunchKernel(kernel, one, one, none, 0, nullptr);
    if (is("per-thread")) return hipLaunchKernel_spt(kernel, one, one, none, 0, nullptr);
    if (is("extended")) return hipExtLaunchKernel(kernel, one, one, none, 0, nullptr, nullptr, nullptr, 0);
    if (is("cooperative")) return hipLaunchCooperativeKernel(kernel, one, one, none, 0, nullptr);
    if (is("attributes")) return hipFuncGetAttributes(&attributes, kernel);
    if (is("occupancy")) return hipOccupancyMaxActiveBlocksPerMultiprocessor(&number, kernel, 64, 0);
    if (is("variable")) return hipGetSymbolSize(&size, (const void*)&cell);
    if (is("other-stream")) {
        if (hipSetDevice(1) || hipStreamCreate(&stream) || hipSetDevice(0)) return -1;
        return hipLaunchKernel(kernel, one, one, none, 0, stream);
    }
    if (is("node")) {
        hipKernelNodeParams parameters = {};
        parameters.func = (void*)kernel;
        parameters.gridDim = parameters.blockDim = one;
        if (hipGraphCreate(&graph, 0)) return -1;
        return hipGraphAddKernelNode(&node, graph, nullptr, 0, &parameters);
    }
#if HIP_VERSION_MAJOR >= 7
    if (is("configured")) {
        hipLaunchConfig_t configuration = {};
        configuration.gridDim = configuration.blockDim = one;
        return hipLaunchKernelExC(&configuration, kernel, none);
    }
    if (is("changed")) return hipGraphKernelNodeGetAttribute(nullptr, hipKernelNodeAttributeCooperative, nullptr);
#endif
#ifdef MANAGED
    if (is("managed")) {
        // Both addresses are taken before HIP is first called.
        int six = 6, *kept = &terms[1];
        if (hipError_t status = hipMemcpy(terms, &six, sizeof six, hipMemcpyDefault)) return -status;
        *kept = 7;
        multiply<<<1, 1>>>();
        if (hipError_t status = hipGetLastError()) return -status;
        return hipDeviceSynchronize() ? -1 : product;
    }
    if (is("product")) return product;
#endif
    abort();
}

extern "C" void run_step(const char* text) {
    char* name = strdup(text);
    char* colon = strchr(name, ':');
    if (colon) *colon = 0;
    printf("%s %d\n", name, outcome(name, colon ? colon + 1 : ""));
    fflush(stdout);
    free(name);
}

#ifdef LINKED
extern "C" void step(const char* text) { run_step(text); }
#endif
