#pragma once

#include <string>
#include <string_view>

#include "pose/pose.hpp"

namespace ptxgate::app {

/// Makes a text that was printed on one GPU fit another, where it only describes the GPU.
struct Rewording {
  const pose::Pose& to;
  /// The GPU on which the expected text was printed. If null, it is the one that the text names,
  /// and times are not taken over.
  const pose::Pose* from = nullptr;
  std::string* timing = nullptr;  ///< Gets the first line whose times were taken over.

  /// `expected`, with the name of `to`, and with its capability and its number of SMs in the lines
  /// that say they give those. A line that reports a time gets the figure in `actual`.
  std::string operator()(std::string_view actual, std::string_view expected) const;
};

}  // namespace ptxgate::app
