#include "sim/cuda/driver/contexts.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <utility>

#include "sim/cuda/called_as.hpp"
#include "sim/cuda/current_device.hpp"
#include "sim/cuda/driver/front.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/run_tables.hpp"

namespace gridlock::sim::cuda {
namespace {

struct Contexts {
  bool is_initialised = false;
  std::deque<Context> all{};  ///< None is removed, so a stale handle never names a new one.
  std::map<unsigned, Context*> primary{};
  std::map<unsigned, Context*> last_user{};
};

Contexts& contexts() {
  static Contexts the_contexts;
  return the_contexts;
}

/// It has no destructor, since a program's static destructors may call the driver after the thread's have run.
struct ContextStack {
  std::array<Context*, 64> entries{};
  std::size_t size = 0;
  bool awaits_primary = false;  ///< cudaSetDevice makes its device's primary context current.
};

thread_local ContextStack context_stack;
const RunTable kContextStackTable = inherited_table([]() -> auto& { return context_stack; });

Context& add_context(int device) {
  std::deque<Context>& all = contexts().all;
  return all.emplace_back(Context{.device = checked_device(device), .id = all.size() + 1});
}

Context& primary_for_runtime() {
  Context& primary = primary_context(static_cast<int>(current_device()));
  primary.is_active = primary.is_held_by_runtime = true;
  return primary;
}

/// Contexts of one device share its legacy stream here, which would order work that a GPU leaves unordered.
void use_context(Context& context) {
  require(context.is_active, cudaErrorContextIsDestroyed);
  Context*& user = contexts().last_user[context.device];
  if (user != nullptr && user != &context && user->is_active && device().has_unawaited_work()) {
    device().refuse("using a second context of a device while work is unfinished");
  }
  user = &context;
  context.was_used = true;
}

bool only_asks_about_devices(std::string_view function) {
  constexpr auto kQuestions = std::to_array<std::string_view>(
      {"cudaGetDevice", "cudaGetDeviceCount", "cudaGetDeviceProperties", "cudaDeviceGetAttribute",
       "cudaDriverGetVersion", "cudaRuntimeGetVersion", "cudaDeviceCanAccessPeer", "cudaChooseDevice"});
  return std::ranges::count(kQuestions, function) != 0 || function.starts_with("cudaGetDriverEntryPoint");
}

void bind_runtime_context(std::string_view function) {
  initialise_driver();
  if (only_asks_about_devices(function)) return;
  if (function == "cudaSetDevice") {
    context_stack.awaits_primary = true;
    return;
  }
  if (current_context() == nullptr) push_context(primary_for_runtime());
  Context& context = *current_context();
  use_context(context.is_primary ? primary_for_runtime() : context);
}

}  // namespace

void bind_context_for(std::string_view function) {
  const Needs needs = Front::current() != nullptr ? Front::current()->needs() : Needs::runtime;
  if (needs == Needs::runtime) return bind_runtime_context(function);
  require(needs == Needs::nothing || contexts().is_initialised, cudaErrorInitializationError);
  if (needs != Needs::context) return;
  require(current_context() != nullptr, cudaErrorDeviceUninitialized);
  use_context(*current_context());
}

void initialise_driver() {
  contexts().is_initialised = true;
}

Context* find_context(CUcontext handle) {
  const auto found = std::ranges::find(contexts().all, handle, [](Context& each) { return handle_of(each); });
  return found != contexts().all.end() ? &*found : nullptr;
}

Context& context_at(CUcontext handle) {
  Context* const context = find_context(handle);
  if (context == nullptr) fail(cudaErrorDeviceUninitialized);
  require(context->is_active || context->is_primary, cudaErrorContextIsDestroyed);
  return *context;
}

Context& primary_context(int device) {
  if (const auto found = contexts().primary.find(device); found != contexts().primary.end()) return *found->second;
  Context& primary = add_context(device);
  primary.is_primary = true;
  contexts().primary[primary.device] = &primary;
  return primary;
}

Context& create_context(int device, unsigned flags) {
  Context& context = add_context(device);
  context.flags = flags;
  context.is_active = true;
  return context;
}

Context& context_on(unsigned device) {
  Context* const user = contexts().last_user[device];
  return user != nullptr ? *user : primary_context(static_cast<int>(device));
}

Context* current_context() {
  ContextStack& stack = context_stack;
  if (std::exchange(stack.awaits_primary, false)) {
    stack.size = std::max<std::size_t>(stack.size, 1);
    stack.entries.at(stack.size - 1) = &primary_for_runtime();
  }
  return stack.size != 0 ? stack.entries.at(stack.size - 1) : nullptr;
}

void push_context(Context& context) {
  current_context();
  if (context_stack.size == context_stack.entries.size()) device().refuse("a stack of more than 64 contexts");
  context_stack.entries.at(context_stack.size++) = &context;
  set_current_device(static_cast<int>(context.device));
}

Context& pop_context() {
  Context* const popped = current_context();
  if (popped == nullptr) fail(cudaErrorDeviceUninitialized);
  --context_stack.size;
  if (const Context* const next = current_context()) set_current_device(static_cast<int>(next->device));
  return *popped;
}

Remains end_context(Context& context) {
  context.is_active = context.is_held_by_runtime = false;
  ++context.generation;
  if (!std::exchange(context.was_used, false)) return Remains::nothing;
  const bool shares_device = std::ranges::any_of(
      contexts().all, [&](const Context& other) { return other.device == context.device && other.was_used; });
  if (!shares_device) return Remains::reset_device;
  device().note(approximated("a context ended while another was on its device, so its memory stayed allocated"));
  return contexts().last_user[context.device] == &context ? Remains::wait_for_device : Remains::nothing;
}

}  // namespace gridlock::sim::cuda
