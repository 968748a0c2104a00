// The command line. CLI11 is slow to compile, so only this file sees it.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <limits>
#include <span>
#include <string>

#include "cli/commands.hpp"
#include "cli/option_names.hpp"
#include "gridlock/diff.hpp"
#include "model/device.hpp"
#include "sim/loader/variables.hpp"
#include "sim/os/nvcc_flags.hpp"
#include "sim/program/capture/launch_comparison.hpp"
#include "sim/program/program_target.hpp"

namespace gridlock::cli {
namespace {

constexpr const char* kBareGroup = "For a .ptx file";
constexpr const char* kProgramFooter =
    "nvcc's flags, such as -D, -I and -std, pass through. A program's own arguments follow --.";

/// In decimal and in range. CLI11's own conversion would read "-1" as a huge number, and "010" as eight.
template <class Number>
CLI::Option* add_number_function(CLI::App& command, const std::string& name, std::function<void(Number)> take,
                                 Number least, const std::string& help,
                                 Number most = std::numeric_limits<Number>::max()) {
  const auto assign = [take = std::move(take), name, least, most](const std::string& text) {
    Number number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc{} || end != text.data() + text.size() || number < least || number > most) {
      throw CLI::ValidationError(
          name, "`" + text + "` is not a whole number from " + std::to_string(least) + " to " + std::to_string(most));
    }
    take(number);
  };
  return command.add_option_function<std::string>(name, assign, help)->type_name("N");
}

template <class Number, class Target>
CLI::Option* add_number(CLI::App& command, const std::string& name, Target& target, Number least,
                        const std::string& help) {
  return add_number_function<Number>(command, name, [&target](Number number) { target = number; }, least, help);
}

template <class Value>
CLI::Option* add_choice(CLI::App& command, const std::string& name, Value& target,
                        const std::vector<std::pair<std::string, Value>>& choices, const std::string& help) {
  std::vector<std::string> names(choices.size());
  std::ranges::transform(choices, names.begin(), [](const auto& choice) { return choice.first; });
  const auto assign = [&target, choices, names](const std::string& text) {
    target = choices[static_cast<std::size_t>(std::ranges::find(names, text) - names.begin())].second;
  };
  return command.add_option_function<std::string>(name, assign, help)->check(CLI::IsMember(names))->type_name("NAME");
}

void add_timeout(CLI::App& command, Options& options) {
  const auto assign = [&options](double seconds) { options.timeout = std::chrono::duration<double>(seconds); };
  command.add_option_function<double>("--timeout", assign, "End as inconclusive after this long (default: 120)")
      ->type_name("SECONDS");
}

void add_search_options(CLI::App& command, Options& options) {
  options.jobs = 0;
  add_number<std::uint64_t>(
      command, "--schedules", options.schedules, 1,
      "How many schedules to try (default: 200; fewer if they are slow, more while they keep finding new orders)");
  add_number<std::uint64_t>(command, "--seed", options.seed, 0, "The same seed gives the same result (default: 1)");
  add_choice<Strategy>(command, "--strategy", options.strategy, {kStrategies.begin(), kStrategies.end()},
                       "How schedules are chosen (default: mixed)");
  add_number<unsigned>(command, "--jobs", options.jobs, 1, "Schedules to run at once (default: one for each core)");
  add_number<std::uint64_t>(
      command, "--max-steps", options.max_steps, 1,
      "Step limit for one schedule (default: 1 million, or 5 million for PTX, plus 1,000 per thread)");
  add_timeout(command, options);
}

void add_set_option(CLI::App& command, std::vector<std::string>& assignments) {
  command
      .add_option("--set", assignments,
                  "Change a parameter, such as threads=96; `gridlock list --parameters` shows them")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

void add_json_option(CLI::App& command, std::string& file) {
  command.add_option("--json", file, "Also write the report as JSON; - is standard output")->type_name("FILE");
}

void add_html_option(CLI::App& command, Outputs& outputs, const std::string& what) {
  command.add_option("--html", outputs.html_file, "Also write a page that " + what)->type_name("FILE");
}

void add_verbose_flag(CLI::App& command, Outputs& outputs) {
  command.add_flag("--verbose", outputs.is_verbose, "Also print the assumptions behind the verdict");
}

void add_output_options(CLI::App& command, Outputs& outputs) {
  add_choice<bool>(command, "--format", outputs.is_short, {{"full", false}, {"short", true}},
                   "short prints file:line: messages, which editors can jump to (default: full)");
  add_verbose_flag(command, outputs);
  add_json_option(command, outputs.json_file);
  add_html_option(command, outputs, "draws the failing schedule, or the first schedule if none fails");
  command.add_option("--sarif", outputs.sarif_file, "Also write the report as SARIF; - is standard output")
      ->type_name("FILE");
}

void add_steps_flag(CLI::App& command, Options& options) {
  command.add_flag("--steps", options.steps,
                   "Print the failing schedule step by step, or the first schedule if none fails");
}

void add_device_option(CLI::App& command, std::optional<Device>& device) {
  std::vector<std::pair<std::string, std::optional<Device>>> choices;
  for (const model::DeviceLimits& each : model::all_devices()) {
    choices.emplace_back(each.name, each.device);
  }
  add_choice(command, "--device", device, choices,
             "The GPU to simulate (default: what -arch or -gencode asks for, or else h100)");
}

void add_machine_options(CLI::App& command, Options& options) {
  add_number_function<unsigned>(
      command, "--gpus", [&options](unsigned count) { options.gpus = count; }, 1,
      "How many devices a program finds, all with peer access (default: 1)", sim::kMostGpus);
  add_choice<MemoryModel>(
      command, "--memory", options.memory, {kMemoryModels.begin(), kMemoryModels.end()},
      "The memory model: ptx lets an atomic or volatile load return a stale value, and sc does not (default: ptx)");
  add_number<unsigned>(command, "--resident-blocks", options.resident_blocks, 1,
                       "Keep at most this many blocks resident at once");
  add_choice<BlockOrder>(command, "--block-order", options.block_order, {kBlockOrders.begin(), kBlockOrders.end()},
                         "The order in which blocks start (default: index)");
  add_choice<ProgressModel>(command, "--progress", options.progress, {kProgressModels.begin(), kProgressModels.end()},
                            "Which blocks are guaranteed to make progress (default: cuda)");
}

void add_exhaustive_options(CLI::App& command, Options& options) {
  constexpr std::uint64_t kMegabyte = 1'000'000;
  command.add_flag("--exhaustive", options.exhaustive, "Search every schedule, for a proof or a shortest failure")
      ->excludes("--schedule");
  command.add_flag_callback(
      "--no-symmetry", [&options] { options.symmetry = false; },
      "With --exhaustive, do not merge states that differ only by swapping symmetric threads");
  const auto limit = [&options](unsigned megabytes) { options.max_memory_bytes = megabytes * kMegabyte; };
  add_number_function<unsigned>(command, "--max-memory", limit, 1,
                                "Memory limit for --exhaustive (default: 4000, or half of the machine's memory)")
      ->type_name("MEGABYTES");
}

void add_selection_options(CLI::App& command, RunCommand& run) {
  Options& options = run.options;
  options.fail_fast = false;
  command.add_flag("--fail-fast", options.fail_fast, "Stop at the first finding");
  command.add_flag_callback(
      "--no-fixes", [&options] { options.tries_fixes = false; }, "Do not try fixes in the kernel, which takes time");
  add_choice<bool>(command, "--deny", options.deny_warnings, {{"warnings", true}}, "Count warnings as findings");
  command.add_option("--suppress", run.suppression_file, "Suppress the races and warnings that this file lists")
      ->type_name("FILE");
  CLI::Option* baseline =
      command.add_option("--baseline", run.baseline_file, "Set aside the findings in this file")->type_name("FILE");
  command.add_flag("--update-baseline", run.updates_baseline, "Write this run's findings to the baseline's file")
      ->needs(baseline)
      ->excludes("--fail-fast");
  command
      .add_option("--kernel-name", options.kernel_name,
                  "Check only the kernels whose name matches; the others just compute")
      ->type_name("REGEX");
  add_number<std::uint64_t>(command, "--launch-count", options.launch_count, 1,
                            "Check only this many launches, from the first; the others just compute");
  command.add_flag("--allow-no-kernels", run.target.may_launch_nothing,
                   "A program that launches no kernel is clean, and not inconclusive");
}

void add_bare_options(CLI::App& command, sim::BareLaunch& launch) {
  const auto add = [&](const char* name, auto& value, const char* form, const char* help) {
    command.add_option(name, value, help)->type_name(form)->allow_extra_args(false)->group(kBareGroup);
  };
  add("--kernel", launch.kernel, "NAME", "The kernel to launch (default: the only one)");
  add("--grid", launch.grid, "X[,Y[,Z]]", "Blocks in the grid (default: 1)");
  add("--block", launch.block, "X[,Y[,Z]]", "Threads in a block (default: what the kernel requires, or 1)");
  add("--cluster", launch.cluster, "X[,Y[,Z]]", "Blocks in a cluster (default: what the kernel requires, or 1)");
  add_number<std::uint64_t>(command, "--shared", launch.shared_bytes, 0, "Bytes of dynamic shared memory")
      ->group(kBareGroup);
  add("--arg", launch.arguments, "VALUE",
      "One for each parameter: u32:5, f32:1.5, bytes:HEX, buf:BYTES, buf:BYTES:fill=u32:1, buf:BYTES:file=PATH "
      "or map:f16:128x64:box=64x64");
  add("--dump", launch.dumps, "INDEX=FILE", "Save a buffer after the first schedule; the first --arg is 0");
}

void add_options_of_run_and_exec(CLI::App& command, RunCommand& run) {
  add_device_option(command, run.device);
  add_machine_options(command, run.options);
  add_steps_flag(command, run.options);
  add_output_options(command, run.outputs);
  command
      .add_option("--trace", run.trace_file,
                  "Where to save the first finding's schedule (default: the target's name, with .trace)")
      ->type_name("FILE");
  add_selection_options(command, run);
}

CLI::App* add_run(CLI::App& app, RunCommand& run) {
  CLI::App& command = *app.add_subcommand("run", "Check a program, a PTX kernel or a scenario under many schedules");
  command.footer(kProgramFooter);
  command
      .add_option("target", run.target.names,
                  ".cu or .hip files, a program, a .ptx, .litmus or .kernel.cpp file, or a scenario from "
                  "`gridlock list`")
      ->required()
      ->type_name("");
  add_set_option(command, run.target.assignments);
  command.add_flag("--as-ptx", run.target.as_ptx, "Run nvcc's build of the scenario instead of its C++");
  add_search_options(command, run.options);
  command
      .add_option_function<std::string>(
          "--schedule", [&run](const std::string& text) { run.options.schedule = Schedule::parse(text); },
          "Run this one schedule instead, such as \"t0*2 t1 b1.t0\"")
      ->type_name("TURNS")
      ->excludes("--schedules")
      ->excludes("--strategy");
  add_exhaustive_options(command, run.options);
  add_options_of_run_and_exec(command, run);
  add_number<unsigned>(command, "--loop-bound", run.loop_bound, 0,
                       "For a litmus test's outcomes: how often a thread may jump backwards (default: 2)");
  add_bare_options(command, run.target.launch);
  return &command;
}

CLI::App* add_exec(CLI::App& app, RunCommand& run) {
  CLI::App& command =
      *app.add_subcommand("exec", "Run any command, such as `make test`, and check every CUDA process under it");
  command.footer(
      "The command follows --, and runs once. What it builds with nvcc uses the simulator. Without --timeout, each "
      "CUDA process may take 120 s, and the command any time.");
  add_search_options(command, run.options);
  add_options_of_run_and_exec(command, run);
  return &command;
}

CLI::App* add_build(CLI::App& app, BuildCommand& build) {
  CLI::App& command = *app.add_subcommand("build", "Build a program with nvcc, linked against the simulator");
  command.footer("nvcc's flags, such as -D, -I and -std, pass through.");
  command.add_option("sources", build.sources, ".cu files, and any C++ files and objects")->required()->type_name("");
  command.add_option("-o,--output-file", build.program, "Where to write the program")->required()->type_name("PROGRAM");
  add_device_option(command, build.device);
  return &command;
}

CLI::App* add_replay(CLI::App& app, ReplayCommand& replay) {
  CLI::App& command = *app.add_subcommand("replay", "Repeat a failing schedule exactly");
  command.add_option("trace", replay.trace_file, "A file that `gridlock run` saved")->required()->type_name("");
  add_steps_flag(command, replay.options);
  add_output_options(command, replay.outputs);
  add_timeout(command, replay.options);
  return &command;
}

void add_recording_options(CLI::App& command, Recordings& recordings) {
  CLI::Option* record =
      command.add_option("--record", recordings.record_to, "Save the GPU's results here")->type_name("DIR");
  command.add_flag("--recorded", recordings.uses_shipped, "Use the shipped H100 recordings instead of a GPU")
      ->excludes(record);
  command.add_option("--recordings", recordings.read_from, "Use these recordings instead of a GPU")
      ->type_name("DIR")
      ->excludes(record)
      ->excludes("--recorded");
}

CLI::App* add_diff(CLI::App& app, DiffCommand& diff) {
  CLI::App& command = *app.add_subcommand(
      "diff", "Run a program, scenarios or litmus tests on a GPU and on the simulator, and compare");
  command.footer(kProgramFooter);
  CLI::Option* targets =
      command.add_option("targets", diff.target.names, "A program's .cu files, or scenarios and .litmus files")
          ->type_name("");
  command.add_flag("--all", diff.all, "Every scenario and shipped litmus test")->excludes(targets);
  add_recording_options(command, diff.recordings);
  add_number<unsigned>(command, "--runs", diff.runs, 1,
                       "Runs on the GPU (default: " + std::to_string(DiffOptions{}.runs) + " of a scenario, " +
                           std::to_string(kRunsOfAProgram) + " of a program, " + std::to_string(kRunsOfALitmusTest) +
                           " of a litmus test)");
  add_set_option(command, diff.target.assignments);
  add_search_options(command, diff.options);
  add_verbose_flag(command, diff.outputs);
  add_json_option(command, diff.outputs.json_file);
  add_html_option(command, diff.outputs, "plots allowed against observed outcomes");
  return &command;
}

void add_campaign_options(CLI::App& command, FuzzCommand& fuzz) {
  const auto take_programs = [&fuzz](std::uint64_t count) {
    if (count > kMostProgramsToFuzz) {
      throw CLI::ValidationError("--programs", "at most " + std::to_string(kMostProgramsToFuzz) + " for each seed");
    }
    fuzz.programs = count;
  };
  add_number_function<std::uint64_t>(
      command, "--programs", take_programs, 1,
      "How many programs to compare (default: " + std::to_string(kProgramsToFuzz) + ", or all that are recorded)");
  add_number<std::uint64_t>(command, "--seed", fuzz.seed, 0, "The same seed gives the same programs (default: 1)");
  add_number<unsigned>(command, "--jobs", fuzz.jobs, 1,
                       "Programs to simulate and compile at once (default: one for each core)");
  add_number<unsigned>(command, "--schedules", fuzz.schedules, 1,
                       "Schedules for each program that has one possible outcome (default: 8, or 3 if it is recorded)");
  add_number<unsigned>(
      command, "--runs", fuzz.runs, 1,
      "Runs on the GPU (default: 128 for a program that has one possible outcome, and 4096 for any other)");
  command
      .add_option_function<double>(
          "--timeout", [&fuzz](double seconds) { fuzz.timeout.emplace(seconds); },
          "Stop after this long, as if you had pressed Ctrl-C")
      ->type_name("SECONDS");
  add_number<std::uint64_t>(command, "--max-disagreements", fuzz.most_disagreements, 1,
                            "Stop after this many disagreements (default: 10)");
  command
      .add_option("--checkpoint", fuzz.checkpoint_file,
                  "Where progress is saved, so that the same command can resume (default: fuzz-SEED.checkpoint)")
      ->type_name("FILE");
}

CLI::App* add_fuzz(CLI::App& app, FuzzCommand& fuzz) {
  CLI::App& command = *app.add_subcommand("fuzz", "Generate programs, and compare the simulator with a GPU on them");
  command.footer("With no GPU, the simulator's two front ends and the axiomatic model are compared with one another.");
  CLI::Option* files =
      command.add_option("files", fuzz.files, "Compare these .sync programs instead of generating any")->type_name("");
  add_campaign_options(command, fuzz);
  add_recording_options(command, fuzz.recordings);
  files->excludes("--recorded")->excludes("--recordings")->excludes("--programs");
  command.add_flag("--no-card", fuzz.without_gpu, "Use no GPU, even if there is one")
      ->excludes("--record")
      ->excludes("--recorded")
      ->excludes("--recordings");
  command.add_flag_callback("--no-shrink", [&fuzz] { fuzz.shrinks = false; }, "Save each disagreement as it was found");
  command.add_option("--reproducers", fuzz.reproducers_folder, "Where each disagreement is saved (default: here)")
      ->type_name("DIR");
  command.add_option("--save", fuzz.save_folder, "Save every program here, as a .sync and a .cu file")
      ->type_name("DIR");
  command.add_flag("--instructions", fuzz.lists_instructions, "Report on each instruction too");
  add_json_option(command, fuzz.json_file);
  return &command;
}

CLI::App* add_explain(CLI::App& app, ExplainCommand& explain) {
  CLI::App& command = *app.add_subcommand("explain", "Show a finding's rule, a smallest faulty kernel and its fix");
  command.add_option("code", explain.code, "As in error[CODE]; with none, every code is listed")->type_name("");
  command.add_option("--save", explain.save_folder, "Write both kernels here, ready to run")->type_name("DIR");
  return &command;
}

CLI::App* add_learn(CLI::App& app, LearnCommand& learn) {
  CLI::App& command = *app.add_subcommand("learn", "Learn barriers by breaking kernels, and then fixing them");
  command.footer("Lessons need a C++ compiler, but neither a GPU nor nvcc.");
  command.add_option("lesson", learn.lesson, "Its number or name (default: the first that is not done)")->type_name("");
  CLI::Option* list = command.add_flag("--list", learn.only_lists, "Show the lessons, and how far you have come");
  command
      .add_option("--work", learn.work_folder, "Where your kernels and progress are kept (default: gridlock-lessons)")
      ->type_name("DIR");
  command
      .add_option("--lessons", learn.own_lessons,
                  "Take the lessons from this folder instead; may be given more than once")
      ->type_name("DIR")
      ->allow_extra_args(false);
  command.add_option("--export", learn.export_folder, "Write the lessons here, as web pages")
      ->type_name("DIR")
      ->excludes(list);
  return &command;
}

CommandSyntax syntax_of_command(const CLI::App& command) {
  CommandSyntax syntax{command.get_name(), command.get_description(), command.get_footer(), {}};
  for (const CLI::Option* option : command.get_options()) {
    // As "NAME:{one,other}".
    const std::vector<std::string> type = CLI::detail::split(option->get_type_name(), ':');
    const bool has_choices = type.size() > 1;
    syntax.options.push_back({.names = CLI::detail::split(option->get_name(true, !option->get_positional()), ','),
                              .value = option->get_items_expected_max() > 0 ? type.front() : "",
                              .choices = has_choices ? CLI::detail::split(type[1].substr(1, type[1].size() - 2), ',')
                                                     : std::vector<std::string>(),
                              .help = option->get_description()});
  }
  return syntax;
}

Syntax syntax_of_program(const CLI::App& app) {
  Syntax syntax{GRIDLOCK_VERSION, syntax_of_command(app), {}};
  for (const CLI::App* command : app.get_subcommands({})) {
    syntax.commands.push_back(syntax_of_command(*command));
  }
  return syntax;
}

/// Takes out of `words` what is for nvcc and for the program, and returns the rest.
std::vector<std::string> own_words(const CLI::App& command, std::span<const std::string> words,
                                   std::vector<std::string>& nvcc_flags, std::vector<std::string>* arguments) {
  std::vector<std::string> own;
  const bool forwards_unknown = sim::forwards_unknown_flags(words);
  while (!words.empty()) {
    const std::string& word = words.front();
    if (word == "--" && arguments != nullptr) {
      arguments->assign(words.begin() + 1, words.end());
      break;
    }
    const std::string name = word.substr(0, word.find('='));
    const CLI::Option* option = word.starts_with('-') ? command.get_option_no_throw(name) : nullptr;
    const std::optional<sim::NvccFlag> flag =
        option == nullptr ? sim::read_nvcc_flag(words, forwards_unknown) : std::nullopt;
    const bool value_follows = option != nullptr && option->get_items_expected_max() > 0 && name == word;
    const std::size_t count = flag ? flag->words : std::min<std::size_t>(value_follows ? 2 : 1, words.size());
    std::ranges::copy(words.first(count), std::back_inserter(flag ? nvcc_flags : own));
    words = words.subspan(count);
  }
  return own;
}

}  // namespace

Command parse_arguments(int count, const char* const* words) {
  // The hook in the dynamic loader calls these, so the help leaves them out.
  if (const std::string_view first = count > 3 ? words[1] : ""; first == sim::kAsNvcc || first == sim::kAsLinker)
    return ToolCommand{.is_nvcc = first == sim::kAsNvcc, .file = words[2], .words = {words + 3, words + count}};
  CLI::App app(
      "gridlock runs GPU kernels on a CPU, picks their schedules, and explains each race, hang and misused barrier.",
      "gridlock");
  app.set_version_flag("--version", "gridlock " GRIDLOCK_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Exit status: 0 clean, 1 findings, 2 bad input or usage, 3 inconclusive, 4 an error in gridlock.");
  RunCommand run;
  RunCommand exec;
  BuildCommand build;
  ReplayCommand replay;
  DiffCommand diff;
  FuzzCommand fuzz;
  ListCommand list;
  ExplainCommand explain;
  LearnCommand learn;
  const CLI::App* run_command = add_run(app, run);
  CLI::App* exec_command = add_exec(app, exec);
  const CLI::App* build_command = add_build(app, build);
  const CLI::App* replay_command = add_replay(app, replay);
  const CLI::App* diff_command = add_diff(app, diff);
  const CLI::App* fuzz_command = add_fuzz(app, fuzz);
  CLI::App* list_command = app.add_subcommand("list", "Show the scenarios, and the verdict that each gets");
  list_command->add_flag("--parameters", list.parameters, "Also show what --set can change");
  const CLI::App* learn_command = add_learn(app, learn);
  const CLI::App* explain_command = add_explain(app, explain);
  std::vector<std::string> own(words + 1, words + count);
  const std::string name = own.empty() ? "" : own.front();
  // The build, the shells and the runtime call these, so the help leaves them out.
  if (name == "--print-man-page") return ManualCommand{syntax_of_program(app)};
  if (name == sim::kServeComparisons) return ServeComparisonsCommand{};
  if (name == "--complete") return CompleteCommand{syntax_of_program(app), {own.begin() + 1, own.end()}};
  if (name == "run") own = own_words(*run_command, own, run.target.nvcc_flags, &run.target.arguments);
  if (const auto dashes = std::ranges::find(own, "--"); name == "exec" && dashes != own.end()) {
    exec.target.arguments.assign(dashes + 1, own.end());
    own.erase(dashes, own.end());
  } else if (name == "exec") {
    exec_command->allow_extras();  // So that it is the missing -- that gets the blame.
  }
  if (name == "build") own = own_words(*build_command, own, build.nvcc_flags, nullptr);
  if (name == "diff") own = own_words(*diff_command, own, diff.target.nvcc_flags, &diff.target.arguments);
  std::ranges::reverse(own);  // As CLI11 takes them.
  try {
    app.parse(own);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::clean : ExitStatus::bad_input;
  }
  if (run_command->parsed()) return run;
  if (exec_command->parsed()) return ExecCommand{.run = exec, .has_timeout = exec_command->count("--timeout") != 0};
  if (build_command->parsed()) return build;
  if (replay_command->parsed()) return replay;
  if (diff_command->parsed()) return diff;
  if (fuzz_command->parsed()) return fuzz;
  if (list_command->parsed()) return list;
  if (learn_command->parsed()) return learn;
  if (explain_command->parsed()) return explain;
  std::cerr << app.help();
  return ExitStatus::bad_input;
}

}  // namespace gridlock::cli
