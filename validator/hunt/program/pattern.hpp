#pragma once

#include <map>
#include <set>

#include "hunt/program/program.hpp"

namespace ptxgate::hunt {

/// What a program does, whatever its registers and constants: its stems, which of them have a
/// constant or a guard, and which passes a value to which.
using Pattern = std::set<std::string>;

/// Outputs count only if the program has nothing else.
std::vector<const Step*> telling_steps(const Program& program);

Pattern pattern_of(const Program& program);

/// The same, but without the types of the last step. A wrong value shows in whatever reads it, so
/// programs with the same outline probably have one cause.
Pattern outline_of(const Program& program);

bool includes(const Pattern& whole, const Pattern& part);

/// Its stems in the order of the text: "neg.i16, cvt.i32.i16".
Strings stems_of(const Program& program);

/// What the generator keeps away from, so that one common defect does not hide the others.
class Steering {
 public:
  /// No later program includes the pattern of this one.
  void avoid(const Program& program);

  /// Makes its stems rarer. That helps against a defect which has many patterns.
  void discourage(const Program& program);

  bool allows(const Program& program) const;

  /// How often a form that is drawn should be taken, in percent.
  double welcome(const Form& form) const;

 private:
  std::set<Pattern> avoided_;
  std::map<std::string, double> blame_;
};

}  // namespace ptxgate::hunt
