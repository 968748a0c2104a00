// Ends what a checked program leaves behind outside its process group, such as a daemon.
#pragma once

#include <sys/types.h>

#include <vector>

namespace gridlock::sim {

/// While it lives, this process adopts the orphans of its descendants. At its end it kills every child that is left, so
/// it is not for a library, whose caller may have children of its own.
class OrphanSweep {
 public:
  OrphanSweep();
  OrphanSweep(const OrphanSweep&) = delete;
  OrphanSweep& operator=(const OrphanSweep&) = delete;
  ~OrphanSweep();

  /// The children that have come since, and have not ended.
  [[nodiscard]] std::vector<pid_t> running() const;

 private:
  std::vector<pid_t> inherited_;  ///< From a shell that became this process.
  int was_adopting_ = 0;
};

}  // namespace gridlock::sim
