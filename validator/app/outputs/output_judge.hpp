#pragma once

#include "app/outputs/output_match.hpp"
#include "app/run/execution.hpp"

namespace ptxgate::app {

/// `timeout`, `overflow` or `crash` unless the program ran to its end with the right status.
std::optional<Outcome> judge_ending(const Application& app, const Execution& run);

/// What two plain runs disagree on.
struct Instability {
  std::set<std::string> outputs;
  bool file_names = false;
  std::string example;  ///< Empty if they agree.
};

/// Compares the outputs of runs on one input with expected files and with another run.
class OutputJudge {
 public:
  OutputJudge(const Application& app, std::size_t input) : app_(app), input_(app.inputs[input]) {}

  /// The first failure among the outputs. Those that are unstable can fail only by their cap, or by
  /// NaN or infinity. `standard` may be null if every output has an expected file.
  OutputMatch judge(const Execution& run, const Execution* standard,
                    const Instability& unstable = {}, const Rewordings& reword = {}) const;

  /// Adds to `found`. An output on which both runs are right by its expected file or by
  /// `reference`, which may be null, is not unstable.
  void find_instability(const Execution& first, const Execution& second, const Execution* reference,
                        Instability& found, const Reword& reword = {}) const;

  /// Lists the outputs of a passing run that hold NaN and have no expected file.
  Strings unvouched_nans(const Execution& run) const;

  /// Lists the outputs of a passing run for which all zeros would also have matched `standard`.
  Strings weak_outputs(const Execution& run, const Execution& standard) const;

  bool needs_standard() const;

 private:
  std::vector<OutputRule> rules_for(const Execution& run, const Execution* other) const;
  fs::path expected_file(const OutputRule& rule) const;
  OutputMatch judge_one(const OutputRule& rule, const Execution& run, const Execution* standard,
                        const Rewordings& reword = {}) const;

  const Application& app_;
  const AppInput& input_;
};

}  // namespace ptxgate::app
