#include "gate/blame/assign_blame.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ptxgate::gate {
namespace {

void list_other_paths(const BlameCase& known, Strings& evidence) {
  Strings right;
  for (const auto& path : known.others) {
    if (path.right) right.push_back(path.name);
  }
  if (known.others.empty()) {
    if (!known.is_of_a_program) evidence.emplace_back("no other path ran this case");
  } else if (right.empty()) {
    evidence.push_back(fmt::format("wrong on all {} paths that ran", known.others.size() + 1));
  } else {
    evidence.push_back(fmt::format("wrong on {} of {} paths; right on {}",
                                   known.others.size() + 1 - right.size(), known.others.size() + 1,
                                   join(right, ", ")));
  }
}

/// Such a kernel has one result, so if its runs differ, its machine code reads what it never wrote.
bool cannot_vary(const BlameCase& known) {
  return known.interpreted.passed() && known.at_level_zero.passed() && !known.may_race &&
         !known.order_matters && !known.is_of_a_program;
}

/// Returns a reason why two compilations could differ though the compiler is right, if there is
/// one.
std::string other_explanation(const BlameCase& known) {
  if (!known.repeatable && !cannot_vary(known)) {
    return fmt::format("repeats differ, as they do with a race or with unset memory{}",
                       known.is_of_a_program ? ", or if the kernel's input varies" : "");
  }
  if (known.may_race && (known.order_matters || !known.interpreted.passed()))
    return "its threads share data, and a race can come and go with the code's schedule";
  if (known.may_be_rounding)
    return "a multiply and an add may legally be fused, so the tolerance may be too tight";
  return {};
}

Blame suspect_compiler(const BlameCase& known, const Assembler& suspect, Strings evidence) {
  if (const std::string excuse = other_explanation(known); !excuse.empty()) {
    evidence.push_back(fmt::format("{} may be at fault, but {}", suspect.name(), excuse));
    return {.evidence = evidence};
  }
  evidence.push_back(
      (known.repeatable ? known.repeats : "repeats differ though no data passes between threads") +
      (known.interpreted.passed() ? ", and nothing in the PTX leaves its result open"
                                  : " and no data passes between threads; undefined behaviour in "
                                    "the source is not ruled out"));
  return {suspect.component, suspect.version, evidence};
}

}  // namespace

Blame assign_blame(const BlameCase& known) {
  const std::string tool = known.is_of_a_program ? "the driver's JIT" : known.assembler.name();
  const std::string still_wrong =
      fmt::format("still wrong when {} assembles at optimisation level 0", tool);
  Strings evidence;
  list_other_paths(known, evidence);
  const Outcome& interpreted = known.interpreted;
  if (interpreted.verdict == Verdict::kRace || interpreted.verdict == Verdict::kUninitialized ||
      interpreted.verdict == Verdict::kOutOfBounds) {
    evidence.push_back("in the interpreter: " + interpreted.message);
    return {.component = Culprit::kSource, .evidence = evidence};
  }
  if (interpreted.passed()) {
    evidence.push_back(
        fmt::format("the same PTX {} in the interpreter, with no race and no use of unset memory{}",
                    known.is_of_a_program ? "gives another result" : "is right",
                    known.is_of_a_program ? " in the blocks that it ran" : ""));
  }
  if (known.interpreter_agrees)
    evidence.emplace_back("the interpreter agrees with the GPU in the blocks that it ran");
  if (is_wrong_output(interpreted.verdict))
    evidence.emplace_back("the same PTX is wrong in the interpreter too");

  if (known.at_level_zero.passed()) {
    evidence.push_back(
        fmt::format("right when {} assembles the same code at optimisation level 0", tool));
    if (is_wrong_output(interpreted.verdict)) return {.evidence = evidence};
    return suspect_compiler(known, known.assembler, evidence);
  }
  if (interpreted.passed()) {
    if (known.is_of_a_program && is_wrong_output(known.at_level_zero.verdict))
      evidence.push_back(still_wrong);
    if (known.is_modelled) {
      evidence.emplace_back(
          "but it has instructions that are modelled from the specification, and this GPU may "
          "round them otherwise");
      return {.evidence = evidence};
    }
    if (!known.approximates) return suspect_compiler(known, known.assembler, evidence);
    evidence.emplace_back(
        "but it has approximate instructions, whose results differ between a GPU and the "
        "interpreter, so the tolerance may be too tight");
    return {.evidence = evidence};
  }
  if (!is_wrong_output(known.at_level_zero.verdict)) {
    evidence.push_back("optimisation level 0 gave no answer: " + known.at_level_zero.message);
    return {.evidence = evidence};
  }
  evidence.push_back(still_wrong);
  const auto any_right = [&](auto where) {
    return std::ranges::any_of(known.others,
                               [&](const PathResult& path) { return path.right && where(path); });
  };
  if (!known.others.empty() && !any_right([](const PathResult&) { return true; })) {
    evidence.emplace_back(
        "look at the kernel, its reference and its tolerance; all paths share a front end, so a "
        "defect there is not ruled out");
    return {.component = Culprit::kSource, .evidence = evidence};
  }
  const bool right_at_this_level =
      any_right([&](const PathResult& path) { return path.level == known.own.level; });
  if (known.own.from_nvrtc && right_at_this_level &&
      !any_right([](const PathResult& path) { return path.from_nvrtc; })) {
    evidence.emplace_back("nvcc's code for the same architecture is right");
    if (!known.source_tests_nvrtc)
      return suspect_compiler(known, {Culprit::kNvrtc, known.nvrtc_version}, evidence);
    evidence.emplace_back("but the source or the options differ under NVRTC");
  } else if (known.source_tests_arch && !known.others.empty() && !right_at_this_level) {
    evidence.push_back(
        fmt::format("no path is right where __CUDA_ARCH__ is {}0, and the source tests that macro",
                    known.own.level));
    return {.component = Culprit::kSource, .evidence = evidence};
  } else if (known.interpreter_agrees) {
    evidence.emplace_back(
        "so the PTX itself gives this result: look at what the source does for its __CUDA_ARCH__, "
        "and at the tolerance; a defect of the front end is not ruled out");
    return {.component = Culprit::kSource, .evidence = evidence};
  }
  return {.evidence = evidence};
}

void note_known_defect(Judged& judged, const KnownDefect& defect, const Assembler& assembler) {
  if (!judged.passed() && !is_wrong_output(judged.verdict)) return;
  DefectSighting sighting{.summary = defect.summary, .compiler = assembler.name()};
  const auto fixed = defect.fixed_in.find(assembler.component);
  if (judged.passed()) {
    sighting.state = DefectState::kFixed;
  } else if (judged.observed.blame && judged.observed.blame->component == assembler.component) {
    if (fixed == defect.fixed_in.end()) {
      sighting.state = DefectState::kPresent;
    } else if (!assembler.version.empty()) {
      sighting.state = version_less(assembler.version, fixed->second) ? DefectState::kPresent
                                                                      : DefectState::kRegressed;
    }
  }
  if (sighting.state == DefectState::kPresent) {
    judged.excuse = {Excuse::Source::kKnownDefect,
                     fmt::format("known defect of {}: {}", assembler.name(), defect.summary)};
  }
  judged.observed.known_defect = sighting;
}

}  // namespace ptxgate::gate
