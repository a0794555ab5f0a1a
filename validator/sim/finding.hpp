#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/source_line.hpp"
#include "support/verdict.hpp"

namespace ptxgate::sim {

/// The faults for which a GPU has an error code of their own.
enum class Fault : std::uint8_t { kOther, kMisaligned, kAssertion };

/// The kernel did something wrong or, if the verdict is `skipped`, the interpreter cannot judge it.
/// Thrown, it ends the run.
struct Finding : std::runtime_error {
  Finding(Verdict kind, const std::string& message, std::vector<SourceLine> where = {})
      : std::runtime_error(message), verdict(kind), lines(std::move(where)) {}

  Verdict verdict;
  /// At most two. A line with no file is a line of the PTX itself.
  std::vector<SourceLine> lines;
  Fault fault = Fault::kOther;
  bool is_waiting_for_memory = false;  ///< A deadlock that a store from outside might end.
  bool depends_on_size = false;        ///< A GPU that holds more blocks at once might not have it.
};

struct Work {
  std::uint64_t instructions = 0;  ///< Summed over threads.
  /// The same, with more for what takes longer: atomics, fences, and warps with few active lanes.
  std::uint64_t effort = 0;

  Work operator+(const Work& more) const {
    return {instructions + more.instructions, effort + more.effort};
  }
  Work operator-(const Work& less) const {
    return {instructions - less.instructions, effort - less.effort};
  }
};

struct Budget {
  std::uint64_t limit = ~std::uint64_t{0};
  /// Past this many instructions, the limit holds for the effort too.
  std::uint64_t unweighed = ~std::uint64_t{0};
  Work spent;  ///< What earlier launches have used.

  bool is_exceeded_by(const Work& more) const {
    const Work all = spent + more;
    return all.instructions > limit || (all.instructions > unweighed && all.effort > limit);
  }
};

/// The reason for skipping what needs more.
std::string over_budget(std::uint64_t budget);

struct OverBudget : Finding {
  explicit OverBudget(const std::string& message) : Finding(Verdict::kSkipped, message) {}
};

struct Unsupported : Finding {
  explicit Unsupported(std::string what)
      : Finding(Verdict::kSkipped, "the interpreter does not implement " + what),
        subject(std::move(what)) {}

  std::string subject;
};

[[noreturn]] inline void unsupported(const std::string& what) {
  throw Unsupported(what);
}

}  // namespace ptxgate::sim
