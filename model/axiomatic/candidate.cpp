#include "model/axiomatic/candidate.hpp"

#include <algorithm>
#include <set>

namespace gridlock::axiomatic {

Candidate::Candidate(const Program& program, unsigned loop_bound)
    : program_(&program), loop_bound_(loop_bound), paths_(program.threads.size()) {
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
  std::set<std::size_t> appeared;
  std::map<std::size_t, Value> values;
  for (std::size_t index = 0; index < events_.size(); ++index) {
    if (events_[index].thread != &followed) continue;
    appeared.insert(events_[index].position);
    if (const std::optional<std::size_t> source = source_of(index)) {
      values.emplace(events_[index].position, events_[*source].value);
    }
  }
  paths_[thread] = follow(*program_, followed, values, loop_bound_);
  for (const Event& event : paths_[thread].events) {
    if (appeared.contains(event.position)) continue;
    events_.push_back(event);
    choices_.emplace_back();
    fixed_.reset();
  }
}

bool Candidate::some_path_ends(Path::End end) const {
  return std::ranges::count(paths_, end, &Path::end) != 0;
}

bool Candidate::is_too_large() const {
  return events_.size() > kMaxEvents || some_path_ends(Path::End::too_long);
}

bool Candidate::every_read_has_a_source() const {
  for (std::size_t index = 0; index < events_.size(); ++index) {
    if (events_[index].is_read() && !source_of(index)) return false;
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
  const std::size_t location = events_[read].location;
  return std::ranges::any_of(paths_, [&](const Path& path) { return path.may_yet_write[location]; });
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
