// A child whose environment was emptied would load NVIDIA's libraries, and go unchecked. So the hook stands in for the
// C library's functions that start a program, and puts the check's variables back.
#pragma once

#include <link.h>

#include <cstdint>
#include <string_view>

namespace gridlock::sim {

/// Before the program can change its environment.
void remember_variables_of_check();

/// In the order of loading, in which the program comes first.
void note_binary(link_map* binary, bool is_c_library);

/// Just before `main`. It spares the child of a `fork` from calling the loader.
void prepare_to_start_children();

/// Null if the function stays. `owner` is the address of the `link_map` of the binary that defines it.
void* stand_in_to_start_children(std::string_view name, std::uintptr_t owner);

}  // namespace gridlock::sim
