/* Preloaded in place of HIP's launch, which takes microseconds, so that only a wrapper's own time is left. */
int hipModuleLaunchKernel(void) { return 0; }
