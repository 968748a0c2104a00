// A kernel and the functions that it can call, decoded once.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sim/engine/front_end.hpp"
#include "sim/engine/proof_cover.hpp"
#include "sim/ptx/addresses.hpp"
#include "sim/ptx/arithmetic/arithmetic.hpp"
#include "sim/ptx/sites.hpp"
#include "sim/ptx/syntax/module.hpp"

namespace gridlock::ptx {

/// A row of a warp's registers, or of `Program::constants`.
using Reg = std::uint32_t;
constexpr Reg kConstant = Reg{1} << 31;
constexpr Reg kNoReg = ~Reg{0};
using Regs = boost::container::small_vector<Reg, 4>;

constexpr bool is_register(Reg reg) {
  return reg < kConstant;
}

// clang-format off
enum class Special : std::uint8_t {
  tid_x, tid_y, tid_z, ntid_x, ntid_y, ntid_z, ctaid_x, ctaid_y, ctaid_z, nctaid_x, nctaid_y, nctaid_z,
  laneid, lanemask_eq, lanemask_lt, lanemask_le, lanemask_gt, lanemask_ge, warpid, smid, nsmid, nwarpid, gridid,
  envreg1, envreg2, dynamic_smem_size, total_smem_size,
  clusterid_x, clusterid_y, clusterid_z, nclusterid_x, nclusterid_y, nclusterid_z,
  cluster_ctaid_x, cluster_ctaid_y, cluster_ctaid_z, cluster_nctaid_x, cluster_nctaid_y, cluster_nctaid_z,
  cluster_ctarank, cluster_nctarank, is_explicit_cluster,
  frame, activemask, clock, globaltimer,
};
// clang-format on

/// How an instruction names memory. The address is its first source.
struct AddressForm {
  Space space = Space::generic;
  bool is_narrow = false;        ///< Its register has 32 bits.
  bool is_in_frame = false;      ///< It is counted from the start of the function's frame.
  bool is_in_own_block = false;  ///< `.shared::cta`
  std::int64_t offset = 0;
};

/// An argument or result of a call: a register, or else bytes of the frame.
struct Passed {
  Reg reg = kNoReg;
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
};

struct MatrixStep;

struct Step {
  enum class Kind : std::uint8_t {
    compute,
    special,
    branch,  ///< To `targets[0]`, or to the one that its source picks.
    load,
    store,
    operation,  ///< For the engine.
    pending_count,
    matrix,
    call,  ///< Of routine `targets[0]`, or through its first source.
    system_call,
    ret,
    trap,
    unsupported,
  };

  enum class SystemCall : std::uint8_t { print, fail_assertion, allocate, free };

  Kind kind = Kind::compute;
  Special special{};
  SystemCall system_call{};
  bool is_shift = false;
  bool guard_negated = false;
  Reg guard = kNoReg;
  Regs results{};
  Regs sources{};
  const Arithmetic* arithmetic = nullptr;
  sim::SiteId site = 0;

  AddressForm address{};
  Type type = Type::b64;       ///< Of each element that it loads, stores or exchanges.
  bool is_read_only = false;   ///< A load through the cache that no store updates.
  std::uint8_t alignment = 0;  ///< For the first element of a vector atomic, the whole vector's.
  sim::Instruction operation{};
  std::vector<std::uint32_t> targets{};
  std::uint32_t call = 0;  ///< In `Routine::calls`.

  std::shared_ptr<const MatrixStep> matrix{};

  // Found by looking at the whole function.
  sim::SiteTraits traits{};
  bool shuffles_acquired_value = false;
  std::uint16_t idle_threads = 0;      ///< A thread with any of these bits in its index drops what it loads.
  bool matters = false;                ///< Its result can affect memory, an address or where the thread goes.
  bool steers_a_loop = false;          ///< It can do so before the function's last loop is over.
  model::Role role{};                  ///< Of a strong access, or of a call that returns what one has read.
  bool is_returned = false;            ///< Its function returns what it has read, or a test of that.
  std::optional<std::uint8_t> home{};  ///< The shared variable that its address is computed from, in `Program::shared`.
  const char* miscompilation = nullptr;  ///< What ptxas makes of it, if its address is shared.

