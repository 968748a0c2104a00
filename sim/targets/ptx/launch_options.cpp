#include "sim/targets/ptx/launch_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <optional>
#include <span>
#include <utility>

#include "sim/ptx/syntax/number_text.hpp"
#include "sim/ptx/types.hpp"
#include "sim/targets/ptx/tensor_map_options.hpp"
#include "sim/targets/ptx/word_parts.hpp"

namespace gridlock::sim {
namespace {

using ArgumentBytes = std::vector<std::byte>;
using ElementKind = detail::Element::Kind;

std::optional<std::uint64_t> decimal_or_hex(std::string_view text) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  return is_hex ? ptx::number_in<std::uint64_t>(text.substr(2), 16) : ptx::number_in<std::uint64_t>(text, 10);
}

template <class Number>
ArgumentBytes first_bytes_of(Number number, std::size_t count) {
  const auto bytes = std::as_bytes(std::span(&number, 1)).first(count);
  return {bytes.begin(), bytes.end()};
}

struct PlainValue {
  ArgumentBytes bytes;
  ElementKind kind;
};

PlainValue integer_value(ptx::Type type, std::string_view text) {
  const bool is_signed = ptx::is_signed(type);
  const std::uint64_t most = ptx::bits_of(type) >> (is_signed ? 1 : 0);
  const std::uint64_t most_below_zero = is_signed ? most + 1 : 0;
  const bool is_negative = text.starts_with('-');
  const std::optional<std::uint64_t> size = decimal_or_hex(text.substr(is_negative ? 1 : 0));
  if (!size || *size > (is_negative ? most_below_zero : most)) {
    throw InputError(
        fmt::format("expected a whole number from {}{} to {}", is_signed ? "-" : "", most_below_zero, most));
  }
  return {first_bytes_of(is_negative ? -*size : *size, ptx::bytes_of(type)),
          is_signed ? ElementKind::signed_integer : ElementKind::unsigned_integer};
}

template <class Float>
PlainValue float_value(std::string_view text) {
  const std::optional<Float> value = ptx::number_in<Float>(text);
  if (!value) throw InputError("expected a number that the type can hold, such as 1.5, -2e-3, inf or nan");
  return {first_bytes_of(*value, sizeof(Float)), ElementKind::floating};
}

PlainValue hex_value(std::string_view text) {
  ArgumentBytes bytes;
  for (std::size_t at = 0; at == 0 || at < text.size(); at += 2) {
    const auto byte = ptx::number_in<std::uint8_t>(text.substr(at, 2), 16);
    if (!byte || text.size() % 2 != 0) throw InputError("expected two hex digits for each byte, lowest address first");
    bytes.push_back(std::byte{*byte});
  }
  return {std::move(bytes), ElementKind::other};
}

PlainValue plain_value(std::string_view word) {
  const auto [name, text] = split_at(word, ':');
  const std::optional<ptx::Type> type = ptx::type_named(name);
  if (text) {
    if (name == "bytes") return hex_value(*text);
    if (type == ptx::Type::f32) return float_value<float>(*text);
    if (type == ptx::Type::f64) return float_value<double>(*text);
    if (type && *type >= ptx::Type::b8 && *type <= ptx::Type::s64 && *type != ptx::Type::b128) {
      return integer_value(*type, *text);
    }
  }
  throw InputError(
      "expected TYPE:VALUE, where TYPE is u8 to u64, s8 to s64, b8 to b64, f32 or f64; or bytes:HEX; or buf:BYTES");
}

void fill_with_value(std::string_view word, std::uint64_t size, detail::BufferData& buffer) {
  const PlainValue value = plain_value(word);
  if (size % value.bytes.size() != 0) {
    throw InputError(fmt::format("{} bytes are not a whole number of {}-byte values", size, value.bytes.size()));
  }
  buffer.element = {value.bytes.size(), value.kind};
  buffer.bytes.resize(size);
  for (auto next = buffer.bytes.begin(); next != buffer.bytes.end();) {
    next = std::ranges::copy(value.bytes, next).out;
  }
}

void fill_from_file(const std::filesystem::path& path, std::uint64_t size, detail::BufferData& buffer) {
  std::error_code error;
  const std::uintmax_t file_size = std::filesystem::file_size(path, error);
  if (error) throw InputError(fmt::format("cannot read {}: {}", path.string(), error.message()));
  if (file_size != size) throw InputError(fmt::format("{} has {} bytes, not {}", path.string(), file_size, size));
  buffer.bytes.resize(size);
  std::ifstream in(path, std::ios::binary);
  if (!in.read(reinterpret_cast<char*>(buffer.bytes.data()), static_cast<std::streamsize>(size))) {
    throw InputError(fmt::format("cannot read {}: {}", path.string(), std::generic_category().message(errno)));
  }
}

detail::BufferData buffer_from(std::optional<std::uint64_t> size, std::optional<std::string_view> content,
                               std::uint64_t& bytes_left) {
  if (!size || *size == 0) throw InputError("expected the buffer's size in bytes, at least 1");
  if (*size > bytes_left) {
    throw InputError(fmt::format("the buffers are over the limit of {} GiB in all", kMaxBufferBytes >> 30));
  }
  bytes_left -= *size;

  detail::BufferData buffer;
  if (!content) {
    buffer.bytes.resize(*size);
  } else if (const auto [source, detail] = split_at(*content, '='); source == "fill" && detail) {
    fill_with_value(*detail, *size, buffer);
  } else if (source == "file" && detail) {
    fill_from_file(*detail, *size, buffer);
  } else {
    throw InputError("expected buf:BYTES, buf:BYTES:fill=TYPE:VALUE or buf:BYTES:file=PATH");
  }
  return buffer;
}

void add_argument(std::string_view word, std::uint64_t size, std::uint64_t& bytes_left, KernelArguments& arguments) {
  const auto require_size = [&](std::string_view what, std::uint64_t bytes) {
    if (bytes != size) throw InputError(fmt::format("{} has {} bytes, but the parameter has {}", what, bytes, size));
  };
  const auto add_buffer = [&](detail::BufferData buffer, ArgumentBytes holder) {
    buffer.name = fmt::format("arg {}", arguments.parameters.size());
    arguments.parameters.push_back({.buffer = arguments.buffers.size(), .bytes = std::move(holder)});
    arguments.buffers.push_back(std::make_shared<const detail::BufferData>(std::move(buffer)));
  };
  if (const auto [kind, rest] = split_at(word, ':'); kind == "buf") {
    require_size("a buffer's address", sizeof(Pointer));
    const auto [size_text, content] = split_at(rest.value_or(""), ':');
    add_buffer(buffer_from(decimal_or_hex(size_text), content, bytes_left), {});
  } else if (kind == "map") {
    require_size("a tensor map", model::kTensorMapBytes);
    const MappedTensor tensor = read_mapped_tensor(rest.value_or(""));
    const model::TensorMapBytes map = encode_tensor_map(tensor.map);
    add_buffer(buffer_from(tensor.bytes, tensor.content, bytes_left), {map.begin(), map.end()});
  } else {
    arguments.parameters.push_back({.bytes = plain_value(word).bytes});
    require_size("this value", arguments.parameters.back().bytes.size());
  }
}

}  // namespace

