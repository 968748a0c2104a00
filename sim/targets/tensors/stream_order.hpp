// What orders the work of torch's streams: their own order, events, and the host's waits.
#pragma once

#include <cstdint>
#include <map>

namespace gridlock::sim::tensors {

/// 0 is the default stream. As in torch, it does not wait for the others, nor they for it.
using StreamId = std::uint64_t;

/// One piece of work. All streams share one count, which starts at 1.
struct Position {
  StreamId stream = 0;
  std::uint64_t count = 0;
};

/// The newest work of each stream that something follows. An event holds one.
using Moment = std::map<StreamId, std::uint64_t>;

class StreamOrder {
 public:
  Position queue(StreamId stream);

  [[nodiscard]] Moment record(StreamId stream) const;
  void wait(StreamId stream, const Moment& moment);
  void wait_on_host(const Moment& moment);
  void wait_on_host_for_all();

  [[nodiscard]] bool host_follows(Position work) const;

  /// Whether what is queued on `stream` from now on follows `work`.
  [[nodiscard]] bool stream_follows(StreamId stream, Position work) const;

 private:
  std::uint64_t count_ = 0;
  std::uint64_t all_awaited_ = 0;
  Moment host_;
  std::map<StreamId, Moment> streams_;
};

}  // namespace gridlock::sim::tensors
