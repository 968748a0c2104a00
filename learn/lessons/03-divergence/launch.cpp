gridlock::Experiment experiment() {
  using namespace gridlock;
  const Buffer<int> items("items", {4, 7, 2, 9});
  const Buffer<int> found("found", {-1});
  const Buffer<int> answers("answers", 2);
  const auto check = [=](const Outcome& results) {
    const std::string wrong = difference(results, answers, {1, 1});
    return wrong.empty() ? difference(results, found, {-1}) : wrong;
  };
  return {search,
          {.launch = {.block = 2}, .invariant = check, .machine = {.memory = MemoryModel::sc}},
          items,
          found,
          answers};
}
