#include "gpu/card/child_process.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "gpu/card/driver.hpp"

namespace gridlock::gpu {
namespace {

using sim::Json;

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

using File = std::unique_ptr<std::FILE, FileCloser>;

Json reply_to(const std::function<Json()>& work) {
  try {
    return {{"result", work()}};
  } catch (const InputError& error) {
    return {{"input_error", error.what()}};
  } catch (const NoCard& error) {
    return {{"no_card", error.what()}};
  } catch (const std::exception& error) {
    return {{"card_error", error.what()}};
  }
}

// `_exit`, because the parent's buffers and exit handlers are not this process's to run.
// NOLINTNEXTLINE(bugprone-exception-escape): a child that cannot reply must end here, and not unwind.
[[noreturn]] void serve(const std::function<Json()>& work, std::FILE* pipe) noexcept {
  const std::vector<std::uint8_t> bytes = Json::to_cbor(reply_to(work));
  std::fwrite(bytes.data(), 1, bytes.size(), pipe);
  _exit(std::fflush(pipe));
}

}  // namespace

Json in_child_process(const std::function<Json()>& work) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw CardError("no pipe to a process for the card could be made");
  const File from_child(fdopen(ends[0], "r"));
  File to_parent(fdopen(ends[1], "w"));
  const pid_t child = from_child && to_parent ? fork() : -1;
  if (child < 0) throw CardError("no process for the card could be started");
  if (child == 0) serve(work, to_parent.get());

  to_parent.reset();
  const Json reply = Json::from_cbor(from_child.get(), true, false);
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  if (reply.is_discarded()) throw CardError("the process that drove the card crashed");
  if (reply.contains("input_error")) throw InputError(reply["input_error"].get<std::string>());
  if (reply.contains("no_card")) throw NoCard(reply["no_card"].get<std::string>());
  if (reply.contains("card_error")) throw CardError(reply["card_error"].get<std::string>());
  return reply["result"];
}

}  // namespace gridlock::gpu
