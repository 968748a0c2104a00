#include "sim/program/record_file.hpp"

#include <sys/mman.h>

#include "sim/search/run_fields.hpp"

namespace gridlock::sim {
namespace {

constexpr int kChannelVersion = 8;
constexpr std::ptrdiff_t kRecordsBeforeAnswers = 2;

LiveState* map_live_state(int descriptor) {
  void* const mapped = mmap(nullptr, sizeof(LiveState), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  return static_cast<LiveState*>(mapped);
}

/// The records that were written whole.
std::vector<std::string> read_records(int descriptor, std::size_t most = SIZE_MAX) {
  std::vector<std::string> records;
  const off_t end = lseek(descriptor, 0, SEEK_END);
  std::uint64_t length = 0;
  for (off_t at = sizeof(LiveState);
       records.size() < most && pread(descriptor, &length, sizeof length, at) == sizeof length;
       at += static_cast<off_t>(length)) {
    at += sizeof length;
    if (length > static_cast<std::uint64_t>(end - at)) break;
    std::string bytes(length, '\0');
    if (pread(descriptor, bytes.data(), length, at) != static_cast<ssize_t>(length)) break;
    records.push_back(std::move(bytes));
  }
  return records;
}

}  // namespace

void append_record(int descriptor, std::string bytes) {
  const std::uint64_t length = bytes.size();
  write_all(descriptor, bytes.insert(0, reinterpret_cast<const char*>(&length), sizeof length));
}

ReceivedRequest receive_request(int descriptor) {
  const std::vector<std::string> records = read_records(descriptor, kRecordsBeforeAnswers);
  if (std::ssize(records) < kRecordsBeforeAnswers || records[0] != encoded(kChannelVersion)) {
    throw InputError(
        "this program's libgridlock_cudart.so belongs to a different version of gridlock from the one that started it");
  }
  ReceivedRequest received{.request = decoded<RunRequest>(records[1]), .live = map_live_state(descriptor)};
  received.request.options.should_stop = [live = received.live] { return live->should_stop.load(); };
  return received;
}

RecordFile::RecordFile(const RunRequest& request) : file_(memfd_create("gridlock-job", MFD_CLOEXEC), "memfd_create") {
  write_all(file_.get(), std::string(sizeof(LiveState), '\0'));
  append_record(file_.get(), encoded(kChannelVersion));
  append_record(file_.get(), encoded(request));
  live_ = map_live_state(file_.get());
}

RecordFile::~RecordFile() {
  munmap(live_, sizeof(LiveState));
}

std::vector<std::string> RecordFile::answers() const {
  std::vector<std::string> records = read_records(file_.get());
  records.erase(records.begin(), records.begin() + std::min(kRecordsBeforeAnswers, std::ssize(records)));
  return records;
}

}  // namespace gridlock::sim
