// Child processes, programs that were linked for a GPU, `gridlock exec`, and HIP.
#include "tests/cli/support.hpp"

namespace gridlock::processes_test {
namespace {

using namespace testing_support;
using testing::HasSubstr;
using testing::Not;

class Processes : public Commands {
 protected:
  void SetUp() override {
    shell("for each in '' _shared _static; do ln -s '" GRIDLOCK_CHECKED_PROGRAMS
          "'/gridlock_family$each family$each; done");
  }

  std::string expect(const std::string& arguments, int status, const std::string& message) {
    const Ran ran = gridlock(arguments);
    EXPECT_EQ(ran.status, status) << arguments << '\n' << ran.err;
    EXPECT_THAT(ran.err, HasSubstr(message)) << arguments;
    return ran.err;
  }

  static std::string run(const std::string& words) { return "run family --schedules 8 --no-fixes -- " + words; }

  static std::string exec(const std::string& script, const std::string& options = "") {
    return "exec --schedules 4 --no-fixes " + options + " -- sh -c '" + script + "'";
  }
};

TEST_F(Processes, AChildJoinsTheVerdictHoweverItIsStarted) {
  for (const std::string way : {"spawn", "system", "exec", "fork", "bare"}) {
    EXPECT_THAT(expect(run(way + " correct"), 0, "clean"), Not(HasSubstr("proved"))) << way;
    expect(run(way + " race"), 1, way == "fork" ? "in a fork of the program" : "started with `self race`");
    expect("replay family.trace", 1, "words[2 + threadIdx.x] = words[1 - threadIdx.x];");
  }
}

TEST_F(Processes, AChildThatIsKilledOrLeftBehindIsNeverClean) {
  expect(run("spawn killed"), 3, "it was killed");
  expect(run("spawn crash"), 1, "program-crashed");
  expect(run("abandon late"), 1, "data race");
  expect("run family --timeout 0.3 -- abandon stay", 3, "outlived its parent");
}

TEST_F(Processes, TheProgramIsRunAgainForTheOtherResultsOfAChild) {
  expect("run family --schedules 30 -- system order", 1, "program-failed");
}

TEST_F(Processes, AProgramWithChildrenIsNotProved) {
  expect("run family --exhaustive -- spawn correct", 3, "a process that gridlock did not start itself");
}

TEST_F(Processes, NvidiasSharedRuntimeIsReplacedEvenAgainstAnRpath) {
  expect("run family_shared --schedules 2 -- self correct", 0, "clean");
  expect("run family_shared --schedules 2 --no-fixes -- spawn race", 1, "data race");
}

TEST_F(Processes, AChildForAGpuIsCheckedEvenWithAnEmptiedEnvironment) {
  for (const std::string way : {"bare", "bare-spawn", "bare-list", "bare-system"}) {
    expect("run family_shared --schedules 2 --no-fixes -- " + way + " race", 1, "started with `self race`");
  }
  expect(exec("./family self correct; env -i ./family_shared self race; true"), 1, "data race");
  expect(exec("env -i ./family_shared self correct"), 0, "clean");
}

TEST_F(Processes, ATraceRepeatsAProcessOfAFolderBelowAndNotItsNamesakeHere) {
  shell("mkdir below && cp -L family below/family_static");
  expect(exec("cd below; ./family_static self race"), 1, "data race");
  expect("replay sh.trace", 1, "data race");
}

TEST_F(Processes, NvidiasStaticRuntimeIsRefusedWithTheFlagThatItNeeds) {
  expect("run family_static -- self correct", 2, "-cudart=shared");
  expect(exec("./family self correct; ./family_static self correct; true"), 3, "-cudart=shared");
}

TEST_F(Processes, ALibraryIsRefusedByNameWhenItIsCalled) {
  expect(run("self call /nowhere/libcuda.so.1 cuIpcCloseMemHandle"), 3, "cuIpcCloseMemHandle is not supported");
#if __has_include(<cufft.h>)
  expect(run("self call libcufft.so cufftCreate"), 3, "cufftCreate is not supported");
#endif
}

TEST_F(Processes, TheRuntimeOfAnotherReleaseIsRefused) {
  expect(run("self call libcudart.so.11 cudaFree"), 2, "was built with CUDA 11");
}

TEST_F(Processes, ATraceKeepsTheNumberOfDevices) {
  expect("run family --gpus 3 --schedules 2 --no-fixes -- self race", 1, "data race");
  EXPECT_EQ(json("family.trace")["gpus"], 3);
  expect_bad_input("run family --gpus 17", "from 1 to 16");
  expect_bad_input("run mbarrier/token --gpus 2", "only for programs");
}

TEST_F(Processes, ExecRunsItsCommandOnceAndReportsOnEveryProcess) {
  const std::string script = "echo >>runs; ./family self correct & ./family_shared self race; ./family self race; wait";
  expect(exec(script, "--json report.json --sarif report.sarif"), 1, "of 3 processes under");
  EXPECT_EQ(read_file(folder_ / "runs"), "\n");
  EXPECT_EQ(json("report.json")["findings"].size(), 1);
  EXPECT_THAT(json("report.json")["findings"][0]["message"].get<std::string>(), HasSubstr("in `./family self race`"));
  EXPECT_EQ(json("report.sarif")["runs"][0]["results"].size(), 1);
  expect("replay sh.trace", 1, "data race");
  expect(exec("./family self correct; ./family self order"), 0, "its own check did not see");
}

TEST_F(Processes, ExecTakesTheOptionsThatChooseWhatCounts) {
  expect(exec("./family self race", "--baseline known.json --update-baseline"), 0, "now sets aside 1 finding");
  expect(exec("./family self race", "--baseline known.json"), 0, "suppressed");
  overwrite(folder_ / "suppressions", "gridlock-suppressions 1\nrace family.cu\n");
  expect(exec("./family self race", "--suppress suppressions"), 0, "suppressed");
  expect(exec("./family self race; ./family self order", "--kernel-name look"), 0, "clean");
  expect(exec("./family self race; ./family self order", "--kernel-name none"), 3, "no launch matches");
  expect(exec("./family self race; sleep 500", "--fail-fast"), 1, "`--fail-fast` ended the command");
}

TEST_F(Processes, ExecIsCleanOnlyIfItsCommandSucceedsAndAKernelRan) {
  expect(exec("./family self fail"), 1, "the command exited with status 7");
  expect(exec("exit 2"), 1, "before any kernel ran");
  expect(exec("true"), 3, "no kernel ran");
  expect(exec("true", "--allow-no-kernels"), 0, "clean");
  expect(exec("./family self correct; sleep 500", "--timeout 0.5"), 3, "the timeout of 0.5 s passed");
  expect(exec("./family self correct; sleep 500 &", "--timeout 0.5"), 3, "`sleep 500` outlived its parent");
  expect_bad_input("exec -- ./absent", "cannot run ./absent");
  expect_bad_input("exec", "needs a command");
  expect_bad_input("exec make -j2 test", "needs a command after --");
}

TEST_F(Processes, ExecChecksABuildThatAsksForMachineCodeAndTheStaticRuntime) {
  overwrite(folder_ / "k.cu",
            "__device__ int word;\n__global__ void k() { word = threadIdx.x; }\nint main() { k<<<1, 2>>>(); }\n");
  overwrite(folder_ / "build", "set -e\n'" GRIDLOCK_NVCC
                               "' -gencode arch=compute_80,code=sm_80 -c k.cu\n"
                               "c++ k.o -L/nowhere -lcudart_static -o k\nenv -i ./k\n");
  expect("exec --no-fixes -- sh build", 1, "__global__ void k() { word = threadIdx.x; }");
}

TEST_F(Processes, HipSourceIsCheckedAsCudaAndTheReportSaysSo) {
  const std::string hip =
      "run '" GRIDLOCK_SOURCE_DIR "/tests/cli/cuda/processes/block_sum.hip' --schedules 4 --no-fixes";
  expect(hip, 0, "32 lanes in a warp, under NVIDIA's rules");
  expect(hip + " -- race", 1, "of_warp[hipThreadIdx_x / lanes] = sum;");
  overwrite(
      folder_ / "k.cpp",
      "#include <hip/hip_runtime.h>\n__global__ void k() {}\nint main() { hipLaunchKernelGGL(k, 1, 1, 0, 0); }\n");
  expect("run k.cpp", 0, "32 lanes");
}

}  // namespace
}  // namespace gridlock::processes_test
