// Runs decoded kernels, a warp at a time. Each lane has its own position, and lanes that share one run together.
#pragma once

#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/tensor_map.hpp"
#include "sim/base/unsupported.hpp"
#include "sim/engine/engine.hpp"
#include "sim/ptx/mattering_rows.hpp"
#include "sim/ptx/virtual_time.hpp"
#include "sim/ptx/warp_context.hpp"

namespace gridlock::ptx {

/// What kernels find around them.
struct Surroundings {
  Tables& tables;
  const GlobalWindows& global;
  VirtualTime time{};
  unsigned multiprocessors = 1;
  unsigned warps_per_multiprocessor = 64;
  std::FILE* output = nullptr;

  /// A kernel's `malloc` and `free`. They return 0 and false if they fail.
  std::function<std::uint64_t(std::uint64_t bytes, sim::SiteId site)> allocate{};
  std::function<bool(std::uint64_t pointer, sim::SiteId site)> free{};
};

struct Tally {
  std::uint64_t steps = 0;  ///< Of the program, each for a group of lanes. A product or a tile counts as many.
  bool read_time = false;
  sim::Cover cover{};  ///< Of what the engine does not see.
};

class Interpreter final : public sim::FrontEnd {
 public:
  /// A search goes down the same steps again and again, so it must leave its surroundings as they are.
  enum class Purpose : std::uint8_t { run, search };

  explicit Interpreter(Surroundings& surroundings, Purpose purpose = Purpose::run)
      : around_(surroundings), purpose_(purpose) {}

  /// `index` is the launch's in the engine's state.
  void add_grid(unsigned index, GridContext grid) { grids_[index] = std::move(grid); }
  void remove_grid(unsigned index) { grids_.erase(index); }
  [[nodiscard]] const std::map<unsigned, GridContext>& grids() const { return grids_; }
  [[nodiscard]] const Tally& tally() const { return tally_; }

  /// As `resume`, for a warp that the caller keeps.
  const sim::Operation& resume_warp(sim::Engine& engine, WarpContext& warp, unsigned lane);

  void begin_run() override;
  const sim::Operation& resume(sim::Engine& engine, sim::Slot slot, sim::ActorId thread, std::uint64_t result) override;
  [[nodiscard]] std::uint64_t fingerprint(sim::Slot slot) override;
  [[nodiscard]] std::optional<sim::Variable> shared_variable(sim::RegionId region) const override;
  [[nodiscard]] bool is_one_call(sim::SiteId first, sim::SiteId second) const override;

 private:
  friend class MatrixUnit;

  using LaneMask = model::LaneMask;
  static constexpr std::size_t kMostElements = 8;
  using Values = std::vector<std::vector<Value>>;  ///< For each argument or result.

  /// An address in a state space that is known. A shared one counts from the start of the thread's own block's memory.
  struct Target {
    Space space = Space::global;
    std::uint64_t address = 0;
  };

  // interpreter.cpp: which lanes run, and where they go.
  WarpContext& context_of(const sim::State& state, sim::Slot slot, sim::ActorId thread);
  void run_ready_lanes(unsigned own_lane);
  void run(LaneMask group, const Position& others);
  bool execute(const Step& step, LaneMask active);
  LaneMask guarded(const Step& step, LaneMask group);
  bool branch(const Step& step, LaneMask group, LaneMask taken);
  void pause_if_due(const Step& step, LaneMask lanes);
  sim::SiteId site_of(const Step& step, LaneMask lanes);
  void fail(unsigned lane, const Step& step, sim::Fault fault);
  void trap(unsigned lane, const Step& step);
  void report_use(unsigned lane, const Step& step, const sim::Taint& taint, const char* use, bool only_warns = false);
  void report_uses(const Step& step, Reg reg, Type type, LaneMask tainted, const char* use);
  void require_defined(const Step& step, Reg reg, Type type, LaneMask lanes, const char* use) {
    if (const LaneMask tainted = warp_->tainted_lanes(reg) & lanes) report_uses(step, reg, type, tainted, use);
  }
  [[noreturn]] void refuse(const Step& step, const std::string& what);

  // interpreter_registers.cpp
  void compute(const Step& step, LaneMask lanes);
  void compute_with_taints(const Step& step, LaneMask lanes, LaneMask tainted);
  void compute_values(const Step& step, LaneMask lanes);
  void note_identity(const Step& step);
  void read_special(const Step& step, LaneMask lanes);
  std::uint64_t special_of_lane(Special which, unsigned lane);
  std::uint64_t special_of_warp(const Step& step, LaneMask lanes);

