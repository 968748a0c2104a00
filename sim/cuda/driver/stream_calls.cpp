// The driver's calls whose meaning depends on which stream is the default. It is compiled twice, as the runtime's is.
#include <cuda.h>
