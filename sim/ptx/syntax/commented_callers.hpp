// The callers of inlined code, where LLVM gives them only in the comment of a `.loc`, as it does for Triton:
//   .loc 2 170 27  // standard.py:170:27 @[ standard.py:191:40 @[ softmax.py:12:33 ] ]
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "sim/ptx/syntax/module.hpp"

namespace gridlock::ptx::syntax {

class CommentedCallers {
 public:
  /// Adds the callers to the module's positions, and returns the nearest. A comment of any other form has none.
  /// It must outlive this object.
  std::uint32_t read(std::string_view comment, Module& module);

  /// A comment names a file without its folder, and the `.file` directives come last.
  void find_files(Module& module) const;

 private:
  std::map<std::string_view, std::vector<std::uint32_t>> positions_by_file_;
};

}  // namespace gridlock::ptx::syntax
