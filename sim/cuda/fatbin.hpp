// Finds the PTX in the containers that nvcc makes of device code.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gridlock::sim::cuda {

struct DeviceCode {
  std::string ptx{};  ///< Of one unit, or of several that are joined.
  std::string ptxas_options{};
  bool lacks_units = false;  ///< A unit that is linked in has no PTX for the device.
  std::string file{};        ///< That holds exactly this PTX, if one does, so that reports can quote it.
};

// Each gives the PTX for the newest architecture that the device can run, and throws InputError for damage.

/// `image` is PTX, a fatbin, a cubin, or what nvcc's start-up code registers. Empty if it has no such PTX.
std::optional<DeviceCode> code_in_image(const void* image, unsigned compute_capability);

/// The same for an image whose size is known.
std::optional<DeviceCode> code_in_bytes(std::string_view image, unsigned compute_capability);

/// Of every fatbin in an object file or an archive of them.
std::optional<DeviceCode> code_in_host_file(std::string_view file, unsigned compute_capability);

/// An image that is plain PTX, and that gives `code` back.
std::string image_of(const DeviceCode& code);

/// Throws the InputError that says how to compile `what` so that it has PTX.
[[noreturn]] void refuse_code_without_ptx(std::string_view what, unsigned compute_capability,
                                          std::string_view other_ways = {});

}  // namespace gridlock::sim::cuda
