// However a check ends, by a runaway target, a signal or a full disk, it leaves a report and nothing else behind.
#include "tests/cli/support.hpp"

namespace gridlock::endings_test {
namespace {

using namespace testing_support;
using testing::HasSubstr;

const std::string kMisbehaving = GRIDLOCK_SOURCE_DIR "/tests/data/misbehaves";

struct Way {
  std::string name;
  int status = 0;
  std::string message;
};

class Endings : public Commands {
 protected:
  /// Sends the signal once `condition`, a command, holds.
  Ran interrupt(const std::string& command, const std::string& signal, const std::string& condition) {
    // A shell has its background jobs ignore SIGINT.
    return shell("env --default-signal=INT " + command + " & until " + condition +
                 " || ! kill -0 $!; do sleep 0.02; done; kill -" + signal + " $!; wait $!");
  }

  void expect_report(const Ran& ran, int status, const std::string& message) {
    EXPECT_EQ(ran.status, status) << message;
    EXPECT_THAT(ran.err, HasSubstr(message));
    if (status == 2) return;
    EXPECT_EQ(json("report.json")["verdict"] == "clean", status == 0) << message;
    std::filesystem::remove(folder_ / "report.json");
  }

  std::string listing() { return shell("ls -A | grep -v -e out.txt -e err.txt").out; }
};

/// The shell's last job catches SIGTERM.
const std::string kHandlesSignals = "grep -q '^SigCgt:.*[4-7c-f]...$' /proc/$!/status";

TEST_F(Endings, AnInterruptedSearchIsInconclusiveAndSaysHowFarItCame) {
  for (const std::string arguments :
       {"run counter-barrier/correct --schedules 100000000", "run counter-barrier/correct --exhaustive --schedules 1",
        "diff counter-barrier/correct groups/grid-sync --recorded --schedules 100000000"}) {
    const Ran ran = interrupt(kGridlock + arguments + " --json report.json", "INT", kHandlesSignals);
    expect_report(ran, 3, "it was interrupted");
  }
}

TEST_F(Endings, AFindingIsStillExplainedAfterAnInterruption) {
  std::atomic<bool> has_failed = false;
  const auto kernel = [](Ptr<int> word) { atomicExch(word, 1); };
  const auto invariant = [&](const Outcome& /*outcome*/) {
    has_failed = true;
    return "it is wrong";
  };
  const Options options{.invariant = invariant, .should_stop = [&] { return has_failed.load(); }};
  const Report report = check(kernel, {.block = 2}, options, Buffer<int>("word", 1));
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_THAT(report.findings[0].message, HasSubstr("it is wrong"));
  EXPECT_EQ(check(kernel, {.block = 2}, options, Buffer<int>("word", 1)).inconclusive_reason, "it was interrupted");
}

TEST_F(Endings, ATerabyteBufferIsRefusedBeforeItIsMade) {
  EXPECT_THROW(Buffer<int>("huge", std::size_t{1} << 38), InputError);
  EXPECT_THROW(Buffer<int>::uninitialised("wraps", std::size_t{1} << 62), InputError);
}

#ifndef __SANITIZE_ADDRESS__
TEST_F(Endings, AKernelFileCannotEndGridlock) {
  const std::string run = kGridlock + "run '" + kMisbehaving + ".kernel.cpp' --json report.json";
  for (const Way& way : std::vector<Way>{{"exit", 3, "exited with status 0"},
                                         {"abort", 3, "killed by SIGABRT"},
                                         {"throw", 2, "threw an exception: from the kernel"},
                                         {"scribble", 1, "error[crash]"}}) {
    expect_report(shell("WAY=" + way.name + " " + run), way.status, way.message);
  }
  // The process that looks for writes to the host's memory runs the kernel too.
  expect_report(interrupt("WAY=block " + run, "TERM", "grep -qs xx started"), 3,
                "it was interrupted while a thread kept running");
}
#endif

TEST_F(Endings, AFullDiskLeavesOldFilesWholeAndNoNewOnes) {
  overwrite(folder_ / "report.html", "old");
  overwrite(folder_ / "old.trace", "old");
  const std::string run = "ulimit -f 1; " + kGridlock + "run counter-barrier/as-published --format short ";
  EXPECT_EQ(shell(run + "--trace /dev/null --html report.html 2>/dev/null").status, 2);
  EXPECT_EQ(shell(run + "--trace old.trace 2>/dev/null").status, 2);
  EXPECT_EQ(read_file(folder_ / "report.html"), "old");
  EXPECT_EQ(read_file(folder_ / "old.trace"), "old");
  EXPECT_EQ(listing(), "old.trace\nreport.html\n");
  expect_bad_input("list >/dev/full", "cannot write to standard output");
  expect_bad_input("run counter-barrier/correct --schedules 1 --json - >/dev/full", "cannot write to standard output");
}

#ifdef GRIDLOCK_NVCC
class ProgramEndings : public Endings {
 protected:
  void SetUp() override { ASSERT_EQ(gridlock("build '" + kMisbehaving + ".cu' -o program").status, 0); }

