#include "sim/cuda/fatbin.hpp"

#include <fatbinary_section.h>
#include <fmt/core.h>
#include <lz4.h>
#include <zstd.h>

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "gridlock/vocabulary.hpp"
#include "sim/ptx/linking/device_runtime.hpp"
#include "sim/ptx/linking/linker.hpp"
#include "sim/ptx/syntax/limits.hpp"

namespace gridlock::sim::cuda {
namespace {

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t entries_bytes;
};

struct EntryHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_bytes;
  std::uint64_t payload_bytes;
  std::uint32_t compressed_bytes;
  std::uint32_t options_offset;
  std::uint32_t ptx_version;
  std::uint32_t architecture;
  std::uint32_t name_offset;
  std::uint32_t name_bytes;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t expanded_bytes;
};

constexpr std::uint32_t kFatbinMagic = 0xba55ed50;
constexpr std::uint16_t kPtxEntry = 1;
constexpr std::uint64_t kCompressedByLz4 = 0x2000;
constexpr std::uint64_t kCompressedByZstd = 0x8000;
constexpr std::uint64_t kArchitectureSpecific = 0x100000;
constexpr std::string_view kBeforeOptions = "\n// gridlock: the options of ptxas are ";

void require_intact(bool is_intact) {
  if (!is_intact) throw InputError("the program's device code is damaged, or in a format that gridlock does not know");
}

template <class Header>
Header header_at(std::string_view bytes) {
  require_intact(bytes.size() >= sizeof(Header));
  Header header{};
  bytes.copy(reinterpret_cast<char*>(&header), sizeof header);
  return header;
}

/// It stops at the first byte that differs, so it never reads past the end of a short text.
bool starts_with_magic(const void* image, std::uint32_t magic) {
  return std::strncmp(static_cast<const char*>(image), reinterpret_cast<const char*>(&magic), sizeof magic) == 0;
}

/// The program gives no size with a fatbin in its memory, so the header's is trusted.
std::string_view whole_fatbin(const void* start) {
  const auto header = header_at<FatbinHeader>({static_cast<const char*>(start), sizeof(FatbinHeader)});
  require_intact(header.magic == kFatbinMagic && header.entries_bytes <= ~std::uint32_t{0});
  return {static_cast<const char*>(start), header.header_bytes + header.entries_bytes};
}

/// 0 if the device cannot run the entry. compute_90a comes before compute_90.
unsigned preference_for(const EntryHeader& entry, unsigned compute_capability) {
  const bool is_specific = (entry.flags & kArchitectureSpecific) != 0;
  const bool runs = is_specific ? entry.architecture == compute_capability : entry.architecture <= compute_capability;
  if (entry.kind != kPtxEntry || !runs) return 0;
  return (2 * entry.architecture) + (is_specific ? 1 : 0);
}

std::string ptxas_options_in(std::string_view header) {
  struct Extent {
    std::uint32_t offset;
    std::uint32_t bytes;
  };
  const std::uint32_t at = header_at<EntryHeader>(header).options_offset;
  if (at == 0) return {};
  require_intact(at <= header.size());
  const auto options = header_at<Extent>(header.substr(at));
  require_intact(options.offset <= header.size());
  return std::string(header.substr(options.offset, options.bytes));
}

std::string expanded(const EntryHeader& entry, std::string_view payload) {
  if ((entry.flags & (kCompressedByLz4 | kCompressedByZstd)) == 0) return std::string(payload);
  require_intact(entry.compressed_bytes <= payload.size() && entry.compressed_bytes <= LZ4_MAX_INPUT_SIZE);
  if (entry.expanded_bytes > ptx::kMaxTextBytes) {
    throw InputError(fmt::format("a source file's PTX is over the limit of {} MiB", ptx::kMaxTextBytes >> 20));
  }
  std::string text(entry.expanded_bytes, '\0');
  const std::span<const char> packed = std::span(payload).first(entry.compressed_bytes);
  const std::size_t bytes =
      (entry.flags & kCompressedByZstd) != 0
          ? ZSTD_decompress(text.data(), text.size(), packed.data(), packed.size())
          : static_cast<std::size_t>(LZ4_decompress_safe(packed.data(), text.data(), static_cast<int>(packed.size()),
                                                         static_cast<int>(text.size())));
  require_intact(bytes == text.size());
  return text;
}

