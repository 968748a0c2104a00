#include "model/axiomatic/candidate.hpp"

#include <algorithm>
#include <map>

namespace gridlock::axiomatic {

Candidate::Candidate(const Program& program, unsigned loop_bound)
    : program_(&program),
      loop_bound_(loop_bound),
      uses_proxies_(uses_proxies(program)),
      paths_(program.threads.size()) {
  for (const Cell& location : program.locations) {
    events_.push_back({.location = events_.size(), .value = location.initial});
  }
  choices_.resize(events_.size());
  for (std::size_t thread = 0; thread < paths_.size(); ++thread) {
    follow_thread(thread);
  }
}

void Candidate::follow_thread(std::size_t thread) {
  const Thread& followed = program_->threads[thread];
  std::map<std::size_t, std::size_t> index_at;
  std::map<std::size_t, Value> values;
  for (std::size_t index = 0; index < events_.size(); ++index) {
    if (events_[index].thread != &followed) continue;
    index_at.emplace(events_[index].position, index);
    if (const std::optional<Value> value = value_read_by(index)) values.emplace(events_[index].position, *value);
  }
  paths_[thread] = follow(*program_, followed, values, loop_bound_);
  std::vector<std::size_t> newly_valued;
  for (const Event& event : paths_[thread].events) {
    const auto found = index_at.find(event.position);
    if (found == index_at.end()) {
      events_.push_back(event);
      choices_.emplace_back();
      fixed_.reset();
    } else if (events_[found->second].value != event.value) {
      events_[found->second].value = event.value;
      newly_valued.push_back(found->second);
    }
  }
  for (const std::size_t write : newly_valued) {
    follow_readers_of(write);
  }
}

void Candidate::follow_readers_of(std::size_t write) {
  for (std::size_t read = 0; read < events_.size(); ++read) {
    if (source_of(read) == write) follow_thread(thread_of(events_[read]));
  }
}

std::optional<Value> Candidate::value_read_by(std::size_t read) const {
  const std::optional<std::size_t> source = source_of(read);
  return source ? events_[*source].value : std::nullopt;
}

bool Candidate::some_path_ends(Path::End end) const {
  return std::ranges::count(paths_, end, &Path::end) != 0;
}

bool Candidate::is_too_large() const {
  return events_.size() > kMaxEvents || some_path_ends(Path::End::too_long);
}

bool Candidate::every_read_has_a_value() const {
  for (std::size_t index = 0; index < events_.size(); ++index) {
    if (events_[index].is_read() && !value_read_by(index)) return false;
  }
  return true;
}

std::vector<std::size_t> Candidate::sources_open_to(std::size_t read) const {
  std::vector<std::size_t> writes;
  if (!events_[read].is_read() || source_of(read)) return writes;
  for (std::size_t index = choices_[read].first_open; index < events_.size(); ++index) {
    if (conflict(events_[read], events_[index])) writes.push_back(index);
  }
  return writes;
}

void Candidate::give(std::size_t read, std::size_t write) {
  choices_[read].source = write;
  follow_thread(thread_of(events_[read]));
}

bool Candidate::defer(std::size_t read) {
  choices_[read].first_open = events_.size();
  const Event& event = events_[read];
  return std::ranges::any_of(paths_, [&](const Path& path) {
    const auto write = path.undecided_writes.find(event.location);
    if (write == path.undecided_writes.end()) return false;
    // Only through another proxy can a read take a later write of its own thread.
    return &path != &paths_[thread_of(event)] || write->second < event.position || uses_proxies_;
  });
}

Execution Candidate::execution() {
  if (!fixed_) fixed_ = std::make_shared<const FixedRelations>(events_);
  const Relation none(events_.size());
  Execution execution{.fixed = fixed_.get(), .reads_from = none, .fence_sc_order = none};
  for (std::size_t read = 0; read < events_.size(); ++read) {
    if (const std::optional<std::size_t> source = source_of(read)) execution.reads_from.add(*source, read);
  }
  return execution;
}

}  // namespace gridlock::axiomatic
