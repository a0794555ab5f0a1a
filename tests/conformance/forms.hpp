#pragma once

#include "check/engine.hpp"
#include "sim/types.hpp"
#include "support/text.hpp"

// The statements that are held against a GPU. fixtures/conformance/forms.txt explains its notation.
namespace ptxgate::test {

struct Form {
  std::string text;
  sim::Type operands;
  std::optional<std::pair<double, double>> bound;  ///< Relative and absolute, if it is approximate.
  /// If the recording GPU cannot run `text`, statements that it runs to give the same answers.
  std::string stand_in;
  /// ptxas compiles it otherwise under a guard, so the GPU gets a branch in place of the guard.
  bool branches_on_gpu = false;

  /// What the recording GPU runs.
  const std::string& measured_text() const { return stand_in.empty() ? text : stand_in; }
};

std::vector<Form> read_forms();

constexpr std::size_t kFormThreads = 2048;
constexpr std::string_view kInputLetters = "abcdefghjku";
/// Rows of a word for each lane: one for each letter, and three more like `u`.
constexpr std::size_t kInputRows = kInputLetters.size() + 3;

/// Warp by warp. The first half of the threads has every pair of edge values in `a` and `b`.
const std::vector<sim::Word>& operands_of(sim::Type type);

/// Two masks for each warp: the lanes that a guard lets through, and those that a branch does.
const std::vector<sim::Mask>& partial_masks();

/// A kernel, named `form`, and its launch. It runs a form in every thread. Unless the form needs
/// whole warps, the even blocks then run it twice more, in the lanes of each partial mask.
struct Harness {
  enum class Text { kOwn, kMeasured };

  explicit Harness(const Form& form, Text which = Text::kOwn);

  /// A word for each thread, output by output and pass by pass.
  std::string run(check::Engine& engine) const;
  std::string interpret() const;

  sim::Type operands;
  std::string ptx;
  Case launch;
};

}  // namespace ptxgate::test
