// An execution as it is built up, one read's source at a time.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "model/axiomatic/path.hpp"
#include "model/axiomatic/relations.hpp"

namespace gridlock::axiomatic {

class Candidate {
 public:
  Candidate(const Program& program, unsigned loop_bound);

  /// Events keep their indices as more appear.
  [[nodiscard]] const std::vector<Event>& events() const { return events_; }
  [[nodiscard]] const std::vector<Path>& paths() const { return paths_; }
  [[nodiscard]] std::size_t thread_of(const Event& event) const { return event.thread - program_->threads.data(); }
  [[nodiscard]] std::optional<std::size_t> source_of(std::size_t read) const { return choices_[read].source; }
  [[nodiscard]] std::optional<Value> value_read_by(std::size_t read) const;

  [[nodiscard]] bool some_path_ends(Path::End end) const;
  [[nodiscard]] bool is_too_large() const;
  [[nodiscard]] bool every_read_has_a_value() const;

  /// The writes that an event may still be given: none unless it is a read without a source.
  [[nodiscard]] std::vector<std::size_t> sources_open_to(std::size_t read) const;

  /// Follows the read's thread on.
  void give(std::size_t read, std::size_t write);

  /// Has the read wait for a write that has not appeared yet. False if none can.
  bool defer(std::size_t read);

  /// Without its two orders. It is valid until this changes.
  [[nodiscard]] Execution execution();

 private:
  struct Choice {
    std::optional<std::size_t> source{};
    std::size_t first_open = 0;  ///< The writes before this event have been passed over.
  };

  void follow_thread(std::size_t thread);
  void follow_readers_of(std::size_t write);

  const Program* program_;
  unsigned loop_bound_;
  bool uses_proxies_;
  std::vector<Event> events_;
  std::vector<Choice> choices_;  ///< As `events_`.
  std::vector<Path> paths_;
  std::shared_ptr<const FixedRelations> fixed_;  ///< Null when it is out of date.
};

}  // namespace gridlock::axiomatic
