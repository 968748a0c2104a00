// Marks a function whose loops over a warp's lanes are compiled twice, so that one binary runs anywhere.
#pragma once

#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#define GRIDLOCK_VECTOR_LOOPS [[gnu::target_clones("arch=x86-64-v3", "default")]]
#else
#define GRIDLOCK_VECTOR_LOOPS
#endif
