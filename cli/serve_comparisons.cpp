#include "cli/commands.hpp"
#include "gpu/launches/comparison_server.hpp"
#include "sim/os/server_process.hpp"

namespace gridlock::cli {

ExitStatus execute(const ServeComparisonsCommand& /*command*/) {
  launch_diff::ComparisonServer server;
  sim::answer_questions(
      [&](const std::string& request) { return sim::encode_comparison(server.answer(sim::decode_request(request))); });
  return ExitStatus::clean;
}

}  // namespace gridlock::cli
