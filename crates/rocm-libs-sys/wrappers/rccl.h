#include <rccl/rccl.h>
