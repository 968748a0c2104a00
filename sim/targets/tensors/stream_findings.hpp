// Puts into words what is wrong between two pieces of work, which no one launch can show.
#pragma once

#include <string>

#include "sim/search/run_result.hpp"
#include "sim/targets/tensors/storage.hpp"

namespace gridlock::sim::tensors {

struct StreamRace {
  const Storage& storage;
  std::string name;  ///< Of the storage. It may be empty.
  const Clash& clash;
  const Use& later;
  bool is_after_free = false;
};

/// Unless the options set it aside.
void add_race(const StreamRace& race, const Options& options, RunResult& result);
void add_unwritten_read(const Storage& storage, std::uint64_t offset, const Call& reader, const Options& options,
                        RunResult& result);

}  // namespace gridlock::sim::tensors
