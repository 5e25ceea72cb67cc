#include <roctracer/roctx.h>

/* The header has these three as macros with a parameter, which bindgen drops. */
#undef roctxMark
#undef roctxRangePush
#undef roctxRangeStart
#define roctxMark roctxMarkA
#define roctxRangePush roctxRangePushA
#define roctxRangeStart roctxRangeStartA
