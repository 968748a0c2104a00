// The dynamic loader runs this in every process under a check, by LD_AUDIT; see rtld-audit(7). Unlike a search path, it
// also wins against a DT_RPATH and a `dlopen` of a full path. It uses only the C library, since it is loaded so often.
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "sim/loader/children.hpp"
#include "sim/loader/variables.hpp"

// NOLINTBEGIN(concurrency-mt-unsafe): this has a C library of its own, and the loader holds a lock while it calls.
namespace gridlock::sim {
namespace {

using Path = std::array<char, PATH_MAX>;

constexpr const char* kRuntimeName = "libgridlock_cudart.so";

char** program_words = nullptr;
const char* stand_ins = nullptr;

struct LoadOrder {
  bool has_rival = false;        ///< A library with functions that the runtime wraps.
  bool is_runtime_late = false;  ///< The runtime comes after one of those.
  bool has_sanitizer = false;    ///< It insists on coming first.
  bool is_settled = false;
};

LoadOrder order;

std::string_view name_in(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path;
}

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
}

Path own_program() {
  Path path{};
  if (readlink("/proc/self/exe", path.data(), path.size() - 1) < 0) path.front() = '\0';
  return path;
}

/// For libcudart.so.13.0.96 it tries that name, then libcudart.so.13.0, and so on down to libcudart.so.
char* stand_in_for(std::string_view name) {
  static Path path;
  if (stand_ins == nullptr || !starts_with_any(name, {"libcu", "libnccl", kRuntimeName})) return nullptr;
  for (; name.find(".so") != std::string_view::npos; name.remove_suffix(name.size() - name.rfind('.'))) {
    std::snprintf(path.data(), path.size(), "%s/%.*s", stand_ins, static_cast<int>(name.size()), name.data());
    if (access(path.data(), R_OK) == 0) return path.data();
  }
  return nullptr;
}

/// ld, ld.gold, x86_64-linux-gnu-ld.bfd and so on.
bool is_linker(std::string_view name) {
  name.remove_prefix(name.rfind('-') + 1);
  return name == "ld" || name == "ld.bfd" || name == "ld.gold" || name == "ld.lld" || name == "ld.mold";
}

void go_through_gridlock_if_a_tool(int count) {
  char* const gridlock = std::getenv(kToolsVariable);
  const char* const done = std::getenv(kToolProcessVariable);
  if (gridlock == nullptr || count == 0 || (done != nullptr && std::strtol(done, nullptr, 10) == getpid())) return;
  Path tool = own_program();
  const bool is_nvcc = name_in(tool.data()) == "nvcc";
  if (!is_nvcc && !is_linker(name_in(program_words[0]))) return;
  const std::array first{gridlock, const_cast<char*>(is_nvcc ? kAsNvcc : kAsLinker), tool.data()};
  auto** const words = static_cast<char**>(std::calloc(first.size() + count + 1, sizeof(char*)));
  if (words != nullptr) {
    std::copy_n(program_words, count, std::ranges::copy(first, words).out);
    execv(gridlock, words);
  }
  std::perror(gridlock);
  _exit(EXIT_FAILURE);
}

/// None of the program's code has run yet, so it can still start anew.
void restart_with_runtime_first() {
  const char* const preloaded = std::getenv("LD_PRELOAD");
  const bool is_only_listed = getauxval(AT_BASE) == 0 || std::getenv("LD_TRACE_LOADED_OBJECTS") != nullptr;
  if (is_only_listed || (preloaded != nullptr && std::strstr(preloaded, kRuntimeName) != nullptr)) return;
  char* list = nullptr;
  if (asprintf(&list, "%s:%s", kRuntimeName, preloaded != nullptr ? preloaded : "") < 0) return;
  if (setenv("LD_PRELOAD", list, 1) == 0) execv(own_program().data(), program_words);
  std::free(list);
}

[[gnu::constructor]] void begin(int count, char** words) {
  program_words = words;
  stand_ins = std::getenv(kStandInsVariable);
  go_through_gridlock_if_a_tool(count);
  remember_variables_of_check();
}

}  // namespace
}  // namespace gridlock::sim
// NOLINTEND(concurrency-mt-unsafe)

using namespace gridlock::sim;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-non-const-parameter): as in <link.h>.
extern "C" {

unsigned la_version(unsigned /*newest*/) {
  return 1;
}

char* la_objsearch(const char* name, uintptr_t* /*asker*/, unsigned stage) {
  char* const stand_in = stage == LA_SER_ORIG ? stand_in_for(name_in(name)) : nullptr;
  return stand_in != nullptr ? stand_in : const_cast<char*>(name);
}

// Symbols are looked up in the order in which the libraries are opened.
unsigned la_objopen(link_map* library, Lmid_t /*space*/, uintptr_t* /*cookie*/) {
  const std::string_view name = name_in(library->l_name);
  if (name == kRuntimeName) order.is_runtime_late = order.has_rival;
  order.has_rival |= starts_with_any(name, {"libc.so", "libstdc++.", "libatomic.", "libgomp.", "libnvrtc."});
  order.has_sanitizer |= starts_with_any(name, {"libasan.", "libtsan.", "libclang_rt."});
  const bool is_c_library = !order.is_settled && name.starts_with("libc.so");
  note_binary(library, is_c_library);
  return is_c_library ? LA_FLG_BINDTO : LA_FLG_BINDFROM;
}

void la_preinit(uintptr_t* /*cookie*/) {
  prepare_to_start_children();
}

uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned /*index*/, uintptr_t* /*user*/, uintptr_t* owner,
                       unsigned* /*flags*/, const char* name) {
  void* const stand_in = stand_in_to_start_children(name, *owner);
  return stand_in != nullptr ? reinterpret_cast<uintptr_t>(stand_in) : symbol->st_value;
}

void la_activity(uintptr_t* /*cookie*/, unsigned activity) {
  if (activity != LA_ACT_CONSISTENT || order.is_settled) return;
  order.is_settled = true;
  if (order.is_runtime_late && !order.has_sanitizer) restart_with_runtime_first();
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-non-const-parameter)
