// Copies and fills: what they follow, and how long the host waits. CUDA Runtime API, "API synchronization behavior".
#pragma once

#include <driver_types.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "sim/cuda/places.hpp"
#include "sim/cuda/task.hpp"

namespace gridlock::sim::cuda {

/// Where a copy or fill is queued, and whether its function's name ends in Async.
struct Turn {
  cudaStream_t stream = nullptr;
  bool is_async = false;
};

void copy(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind, Turn turn);
void copy_2d(Place target, Place source, std::size_t width, std::size_t height, cudaMemcpyKind kind, Turn turn);
void copy_3d(const cudaMemcpy3DParms& parameters, Turn turn);

/// A range of a `__device__` or `__constant__` variable.
struct SymbolRange {
  const void* symbol = nullptr;
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

void copy_to_symbol(SymbolRange target, const void* source, cudaMemcpyKind kind, Turn turn);
void copy_from_symbol(void* target, SymbolRange source, cudaMemcpyKind kind, Turn turn);

void fill(Place target, int value, cudaExtent extent, Turn turn);

/// The same for elements of 1, 2 or 4 bytes. The extent's width is still in bytes.
void fill_elements(Place target, std::uint32_t value, unsigned element_bytes, cudaExtent extent, Turn turn);

/// Fails the call, as a copy would, unless a library's kernel could use these bytes. `verb` is "reads" or "writes".
void require_usable_by_device(const void* start, std::uint64_t bytes, std::string_view verb);

void copy_to_peer(const cudaMemcpy3DPeerParms& parameters, Turn turn);

/// One copy of a batch.
struct BatchedCopy {
  Place target{};
  Place source{};
  cudaExtent extent{};
  bool reads_during_call = false;
};

/// The copies follow the stream's earlier work, but not one another.
void copy_batch(std::span<const BatchedCopy> copies, cudaStream_t stream);

// The tasks of a graph's nodes.
Task copy_task(const cudaMemcpy3DParms& parameters);
Task fill_task(const cudaMemsetParams& parameters);

// A copy in one dimension, as one in three.
cudaMemcpy3DParms linear_copy(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind);
cudaMemcpy3DParms linear_copy(SymbolRange target, const void* source, cudaMemcpyKind kind);
cudaMemcpy3DParms linear_copy(void* target, SymbolRange source, cudaMemcpyKind kind);

}  // namespace gridlock::sim::cuda
