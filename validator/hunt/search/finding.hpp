#pragma once

#include "hunt/program/pattern.hpp"
#include "hunt/program/reducer.hpp"
#include "hunt/search/bench.hpp"

namespace ptxgate::hunt {

/// What one tool made of a reduced program.
struct Testimony {
  Route route = Route::kPtxas;
  Attempt optimised;
  Attempt at_level_zero;
  bool repeats = false;

  /// Wrong code convicts a tool only if its level 0 agrees with the interpreter.
  bool convicts() const {
    return optimised.is_finding() && repeats &&
           (optimised.symptom == Symptom::kCrash || at_level_zero.symptom == Symptom::kNone);
  }
};

/// The first 8 bytes of the output that are wrong.
struct WrongWord {
  std::size_t offset = 0;
  Word value = 0;
  Word expected = 0;
  std::size_t count = 0;  ///< Of all that are wrong.
};

struct Finding {
  std::string name;  ///< "neg_cvt_3f2a1c"
  Reduction reduced;
  Pattern pattern;
  Pattern outline;
  PrintedKernel kernel;
  std::vector<Testimony> testimonies;  ///< If any convicts, the first does.
  std::string expected;                ///< The interpreter's output.
  std::optional<WrongWord> wrong;
  double seconds = 0;  ///< Into the hunt.

  const Testimony& first() const { return testimonies.front(); }
  Symptom symptom() const { return first().optimised.symptom; }
  bool is_convicted() const { return first().convicts(); }
};

/// Tries a reduced program alone, several times, with each tool, and at level 0. There is no
/// finding if it does not fail then.
std::optional<Finding> examine(Bench& bench, const Ground& ground, Reduction reduced, Route route);

/// Findings that probably have one cause. Each has the outline of the first, or includes its
/// pattern.
struct Group {
  std::vector<const Finding*> findings;

  const Finding& leader() const { return *findings.front(); }
  double first_seconds() const;
};

/// In the order in which they were first seen.
std::vector<Group> group_findings(const std::deque<Finding>& findings);

}  // namespace ptxgate::hunt
