#pragma once

#include <cstdint>
#include <vector>

#include "pose/pose.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

namespace ptxgate::app {

constexpr std::uint64_t kDefaultCaptureBytes = std::uint64_t{256} << 20U;

struct CaptureSummary {
  std::size_t kernels = 0;  ///< With none, the folder was left as it was.
  std::size_t launches = 0;
  std::uint64_t bytes = 0;
  Strings left_out;  ///< A sentence for each launch, kernel or comparison that it lacks.
  Strings remarks;   ///< Sentences on outputs that are compared loosely, or not at all.
};

/// Turns the launches of a program's runs into one suite for `ptxgate run`.
class Capture {
 public:
  /// Throws InputError unless the folder is missing, empty or an earlier capture.
  Capture(fs::path folder, std::uint64_t limit_bytes);

  std::uint64_t limit_bytes() const { return limit_bytes_; }

  /// A new folder for one run's `RunSettings::capture`.
  fs::path begin_run(const pose::Pose& gpu);
  /// Takes what `begin_run` gave. A run that is never said to have passed counts as failed.
  void note_passed(const fs::path& run);

  /// Replaces the folder's content. Throws EnvironmentError.
  CaptureSummary write_suite() const;

  struct Run {
    pose::Pose gpu;
    fs::path folder;
    bool passed = false;
  };

 private:
  fs::path folder_;
  std::uint64_t limit_bytes_;
  ScratchFolder staging_;
  std::vector<Run> runs_;
};

}  // namespace ptxgate::app
