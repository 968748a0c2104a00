#include "sim/report/race_host.hpp"

#include <fmt/core.h>

namespace gridlock::sim {
namespace {

bool is_of_host(const Context& context, ActorId actor) {
  return context.topology().place_of(actor).device == kHostDevice;
}

/// The kernel's strong access to memory that the host shares, which may be meant as a signal to it or from it.
const Event* flag_access(const Context& context, const Side& kernel, bool is_after) {
  const auto is_flag = [&](const Event& event) {
    const Instruction& instruction = event.request.instruction;
    const bool signals =
        is_after ? is_any_of<op::Store, op::Atomic>(instruction) : is_any_of<op::Load, op::Atomic>(instruction);
    return signals && &event != kernel.event && context.grid_index(event.thread) == context.grid_index(kernel.thread) &&
           context.legend.is_flag_of_host(event.request.operands.address);
  };
  return is_after ? context.timeline().first(0, kEndOfRun, is_flag) : context.timeline().last(0, kernel.tick, is_flag);
}

std::optional<Cause> cause_at_flag(const Context& context, const Side& kernel, bool kernel_is_earlier) {
  const Event* const flag = flag_access(context, kernel, kernel_is_earlier);
  if (flag == nullptr) return std::nullopt;
  const std::string access = context.line(kernel.site);
  const std::string signal = context.line(flag->request.site);
  if (kernel_is_earlier) {
    return Cause{"unsynchronized-host",
                 "the host polls a flag, but that orders only what the kernel released before it at system scope, and "
                 "only what the host does after it has acquired the flag",
                 fmt::format("put `__threadfence_system();` between {} and the signal at {}, and let the host wait for "
                             "that signal first; or wait for the kernel with `cudaStreamSynchronize`",
                             access, signal),
                 {{flag}}};
  }
  return Cause{
      "unsynchronized-host",
      "the kernel polls a flag, but that orders only what the host did before it set the flag, and only after an "
      "acquire at system scope",
      fmt::format("put `__threadfence_system();` between the poll at {} and {}, and let the host set the flag "
                  "last, with a release",
                  signal, access),
      {{flag}}};
}

}  // namespace

bool has_host_side(const Context& context, const Race& race) {
  return is_of_host(context, race.earlier.actor) || is_of_host(context, race.later.thread);
}

void put_host_after_its_work(const Context& context, RaceSides& sides) {
  if (!is_of_host(context, sides.earlier.thread) || is_of_host(context, sides.later.thread)) return;
  if (flag_access(context, sides.later, /*is_after=*/false) == nullptr) std::swap(sides.earlier, sides.later);
}

std::optional<Cause> cause_with_host(const Context& context, const Race& race, const RaceSides& sides) {
  if (!has_host_side(context, race)) return std::nullopt;
  const bool host_is_later = is_of_host(context, sides.later.thread);
  const Side& host = host_is_later ? sides.later : sides.earlier;
  const Side& other = host_is_later ? sides.earlier : sides.later;
  if (is_of_host(context, other.thread)) {
    return Cause{"unsynchronized-host", "both are on the host, and no stream, join, lock or atomic orders the two",
                 "give each its own buffer, or order them: host functions by a stream or an event, and threads by a "
                 "mutex or a join"};
  }
  const model::Usage host_usage = host.thread == race.later.thread ? race.later.usage : race.earlier.usage;
  if (host.scope && host_usage.role() == model::Role::flag && other.scope && other.scope < model::Scope::system) {
    return Cause{
        "narrow-scope", "both are atomic or volatile, but only system scope includes the host",
        fmt::format("give system scope to the operation at {}, as `atomicAdd_system` has", context.line(other.site))};
  }
  if (std::optional<Cause> cause = cause_at_flag(context, other, host_is_later)) return cause;
  const unsigned grid = context.grid_index(other.thread);
  if (const bool is_queued = !context.legend.notes_on_grid(context.grid_index(host.thread)).empty(); is_queued) {
    return Cause{"unsynchronized-host",
                 fmt::format("no stream or event orders the host function and {}", context.legend.grid_name(grid)),
                 "put both in one stream, or record an event after one and make the other's stream wait for it"};
  }
  return Cause{"unsynchronized-host",
               fmt::format("{} is asynchronous, and nothing orders the host's access before or after it",
                           context.legend.grid_name(grid)),
               fmt::format("wait for {} before {}, with `cudaStreamSynchronize` or `cudaEventSynchronize`; or make the "
                           "access before that work is queued",
                           context.legend.grid_name(grid), context.line(host.site))};
}

}  // namespace gridlock::sim
