#pragma once

#include <memory>

#include "app/capture/case_text.hpp"
#include "toolkit/loadable_code.hpp"

namespace ptxgate::app {

/// The device code of one module of the program.
class CapturedCode {
 public:
  CapturedCode(const pose::StagedLaunch& launch, const fs::path& run, const CaptureFiles& files);

  /// The keys `binary` and `units`.
  const std::string& text() const { return text_; }
  const CaptureFiles::Sizes& files() const { return files_; }

  /// The capabilities that its images were built for, and those of the PTX behind them.
  std::set<int> capabilities(const std::string& kernel);
  std::set<int> levels(const std::string& kernel);
  /// The level of the image that the GPU loads, if it has one.
  std::optional<int> level_for(const std::string& kernel, Target gpu);
  /// Those levels whose PTX for the kernel is the same as one of these has.
  std::set<int> levels_like(const std::string& kernel, const std::set<int>& known);

 private:
  toolkit::LoadableCode& loadable(const std::string& kernel);

  std::string linked_;
  Strings units_;
  std::string text_;
  CaptureFiles::Sizes files_;
  std::map<std::string, toolkit::LoadableCode*> by_kernel_;
  std::map<std::string, toolkit::LoadableCode> by_digest_;
  std::map<const std::string*, ptx::PtxSlicer> slicers_;
};

}  // namespace ptxgate::app
