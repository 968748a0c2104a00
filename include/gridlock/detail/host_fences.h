/* gridlock has the host compiler include this, beside -fno-inline-atomics. That flag turns atomics into calls, which
   the runtime follows. These built-in functions would stay inline, so they become calls here. */
#pragma once

#ifndef __ASSEMBLER__

#ifdef __cplusplus
extern "C"
#endif
    __attribute__((weak, visibility("default"))) void gridlock_host_fence(int order);

/* It is kept even if unused: its symbol tells the runtime that this file's atomics can be seen. */
__attribute__((used)) static __inline__ void gridlock_thread_fence(int order) {
  if (gridlock_host_fence) gridlock_host_fence(order);
  __sync_synchronize();
}

#ifndef __CUDA_ARCH__
#define __atomic_thread_fence(order) gridlock_thread_fence(order)
#define __atomic_test_and_set(flag, order) (__atomic_exchange_n((volatile unsigned char*)(flag), 1, order) != 0)
#define __atomic_clear(flag, order) __atomic_store_n((volatile unsigned char*)(flag), 0, order)
#define __sync_synchronize() gridlock_thread_fence(__ATOMIC_SEQ_CST)
#define __sync_fetch_and_add(word, value) __atomic_fetch_add(word, value, __ATOMIC_SEQ_CST)
#define __sync_fetch_and_sub(word, value) __atomic_fetch_sub(word, value, __ATOMIC_SEQ_CST)
#define __sync_add_and_fetch(word, value) __atomic_add_fetch(word, value, __ATOMIC_SEQ_CST)
#define __sync_sub_and_fetch(word, value) __atomic_sub_fetch(word, value, __ATOMIC_SEQ_CST)
#define __sync_lock_test_and_set(word, value) __atomic_exchange_n(word, value, __ATOMIC_ACQUIRE)
#define __sync_lock_release(word) __atomic_store_n(word, 0, __ATOMIC_RELEASE)
#endif

#endif
