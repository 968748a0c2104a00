// What a step of a warp-wide instruction does. Its loads and stores are ordinary steps, between these.
#pragma once

#include <cstdint>
#include <optional>

#include "model/matrix_layout.hpp"
#include "sim/ptx/matrix/wgmma_registers.hpp"
#include "sim/ptx/syntax/module.hpp"

namespace gridlock::ptx {

struct MatrixStep {
  enum class Action : std::uint8_t {
    gather,          ///< Waits for the warp's other lanes.
    count_lanes,     ///< Requires all 32.
    find_rows,       ///< From the rows' addresses of an `ldmatrix` or `stmatrix`, each lane's own for each matrix.
    find_pieces,     ///< From an address and a stride, each lane's own for each piece of a fragment.
    transpose,       ///< Each source, as 8 x 8 halves.
    multiply,        ///< The sources are A, B and C.
    start_wgmma,     ///< The sources are A or its descriptor, B's descriptor, whether to add D, and D.
    fence,           ///< `wgmma.fence`
    commit,          ///< `wgmma.commit_group`
    wait,            ///< `wgmma.wait_group`
    set_registers,   ///< `setmaxnreg`. The sources are the new count and that at launch.
    watch_registers  ///< For the step after it.
  };

  Action action = Action::gather;
  model::MatrixProduct product{};

  // For `start_wgmma`.
  bool a_is_shared = false;
  bool a_is_k_major = true;
  bool b_is_k_major = true;

  // For `find_pieces`.
  model::Fragment fragment{};
  bool is_row_major = true;
  unsigned elements_in_piece = 1;

  RegisterUse use{};
};

/// The most registers for each thread that the kernel's directives allow, as ptxas reads them.
std::optional<unsigned> register_limit(const Function& kernel);

}  // namespace gridlock::ptx
