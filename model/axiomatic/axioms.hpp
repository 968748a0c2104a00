// Which executions the PTX ISA allows: its section "Axioms".
#pragma once

#include "model/axiomatic/outcomes.hpp"
#include "model/axiomatic/relations.hpp"

namespace gridlock::axiomatic {

/// Its coherence order must be transitive. It may lack reads' sources, and pairs of either order: what is refused then
/// stays refused however it is completed.
bool is_allowed(const Execution& execution, Executions wanted);

}  // namespace gridlock::axiomatic
