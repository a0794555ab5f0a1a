#pragma once

#include <map>
#include <optional>
#include <string>

#include "check/saving.hpp"
#include "result/cell.hpp"

namespace ptxgate::gate {

/// What came of one planned cell.
struct Judged : Outcome {
  Observed observed;
  double seconds = 0;
  std::string saved;  ///< The folder that holds its wrong output.
  std::optional<Excuse> excuse;
  std::map<std::string, std::string> warnings;  ///< By their subjects.
  bool depends_on_size = false;                 ///< A larger GPU might have passed.

  void conclude(Outcome outcome) { Outcome::operator=(std::move(outcome)); }

  void take_note_of(const check::Saved& saving) {
    saved = saving.folder;
    message += saving.problem;
  }
};

}  // namespace ptxgate::gate
