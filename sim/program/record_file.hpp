// A file in memory by which a check talks with the processes that it runs, so that neither end ever waits for the
// other. It starts with a LiveState, which all map. Records follow, each after its length: the version, the request,
// and then the answers.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "sim/os/descriptor.hpp"
#include "sim/search/run_request.hpp"

namespace gridlock::sim {

struct LiveState {
  std::atomic<std::uint64_t> states;
  std::atomic<std::uint64_t> depth;
  std::atomic<bool> should_stop;
  std::atomic<bool> is_taken;
  std::atomic<bool> has_launched;
  std::atomic<bool> has_finding;
};

/// The check's end.
class RecordFile {
 public:
  explicit RecordFile(const RunRequest& request);
  RecordFile(const RecordFile&) = delete;
  RecordFile& operator=(const RecordFile&) = delete;
  ~RecordFile();

  [[nodiscard]] int descriptor() const { return file_.get(); }
  [[nodiscard]] LiveState& live() const { return *live_; }

  /// Those that were written whole.
  [[nodiscard]] std::vector<std::string> answers() const;

 private:
  Descriptor file_;
  LiveState* live_ = nullptr;
};

struct ReceivedRequest {
  RunRequest request{};  ///< It stops when the check asks for that.
  LiveState* live = nullptr;
};

/// A process's end. Throws InputError if the request is from another version of gridlock.
ReceivedRequest receive_request(int descriptor);
void append_record(int descriptor, std::string bytes);

}  // namespace gridlock::sim
