// The driver API, device linking and cuBLAS.
#include "tests/cli/runtime_checks.hpp"

namespace gridlock::driver_test {
namespace {

using testing::Contains;
using testing::HasSubstr;

class CudaDriver : public CudaRuntime {
 protected:
  CudaDriver() {
    program = GRIDLOCK_CHECKED_PROGRAMS "/gridlock_driver_checks";
    schedules = 2;
  }

  /// Without its heading, and without cuBLAS's own remarks on bad arguments.
  static std::string recording(const std::string& name) {
    std::istringstream lines(testing_support::read_file(GRIDLOCK_SOURCE_DIR "/tests/data/" + name + ".h100.txt"));
    std::string text;
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with('#') && !line.starts_with(" ** On entry")) text += line + '\n';
    }
    return text;
  }

  void expect_code(const std::string& check, const std::string& code) {
    EXPECT_EQ(run(check), 1) << check << '\n' << err();
    EXPECT_THAT(listed("findings", "code"), Contains(code)) << check << '\n' << err();
  }

  void expect_bad_input(const std::string& check, const std::string& message) {
    EXPECT_EQ(run(check), 2) << check << '\n' << err();
    EXPECT_THAT(err(), HasSubstr(message)) << check;
  }
};

TEST_F(CudaDriver, AnswersAsAnH100Did) {
  schedules = 1;
  run("driver_answers");
  EXPECT_EQ(out(), recording("driver_answers"));
}

TEST_F(CudaDriver, AnEventOrdersTwoStreamsAndAReportNamesTheDriversFunction) {
  expect_clean("streams");
  expect_race("streams unordered");
  EXPECT_THAT(err(), HasSubstr("cuMemsetD32Async"));
}

TEST_F(CudaDriver, AnEntryPointHasTheDefaultStreamThatWasAskedFor) {
  expect_clean("per_thread_entry_point");
  expect_race("per_thread_entry_point per_thread");
}

TEST_F(CudaDriver, AModulesVariablesEndWithItOrWithAReset) {
  expect_clean("unloaded_variable");
  expect_code("unloaded_variable stale", "use-after-free");
  expect_code("unloaded_variable stale reset", "use-after-free");
}

TEST_F(CudaDriver, AGraphOrdersOnlyNodesWithAnEdge) {
  expect_clean("captured_graph");
  expect_race("captured_graph loose_node");
}

TEST_F(CudaDriver, LinksUnitsAndNamesWhatIsMissingOrDefinedTwice) {
  expect_clean("linked_by_the_driver");
  expect_inconclusive("linked_by_the_driver alone", "a call of `put`");
  expect_bad_input("linked_by_the_driver twice", "two linked units define `put`");
}

TEST_F(CudaDriver, ACubinFromNvrtcIsCheckedByItsSourceLines) {
  const int status = run("compiled_at_run_time");
  if (out() == "no such check\n") GTEST_SKIP() << "the toolkit has no NVRTC";
  EXPECT_EQ(status, 0) << out() << err();
  expect_race("compiled_at_run_time shared");
  EXPECT_THAT(err(), HasSubstr("add.cu:2"));
}

TEST_F(CudaDriver, AKernelMayUseOnlyWhatIsMapped) {
  expect_clean("mapped_memory");
  expect_code("mapped_memory beyond", "out-of-bounds");
  EXPECT_EQ(run("mapped_memory in_use"), 1) << err();
  EXPECT_THAT(err(), HasSubstr("cuMemUnmap"));
}

TEST_F(CudaDriver, ADestroyedContextTakesItsMemoryAndModulesAlong) {
  expect_clean("destroyed_context");
  expect_code("destroyed_context old_memory", "use-after-free");
}

TEST_F(CudaDriver, TwoContextsOfADeviceMayOnlyAlternate) {
  expect_clean("two_contexts");
  expect_inconclusive("two_contexts busy", "a second context");
}

