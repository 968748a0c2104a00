#include "gpu/card/card.hpp"

#include <fmt/core.h>

#include <array>
#include <chrono>
#include <optional>
#include <thread>

namespace gridlock::gpu {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int kFirstCard = 0;
constexpr std::chrono::nanoseconds kTimeAllowed = 2s;

/// A fault ends its context, and a new one takes most of a second, so a kernel that faults is not run on and on.
constexpr unsigned kMostErrors = 3;

int first_device() {
  call_driver("cuInit", 0U);
  int device = 0;
  call_driver("cuDeviceGet", &device, kFirstCard);
  return device;
}

/// A context of our own, so that a fault leaves the program's primary context alone. It frees all that it holds.
class Context {
 public:
  Context() { call_driver("cuCtxCreate_v2", &handle_, 0U, first_device()); }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() {
    if (handle_ != nullptr) destroy_(handle_);
  }

  /// Destroying a context waits for its kernels.
  void abandon() { handle_ = nullptr; }

 private:
  cu::Result (*destroy_)(cu::Handle) = reinterpret_cast<cu::Result (*)(cu::Handle)>(driver_function("cuCtxDestroy_v2"));
  cu::Handle handle_ = nullptr;
};

class LoadedKernel {
 public:
  LoadedKernel(const detail::KernelCall& call, const CardKernel& kernel, const Launch& launch) : call_(call), launch_(launch) {
    cu::Handle module = nullptr;
    const std::string code(kernel.image.code);  // The copy is aligned, as the driver needs.
    call_driver("cuModuleLoadData", &module, static_cast<const void*>(code.data()));
    const cu::Result found = try_driver("cuModuleGetFunction", &function_, module, kernel.name.c_str());
    if (found == cu::kNotFound) throw InputError(fmt::format("the card image has no `extern \"C\"` kernel named `{}`", kernel.name));
    require_success(found, "cuModuleGetFunction");
    call_driver("cuModuleGetFunction", &abort_, module, "gridlock_abort");
    call_driver("cuModuleGetGlobal_v2", &control_, static_cast<std::size_t*>(nullptr), module, "gridlock_control");
    call_driver("cuFuncSetAttribute", function_, cu::kMaxDynamicSharedBytes, static_cast<int>(launch.shared_bytes));
    call_driver("cuStreamCreate", &stream_, cu::kStreamNonBlocking);
    call_driver("cuStreamCreate", &abort_stream_, cu::kStreamNonBlocking);
    for (const detail::BufferHandle& buffer : call.buffers) {
      call_driver("cuMemAlloc_v2", &buffers_.emplace_back(), std::max<std::size_t>(buffer->bytes.size(), 1));
    }
  }

  /// The error, if the run has one. After that this object is of no more use.
  std::optional<std::string> run(std::uint64_t seed) {
    const std::array<std::uint64_t, 3> control{seed, static_cast<std::uint64_t>(kTimeAllowed.count()), 0};
    upload(control_, std::as_bytes(std::span(control)));
    for (std::size_t index = 0; index < buffers_.size(); ++index) {
      upload(buffers_[index], call_.buffers[index]->bytes);
    }
    call_driver("cuCtxSynchronize");
    const Clock::time_point start = Clock::now();
    const cu::Result launched = launch();
    if (launched == cu::kCooperativeLaunchTooLarge) return name_of_result(launched);
    require_success(launched, "launch");
    cu::Result result = wait_until(start + (2 * kTimeAllowed));
    if (result == cu::kNotReady) result = abort_kernel();
    if (result == cu::kSuccess) return std::nullopt;
    return Clock::now() - start >= kTimeAllowed ? "timeout" : name_of_result(result);
  }

  [[nodiscard]] Contents download() const {
    Contents contents;
    for (std::size_t index = 0; index < buffers_.size(); ++index) {
      std::vector<std::byte>& bytes = contents.emplace_back(call_.buffers[index]->bytes.size());
      if (!bytes.empty()) call_driver("cuMemcpyDtoH_v2", static_cast<void*>(bytes.data()), buffers_[index], bytes.size());
    }
    return contents;
  }

