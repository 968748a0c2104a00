// Ctrl-C, and the other signals that ask a process to end.
#pragma once

namespace gridlock::cli {

/// From now on the first such signal only makes `was_interrupted` true, and a second ends the process as usual.
/// Every rank needs it: once one dies of it, mpirun kills the leader before that can report.
void stop_at_first_interruption();

/// In this process, or in one that it forked or is a fork of.
bool was_interrupted();

}  // namespace gridlock::cli