TEST_F(CudaDriver, EachDeviceHasItsOwnVariablesButManagedOnesAreShared) {
  EXPECT_EQ(run("two_devices", "--gpus 2"), 0) << out() << err();
}

TEST_F(CudaDriver, AnImageWithoutIntactPtxIsBadInput) {
  for (const char* const damage : {"zstd", "lz4", "overrun"}) {
    expect_bad_input(std::string("bad_image ") + damage, "damaged");
  }
  expect_bad_input("bad_image huge", "over the limit");
  expect_bad_input("bad_image cubin", "-gencode=arch=compute_90,code=compute_90");
}

TEST_F(CudaDriver, AFunctionThatIsLackingIsRefusedByName) {
  expect_inconclusive("texture", "cuTexObjectDestroy is not supported");
}

class DeviceLinking : public CudaDriver {
 protected:
  DeviceLinking() { program = GRIDLOCK_CHECKED_PROGRAMS "/gridlock_linked_checks"; }
};

TEST_F(DeviceLinking, AFunctionOfAnotherUnitIsChecked) {
  expect_clean("calls");
  EXPECT_EQ(run("calls plain"), 1);
  EXPECT_THAT(err(), HasSubstr("++events;"));
}

TEST_F(DeviceLinking, StaticNamesStayApartAndTemplatesMerge) {
  expect_clean("clashing_names");
  EXPECT_EQ(run("clashing_names two_threads"), 1);
  EXPECT_THAT(err(), HasSubstr("of `add_own`"));
}

TEST_F(DeviceLinking, TheGridFunctionsOfOlderHeadersSynchronize) {
  expect_clean("old_grid_group");
  expect_race("old_grid_group early");
}

class Cublas : public CudaDriver {
 protected:
  void SetUp() override {
    if (run_directly("triangular") == 64) GTEST_SKIP() << "the toolkit has no headers of cuBLAS";
  }
};

TEST_F(Cublas, AnswersAndComputesAsAnH100Did) {
  schedules = 1;
  run("blas_answers");
  EXPECT_EQ(out(), recording("blas_answers"));
}

TEST_F(Cublas, AProductReadsAndWritesOnlyItsMatricesAndIsNeverProved) {
  expect_clean("product");
  EXPECT_THAT(report().dump(), HasSubstr("last bits"));
  expect_race("product input_changes");
  EXPECT_THAT(err(), HasSubstr("cublasSgemm"));
  expect_race("product output_is_read");
}

TEST_F(Cublas, AMatrixMustLieInDeviceMemory) {
  expect_finding("product overrun", "out-of-bounds", "cublasSgemm");
  expect_finding("product host_matrix", "invalid-address", "cublasSgemm");
}

TEST_F(Cublas, TheMatricesOfABatchAreFoundWhenItRuns) {
  expect_clean("product_of_arrays");
  expect_race("product_of_arrays output_changes");
  expect_inconclusive("product_of_arrays stray", "does not lie within one allocation");
}

TEST_F(Cublas, AResultMustNotOverlapAFactorOrAnotherResult) {
  expect_clean("products_in_one_matrix");
  expect_code("products_in_one_matrix in_place", "overlapping-copy");
  expect_code("products_in_one_matrix one_result", "overlapping-copy");
}

TEST_F(Cublas, ARefusedCallGetsAWarningUnlessItHasAFinding) {
  EXPECT_EQ(run("products_in_one_matrix short_column"), 0) << err();
  EXPECT_THAT(listed("warnings", "message"), testing::ElementsAre(HasSubstr("CUBLAS_STATUS_INVALID_VALUE")));
  EXPECT_EQ(run("product overrun"), 1) << err();
  EXPECT_THAT(listed("warnings", "code"), testing::IsEmpty());
}

TEST_F(Cublas, AFunctionThatIsLackingIsRefusedByName) {
  expect_inconclusive("triangular", "cublasStrsv is not supported");
}

}  // namespace
}  // namespace gridlock::driver_test
