// HIP's atomics that take an order and a scope, on nvcc's own. CUDA has no scope of a warp, so that is the block's.
#pragma once

#define __HIP_MEMORY_SCOPE_SINGLETHREAD __NV_THREAD_SCOPE_THREAD
#define __HIP_MEMORY_SCOPE_WAVEFRONT __NV_THREAD_SCOPE_BLOCK
#define __HIP_MEMORY_SCOPE_WORKGROUP __NV_THREAD_SCOPE_BLOCK
#define __HIP_MEMORY_SCOPE_AGENT __NV_THREAD_SCOPE_DEVICE
#define __HIP_MEMORY_SCOPE_SYSTEM __NV_THREAD_SCOPE_SYSTEM

// These need CUDA 12.8. They number the orders as __ATOMIC_RELAXED and the rest do.
#define __hip_atomic_load __nv_atomic_load_n
#define __hip_atomic_store __nv_atomic_store_n
#define __hip_atomic_exchange __nv_atomic_exchange_n
#define __hip_atomic_fetch_add __nv_atomic_fetch_add
#define __hip_atomic_fetch_sub __nv_atomic_fetch_sub
#define __hip_atomic_fetch_and __nv_atomic_fetch_and
#define __hip_atomic_fetch_or __nv_atomic_fetch_or
#define __hip_atomic_fetch_xor __nv_atomic_fetch_xor
#define __hip_atomic_fetch_min __nv_atomic_fetch_min
#define __hip_atomic_fetch_max __nv_atomic_fetch_max
#define __hip_atomic_compare_exchange_strong(object, expected, desired, ...) \
  __nv_atomic_compare_exchange_n(object, expected, desired, false, __VA_ARGS__)
#define __hip_atomic_compare_exchange_weak(object, expected, desired, ...) \
  __nv_atomic_compare_exchange_n(object, expected, desired, true, __VA_ARGS__)
