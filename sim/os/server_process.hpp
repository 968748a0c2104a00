// Another program that answers one question after another, for as long as this process wants it.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

#include "sim/base/deadline.hpp"
#include "sim/os/descriptor.hpp"

namespace gridlock::sim {

/// It ends with this object, or when it next looks for a question after this process has ended.
class ServerProcess {
 public:
  /// Its standard output is dropped. Throws InputError if it cannot be started.
  ServerProcess(std::string program, std::string argument);
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;
  ~ServerProcess();

  /// Empty if it has died, or the deadline came first. It is then of no more use.
  std::optional<std::string> ask(const std::string& question, const Deadline& deadline);

 private:
  Descriptor socket_;
  pid_t id_ = 0;
};

/// The server's end, on its standard input. It returns when there will be no more questions.
void answer_questions(const std::function<std::string(const std::string& question)>& answer);

}  // namespace gridlock::sim
