#pragma once

#include "helpers/workspace.hpp"
#include "pose/record.hpp"

// The program in fixtures/runtime/calls, which makes every call that the runtime has.
namespace ptxgate::test {

/// The names of its parts, sorted.
Strings call_families();
fs::path record_of(const std::string& family);

/// Compiles all the parts as one program.
fs::path build_call_parts(const Workspace& workspace);

/// The first few lines that differ, each with the name of its case. Empty if none does.
std::string describe_departures(const std::string& recorded, const std::string& printed);

struct PosedEnd {
  ProcessEnd end;
  std::vector<pose::Entry> entries;

  /// One on each line.
  std::string messages(pose::Entry::Kind kind) const;
};

/// Runs a program over our libraries, with nothing to judge it.
PosedEnd run_over_our_libraries(const Strings& words, const std::string& gpu, unsigned devices = 1);

}  // namespace ptxgate::test
