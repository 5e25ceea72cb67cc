/* Wraps a function of the runtime and one of hiprtc, as a preloaded tracer or quota library does. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

int hipInit(unsigned flags) {
    fputs("traced hipInit\n", stderr);
    return ((int (*)(unsigned))dlsym(RTLD_NEXT, "hipInit"))(flags);
}

int hiprtcVersion(int *major, int *minor) {
    fputs("traced hiprtcVersion\n", stderr);
    return ((int (*)(int *, int *))dlsym(RTLD_NEXT, "hiprtcVersion"))(major, minor);
}
