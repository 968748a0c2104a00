#include "gpu/launches/portable_launch.hpp"

#include <fmt/core.h>

#include <cstring>

#include "sim/base/files.hpp"

namespace gridlock::launch_diff {
namespace {

/// No machine has such addresses, and no likely number has such bits.
Placement portable_placement(const sim::CapturedLaunch& launch) {
  constexpr std::uint64_t kFirstBase = 0x7a5e'c391'0000'0000;
  constexpr std::uint64_t kStride = std::uint64_t{1} << 33;
  Placement placement;
  for (const sim::CapturedBuffer& buffer : launch.buffers) {
    // Where a variable lies depends on the module's other variables.
    const std::uint64_t alignment = buffer.variable.empty() ? kKeptAlignment : sizeof(std::uint64_t);
    placement.push_back(kFirstBase + (placement.size() * kStride) + (buffer.base % alignment));
  }
  return placement;
}

sim::CapturedLaunch portable_form(sim::CapturedLaunch launch, bool has_stored_pointers) {
  if (!has_stored_pointers) launch.buffers.resize(launch.direct_buffers);
  const Placement placement = portable_placement(launch);
  const Relocation relocation(launch, placement_of(launch), placement);
  for (std::string& argument : launch.arguments) {
    argument = relocation.applied_to(std::move(argument));
  }
  for (std::size_t index = 0; index < placement.size(); ++index) {
    sim::CapturedBuffer& buffer = launch.buffers[index];
    buffer.base = placement[index];
    if (has_stored_pointers) buffer.bytes = relocation.applied_to(std::move(buffer.bytes), buffer.base);
  }
  return launch;
}

/// PTX ISA, "mul": one that names its rounding is never fused, and `.rn` is the default.
void name_rounding_of_products(std::string& ptx) {
  constexpr std::string_view kProduct = "mul.";
  constexpr std::string_view kBlanks = " \t\r\n";
  for (std::size_t at = ptx.find(kProduct); at != std::string::npos; at = ptx.find(kProduct, at)) {
    const std::string_view mnemonic = std::string_view(ptx).substr(at, ptx.find_first_of(kBlanks, at) - at);
    const auto has = [&](std::string_view part) { return mnemonic.find(part) != std::string_view::npos; };
    const bool starts_word = at != 0 && std::string_view(" \t\r\n{;:").find(ptx[at - 1]) != std::string_view::npos;
    at += kProduct.size();
    if (starts_word && (has(".f") || has(".bf")) && !has(".r")) ptx.insert(at, "rn.");
  }
}

}  // namespace

Relocation::Relocation(const sim::CapturedLaunch& launch, const Placement& from, const Placement& to) {
  for (std::size_t index = 0; index < launch.buffers.size(); ++index) {
    moves_[from.at(index)] = {.bytes = launch.buffers[index].bytes.size(), .to = to.at(index)};
  }
}

std::string Relocation::applied_to(std::string bytes, std::uint64_t base) const {
  sim::for_each_aligned_word(base, bytes.size(), [&](std::size_t offset) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[offset], sizeof word);
    const auto above = moves_.upper_bound(word);
    if (above == moves_.begin()) return;
    const auto& [from, move] = *std::prev(above);
    if (word - from > move.bytes) return;
    word += move.to - from;
    std::memcpy(&bytes[offset], &word, sizeof word);
  });
  return bytes;
}

Placement placement_of(const sim::CapturedLaunch& launch) {
  Placement placement;
  for (const sim::CapturedBuffer& buffer : launch.buffers) {
    placement.push_back(buffer.base);
  }
  return placement;
}

std::vector<sim::CapturedLaunch> portable_forms(const sim::CapturedLaunch& launch) {
  std::vector<sim::CapturedLaunch> forms;
  forms.push_back(portable_form(launch, /*has_stored_pointers=*/true));
  for (std::size_t index = 0; index < launch.direct_buffers; ++index) {
    if (forms.front().buffers[index].bytes == launch.buffers[index].bytes) continue;
    forms.push_back(portable_form(launch, /*has_stored_pointers=*/false));
    break;
  }
  return forms;
}

std::string key_of_launch(const sim::CapturedLaunch& portable) {
  const Launch& shape = portable.shape;
  std::string text = fmt::format("{} {} {};", portable.code_hash, shape.shared_bytes, shape.cooperative);
  for (const Dim3& sides : {shape.grid, shape.block, shape.cluster}) {
    text += fmt::format("{} {} {};", sides.x, sides.y, sides.z);
  }
  for (const std::string& argument : portable.arguments) {
    text += sim::checksum(argument);
  }
  for (const sim::CapturedBuffer& buffer : portable.buffers) {
    text += fmt::format(";{} {} {}", buffer.base, buffer.bytes.size(), sim::checksum(buffer.bytes));
  }
  return sim::checksum(text);
}

std::string portable_ptx(std::string_view ptx) {
  constexpr std::string_view kManaged = ".attribute(.managed)";
  std::string text(ptx.substr(0, ptx.find('\0')));
  name_rounding_of_products(text);
  for (std::size_t at = text.find(kManaged); at != std::string::npos; at = text.find(kManaged, at)) {
    text.erase(at, kManaged.size());
  }
  return text;
}

}  // namespace gridlock::launch_diff
