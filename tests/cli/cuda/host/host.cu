// These are compiled together, since each run of nvcc takes seconds.
#include "accesses.cuh"
#include "check_main.cuh"
#include "flags.cuh"
#include "threads.cuh"
