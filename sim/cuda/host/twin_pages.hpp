// A loop may fill its part of a page while an upload reads the rest. To trap each of its stores would be slow, and only
// stores can race there. So the page is opened, and later compared with a copy.
#pragma once

#include "sim/cuda/host/shared_pages.hpp"

namespace gridlock::sim::cuda {

/// Any store that changes a byte of this page counts as made at `site`.
void open_with_twin(SharedBuffer& buffer, ByteRange page, SiteId site);

/// Checks what has changed, and closes those pages again. It must come before the thread learns anything more.
void settle_twins();
void forget_twins();

}  // namespace gridlock::sim::cuda