  static std::string run(const std::string& way, const std::string& options = "") {
    return kGridlock + "run program --schedules 1 --json report.json " + options + " -- " + way;
  }

  /// Of the processes that run the program in this folder.
  std::string survivors() { return shell("ls -l /proc/[0-9]*/exe 2>/dev/null | grep -F \"$PWD/program\"").out; }
};

TEST_F(ProgramEndings, WhateverItDoesThereIsAReportAndNoProcessIsLeft) {
  for (const Way& way : std::vector<Way>{{"spin", 1, "endless-spin"},
                                         {"count", 3, "used up its budget"},
                                         {"recurse", 1, "stack-overflow"},
                                         {"recurse-widely", 3, "over a million calls"},
                                         {"far", 1, "invalid-address"},
                                         {"null", 1, "null-pointer"},
                                         {"host-stack", 1, "invalid-address"},
                                         {"huge-grid", 3, "more than 2097152 blocks"},
                                         {"terabyte", 0, "clean"},
                                         {"crash", 1, "SIGSEGV"},
                                         {"overflow", 1, "SIGSEGV"},
                                         {"throw", 1, "SIGABRT"},
                                         {"terminate", 3, "killed by SIGTERM from outside"},
                                         {"fork", 0, "clean"},
                                         {"fork-and-launch", 0, "clean"},
                                         {"fork-first", 0, "clean"},
                                         {"close-all", 3, "sent no result"}}) {
    expect_report(shell("ulimit -v 2000000; " + run(way.name)), way.status, way.message);
  }
  expect_report(shell(run("compute", "--timeout 0.2")), 3, "the timeout of 0.2 s passed");
  expect_report(shell(run("block", "--timeout 0.2")), 3, "the timeout of 0.2 s passed");
  EXPECT_EQ(survivors(), "");
}

TEST_F(ProgramEndings, CtrlCGivesWhatWasFoundSoFar) {
  for (const std::string way : {"warn-and-compute", "block"}) {
    const Ran ran = interrupt(run(way), "INT", "rm started 2>&-");
    EXPECT_THAT(ran.err, HasSubstr("warning[same-value-writes]")) << way;
    expect_report(ran, 3, "it was interrupted");
  }
  EXPECT_EQ(survivors(), "");
}

TEST_F(Endings, CtrlCEndsTheCompilerToo) {
  overwrite(folder_ / "main.cu", "");
  overwrite(folder_ / "nvcc",
            "#!/bin/sh\n[ \"$1\" = --version ] && exec '" GRIDLOCK_NVCC "' $1\ntouch started\nsleep 500\n");
  shell("chmod +x nvcc");
  const std::string run = "GRIDLOCK_NVCC=./nvcc " + kGridlock + "run main.cu --json report.json";
  expect_report(interrupt(run, "INT", "[ -e started ]"), 3, "interrupted while nvcc ran");
}

// The source is plain C++, which nvcc builds several times as fast.
TEST_F(Endings, RunsShareACacheThatAFullDiskLeavesWhole) {
  overwrite(folder_ / "main.cpp", "int main() { return 5; }\n");
  const std::string build = "GRIDLOCK_CACHE=cache '" GRIDLOCK_PROGRAM "' build main.cpp -o ";
  EXPECT_NE(shell("ulimit -f 8; " + build + "cut").status, 0);
  EXPECT_EQ(shell(build + "first & " + build + "second && wait $!").status, 0);
  EXPECT_EQ(shell(build + "third; for each in first second third; do ./$each; echo $?; done").out, "5\n5\n5\n");
  EXPECT_EQ(shell("find . -name '*.partial' -o -name cut").out, "");
}
#endif

}  // namespace
}  // namespace gridlock::endings_test
