/* config.h says how one packager built MIOpen, which is no part of the API. */
#define GUARD_CONFIG_H_IN
#define MIOPEN_BACKEND_HIP 1

#define MIOPEN_BETA_API 1
#include <miopen/miopen.h>
#include <miopen/version.h>
