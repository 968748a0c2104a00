// The global and static variables of a kernel file. The simulator sees no access to them, so a race on one would pass.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gridlock::sim {

class HostVariables {
 public:
  /// Notes what they hold now. `library` is loaded, and `inside` is an address in it.
  HostVariables(const std::filesystem::path& library, const void* inside);

  /// The name of one that holds something else by now.
  [[nodiscard]] std::optional<std::string> one_that_changed() const;

 private:
  struct Noted {
    std::string name;
    std::string_view memory;
    std::string contents;
  };

  std::vector<Noted> variables_;
};

}  // namespace gridlock::sim