Dim3 read_shape(std::string_view option, std::string_view word) {
  std::array<unsigned, 3> sizes{1, 1, 1};
  std::string_view rest = word;
  for (unsigned& size : sizes) {
    const auto [text, after] = split_at(rest, ',');
    size = ptx::number_in<unsigned>(text).value_or(0);
    if (size == 0) break;
    if (!after) return {sizes[0], sizes[1], sizes[2]};
    rest = *after;
  }
  throw InputError(
      fmt::format("{} {:.100}: expected X, X,Y or X,Y,Z, each a whole number from 1 to {}", option, word, ~0U));
}

KernelArguments read_arguments(const std::vector<std::string>& words, const std::vector<std::uint64_t>& sizes) {
  KernelArguments arguments;
  std::uint64_t bytes_left = kMaxBufferBytes;
  for (std::size_t index = 0; index < words.size(); ++index) {
    try {
      add_argument(words[index], sizes[index], bytes_left, arguments);
    } catch (const InputError& error) {
      throw InputError(fmt::format("--arg {:.100}, for parameter {}: {}", words[index], index, error.what()));
    }
  }
  return arguments;
}

Dump read_dump(std::string_view word, const KernelArguments& arguments) {
  const auto failure = [&](std::string_view reason) { return InputError(fmt::format("--dump {}: {}", word, reason)); };
  const auto [index_text, file] = split_at(word, '=');
  const std::optional<std::size_t> index = ptx::number_in<std::size_t>(index_text);
  if (!index || !file || file->empty()) throw failure("expected INDEX=FILE, where the first --arg is 0");
  const auto buffer = *index < arguments.parameters.size() ? arguments.parameters[*index].buffer : std::nullopt;
  if (!buffer) throw failure(fmt::format("argument {} is not a buffer; the first --arg is 0", *index));

  // Found out now, and not after a long search.
  std::error_code error;
  const std::filesystem::path path = std::filesystem::absolute(*file, error);
  if (std::filesystem::is_directory(path, error)) throw failure("that is a folder");
  if (!std::filesystem::is_directory(path.parent_path(), error)) throw failure("there is no such folder");
  return {*buffer, *file};
}

}  // namespace gridlock::sim