 private:
  static void upload(cu::DevicePointer target, std::span<const std::byte> bytes) {
    if (!bytes.empty()) call_driver("cuMemcpyHtoD_v2", target, static_cast<const void*>(bytes.data()), bytes.size());
  }

  static cu::Result launch_plainly(cu::Handle function, const Launch& shape, cu::Handle stream, const void** arguments) {
    return try_driver("cuLaunchKernel", function, shape.grid.x, shape.grid.y, shape.grid.z, shape.block.x, shape.block.y,
                      shape.block.z, shape.shared_bytes, stream, arguments, static_cast<void**>(nullptr));
  }

  cu::Result launch() {
    std::vector<const void*> arguments;
    arguments.reserve(call_.arguments.size());
    for (const detail::Argument& argument : call_.arguments) {
      arguments.push_back(argument.buffer ? static_cast<const void*>(&buffers_[*argument.buffer]) : argument.bytes.data());
    }
    if (!launch_.cooperative) return launch_plainly(function_, launch_, stream_, arguments.data());
    return try_driver("cuLaunchCooperativeKernel", function_, launch_.grid.x, launch_.grid.y, launch_.grid.z, launch_.block.x,
                      launch_.block.y, launch_.block.z, launch_.shared_bytes, stream_, arguments.data());
  }

  [[nodiscard]] cu::Result wait_until(Clock::time_point deadline) const {
    for (;; std::this_thread::sleep_for(20us)) {
      const cu::Result result = try_driver("cuStreamQuery", stream_);
      if (result != cu::kNotReady || Clock::now() > deadline) return result;
    }
  }

  // A kernel's own waits trap when its time is up. This is for the ones that cannot, such as a block barrier.
  cu::Result abort_kernel() {
    launch_plainly(abort_, {}, abort_stream_, nullptr);
    const cu::Result result = wait_until(Clock::now() + (2 * kTimeAllowed));
    if (result != cu::kNotReady) return result;
    context_.abandon();
    throw CardError("the kernel is past its time and could not be stopped; it will end with this process");
  }

  const detail::KernelCall& call_;
  const Launch& launch_;
  Context context_;
  cu::Handle function_ = nullptr;
  cu::Handle abort_ = nullptr;
  cu::Handle stream_ = nullptr;
  cu::Handle abort_stream_ = nullptr;
  cu::DevicePointer control_ = 0;
  std::vector<cu::DevicePointer> buffers_;
};

}  // namespace

CardIdentity identify_card() {
  const int device = first_device();
  std::array<char, 256> name{};
  int major = 0;
  int minor = 0;
  int version = 0;
  call_driver("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
  call_driver("cuDeviceGetAttribute", &major, cu::kComputeCapabilityMajor, device);
  call_driver("cuDeviceGetAttribute", &minor, cu::kComputeCapabilityMinor, device);
  call_driver("cuDriverGetVersion", &version);
  if (major < 8) throw CardError(fmt::format("the {} is sm_{}{}, and gridlock needs sm_80 or later", name.data(), major, minor));
  return {.name = name.data(),
          .driver = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10),
          .compute_capability = static_cast<unsigned>((10 * major) + minor)};
}

CardResults run_on_card(const detail::KernelCall& call, const CardKernel& kernel, const Launch& launch, unsigned runs,
                        std::uint64_t seed) {
  CardResults results;
  std::optional<LoadedKernel> loaded;
  unsigned errors = 0;
  for (unsigned run = 0; run < runs && errors < kMostErrors; ++run) {
    if (!loaded) loaded.emplace(call, kernel, launch);
    if (const std::optional<std::string> error = loaded->run((seed * runs) + run)) {
      ++results.errors[*error];
      ++errors;
      loaded.reset();
    } else {
      ++results.outcomes[loaded->download()];
    }
  }
  return results;
}

}  // namespace gridlock::gpu
