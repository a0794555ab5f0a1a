#pragma once

#include "helpers/workspace.hpp"

namespace ptxgate::test {

/// Builds files of fixtures/capture into a program, once for all tests. By default it has machine
/// code for sm_80 and sm_90, and PTX for compute_90.
fs::path program_to_capture(const Strings& files = {"program.cu"},
                            const Strings& options = {
                                "-gencode=arch=compute_80,code=sm_80",
                                "-gencode=arch=compute_90,code=[sm_90,compute_90]"});

/// With -rdc: machine code for sm_90, and PTX for compute_80.
fs::path relocatable_program();

struct CaptureWorkspace : Workspace {
  const fs::path suite = folder / "suite";

  Run capture(const Strings& command, const Strings& options = {"--as", "H100"}) const;
  std::string manifest() const { return read_file(suite / "ptxgate.toml"); }

  /// Makes the capture an ordinary suite, in which the first `count` elements that are expected of
  /// the kernel's first output have one of their high bits flipped.
  void plant_wrong_expectation(const std::string& kernel, std::size_t count = 1) const;
};

}  // namespace ptxgate::test
