// Which functions of the driver a proof covers. A new one does not compile until it is added here.
#pragma once

#include "sim/engine/proof_cover.hpp"

namespace gridlock::sim::cuda {

inline constexpr auto kDriverCalls = std::to_array<Declaration>({
    {kFixed,
     "cuInit cuMemsetD8Async cuMemsetD16Async cuMemsetD32Async cuTensorMapEncodeTiled cuTensorMapReplaceAddress"},
});

using DriverWord = Declared<kDriverCalls>;

}  // namespace gridlock::sim::cuda
