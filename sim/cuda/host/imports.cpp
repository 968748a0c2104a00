#include "sim/cuda/host/imports.hpp"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <span>

#include "sim/cuda/host/entry.hpp"
#include "sim/cuda/host/shared_pages.hpp"
#include "sim/cuda/host/threads.hpp"
#include "sim/cuda/host/unseen_synchronization.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/os/libraries.hpp"

namespace gridlock::sim::cuda {
namespace {

constexpr std::array<std::uint64_t, 4> kImportsOfFunctions{R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_AARCH64_JUMP_SLOT,
                                                           R_AARCH64_GLOB_DAT};

/// An executable or a shared library.
struct Binary {
  const dl_phdr_info& info;

  [[nodiscard]] std::span<const ElfW(Phdr)> segments() const { return {info.dlpi_phdr, info.dlpi_phnum}; }

  [[nodiscard]] ByteRange bytes_of(const ElfW(Phdr) & segment) const {
    return {info.dlpi_addr + segment.p_vaddr, info.dlpi_addr + segment.p_vaddr + segment.p_memsz};
  }

  [[nodiscard]] ByteRange segment(ElfW(Word) type) const {
    const auto found = std::ranges::find(segments(), type, &ElfW(Phdr)::p_type);
    return found == segments().end() ? ByteRange{} : bytes_of(*found);
  }

  [[nodiscard]] bool holds(const void* address) const {
    return std::ranges::any_of(segments(), [&](const auto& each) {
      return each.p_type == PT_LOAD && bytes_of(each).holds(pointer_of(address));
    });
  }

  /// The loader has made the addresses among these absolute.
  [[nodiscard]] Pointer dynamic(ElfW(Sxword) tag) const {
    const auto* entry = static_cast<const ElfW(Dyn)*>(address_of(segment(PT_DYNAMIC).first));
    for (; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  }

  [[nodiscard]] std::span<const ElfW(Rela)> relocations(ElfW(Sxword) table, ElfW(Sxword) size) const {
    return {static_cast<const ElfW(Rela)*>(address_of(dynamic(table))), dynamic(size) / sizeof(ElfW(Rela))};
  }
};

struct Redirection {
  StandIns stand_ins{};
  std::set<std::pair<Pointer, std::string>> done{};
  unsigned long long loads_seen = 0;
  ByteRange c_library{};
};

Redirection& redirection() {
  static Redirection the_redirection;
  return the_redirection;
}

void overwrite(const Binary& binary, Pointer slot, void* address) {
  const ByteRange locked = binary.segment(PT_GNU_RELRO);
  const ByteRange page = pages_round({slot, slot + 1});
  // The loader locks only the pages that lie wholly within that segment's end.
  const bool is_locked = locked.holds(slot) && page.end <= locked.end;
  if (is_locked && mprotect(address_of(page.first), page.size(), PROT_READ | PROT_WRITE) != 0) return;
  *static_cast<void**>(address_of(slot)) = address;
  if (is_locked) mprotect(address_of(page.first), page.size(), PROT_READ);
}

void redirect(const Binary& binary) {
  const auto* const symbols = static_cast<const ElfW(Sym)*>(address_of(binary.dynamic(DT_SYMTAB)));
  const auto* const names = static_cast<const char*>(address_of(binary.dynamic(DT_STRTAB)));
  const bool is_programs = !is_system_file(binary.info.dlpi_name);
  bool imports_anything = false;
  for (const auto& table : {binary.relocations(DT_RELA, DT_RELASZ), binary.relocations(DT_JMPREL, DT_PLTRELSZ)}) {
    for (const ElfW(Rela) & relocation : table) {
      if (std::ranges::count(kImportsOfFunctions, ELF64_R_TYPE(relocation.r_info)) == 0) continue;
      const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      if (symbol.st_shndx != SHN_UNDEF) continue;
      const std::string_view name = names + symbol.st_name;
      imports_anything |= ELF64_ST_BIND(symbol.st_info) != STB_WEAK;
      // With a value, this slot is where every binary finds the function, so a stand-in would call itself.
      if (void* const stand_in = symbol.st_value == 0 ? redirection().stand_ins.find(name) : nullptr) {
        overwrite(binary, binary.info.dlpi_addr + relocation.r_offset, stand_in);
      } else if (is_programs) {
        note_import_without_stand_in(name);
      }
    }
  }
  if (is_programs && imports_anything)
    note_binary(*binary.info.dlpi_name != '\0' ? binary.info.dlpi_name : "/proc/self/exe");
}

/// The stand-ins call these, and the runtime allocates while it holds its lock.
bool is_beneath_stand_ins(const Binary& binary) {
  const std::string_view name = binary.info.dlpi_name;
  if (binary.holds(reinterpret_cast<const void*>(&gnu_get_libc_version))) {
    const auto code =
        std::ranges::find_if(binary.segments(), [](const auto& each) { return (each.p_flags & PF_X) != 0; });
    redirection().c_library = binary.bytes_of(*code);
    return true;
  }
  const bool is_allocator = !name.empty() && binary.holds(reinterpret_cast<const void*>(&std::malloc));
  return is_allocator || binary.holds(&redirection()) || name.starts_with("linux-") ||
         name.find("/ld-linux") != std::string_view::npos || name.find("/libgcc_s.") != std::string_view::npos ||
         name.find("/libatomic.") != std::string_view::npos;
}

int visit_binary(dl_phdr_info* info, std::size_t /*size*/, void* /*data*/) {
  const Binary binary{*info};
  // Another thread may still be loading it.
  if (dl_find_object found{}; _dl_find_object(address_of(binary.segment(PT_DYNAMIC).first), &found) != 0) {
    if (!binary.segment(PT_DYNAMIC).empty()) redirection().loads_seen = 0;
    return 0;
  }
  if (redirection().done.emplace(info->dlpi_addr, info->dlpi_name).second && !is_beneath_stand_ins(binary))
    redirect(binary);
  return 0;
}

unsigned long long loads_so_far() {
  unsigned long long loads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
        *static_cast<unsigned long long*>(data) = info->dlpi_adds;
        return 1;
      },
      &loads);
  return loads;
}

void leave_parents_threads() {
  if (has_device()) {
    stop_following();
  } else if (!is_in_runtime()) {
    forget_other_threads();
  }
}

[[gnu::constructor]] void begin_following() {
  add_thread_stand_ins(redirection().stand_ins);
  add_memory_stand_ins(redirection().stand_ins);
  add_atomic_stand_ins(redirection().stand_ins);
  add_exit_stand_in(redirection().stand_ins);
  pthread_atfork(nullptr, nullptr, leave_parents_threads);
  enter("the start of the program", redirect_imports);
}

}  // namespace

void redirect_imports() {
  const unsigned long long loads = loads_so_far();
  if (std::exchange(redirection().loads_seen, loads) == loads) return;
  add_openmp_stand_ins(redirection().stand_ins);
  dl_iterate_phdr(visit_binary, nullptr);
}

bool is_code_of_c_library(Pointer code) {
  return redirection().c_library.holds(code);
}

}  // namespace gridlock::sim::cuda
