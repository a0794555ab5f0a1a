#pragma once

#include <functional>

#include "result/outcome.hpp"

namespace ptxgate::app {

/// Changes an expected text in ways that are no mismatch. It may be empty.
using Reword = std::function<std::string(std::string_view actual, std::string_view expected)>;

struct Rewordings {
  Reword of_file;
  Reword of_run;
};

/// What the comparison of one output found.
struct OutputMatch {
  Outcome outcome{.verdict = Verdict::kPass};
  bool identical = true;     ///< Apart from ignored lines, and from order if that is ignored.
  bool empty = false;        ///< There was nothing to compare.
  bool not_finite = false;   ///< It has NaN or infinity where a number is expected.
  bool against_run = false;  ///< It failed against another run, not an expected file or a cap.
};

inline OutputMatch failed_match(Verdict verdict, std::string message) {
  return {.outcome = {.verdict = verdict, .message = std::move(message)}, .identical = false};
}

}  // namespace ptxgate::app
