/* The functions that the crate's safe helpers name and hip.c lacks. A linker for Windows wants them
   before it drops unused code, and AMD's import libraries have them all. They are never called. */
#define FUNCTION(name) \
    int name(void) { return -1; }

#ifdef RUNTIME
FUNCTION(hipGetLastError)
#endif

#ifdef HIPRTC
FUNCTION(hiprtcAddNameExpression)
FUNCTION(hiprtcCompileProgram)
FUNCTION(hiprtcCreateProgram)
FUNCTION(hiprtcDestroyProgram)
FUNCTION(hiprtcGetCode)
FUNCTION(hiprtcGetCodeSize)
FUNCTION(hiprtcGetLoweredName)
FUNCTION(hiprtcGetProgramLog)
FUNCTION(hiprtcGetProgramLogSize)
#endif
