// Catches the program's accesses to closed pages, has each checked, and lets it go ahead.
#pragma once

#include <csignal>

namespace gridlock::sim::cuda {

bool can_trap_accesses();

/// Installs the handlers, unless they are in place. Other faults go on to those that the program had.
void catch_traps();

/// Stands in for `sigaction`, so that the program's own handlers come after ours.
int set_action(int signal, const struct sigaction* action, struct sigaction* old);

/// A thread that blocked these signals would be killed by its first trap.
void leave_traps_unblocked(sigset_t& blocked);

}  // namespace gridlock::sim::cuda
