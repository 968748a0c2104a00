gridlock::Experiment experiment() {
  using namespace gridlock;
  const Buffer<int> tiles("tiles", {1, 2, 3, 4, 5, 6, 7, 8, 10, 20, 30, 40, 50, 60, 70, 80});
  const Buffer<int> sums("sums", 2);
  const auto check = [=](const Outcome& results) { return difference(results, sums, {9, 90}); };
  return {pipeline, {.launch = {.block = 2}, .invariant = check}, tiles, sums};
}
