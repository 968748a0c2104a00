#include "sim/os/needed_libraries.hpp"

#include <elf.h>

#include <stdexcept>
#include <utility>

namespace gridlock::sim {
namespace {

template <class Entry>
Entry elf_entry(std::string_view table, std::size_t index) {
  Entry entry{};
  if (table.copy(reinterpret_cast<char*>(&entry), sizeof entry, index * sizeof entry) != sizeof entry) {
    throw std::out_of_range("an ELF table is cut short");
  }
  return entry;
}

/// The names that `name_of` picks from the entries of each section of this type, as offsets into its strings.
template <class Entry, class NameOf>
std::vector<std::string> names_in_sections(std::string_view elf, unsigned type, NameOf name_of) try {
  const auto header = elf_entry<Elf64_Ehdr>(elf, 0);
  const std::string_view sections = elf.substr(header.e_shoff);
  const auto contents = [&](const Elf64_Shdr& section) { return elf.substr(section.sh_offset, section.sh_size); };
  std::vector<std::string> names;
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const auto section = elf_entry<Elf64_Shdr>(sections, index);
    if (section.sh_type != type) continue;
    const std::string_view strings = contents(elf_entry<Elf64_Shdr>(sections, section.sh_link));
    for (std::size_t place = 0; place < section.sh_size / sizeof(Entry); ++place) {
      const std::size_t offset = name_of(elf_entry<Entry>(contents(section), place));
      if (offset == 0) continue;
      const std::string_view rest = strings.substr(offset);
      names.emplace_back(rest.substr(0, rest.find('\0')));
    }
  }
  return names;
} catch (const std::out_of_range&) {
  return {};
}

}  // namespace

std::vector<std::string> needed_libraries(std::string_view elf) {
  return names_in_sections<Elf64_Dyn>(
      elf, SHT_DYNAMIC, [](const Elf64_Dyn& entry) { return entry.d_tag == DT_NEEDED ? entry.d_un.d_val : 0; });
}

std::vector<std::string> imported_symbols(std::string_view elf) {
  return names_in_sections<Elf64_Sym>(
      elf, SHT_DYNSYM, [](const Elf64_Sym& symbol) { return symbol.st_shndx == SHN_UNDEF ? symbol.st_name : 0; });
}

// A file's name comes just before its local symbols.
std::optional<std::vector<std::string>> sources_without(std::string_view elf, std::string_view mark) {
  std::vector<bool> are_files;
  const std::vector<std::string> names = names_in_sections<Elf64_Sym>(elf, SHT_SYMTAB, [&](const Elf64_Sym& symbol) {
    if (symbol.st_name == 0 || ELF64_ST_BIND(symbol.st_info) != STB_LOCAL) return Elf64_Word{0};
    are_files.push_back(ELF64_ST_TYPE(symbol.st_info) == STT_FILE);
    return symbol.st_name;
  });
  if (names.empty()) return std::nullopt;
  std::vector<std::string> sources;
  bool is_listed = false;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (are_files[index]) {
      sources.push_back(names[index]);
      is_listed = true;
    } else if (names[index].find(mark) != std::string::npos && std::exchange(is_listed, false)) {
      sources.pop_back();
    }
  }
  return sources;
}

}  // namespace gridlock::sim
