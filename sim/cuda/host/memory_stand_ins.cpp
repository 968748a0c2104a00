// The C library's functions that copy, fill, read and write whole buffers.
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>

#include "sim/cuda/host/checked_call.hpp"
#include "sim/cuda/host/imports.hpp"
#include "sim/cuda/host/synchronization.hpp"
#include "sim/cuda/host/threads.hpp"

namespace gridlock::sim::cuda {
namespace {

/// Threads may signal one another through any pipe or socket.
constexpr HostActors::Object kEveryDescriptor = 1;

bool may_carry_signals(int descriptor) {
  struct stat status{};
  return has_several_threads() && host_knows_something() && descriptor > STDERR_FILENO &&
         fstat(descriptor, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISCHR(status.st_mode) &&
         !S_ISBLK(status.st_mode);
}

void copy_checked(void* target, const void* source, std::size_t size, const void* caller) {
  checked_call(
      "memcpy", [size](void* to, const void* from) { std::memmove(to, from, size); },
      touch_of(target, size, AccessKind::write, caller), touch_of(source, size, AccessKind::read, caller));
}

void* move_bytes(void* target, const void* source, std::size_t size) {
  copy_checked(target, source, size, __builtin_return_address(0));
  return target;
}

void* set_bytes(void* target, int value, std::size_t size) {
  checked_call(
      "memset", [&](void* to) { std::memset(to, value, size); },
      touch_of(target, size, AccessKind::write, __builtin_return_address(0)));
  return target;
}

int compare_bytes(const void* first, const void* second, std::size_t size) {
  const void* const caller = __builtin_return_address(0);
  int order = 0;
  checked_call(
      "memcmp", [&](const void* one, const void* other) { order = std::memcmp(one, other, size); },
      touch_of(first, size, AccessKind::read, caller), touch_of(second, size, AccessKind::read, caller));
  return order;
}

/// With _FORTIFY_SOURCE the compiler adds the size of the target, where it knows that.
template <auto kFunction, class Source>
void* within_target(void* target, Source source, std::size_t size, std::size_t room) {
  if (size > room) std::abort();
  return kFunction(target, source, size);
}

/// The kernel fails a system call on a closed page, where an instruction would trap. So the bytes go by way of these.
class Detour {
 public:
  /// Empty unless it is needed.
  Detour(const void* start, std::size_t size, AccessKind kind) {
    const Touch touch = touch_of(start, size, kind, nullptr);
    bool is_needed = may_need_check(touch);
    if (is_needed) enter("a system call", [&] { is_needed = !make_way_for_system_call(touch); });
    // Files that bypass the page cache need aligned memory.
    if (is_needed) bytes_.reset(std::aligned_alloc(kPageBytes, pages_round({0, size}).size()));
  }

  [[nodiscard]] void* get() const { return bytes_.get(); }

 private:
  std::unique_ptr<void, decltype([](void* bytes) { std::free(bytes); })> bytes_;
};

/// `read` returns how many bytes it got, or less than 0.
template <class Read>
ssize_t read_checked(void* target, std::size_t size, const Read& read) {
  const Detour detour(target, size, AccessKind::write);
  const ssize_t count = read(detour.get() != nullptr ? detour.get() : target);
  const int error = errno;
  if (count > 0 && detour.get() != nullptr) copy_checked(target, detour.get(), count, nullptr);
  errno = error;
  return count;
}

template <class Write>
auto write_checked(const void* source, std::size_t size, const Write& write) {
  const Detour detour(source, size, AccessKind::read);
  if (detour.get() != nullptr) copy_checked(detour.get(), source, size, nullptr);
  return write(detour.get() != nullptr ? detour.get() : source);
}

template <auto kRead, class... More>
ssize_t read_descriptor(int descriptor, void* target, std::size_t size, More... more) {
  return read_checked(target, size, [&](void* to) {
    const ssize_t count = kRead(descriptor, to, size, more...);
    if (count > 0 && may_carry_signals(descriptor)) acquire(kEveryDescriptor);
    return count;
  });
}

template <auto kWrite, class... More>
ssize_t write_descriptor(int descriptor, const void* source, std::size_t size, More... more) {
  return write_checked(source, size, [&](const void* from) {
    if (may_carry_signals(descriptor)) release(kEveryDescriptor);
    return kWrite(descriptor, from, size, more...);
  });
}

/// The C library makes its own system calls on a stream's buffer, which may share a page with registered memory. Such a
/// page is open to a thread that is in the runtime.
template <class Call>
auto with_buffer_open(const std::FILE* stream, const Call& call) {
  if (stream == nullptr || !may_need_check(touch_of(stream->_IO_buf_base, BUFSIZ, AccessKind::write, nullptr)))
    return call();
  decltype(call()) result{};
  enter("a call on a stream", [&] {
    const OnProgramsBehalf on_programs_behalf;
    result = call();
  });
  return result;
}

template <auto kCall>
int flush_stream(std::FILE* stream) {
  return with_buffer_open(stream, [&] { return kCall(stream); });
}

template <auto kRead>
std::size_t read_stream(void* target, std::size_t size, std::size_t count, std::FILE* stream) {
  if (size == 0) return 0;
  return read_checked(target, size * count,
                      [&](void* to) {
                        return static_cast<ssize_t>(
                            with_buffer_open(stream, [&] { return kRead(to, 1, size * count, stream); }));
                      }) /
         size;
}

std::size_t read_stream_within(void* target, std::size_t room, std::size_t size, std::size_t count, std::FILE* stream) {
  if (size * count > room) std::abort();
  return read_stream<fread>(target, size, count, stream);
}

template <auto kWrite>
std::size_t write_stream(const void* source, std::size_t size, std::size_t count, std::FILE* stream) {
  return write_checked(source, size * count, [&](const void* from) {
    return with_buffer_open(stream, [&] { return kWrite(from, size, count, stream); });
  });
}

std::span<const iovec> pieces_of(const iovec* first, int count) {
  return {first, static_cast<std::size_t>(std::max(count, 0))};
}

/// Empty unless some piece may be shared. They then go as one, since a datagram must not be split.
std::vector<std::byte> room_for(std::span<const iovec> pieces) {
  std::size_t size = 0;
  bool may_be_shared = false;
  for (const iovec& piece : pieces) {
    size += piece.iov_len;
    may_be_shared |= may_need_check(touch_of(piece.iov_base, piece.iov_len, AccessKind::read, nullptr));
  }
  return std::vector<std::byte>(may_be_shared ? size : 0);
}

ssize_t read_pieces(int descriptor, const iovec* first, int count) {
  std::vector<std::byte> whole = room_for(pieces_of(first, count));
  if (whole.empty()) return readv(descriptor, first, count);
  const ssize_t got = read_descriptor<read>(descriptor, whole.data(), whole.size());
  std::span<const std::byte> left(whole.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
  for (const iovec& piece : pieces_of(first, count)) {
    const std::size_t size = std::min(piece.iov_len, left.size());
    copy_checked(piece.iov_base, left.data(), size, nullptr);
    left = left.subspan(size);
  }
  return got;
}

ssize_t write_pieces(int descriptor, const iovec* first, int count) {
  std::vector<std::byte> whole = room_for(pieces_of(first, count));
  if (whole.empty()) return writev(descriptor, first, count);
  std::byte* next = whole.data();
  for (const iovec& piece : pieces_of(first, count)) {
    copy_checked(std::exchange(next, next + piece.iov_len), piece.iov_base, piece.iov_len, nullptr);
  }
  return write_descriptor<write>(descriptor, whole.data(), whole.size());
}

int read_event(int descriptor, eventfd_t* value) {
  return read_descriptor<read>(descriptor, value, sizeof *value) == sizeof *value ? 0 : -1;
}

int write_event(int descriptor, eventfd_t value) {
  return write_descriptor<write>(descriptor, &value, sizeof value) == sizeof value ? 0 : -1;
}

template <auto kWait, class... Arguments>
int await_descriptors(Arguments... arguments) {
  const int ready = kWait(arguments...);
  if (ready > 0) acquire(kEveryDescriptor);
  return ready;
}

}  // namespace

void add_memory_stand_ins(StandIns& stand_ins) {
  stand_ins.add("memcpy", move_bytes);
  stand_ins.add("memmove", move_bytes);
  stand_ins.add("memset", set_bytes);
  stand_ins.add("memcmp", compare_bytes);
  stand_ins.add("__memcpy_chk", within_target<move_bytes, const void*>);
  stand_ins.add("__memmove_chk", within_target<move_bytes, const void*>);
  stand_ins.add("__memset_chk", within_target<set_bytes, int>);
  stand_ins.add("read", read_descriptor<read>);
  stand_ins.add("pread", read_descriptor<pread, off_t>);
  stand_ins.add("pread64", read_descriptor<pread, off_t>);
  stand_ins.add("recv", read_descriptor<recv, int>);
  stand_ins.add("recvfrom", read_descriptor<recvfrom, int, sockaddr*, socklen_t*>);
  stand_ins.add("readv", read_pieces);
  stand_ins.add("write", write_descriptor<write>);
  stand_ins.add("pwrite", write_descriptor<pwrite, off_t>);
  stand_ins.add("pwrite64", write_descriptor<pwrite, off_t>);
  stand_ins.add("send", write_descriptor<send, int>);
  stand_ins.add("sendto", write_descriptor<sendto, int, const sockaddr*, socklen_t>);
  stand_ins.add("writev", write_pieces);
  stand_ins.add("eventfd_read", read_event);
  stand_ins.add("eventfd_write", write_event);
  stand_ins.add("poll", await_descriptors<::poll, pollfd*, nfds_t, int>);
  stand_ins.add("select", await_descriptors<select, int, fd_set*, fd_set*, fd_set*, timeval*>);
  stand_ins.add("epoll_wait", await_descriptors<epoll_wait, int, epoll_event*, int, int>);
  stand_ins.add("fread", read_stream<fread>);
  stand_ins.add("fread_unlocked", read_stream<fread_unlocked>);
  stand_ins.add("__fread_chk", read_stream_within);
  stand_ins.add("fflush", flush_stream<fflush>);
  stand_ins.add("fclose", flush_stream<fclose>);
  stand_ins.add("fwrite", write_stream<fwrite>);
  stand_ins.add("fwrite_unlocked", write_stream<fwrite_unlocked>);
}

}  // namespace gridlock::sim::cuda