  // interpreter_memory.cpp
  void find_addresses(const Step& step, LaneMask lanes);
  [[nodiscard]] const Window* window_of(Target target, const Step* access = nullptr) const;
  std::optional<sim::Address> locate(unsigned lane, const Step& step, Target target, bool writes);
  std::optional<sim::Address> locate_shared(unsigned lane, const Step& step, std::uint32_t address);
  std::optional<sim::Bytes> local_bytes(unsigned lane, const Step& step, std::uint64_t address, std::size_t size);
  bool load_lane(unsigned lane, const Step& step, Target source, std::span<Value> values, std::size_t size);
  void judge_global_store(unsigned lane, const Step& step, sim::Taint& taint);
  bool store_lane(unsigned lane, const Step& step, Target target, std::span<const Value> values, std::size_t size);
  void access(const Step& step, LaneMask lanes);
  LaneMask harmless_idle_lanes(const Step& load, LaneMask lanes);
  LaneMask access_together(const Step& step, LaneMask lanes);
  LaneMask load_parameter(const Step& step, LaneMask lanes);
  void access_alone(unsigned lane, const Step& step);
  [[nodiscard]] std::array<Value, 2> packed_sources(unsigned lane, const Step& step, std::size_t count) const;
  void unpack_results(unsigned lane, const Step& step, std::span<const Value> values);
  [[nodiscard]] Target resolved(Space space, std::uint64_t address) const;

  // interpreter_operations.cpp
  void issue(const Step& step, LaneMask lanes);
  LaneMask issue_barrier(const Step& step, LaneMask lanes);
  LaneMask issue_collective(const Step& step, LaneMask lanes);
  LaneMask access_own_memory(const Step& step, LaneMask lanes);
  void update_own_memory(unsigned lane, const Step& step, Target target);
  bool add_access(unsigned lane, const Step& step);
  [[nodiscard]] LaneMask lanes_owed(const Step& wait, LaneMask lanes) const;
  void settle_role(const Step& step, LaneMask lanes);
  void take_results(LaneMask lanes);
  void count_pending(const Step& step, LaneMask lanes);

  // interpreter_copies.cpp
  LaneMask issue_copy(const Step& step, LaneMask lanes);
  Target generic_target(unsigned lane, const Step& step, Reg pointer);
  sim::Address locate_generic(unsigned lane, const Step& step, Reg pointer);
  std::uint32_t copy_operand(unsigned lane, const Step& step, std::size_t index);
  void find_stored_value(unsigned lane, const Step& step, sim::Operands& operands);
  void find_copy_operands(unsigned lane, const Step& step, sim::Operands& operands);
  void fail_copy(unsigned lane, const Step& step, model::Violation violation, std::string rule);
  std::optional<model::TensorMap> read_tensor_map(unsigned lane, const Step& step);
  sim::Address locate_tensor(unsigned lane, const Step& step, std::uint64_t start, bool loads);
  void find_tile(unsigned lane, const Step& step, Target shared, sim::Operands& operands);

  // matrix/
  bool run_matrix_step(const Step& step, LaneMask lanes);

  // interpreter_calls.cpp
  std::vector<Value> read_passed(unsigned lane, const Step& step, const Passed& passed);
  Values read_all(unsigned lane, const Step& step, const std::vector<Passed>& passed);
  void write_passed(unsigned lane, const Step& step, const Passed& passed, const std::vector<Value>& values);
  std::optional<std::uint32_t> callee_of(unsigned lane, const Step& step);
  void require_room_for_a_call(const Step& step);
  bool require_stack_for(unsigned lane, const Step& step, std::uint32_t callee);
  void call(unsigned lane, const Step& step);
  void return_from_call(unsigned lane, const Step& step);
  void system_call(unsigned lane, const Step& step);
  std::string read_text(unsigned lane, const Step& step, std::uint64_t address);
  std::uint64_t print(unsigned lane, const Step& step, std::uint64_t format, std::uint64_t arguments);

  Surroundings& around_;
  Purpose purpose_;
  Tally tally_;
  std::map<unsigned, GridContext> grids_;
  std::vector<std::unique_ptr<WarpContext>> warps_;  ///< By the slot of lane 0, over 32.
  MatteringRows mattering_{steering_rows};           ///< A fingerprint need only tell whether a loop can end.
  std::uint64_t too_deep_ = 0;
  std::uint64_t calls_made_ = 0;
  std::set<std::string> texts_;  ///< What faults point to.

  // For one resume.
  sim::Engine* engine_ = nullptr;
  WarpContext* warp_ = nullptr;
  Position at_{};
  LaneMask halted_ = 0;
  int loop_rounds_left_ = 0;
  sim::Operation operation_{};
  std::vector<sim::Operands> operands_;
  std::vector<sim::WideTaint> taints_;
  model::Tile tile_;
  Row addresses_{};

  // For one access by several lanes. To clear them each time would cost a tenth of it.
  sim::WarpAccess warp_access_{};
  std::array<Row*, kMostElements> loaded_rows_{};
  std::array<const Row*, kMostElements> stored_rows_{};

  alignas(sim::kCacheLineBytes) std::array<Row, kMostResults> scratch_{};
};

}  // namespace gridlock::ptx
