// A compiled kernel, and one launch of it.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "model/tensor_map.hpp"
#include "sim/device/code_store.hpp"
#include "sim/targets/tensors/uses.hpp"

namespace gridlock::sim::tensors {

struct KernelFiles {
  std::string ptx{};
  std::string cubin{};
  std::string cuobjdump{};
};

class CompiledKernel {
 public:
  /// Throws InputError if the PTX cannot be read.
  CompiledKernel(std::string its_name, const KernelFiles& its_files);
  CompiledKernel(std::string its_name, KernelFiles its_files, std::string its_ptx);

  /// The same, but each thread ends where it would wait for the kernel before it.
  [[nodiscard]] std::shared_ptr<const CompiledKernel> up_to_its_wait() const;

  /// For each thread, as cuobjdump reads it from the cubin. Empty if it cannot. Any thread may ask.
  [[nodiscard]] std::optional<unsigned> registers() const;

  /// A store for one run, in which earlier runs may have decoded the kernel. It comes back when it is released.
  [[nodiscard]] std::shared_ptr<CodeStore> borrow_code() const;

  const std::string name;
  const KernelFiles files;
  const std::string ptx;

 private:
  mutable std::once_flag asked_;
  mutable std::optional<unsigned> registers_;
  mutable std::mutex idle_mutex_;
  mutable std::vector<std::unique_ptr<CodeStore>> idle_code_;
};

struct Parameter {
  std::vector<std::byte> bytes{};

  // Of what it points to, for reports.
  std::string name{};
  detail::Element element{};
};

struct KernelLaunch {
  std::shared_ptr<const CompiledKernel> kernel{};
  Launch shape{};
  std::vector<Parameter> parameters{};
  StreamId stream = 0;
  bool is_dependent = false;  ///< It may start before the kernel in front of it ends.
  CallStack lines{};
};

/// Lengths and strides count elements, and the outermost comes first. `type` and `swizzle` are numbered as in PTX.
struct TensorDescriptor {
  Pointer address = 0;
  unsigned type = 0;
  std::vector<std::uint64_t> lengths{};
  std::vector<std::uint64_t> strides{};
  std::vector<std::uint32_t> box{};
  unsigned swizzle = 0;
  bool fills_with_nan = false;
};

/// Throws InputError for one that the driver would refuse.
model::TensorMapBytes tensor_map_of(const TensorDescriptor& descriptor);

}  // namespace gridlock::sim::tensors
