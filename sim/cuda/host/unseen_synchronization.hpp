// Whether the program's threads can order themselves in a way that the runtime does not follow. A race between them is
// then in doubt. All needs the runtime's lock.
#pragma once

#include <string>
#include <string_view>

namespace gridlock::sim::cuda {

void note_unseen_synchronization();

// For the program's own binaries, as opposed to the system's.
void note_binary(std::string file);
void note_import_without_stand_in(std::string_view name);

/// It reads those binaries, so ask only when there is a race.
bool can_synchronize_unseen();

}  // namespace gridlock::sim::cuda
