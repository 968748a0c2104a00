// One build's calls of nvcc.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/os/build.hpp"
#include "sim/os/nvcc_flags.hpp"

namespace gridlock::sim {

class Nvcc {
 public:
  struct Output {
    std::filesystem::path executable{};
    std::vector<std::filesystem::path> inputs{};  ///< The sources, and every file that they include.
    std::string warnings{};
  };

  /// Checks the request. This and `build` throw InputError or Unsupported.
  explicit Nvcc(const BuildRequest& request);

  [[nodiscard]] const std::string& release() const { return release_; }
  [[nodiscard]] const std::vector<NvccFlag>& flags() const { return flags_; }
  [[nodiscard]] const Architecture& architecture() const { return architecture_; }
  [[nodiscard]] const std::filesystem::path& stand_ins() const { return stand_ins_; }

  /// All that decides the output, but for the content of files.
  [[nodiscard]] std::string recipe() const;

  [[nodiscard]] Output build(const std::filesystem::path& folder) const;

 private:
  [[nodiscard]] bool links_device_code() const;
  [[nodiscard]] std::vector<std::string> command(bool is_link) const;
  [[nodiscard]] std::string run(std::vector<std::string> words, const std::filesystem::path& folder,
                                const std::string& task) const;
  [[nodiscard]] std::string compile_as_needed(std::vector<std::string> words, const std::filesystem::path& folder,
                                              const std::string& source) const;

  const BuildRequest& request_;
  std::vector<NvccFlag> flags_;
  std::filesystem::path nvcc_;
  std::string release_;
  std::string host_compiler_;
  Architecture architecture_;
  std::filesystem::path stand_ins_;
  std::filesystem::path runtime_folder_;
};

}  // namespace gridlock::sim
