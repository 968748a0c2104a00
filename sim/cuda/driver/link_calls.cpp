// The driver's linker. Its output is the PTX of its inputs, which are linked when that is loaded.
#include <list>
#include <string>
#include <vector>

#include "sim/cuda/driver/front.hpp"
#include "sim/cuda/driver/modules.hpp"
#include "sim/cuda/process.hpp"
#include "sim/ptx/linking/linker.hpp"

using namespace gridlock::sim::cuda;

namespace {

struct Link {
  std::vector<std::string> units{};
  DeviceCode code{};
  std::string image{};
  bool is_destroyed = false;
};

std::list<Link>& links() {
  static std::list<Link> the_links;
  return the_links;
}

Link& link_at(CUlinkState handle) {
  for (Link& link : links()) {
    if (&link == static_cast<void*>(handle) && !link.is_destroyed) return link;
  }
  fail(cudaErrorInvalidResourceHandle);
}

void add_input(Link& link, std::uint32_t type, std::string_view bytes, const JitOptions& options) {
  require(type < CU_JIT_NUM_INPUT_TYPES && !bytes.empty());
  if (type == CU_JIT_INPUT_NVVM) device().refuse("linking NVVM IR");
  apply_jit_options(options, link.code);
  const unsigned capability = device().limits().compute_capability;
  if (type != CU_JIT_INPUT_OBJECT && type != CU_JIT_INPUT_LIBRARY) {
    link.units.push_back(require_ptx(code_in_bytes(bytes, capability)).ptx);
  } else if (std::optional<DeviceCode> code = code_in_host_file(bytes, capability)) {
    link.units.push_back(std::move(code->ptx));
  }
}

}  // namespace

extern "C" {

CUresult cuLinkCreate(unsigned count, CUjit_option* options, void** values, CUlinkState* state) {
  return serve_driver(__func__, Needs::context, [&] {
    Link link;
    apply_jit_options({count, options, values}, link.code);
    at(state) = reinterpret_cast<CUlinkState>(&links().emplace_front(std::move(link)));
  });
}

CUresult cuLinkAddData(CUlinkState state, CUjitInputType type, void* data, size_t bytes, const char* /*name*/,
                       unsigned count, CUjit_option* options, void** values) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    require(data != nullptr);
    add_input(link_at(state), number_of(type), {static_cast<const char*>(data), bytes}, {count, options, values});
  });
}

CUresult cuLinkAddFile(CUlinkState state, CUjitInputType type, const char* path, unsigned count, CUjit_option* options,
                       void** values) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    add_input(link_at(state), number_of(type), read_image_file(path), {count, options, values});
  });
}

CUresult cuLinkComplete(CUlinkState state, void** image, size_t* bytes) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    Link& link = link_at(state);
    link.code.ptx = gridlock::ptx::join_units(link.units);
    link.image = image_of(require_ptx(link.units.empty() ? std::nullopt : std::optional(link.code)));
    at(image) = link.image.data();
    if (bytes != nullptr) *bytes = link.image.size() + 1;
  });
}

CUresult cuLinkDestroy(CUlinkState state) {
  return serve_driver(__func__, Needs::initialisation, [&] { link_at(state) = {.is_destroyed = true}; });
}

}  // extern "C"
