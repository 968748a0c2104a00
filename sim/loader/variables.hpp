// The environment variables by which gridlock steers its hook in the dynamic loader.
#pragma once

namespace gridlock::sim {

constexpr const char* kHookLibrary = "libgridlock_hook.so";

/// The folder with the runtime and its stand-ins.
constexpr const char* kStandInsVariable = "GRIDLOCK_STAND_INS";

/// The file in which every process under a check finds its request and leaves its result.
constexpr const char* kDescendantsVariable = "GRIDLOCK_DESCENDANTS";

/// Under `gridlock exec`: gridlock's own program, which each call of nvcc or a linker goes through.
constexpr const char* kToolsVariable = "GRIDLOCK_FOR_TOOLS";

/// The device that those calls build for, if the user named one.
constexpr const char* kToolDeviceVariable = "GRIDLOCK_TOOL_DEVICE";

// A compiler cache does not see what gridlock changes. By these it keeps the objects apart from the usual ones.
constexpr const char* kCcacheVariable = "CCACHE_NAMESPACE";
constexpr const char* kSccacheVariable = "SCCACHE_C_CUSTOM_CACHE_BUSTER";

/// The process whose call has been through it already.
constexpr const char* kToolProcessVariable = "GRIDLOCK_TOOL_PROCESS";

// gridlock is started with one of these, then the tool's file, and then all the words of the call.
constexpr const char* kAsNvcc = "--as-nvcc";
constexpr const char* kAsLinker = "--as-linker";

}  // namespace gridlock::sim
