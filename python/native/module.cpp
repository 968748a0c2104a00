// gridlock._native: converts Python's values, and calls the C++. gridlock/_native.pyi lists what it offers.
#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <dlfcn.h>

#include <bit>

#include "python/native/session.hpp"
#include "sim/report/text.hpp"

namespace gridlock::python {
namespace {

namespace nb = nanobind;
using namespace sim::tensors;
using Lines = std::vector<std::pair<std::string, unsigned>>;
using Numbers = std::vector<std::uint64_t>;

/// It is never destroyed, since Python may free storages while it shuts down.
TensorDevice& the_device() {
  static auto* const device = new TensorDevice;
  return *device;
}

sim::CallStack stack_of(const Lines& lines) {
  sim::CallStack stack;
  for (const auto& [file, line] : lines) {
    stack.push_back({file, line});
  }
  return stack;
}

/// Python's only reference to a storage.
struct StorageHandle {
  std::shared_ptr<Storage> storage;
};

void bind_reports(nb::module_& module) {
  nb::class_<Finding>(module, "Finding")
      .def_prop_ro("kind", [](const Finding& finding) { return to_string(finding.kind); })
      .def_ro("code", &Finding::code)
      .def_ro("message", &Finding::message)
      .def_ro("fix", &Finding::fix)
      .def_ro("kernel", &Finding::kernel)
      .def_ro("fingerprint", &Finding::fingerprint)
      .def_prop_ro("locations", [](const Finding& finding) {
        Lines lines;
        for (const Location& location : finding.locations) {
          lines.emplace_back(location.file, location.line);
        }
        return lines;
      });
  nb::class_<Report>(module, "Report")
      .def_prop_ro("verdict", [](const Report& report) { return to_string(report.verdict); })
      .def_ro("proved", &Report::proved)
      .def_ro("schedules", &Report::schedules)
      .def_ro("findings", &Report::findings)
      .def_ro("warnings", &Report::warnings)
      .def_ro("inconclusive_reason", &Report::inconclusive_reason)
      .def("to_json", [](const Report& report) { return to_json(report); })
      .def("to_html", [](const Report& report) { return to_html(report); });
}

void bind_limits(nb::module_& module) {
  using Limits = model::DeviceLimits;
  nb::class_<Limits>(module, "DeviceLimits")
      .def_ro("name", &Limits::name)
      .def_ro("compute_capability", &Limits::compute_capability)
      .def_ro("multiprocessors", &Limits::multiprocessors)
      .def_ro("warps_per_multiprocessor", &Limits::warps_per_multiprocessor)
      .def_prop_ro("shared_bytes_per_block", &Limits::shared_bytes_per_block)
      .def_prop_ro("shared_bytes_per_multiprocessor", &Limits::shared_bytes_per_multiprocessor)
      .def_prop_ro("registers_per_multiprocessor", [](const Limits&) { return model::kRegistersPerMultiprocessor; })
      .def_prop_ro("board_name", [](const Limits& limits) { return limits.board.name; })
      .def_prop_ro("memory_bytes", [](const Limits& limits) { return limits.board.memory_bytes; })
      .def_prop_ro("l2_bytes", [](const Limits& limits) { return limits.board.l2_bytes; })
      .def_prop_ro("clock_khz", [](const Limits& limits) { return limits.board.clock_khz; })
      .def_prop_ro("memory_clock_khz", [](const Limits& limits) { return limits.board.memory_clock_khz; })
      .def_prop_ro("bus_bits", [](const Limits& limits) { return limits.board.bus_bits; });
}

void bind_streams(nb::module_& module) {
  module.def("record", [](StreamId stream) { return the_device().order.record(stream); });
  module.def("wait", [](StreamId stream, const Moment& moment) { the_device().order.wait(stream, moment); });
  module.def("wait_on_host", [](const Moment& moment) { the_device().order.wait_on_host(moment); });
  module.def("wait_on_host_for_all", [] { the_device().wait_on_host_for_all(); });
  module.def("milliseconds", [] { return the_device().milliseconds(); });
}

void bind_storages(nb::module_& module) {
  const auto make = [](StorageHandle* handle, std::uintptr_t host_address, std::size_t bytes, StreamId stream,
                       bool is_pinned, std::string maker, const Lines& lines) {
    new (handle) StorageHandle{the_device().storages.add({.bytes = {std::bit_cast<std::byte*>(host_address), bytes},
                                                          .made_by = {std::move(maker), stack_of(lines)},
                                                          .stream = stream,
                                                          .is_pinned = is_pinned})};
  };
  nb::class_<StorageHandle>(module, "Storage")
      .def("__init__", make)
      .def_prop_ro("is_pinned", [](const StorageHandle& handle) { return handle.storage->is_pinned; })
      .def("lies_at",
           [](const StorageHandle& handle, std::uintptr_t host_address, std::size_t bytes) {
             return handle.storage->bytes.data() == std::bit_cast<std::byte*>(host_address) &&
                    handle.storage->bytes.size() == bytes;
           })
      .def("address", [](const StorageHandle& handle) { return the_device().storages.address_of(handle.storage); })
      .def("leave_unwritten", [](const StorageHandle& handle) { handle.storage->leave_unwritten(); })
      .def("record_stream",
           [](const StorageHandle& handle, StreamId stream) { handle.storage->recorded_streams.insert(stream); });
  module.def("is_device_address", [](sim::Pointer pointer) { return Storages::is_of_device(pointer); });
}

void bind_kernels(nb::module_& module) {
  nb::class_<CompiledKernel>(module, "Kernel")
      .def("__init__",
           [](CompiledKernel* kernel, std::string name, std::string ptx, std::string cubin, std::string cuobjdump) {
             new (kernel) CompiledKernel(std::move(name), {std::move(ptx), std::move(cubin), std::move(cuobjdump)});
           })
      .def("registers", &CompiledKernel::registers);
  module.def("tensor_map", [](sim::Pointer address, unsigned type, Numbers lengths, Numbers strides,
                              std::vector<std::uint32_t> box, unsigned swizzle, bool fills_with_nan) {
    const model::TensorMapBytes bytes =
        tensor_map_of({address, type, std::move(lengths), std::move(strides), std::move(box), swizzle, fills_with_nan});
    return nb::bytes(bytes.data(), bytes.size());
  });
}

/// Its bytes and its name, and then the size and the kind of the elements that it points to.
using GivenParameter = std::tuple<nb::bytes, std::string, std::size_t, std::uint8_t>;

/// As Layout, between the storage and whether it is written.
using GivenOperand = std::tuple<StorageHandle*, std::uint64_t, std::uint64_t, Numbers, Numbers, bool>;

std::optional<Report> launch(Session& session, std::shared_ptr<CompiledKernel> kernel,
                             std::tuple<unsigned, unsigned, unsigned> grid, unsigned threads, unsigned cluster,
                             unsigned shared_bytes, bool is_cooperative, bool is_dependent, StreamId stream,
                             const std::vector<GivenParameter>& parameters, const Lines& lines) {
  KernelLaunch made{.kernel = std::move(kernel),
                    .shape = {.grid = std::make_from_tuple<Dim3>(grid),
                              .block = {threads},
                              .shared_bytes = shared_bytes,
                              .cooperative = is_cooperative,
                              .cluster = {cluster}},
                    .stream = stream,
                    .is_dependent = is_dependent,
                    .lines = stack_of(lines)};
  for (const auto& [bytes, name, element_bytes, element_kind] : parameters) {
    const auto* const first = static_cast<const std::byte*>(bytes.data());
    made.parameters.push_back({.bytes = {first, first + bytes.size()},
                               .name = name,
                               .element = {element_bytes, static_cast<detail::Element::Kind>(element_kind)}});
  }
  std::optional<Report> report = session.launch(the_device(), made);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return report;
}

std::optional<Report> operate(Session& session, std::string name, const Lines& lines, std::optional<StreamId> stream,
                              const std::vector<GivenOperand>& given) {
  std::vector<Operand> operands;
  operands.reserve(given.size());
  for (const auto& [handle, offset, element_bytes, lengths, strides, is_write] : given) {
    operands.push_back({handle->storage, {offset, element_bytes, lengths, strides}, is_write});
  }
  return session.operate(the_device(), {std::move(name), stack_of(lines)}, stream, operands);
}

void bind_session(nb::module_& module) {
  const auto make = [](Session* session, const std::vector<std::string>& words, std::string name,
                       const model::DeviceLimits* device, bool draws) {
    new (session) Session(words, std::move(name), device != nullptr ? device->device : Options().device, draws);
    session->watch_for_interruption([] { return PyErr_CheckSignals() != 0; });
  };
  nb::class_<Session>(module, "Session")
      .def("__init__", make, nb::arg("words"), nb::arg("name"), nb::arg("device").none(), nb::arg("draws"))
      .def_prop_ro("device", [](const Session& session) { return model::limits_of(session.options().device); })
      .def_prop_ro("launches", &Session::launches)
      .def_prop_ro("has_checked_a_launch", &Session::has_checked_a_launch)
      .def_prop_ro("writes_files", &Session::writes_files)
      .def("launch", launch)
      .def("operate", operate, nb::arg("name"), nb::arg("lines"), nb::arg("stream").none(), nb::arg("operands"))
      .def("add_doubt", &Session::add_doubt)
      .def("count_launches", &Session::count_launches)
      .def("finish", &Session::finish)
      .def("text_of", &Session::text_of)
      .def("summary_of", &Session::summary_of);
  module.def("offered_options", [] {
    std::vector<std::tuple<std::string, std::string, std::string>> options;
    for (const cli::OptionSyntax& option : offered_options()) {
      options.emplace_back(option.names.back(), option.value, option.help);
    }
    return options;
  });
}

struct DriverCheck {
  sim::EmbeddedCheck* check = nullptr;
};

// Another thread may hold the runtime's lock while it waits for a host function that needs Python's.
template <std::optional<sim::Stretch> (sim::EmbeddedCheck::*kEnd)()>
std::optional<Report> add_stretch(const DriverCheck& driver, Session& session) {
  return session.add_stretch([&] {
    const nb::gil_scoped_release released;
    return (driver.check->*kEnd)();
  }());
}

void bind_driver(nb::module_& module) {
  using Released = nb::call_guard<nb::gil_scoped_release>;
  const auto make = [](DriverCheck* driver, const std::string& runtime) {
    void* const library = dlopen(runtime.c_str(), RTLD_NOW);
    void* const function = library != nullptr ? dlsym(library, sim::kEmbeddedCheckSymbol) : nullptr;
    if (function == nullptr) throw InputError(dlerror());  // NOLINT(concurrency-mt-unsafe)
    new (driver) DriverCheck{reinterpret_cast<sim::EmbeddedCheck* (*)()>(function)()};
  };
  const auto use = [](const DriverCheck& driver, const Session& session) {
    driver.check->use(session.options_for_driver());
  };
  const auto begin = [](const DriverCheck& driver, const Lines& lines) { driver.check->begin_call(stack_of(lines)); };
  nb::class_<DriverCheck>(module, "DriverCheck")
      .def("__init__", make)
      .def("use", use, Released())
      .def("begin_call", begin, Released())
      .def("end_call", add_stretch<&sim::EmbeddedCheck::end_call>)
      .def("end_stretch", add_stretch<&sim::EmbeddedCheck::end_stretch>);
}

}  // namespace
}  // namespace gridlock::python

NB_MODULE(_native, module) {
  // Tensors and kernels in a module's variables outlive this one.
  nanobind::set_leak_warnings(false);
  module.attr("version") = GRIDLOCK_VERSION;
  const nanobind::exception<gridlock::InputError> input_error(module, "InputError", PyExc_RuntimeError);
  gridlock::python::bind_reports(module);
  gridlock::python::bind_limits(module);
  gridlock::python::bind_streams(module);
  gridlock::python::bind_storages(module);
  gridlock::python::bind_kernels(module);
  gridlock::python::bind_session(module);
  gridlock::python::bind_driver(module);
}
