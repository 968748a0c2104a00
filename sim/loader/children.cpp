#include "sim/loader/children.hpp"

#include <alloca.h>
#include <dlfcn.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "sim/loader/variables.hpp"

// The stand-ins may run in the child of a `vfork`, so they allocate only on the stack.
// NOLINTBEGIN(concurrency-mt-unsafe,modernize-avoid-variadic-functions): they are as safe as what they replace.
namespace gridlock::sim {
namespace {

using Words = char* const*;

constexpr const char* kAuditVariable = "LD_AUDIT";
constexpr std::array kVariablesOfCheck{kAuditVariable, "GLIBC_TUNABLES",    kStandInsVariable, kDescendantsVariable,
                                       kToolsVariable, kToolDeviceVariable, kCcacheVariable,   kSccacheVariable};

/// NAME=VALUE, or null for one that is not set.
using Entries = std::array<char*, kVariablesOfCheck.size()>;

Entries entries_at_start{};

/// Those of the program's C library, which has the program's `errno` and environment.
struct Originals {
  char*** environment = nullptr;
  decltype(&::putenv) putenv = nullptr;
  decltype(&::execve) execve = nullptr;
  decltype(&::execvpe) execvpe = nullptr;
  decltype(&::fexecve) fexecve = nullptr;
  decltype(&::posix_spawn) posix_spawn = nullptr;
  decltype(&::posix_spawnp) posix_spawnp = nullptr;
  decltype(&::system) system = nullptr;
  decltype(&::popen) popen = nullptr;
};

link_map* program = nullptr;
link_map* c_library = nullptr;
bool is_finding_originals = false;

template <class Type>
void look_up(Type*& found, void* binary, const char* name) {
  found = reinterpret_cast<Type*>(dlsym(binary, name));
}

const Originals& original() {
  static Originals found;
  if (found.popen != nullptr) return found;
  is_finding_originals = true;
  void* const library = dlmopen(LM_ID_BASE, c_library->l_name, RTLD_LAZY | RTLD_NOLOAD);
  look_up(found.environment, program, "environ");
  look_up(found.putenv, library, "putenv");
  look_up(found.execve, library, "execve");
  look_up(found.execvpe, library, "execvpe");
  look_up(found.fexecve, library, "fexecve");
  look_up(found.posix_spawn, library, "posix_spawn");
  look_up(found.posix_spawnp, library, "posix_spawnp");
  look_up(found.system, library, "system");
  look_up(found.popen, library, "popen");
  is_finding_originals = false;
  return found;
}

std::span<char* const> listed(Words words) {
  std::size_t count = 0;
  while (words != nullptr && words[count] != nullptr)
    ++count;
  return {words, count};
}

bool has_variable(Words environment, std::string_view name, std::string_view part_of_value = "") {
  return std::ranges::any_of(listed(environment), [&](std::string_view entry) {
    return entry.find('=') == name.size() && entry.starts_with(name) &&
           entry.find(part_of_value) != std::string_view::npos;
  });
}

/// None while the hook would still work, since gridlock itself unsets some of the others.
Entries entries_lost_from(Words environment) {
  const bool has_hook = has_variable(environment, kAuditVariable, kHookLibrary);
  if (has_hook && has_variable(environment, kStandInsVariable)) return {};
  Entries lost = entries_at_start;
  for (std::size_t index = 0; index < lost.size(); ++index) {
    const std::string_view name = kVariablesOfCheck[index];
    if (name == kAuditVariable ? has_hook : has_variable(environment, name)) lost[index] = nullptr;
  }
  return lost;
}

template <class Start>
int start_under_check(Words environment, Start start) {
  const Entries lost = entries_lost_from(environment);
  const std::span given = listed(environment);
  auto** const whole = static_cast<char**>(alloca((given.size() + lost.size() + 1) * sizeof(char*)));
  *std::ranges::remove_copy(lost, std::ranges::copy(given, whole).out, nullptr).out = nullptr;
  return start(whole);
}

void mend_own_environment() {
  for (char* const entry : entries_lost_from(*original().environment)) {
    if (entry != nullptr) original().putenv(entry);
  }
}

template <auto Originals::* kExec, class File>
int exec_with(File file, Words words, Words environment) {
  return start_under_check(environment, [&](Words whole) { return (original().*kExec)(file, words, whole); });
}

template <auto Originals::* kExec>
int exec(const char* file, Words words) {
  return exec_with<kExec>(file, words, *original().environment);
}

/// `execl` and its like.
template <auto Originals::* kExec, bool kIsGivenEnvironment = false>
int exec_list(const char* file, char* first, ...) {
  std::va_list rest;
  std::size_t count = 1;
  va_start(rest, first);
  for (const char* word = first; word != nullptr; word = va_arg(rest, char*))
    ++count;
  const Words environment = kIsGivenEnvironment ? va_arg(rest, Words) : *original().environment;
  va_end(rest);
  auto** const words = static_cast<char**>(alloca(count * sizeof(char*)));
  words[0] = first;
  va_start(rest, first);
  for (std::size_t index = 1; index < count; ++index)
    words[index] = va_arg(rest, char*);
  va_end(rest);
  return exec_with<kExec>(file, words, environment);
}

template <auto Originals::* kSpawn>
int spawn(pid_t* child, const char* file, const posix_spawn_file_actions_t* actions,
          const posix_spawnattr_t* attributes, Words words, Words environment) {
  return start_under_check(
      environment, [&](Words whole) { return (original().*kSpawn)(child, file, actions, attributes, words, whole); });
}

int run_in_shell(const char* command) {
  mend_own_environment();
  return original().system(command);
}

std::FILE* open_pipe(const char* command, const char* mode) {
  mend_own_environment();
  return original().popen(command, mode);
}

template <class Function>
void* address_of(Function* function) {
  return reinterpret_cast<void*>(function);
}

}  // namespace

void remember_variables_of_check() {
  std::ranges::transform(kVariablesOfCheck, entries_at_start.begin(), [](const char* name) {
    const char* const value = std::getenv(name);
    char* entry = nullptr;
    return value != nullptr && asprintf(&entry, "%s=%s", name, value) >= 0 ? entry : nullptr;
  });
}

void note_binary(link_map* binary, bool is_c_library) {
  if (program == nullptr) program = binary;
  if (is_c_library) c_library = binary;
}

void prepare_to_start_children() {
  if (c_library != nullptr) original();
}

void* stand_in_to_start_children(std::string_view name, std::uintptr_t owner) {
  if (is_finding_originals || owner != reinterpret_cast<std::uintptr_t>(c_library)) return nullptr;
  if (name == "execve") return address_of(exec_with<&Originals::execve, const char*>);
  if (name == "execvpe") return address_of(exec_with<&Originals::execvpe, const char*>);
  if (name == "fexecve") return address_of(exec_with<&Originals::fexecve, int>);
  if (name == "execv") return address_of(exec<&Originals::execve>);
  if (name == "execvp") return address_of(exec<&Originals::execvpe>);
  if (name == "execl") return address_of(exec_list<&Originals::execve>);
  if (name == "execlp") return address_of(exec_list<&Originals::execvpe>);
  if (name == "execle") return address_of(exec_list<&Originals::execve, true>);
  if (name == "posix_spawn") return address_of(spawn<&Originals::posix_spawn>);
  if (name == "posix_spawnp") return address_of(spawn<&Originals::posix_spawnp>);
  if (name == "system") return address_of(run_in_shell);
  if (name == "popen") return address_of(open_pipe);
  return nullptr;
}

}  // namespace gridlock::sim
// NOLINTEND(concurrency-mt-unsafe,modernize-avoid-variadic-functions)
