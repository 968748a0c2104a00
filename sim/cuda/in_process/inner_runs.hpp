// Sets the process's own device aside, and gives the program's calls to other devices that start with what it holds.
#pragma once

#include <memory>
#include <vector>

#include "sim/cuda/process.hpp"
#include "sim/cuda/run_tables.hpp"
#include "sim/device/device_image.hpp"

namespace gridlock::sim::cuda {

/// Making and destroying it take the runtime's lock. For the rest, the caller holds that once.
class InnerRuns {
 public:
  /// Waits for the work that is queued. Throws InputError if there is another such object.
  InnerRuns();
  InnerRuns(const InnerRuns&) = delete;
  InnerRuns& operator=(const InnerRuns&) = delete;
  ~InnerRuns();

  /// Memory, streams and all else are as they were when this object was made.
  void begin(const RunRequest& request, HostServices services);

  /// Runs the work that is still queued, if asked to and the run is not over.
  RunResult finish(bool runs_queued_work);

  /// Instead of `begin`: a run starts with what the last one has left, and the process's own device is lost.
  void go_on(const RunRequest& request, HostServices services);

 private:
  void set_aside(bool is_lent);
  void drop_run();

  std::vector<TableAside> tables_;
  DeviceImage image_;
  std::unique_ptr<InnerRun> run_;
  std::uint64_t launches_ = 0;
};

}  // namespace gridlock::sim::cuda
