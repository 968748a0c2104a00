#include "sim/targets/tensors/stream_order.hpp"

#include <algorithm>

namespace gridlock::sim::tensors {
namespace {

void join(Moment& known, const Moment& more) {
  for (const auto& [stream, count] : more) {
    known[stream] = std::max(known[stream], count);
  }
}

bool includes(const Moment& moment, Position work) {
  const auto found = moment.find(work.stream);
  return found != moment.end() && found->second >= work.count;
}

}  // namespace

Position StreamOrder::queue(StreamId stream) {
  return {.stream = stream, .count = streams_[stream][stream] = ++count_};
}

Moment StreamOrder::record(StreamId stream) const {
  const auto found = streams_.find(stream);
  return found != streams_.end() ? found->second : Moment();
}

void StreamOrder::wait(StreamId stream, const Moment& moment) {
  join(streams_[stream], moment);
}

void StreamOrder::wait_on_host(const Moment& moment) {
  join(host_, moment);
}

void StreamOrder::wait_on_host_for_all() {
  all_awaited_ = count_;
  host_.clear();
  streams_.clear();
}

bool StreamOrder::host_follows(Position work) const {
  return work.count <= all_awaited_ || includes(host_, work);
}

bool StreamOrder::stream_follows(StreamId stream, Position work) const {
  const auto found = streams_.find(stream);
  return host_follows(work) || (found != streams_.end() && includes(found->second, work));
}

}  // namespace gridlock::sim::tensors
