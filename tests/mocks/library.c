/* A library of ROCm that needs the runtime, or with -DNEEDS=function another library. */
#ifndef NEEDS
#define NEEDS hipInit
#endif

int NEEDS(unsigned);

int NAME(unsigned flags) { return NEEDS(flags); }