  const Statement* statement = nullptr;

  [[nodiscard]] bool uses_heap() const {
    return system_call == SystemCall::allocate || system_call == SystemCall::free;
  }
};

struct Call {
  std::vector<Passed> arguments{};
  std::vector<Passed> results{};
};

/// A function's code. Its blocks are in an order in which lanes meet again if those furthest behind always run first.
struct Routine {
  const Function* source = nullptr;
  std::vector<Step> steps{};
  std::vector<Call> calls{};
  Call signature{};
  std::uint32_t frame_bytes = 0;

  /// Its own rows. Registers that are never live together share one.
  Reg first_row = 0;
  Reg rows = 0;

  // For fingerprints.
  std::vector<std::uint32_t> block_starts{};
  std::vector<std::vector<Reg>> mattering_at_block_end{};
  std::vector<std::vector<Reg>> steering_at_block_end{};
};

struct Program {
  const Module* module = nullptr;
  std::vector<Routine> routines{};                      ///< The kernel first.
  std::map<std::uint64_t, std::uint32_t> routine_at{};  ///< By the address of the function.
  std::vector<Row> constants{};                         ///< As a block of rank 0 sees them.
  std::vector<Reg> shared_addresses{};                  ///< The constants that differ by rank.
  std::deque<Arithmetic> arithmetic{};
  Reg rows = 0;
  bool synchronizes = false;  ///< Even with no race, the order of its threads may change what it does.
  sim::Cover cover{};         ///< Of its instructions, whether or not they run.
  unsigned barriers = 0;      ///< How many of a multiprocessor's barriers a block takes.
  sim::op::Receipt last_receipt = sim::op::kNeverLate;

  std::vector<std::uint32_t> parameter_offsets{};
  std::uint32_t parameter_bytes = 0;

  std::vector<Window> shared{};  ///< The static variables.
  std::uint64_t static_shared_bytes = 0;
  bool uses_reserved_memory = false;
  bool has_narrow_gaps = false;  ///< An index past one of them may reach the next.
  bool has_dynamic_shared = false;
  std::uint64_t dynamic_shared_base = 0;
  std::string dynamic_shared_name = "dynamic shared memory";
};

/// A module whose variables have been given memory.
struct LoadedModule {
  Module syntax;
  std::uint32_t number = 0;
  std::vector<std::uint64_t> addresses{};  ///< For each variable. 0 unless it is global or constant.

  [[nodiscard]] std::uint64_t address_of_function(std::uint32_t index) const {
    return start_of(Area::function) + (std::uint64_t{number} << 24) + (std::uint64_t{index} * 16);
  }
};

/// What all kernels of a program add to. A shared variable's index is its region's, from `kFirstSharedVariable`.
struct Tables {
  Sites sites;
  std::vector<sim::Variable> shared_variables;
  std::map<std::pair<std::string, std::size_t>, sim::RegionId> dynamic_regions;

  sim::RegionId add_shared(sim::Variable variable) {
    shared_variables.push_back(std::move(variable));
    return sim::kFirstSharedVariable + static_cast<sim::RegionId>(shared_variables.size() - 1);
  }

  /// Launches with the same name and size get the same region.
  sim::RegionId dynamic_shared(const std::string& name, std::size_t bytes) {
    const auto [entry, is_new] = dynamic_regions.try_emplace({name, bytes});
    if (is_new) entry->second = add_shared({.name = name, .element = {}, .bytes = bytes});
    return entry->second;
  }
};

/// Throws InputError for an instruction that is malformed. One that is merely unknown is refused when it is reached.
Program decode_kernel(const LoadedModule& module, std::uint32_t function, Tables& tables);

/// The constants of each rank from 1 on.
std::vector<std::vector<Row>> constants_of_peers(const Program& program, unsigned cluster_blocks);

/// How reports show a variable.
sim::Variable describe(const Variable& variable);

}  // namespace gridlock::ptx
