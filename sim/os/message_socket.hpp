// One end of a socket between two of gridlock's processes. Each message follows its length.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "sim/base/deadline.hpp"

namespace gridlock::sim {

/// It does not own the socket. Both calls fail if the other end has died, or `should_stop` comes first.
class MessageSocket {
 public:
  MessageSocket(int socket, StopCondition should_stop) : socket_(socket), should_stop_(std::move(should_stop)) {}

  [[nodiscard]] bool send(std::string_view message) const;
  [[nodiscard]] std::optional<std::string> receive() const;

 private:
  [[nodiscard]] bool wait_for(short events) const;
  [[nodiscard]] bool send_all(std::string_view left) const;
  [[nodiscard]] bool receive_all(std::span<char> left) const;

  int socket_;
  StopCondition should_stop_;
};

}  // namespace gridlock::sim
