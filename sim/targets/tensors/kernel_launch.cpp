#include "sim/targets/tensors/kernel_launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>

#include "sim/base/files.hpp"
#include "sim/os/process.hpp"

namespace gridlock::sim::tensors {
namespace {

/// From "Function NAME:\n  REG:32 STACK:0".
std::optional<unsigned> registers_in(std::string_view usage, const std::string& kernel) {
  constexpr std::string_view kLabel = "REG:";
  const std::size_t label = usage.find(kLabel, usage.find(fmt::format("Function {}:", kernel)));
  if (label == std::string_view::npos) return std::nullopt;
  unsigned count = 0;
  const bool is_number = std::from_chars(usage.begin() + label + kLabel.size(), usage.end(), count).ec == std::errc{};
  return is_number ? std::optional(count) : std::nullopt;
}

}  // namespace

CompiledKernel::CompiledKernel(std::string its_name, const KernelFiles& its_files)
    : CompiledKernel(std::move(its_name), its_files, read_text_file(its_files.ptx, kMaxFileBytes)) {}

CompiledKernel::CompiledKernel(std::string its_name, KernelFiles its_files, std::string its_ptx)
    : name(std::move(its_name)), files(std::move(its_files)), ptx(std::move(its_ptx)) {}

std::shared_ptr<const CompiledKernel> CompiledKernel::up_to_its_wait() const {
  return std::make_shared<CompiledKernel>(name, files, boost::replace_all_copy(ptx, "griddepcontrol.wait", "exit"));
}

std::optional<unsigned> CompiledKernel::registers() const {
  std::call_once(asked_, [this] {
    try {
      const Process dump{.command = {files.cuobjdump, "--dump-resource-usage", files.cubin},
                         .time_limit = std::chrono::minutes(1)};
      const ProcessResult result = run_process(dump);
      registers_ = registers_in(result.output.text + result.errors.text, name);
    } catch (const InputError&) {
      registers_.reset();
    }
  });
  return registers_;
}

std::shared_ptr<CodeStore> CompiledKernel::borrow_code() const {
  const auto give_back = [this](CodeStore* code) {
    const std::scoped_lock lock(idle_mutex_);
    idle_code_.emplace_back(code);
  };
  const std::scoped_lock lock(idle_mutex_);
  if (idle_code_.empty()) idle_code_.push_back(std::make_unique<CodeStore>());
  CodeStore* const code = idle_code_.back().release();
  idle_code_.pop_back();
  return {code, give_back};
}

model::TensorMapBytes tensor_map_of(const TensorDescriptor& descriptor) {
  const std::size_t rank = descriptor.lengths.size();
  if (rank == 0 || rank > model::kMaxTensorRank || descriptor.strides.size() != rank || descriptor.box.size() != rank)
    throw InputError("a tensor descriptor needs 1 to 5 lengths, and a stride and a block length for each");
  if (descriptor.type >= model::kTensorTypes.size())
    throw InputError("tensor descriptors of types narrower than a byte are not supported");
  model::TensorMap map{.address = descriptor.address,
                       .type = static_cast<model::TensorType>(descriptor.type),
                       .rank = static_cast<std::uint32_t>(rank),
                       .swizzle = descriptor.swizzle,
                       .fill = descriptor.fills_with_nan ? 1U : 0U};
  std::ranges::reverse_copy(descriptor.lengths, map.sizes.begin());
  std::ranges::reverse_copy(descriptor.box, map.box.begin());
  for (std::size_t axis = 1; axis < rank; ++axis) {
    map.strides.at(axis - 1) = descriptor.strides[rank - 1 - axis] * map.element_bytes();
  }
  if (const std::optional<std::string> rule = broken_rule(map))
    throw InputError("the tensor descriptor is invalid: " + *rule);
  return encode_tensor_map(map);
}

}  // namespace gridlock::sim::tensors
