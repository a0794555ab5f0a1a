#pragma once

#include "app/capture/capture.hpp"
#include "app/capture/captured_code.hpp"
#include "app/capture/likeness.hpp"

namespace ptxgate::app {

struct CapturedCase : CaseText {
  StoredLaunch stored;
  std::uint64_t number = 0;               ///< Of the launch, in its process.
  std::size_t rank = 0;                   ///< How many cases of the kernel its GPU had before it.
  std::vector<const Capture::Run*> runs;  ///< Those that made it.
};

struct CapturedKernel {
  std::string symbol;
  std::string name;
  CapturedCode* code = nullptr;  ///< Null if no launch was captured.
  std::vector<CapturedCase> cases;
  std::map<std::string, std::set<std::uint64_t>> problems;  ///< The launches that had each.
  std::string why_idle;
  /// The GPUs that wrote different outputs in the same launch, and that each keep their own.
  std::set<std::pair<std::string, std::string>> unreconciled;
};

/// The kernels of all runs, each with its distinct launches and a name of its own.
class CapturedKernels {
 public:
  CapturedKernels(const std::vector<Capture::Run>& runs, const CaptureFiles& files);

  std::vector<CapturedKernel>& all() { return kernels_; }

 private:
  void add(const pose::StagedLaunch& launch, const Capture::Run& run);
  void give_names();

  const CaptureFiles& files_;
  std::map<Strings, CapturedCode> code_;
  std::map<std::pair<std::string, Strings>, std::size_t> indices_;
  std::vector<CapturedKernel> kernels_;
};

/// Its [[kernel]] table, with its cases.
std::string write_kernel(const CapturedKernel& kernel, const std::vector<Capture::Run>& runs);

}  // namespace ptxgate::app