std::optional<DeviceCode> code_in_fatbin(std::string_view fatbin, unsigned compute_capability) {
  const auto header = header_at<FatbinHeader>(fatbin);
  require_intact(header.header_bytes <= fatbin.size() && header.entries_bytes <= fatbin.size() - header.header_bytes);
  std::string_view best;
  unsigned best_preference = 0;
  for (std::string_view rest = fatbin.substr(header.header_bytes, header.entries_bytes); !rest.empty();) {
    const auto entry = header_at<EntryHeader>(rest);
    require_intact(entry.header_bytes >= sizeof entry && entry.header_bytes <= rest.size() &&
                   entry.payload_bytes <= rest.size() - entry.header_bytes);
    if (const unsigned preference = preference_for(entry, compute_capability); preference > best_preference) {
      best = rest.substr(0, entry.header_bytes + entry.payload_bytes);
      best_preference = preference;
    }
    rest.remove_prefix(entry.header_bytes + entry.payload_bytes);
  }
  if (best.empty()) return std::nullopt;
  const auto entry = header_at<EntryHeader>(best);
  std::string text = expanded(entry, best.substr(entry.header_bytes));
  text.resize(std::min(text.find('\0'), text.size()));
  return DeviceCode{.ptx = std::move(text), .ptxas_options = ptxas_options_in(best.substr(0, entry.header_bytes))};
}

std::optional<DeviceCode> code_of_units(const std::vector<std::string_view>& fatbins, unsigned compute_capability) {
  DeviceCode linked;
  std::vector<std::string> units;
  for (const std::string_view fatbin : fatbins) {
    std::optional<DeviceCode> unit = code_in_fatbin(fatbin, compute_capability);
    linked.lacks_units |= !unit;
    if (!unit || ptx::is_nvidias_device_runtime(unit->ptx)) continue;
    if (units.empty()) linked.ptxas_options = unit->ptxas_options;
    units.push_back(std::move(unit->ptx));
  }
  if (units.empty()) return std::nullopt;
  linked.ptx = ptx::join_units(units);
  return linked;
}

}  // namespace

std::optional<DeviceCode> code_in_image(const void* image, unsigned compute_capability) {
  if (starts_with_magic(image, kFatbinMagic)) return code_in_fatbin(whole_fatbin(image), compute_capability);
  if (!starts_with_magic(image, FATBINC_MAGIC))
    return code_in_bytes(static_cast<const char*>(image), compute_capability);
  const auto* wrapper = static_cast<const __fatBinC_Wrapper_t*>(image);
  if (wrapper->version != FATBINC_LINK_VERSION || wrapper->filename_or_fatbins == nullptr) {
    return code_in_fatbin(whole_fatbin(wrapper->data), compute_capability);
  }
  // nvlink's own output is machine code, but the program also holds the fatbin of each unit that went into it.
  std::vector<std::string_view> fatbins;
  for (const auto* unit = static_cast<const void* const*>(wrapper->filename_or_fatbins); *unit != nullptr; ++unit) {
    fatbins.push_back(whole_fatbin(*unit));
  }
  return code_of_units(fatbins, compute_capability);
}

std::optional<DeviceCode> code_in_host_file(std::string_view file, unsigned compute_capability) {
  constexpr FatbinHeader kUsual{.magic = kFatbinMagic, .version = 1, .header_bytes = 16, .entries_bytes = 0};
  const std::string_view start(reinterpret_cast<const char*>(&kUsual), offsetof(FatbinHeader, entries_bytes));
  std::vector<std::string_view> fatbins;
  for (std::size_t at = file.find(start); at != std::string_view::npos; at = file.find(start, at + 1)) {
    fatbins.push_back(file.substr(at));
  }
  return code_of_units(fatbins, compute_capability);
}

std::string image_of(const DeviceCode& code) {
  return fmt::format("{}{}{}", code.ptx, kBeforeOptions, code.ptxas_options);
}

std::optional<DeviceCode> code_in_bytes(std::string_view image, unsigned compute_capability) {
  if (image.starts_with("\177ELF") || image.starts_with("!<arch>")) return std::nullopt;
  const std::string_view magic(reinterpret_cast<const char*>(&kFatbinMagic), sizeof kFatbinMagic);
  if (image.starts_with(magic)) return code_in_fatbin(image, compute_capability);
  const std::string_view text = image.substr(0, image.find('\0'));
  const std::size_t end = std::min(text.rfind(kBeforeOptions), text.size());
  return DeviceCode{.ptx = std::string(text.substr(0, end)),
                    .ptxas_options = std::string(text.substr(std::min(end + kBeforeOptions.size(), text.size())))};
}

void refuse_code_without_ptx(std::string_view what, unsigned compute_capability, std::string_view other_ways) {
  throw InputError(
      fmt::format("{0} contains no PTX that an sm_{1} device can run, and gridlock cannot run machine code; give nvcc "
                  "`-gencode=arch=compute_{1},code=compute_{1} -lineinfo`, or build under `gridlock exec`{2}",
                  what, compute_capability, other_ways));
}

}  // namespace gridlock::sim::cuda
