#include "sim/ptx/linking/device_runtime.hpp"

#include <algorithm>

namespace gridlock::ptx {
namespace {

// A grid's handle is the address of its workspace, which is null unless the launch is cooperative. The second word of
// the workspace is the barrier that today's headers use too: the arrivals of one round add up to its top bit.
constexpr std::string_view kDeviceRuntime = R"(
.version 7.0
.target sm_70
.address_size 64

.weak .func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope) {
  .reg .pred %is_grid;
  .reg .b32 %scope, %high, %low;
  .reg .b64 %handle;
  ld.param.u32 %scope, [scope];
  mov.u32 %high, %envreg1;
  mov.u32 %low, %envreg2;
  mov.b64 %handle, {%low, %high};
  setp.eq.u32 %is_grid, %scope, 1;
  selp.b64 %handle, %handle, 0, %is_grid;
  st.param.b64 [handle], %handle;
  ret;
}

.func (.reg .b32 %blocks, .reg .b32 %block, .reg .b32 %threads, .reg .b32 %thread) __place_in_grid() {
  .reg .b32 %size<3>, %at<3>;
  mov.u32 %size0, %nctaid.x; mov.u32 %size1, %nctaid.y; mov.u32 %size2, %nctaid.z;
  mov.u32 %at0, %ctaid.x; mov.u32 %at1, %ctaid.y; mov.u32 %at2, %ctaid.z;
  mul.lo.u32 %blocks, %size0, %size1; mul.lo.u32 %blocks, %blocks, %size2;
  mad.lo.u32 %block, %at2, %size1, %at1; mad.lo.u32 %block, %block, %size0, %at0;
  mov.u32 %size0, %ntid.x; mov.u32 %size1, %ntid.y; mov.u32 %size2, %ntid.z;
  mov.u32 %at0, %tid.x; mov.u32 %at1, %tid.y; mov.u32 %at2, %tid.z;
  mul.lo.u32 %threads, %size0, %size1; mul.lo.u32 %threads, %threads, %size2;
  mad.lo.u32 %thread, %at2, %size1, %at1; mad.lo.u32 %thread, %thread, %size0, %at0;
  ret;
}

.func __synchronize_grid(.reg .b64 %handle) {
  .reg .pred %p;
  .reg .b32 %blocks, %block, %threads, %thread, %share, %before, %now;
  setp.eq.u64 %p, %handle, 0;
  @%p trap;
  call (%blocks, %block, %threads, %thread), __place_in_grid;
  barrier.sync 0;
  setp.ne.u32 %p, %thread, 0;
  @%p bra arrived;
  sub.u32 %share, 0x80000001, %blocks;
  setp.eq.u32 %p, %block, 0;
  selp.u32 %share, %share, 1, %p;
  atom.add.release.gpu.u32 %before, [%handle+4], %share;
waiting:
  ld.acquire.gpu.u32 %now, [%handle+4];
  xor.b32 %now, %now, %before;
  setp.ge.s32 %p, %now, 0;
  @%p bra waiting;
arrived:
  barrier.sync 0;
  ret;
}

.weak .func (.param .b32 error) cudaCGSynchronizeGrid(.param .b64 handle, .param .b32 flags) {
  .reg .b64 %handle;
  ld.param.u64 %handle, [handle];
  call __synchronize_grid, (%handle);
  st.param.b32 [error], 0;
  ret;
}

.weak .func (.param .b32 error) cudaCGSynchronize(.param .b64 handle, .param .b32 flags) {
  .reg .b64 %handle;
  ld.param.u64 %handle, [handle];
  call __synchronize_grid, (%handle);
  st.param.b32 [error], 0;
  ret;
}

.func __answer(.reg .b64 %where, .reg .b32 %value) {
  .reg .pred %is_wanted;
  setp.ne.u64 %is_wanted, %where, 0;
  @%is_wanted st.u32 [%where], %value;
  ret;
}

.weak .func (.param .b32 error) cudaCGGetSize(.param .b64 threads, .param .b64 grids, .param .b64 handle) {
  .reg .b32 %blocks, %block, %threads, %thread, %value;
  .reg .b64 %where;
  call (%blocks, %block, %threads, %thread), __place_in_grid;
  mul.lo.u32 %value, %blocks, %threads;
  ld.param.u64 %where, [threads];
  call __answer, (%where, %value);
  mov.u32 %value, 1;
  ld.param.u64 %where, [grids];
  call __answer, (%where, %value);
  st.param.b32 [error], 0;
  ret;
}

.weak .func (.param .b32 error) cudaCGGetRank(.param .b64 thread, .param .b64 grid, .param .b64 handle) {
  .reg .b32 %blocks, %block, %threads, %thread, %value;
  .reg .b64 %where;
  call (%blocks, %block, %threads, %thread), __place_in_grid;
  mad.lo.u32 %value, %block, %threads, %thread;
  ld.param.u64 %where, [thread];
  call __answer, (%where, %value);
  mov.u32 %value, 0;
  ld.param.u64 %where, [grid];
  call __answer, (%where, %value);
  st.param.b32 [error], 0;
  ret;
}
)";

}  // namespace

bool needs_device_runtime(const Module& unit) {
  return std::ranges::any_of(unit.functions, [](const Function& function) {
    return !function.has_body && function.name.starts_with("cudaCG");
  });
}

std::string_view device_runtime_ptx() {
  return kDeviceRuntime;
}

bool is_nvidias_device_runtime(std::string_view ptx) {
  const std::size_t name = ptx.find(") cudaCGGetIntrinsicHandle");
  if (name == std::string_view::npos) return false;
  const std::string_view line = ptx.substr(ptx.rfind('\n', name) + 1);
  return line.starts_with(".visible") || line.starts_with(".weak");
}

}  // namespace gridlock::ptx
