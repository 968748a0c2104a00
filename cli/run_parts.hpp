// What `run` and `exec` share.
#pragma once

#include <string>
#include <vector>

#include "cli/checkable.hpp"
#include "cli/commands.hpp"
#include "cli/run_options.hpp"
#include "cli/trace.hpp"

namespace gridlock::cli {

/// Throws InputError if an output or the trace would take the place of an input, or of another output.
void require_no_overwrite(const RunCommand& command, const std::string& trace_file);

Trace trace_of(const Checkable& checked, const Options& options, const sim::Explained& explained);

/// The traces are those of the report's first findings.
ExitStatus save_and_deliver(const RunCommand& command, const std::string& trace_file, const std::vector<Trace>& traces,
                            const Report& report);

}  // namespace gridlock::cli
