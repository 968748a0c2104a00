// These are compiled together, since each run of nvcc takes seconds.
#include "check_main.cuh"
#include "devices.cuh"
#include "graph_answers.cuh"
#include "orders.cuh"
#include "pool_answers.cuh"
