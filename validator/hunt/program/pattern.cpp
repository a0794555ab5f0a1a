#include "hunt/program/pattern.hpp"

#include <algorithm>

namespace ptxgate::hunt {
namespace {

Pattern pattern_of_steps(const std::vector<const Step*>& steps) {
  Pattern pattern;
  std::map<Register, std::string> last_writers;
  for (const Step* step : steps) {
    const Strings& stems = step->form->stems;
    for (std::size_t index = 0; index < stems.size(); ++index) {
      pattern.insert(stems[index]);
      if (step->guard) pattern.insert("guarded " + stems[index]);
      if (index > 0) pattern.insert(stems[index - 1] + " into " + stems[index]);
    }
    const auto note_read = [&](Register input, const std::string& stem) {
      if (const auto writer = last_writers.find(input); writer != last_writers.end())
        pattern.insert(writer->second + " into " + stem);
    };
    if (step->guard) note_read(*step->guard, stems.front());
    std::map<Register, std::string> written;
    for (std::size_t index = 0; index < step->operands.size(); ++index) {
      const Slot& slot = step->form->slots[index];
      const auto& held = step->operands[index].held;
      if (held && slot.role == Slot::Role::kResult) {
        written[*held] = stems[slot.stem];
      } else if (held) {
        note_read(*held, stems[slot.stem]);
      } else if (slot.may_be_register()) {
        pattern.insert(stems[slot.stem] + " of a constant");
      }
    }
    for (auto& [result, stem] : written) last_writers[result] = std::move(stem);
  }
  return pattern;
}

}  // namespace

std::vector<const Step*> telling_steps(const Program& program) {
  const std::vector<const Step*> all = steps_of(program);
  std::vector<const Step*> telling = all;
  std::erase_if(telling, [](const Step* step) { return step->form->is_output; });
  return telling.empty() ? all : telling;
}

Pattern pattern_of(const Program& program) {
  return pattern_of_steps(telling_steps(program));
}

Pattern outline_of(const Program& program) {
  std::vector<const Step*> steps = telling_steps(program);
  // A lone step is itself the cause, unless that lies in its guard.
  if (steps.empty() || (steps.size() == 1 && !steps.back()->guard)) return pattern_of_steps(steps);
  Step last = *steps.back();
  Form untyped = *last.form;
  for (std::string& stem : untyped.stems) stem.resize(std::min(stem.find('.'), stem.size()));
  last.form = &untyped;
  steps.back() = &last;
  return pattern_of_steps(steps);
}

bool includes(const Pattern& whole, const Pattern& part) {
  return std::ranges::all_of(part, [&](const std::string& each) { return whole.contains(each); });
}

Strings stems_of(const Program& program) {
  Strings stems;
  for (const Step* step : telling_steps(program)) {
    for (const std::string& stem : step->form->stems) {
      if (std::ranges::count(stems, stem) == 0) stems.push_back(stem);
    }
  }
  return stems;
}

void Steering::avoid(const Program& program) {
  if (!program.empty()) avoided_.insert(pattern_of(program));
}

void Steering::discourage(const Program& program) {
  const Strings stems = stems_of(program);
  for (const std::string& stem : stems) blame_[stem] += 1.0 / static_cast<double>(stems.size());
}

bool Steering::allows(const Program& program) const {
  if (avoided_.empty()) return true;
  const Pattern pattern = pattern_of(program);
  return std::ranges::none_of(avoided_,
                              [&](const Pattern& known) { return includes(pattern, known); });
}

double Steering::welcome(const Form& form) const {
  // It never reaches 0, since a stem that is in one defect may be in another too.
  constexpr double kLeast = 5;
  double most = 0;
  for (const std::string& stem : form.stems) {
    if (const auto blamed = blame_.find(stem); blamed != blame_.end())
      most = std::max(most, blamed->second);
  }
  return std::max(kLeast, 100 / (1 + (most / 2)));
}

}  // namespace ptxgate::hunt
