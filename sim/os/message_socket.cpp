#include "sim/os/message_socket.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>

namespace gridlock::sim {

bool MessageSocket::send(std::string_view message) const {
  const std::uint64_t length = message.size();
  return send_all({reinterpret_cast<const char*>(&length), sizeof length}) && send_all(message);
}

std::optional<std::string> MessageSocket::receive() const {
  std::uint64_t length = 0;
  if (!receive_all({reinterpret_cast<char*>(&length), sizeof length})) return std::nullopt;
  std::string message(length, '\0');
  if (!receive_all(message)) return std::nullopt;
  return message;
}

bool MessageSocket::wait_for(short events) const {
  constexpr int kTickMilliseconds = 20;
  pollfd awaited{.fd = socket_, .events = events, .revents = 0};
  while (poll(&awaited, 1, should_stop_ ? kTickMilliseconds : -1) <= 0) {
    if (should_stop_ && should_stop_()) return false;
  }
  return true;
}

bool MessageSocket::send_all(std::string_view left) const {
  while (!left.empty() && wait_for(POLLOUT)) {
    const ssize_t count = ::send(socket_, left.data(), left.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0 && errno != EINTR && errno != EAGAIN) break;
    if (count > 0) left.remove_prefix(count);
  }
  return left.empty();
}

bool MessageSocket::receive_all(std::span<char> left) const {
  while (!left.empty() && wait_for(POLLIN)) {
    const ssize_t count = recv(socket_, left.data(), left.size(), 0);
    if (count == 0 || (count < 0 && errno != EINTR)) break;
    if (count > 0) left = left.subspan(count);
  }
  return left.empty();
}

}  // namespace gridlock::sim
