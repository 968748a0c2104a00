// The environment variables by which gridlock steers its hook in the dynamic loader.
#pragma once

namespace gridlock::sim {

/// The folder with the runtime and its stand-ins.
constexpr const char* kStandInsVariable = "GRIDLOCK_STAND_INS";

/// Under `gridlock exec`: gridlock's own program, which each call of nvcc or a linker goes through.
constexpr const char* kToolsVariable = "GRIDLOCK_FOR_TOOLS";

/// The process whose call has been through it already.
constexpr const char* kToolProcessVariable = "GRIDLOCK_TOOL_PROCESS";

// gridlock is started with one of these, then the tool's file, and then all the words of the call.
constexpr const char* kAsNvcc = "--as-nvcc";
constexpr const char* kAsLinker = "--as-linker";

}  // namespace gridlock::sim
