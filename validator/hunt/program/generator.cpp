#include "hunt/program/generator.hpp"

#include <algorithm>

#include "hunt/program/values.hpp"

namespace ptxgate::hunt {
namespace {

/// Where a step stands.
struct Nesting {
  unsigned depth = 0;
  bool diverged = false;
};

using Lines = std::vector<const Line*>;
using Registers = std::vector<Register>;

/// Optimisers match a few instructions at a time, and so a program draws on only a few lines of the
/// table. Each program has its own lines, and its own taste for constants, guards and forks.
class Generator {
 public:
  Generator(const Forms& forms, const Steering& steering, Random& random)
      : forms_(forms),
        steering_(steering),
        random_(random),
        constants_(random.pick({15, 35, 35, 60})),
        guards_(random.pick({0, 0, 0, 10, 30})),
        forks_(random.pick({0, 0, 15, 40})),
        extra_outputs_(random.pick({0, 5, 20})),
        chain_length_(random.pick<std::size_t>({3, 5, 8, 20})) {
    for (std::size_t families = 1 + random.below(4); families > 0; --families)
      draw_lines(draw_family(), 1 + random.below(4));
    // These lead from one kind of register to another, and so let the other lines meet.
    for (const Family& family : forms.families()) {
      if (family.name.ends_with("conversions") && random.chance(25)) draw_lines(family, 1);
      if (family.name != "plain") continue;
      draw_lines(family, random.below(4));
      for (const Line& line : family.lines) plain_lines_.push_back(&line);
    }
  }

  Program generate() {
    Program program = draw_steps(random_.pick<std::size_t>({8, 16, 24, 40}), {});
    for (const Register unread : unread_) program.push_back(output_step(forms_, unread));
    return program;
  }

 private:
  void draw_lines(const Family& family, std::size_t count) {
    while (count-- > 0) lines_.push_back(&family.lines[random_.below(family.lines.size())]);
  }

  const Family& draw_family() {
    std::size_t total = 0;
    for (const Family& family : forms_.families()) total += family.weight;
    std::size_t drawn = random_.below(total);
    auto family = forms_.families().begin();
    for (; drawn >= family->weight; ++family) drawn -= family->weight;
    return *family;
  }

  /// Prefers a form that can read the `wanted` registers. It is null if none fits here.
  const Form* draw_form(const Lines& lines, const Registers& wanted, Nesting nesting) {
    constexpr int kTries = 12;
    constexpr unsigned kDeepest = 2;
    const Form* fitting = nullptr;
    for (int tried = 0; tried < kTries; ++tried) {
      const Line* line = random_.pick(lines);
      const Form* form = random_.pick(*line);
      if ((form->is_collective && nesting.diverged) ||
          (form->bodies > 0 && nesting.depth >= kDeepest) ||
          !random_.chance(steering_.welcome(*form)))
        continue;
      fitting = form;
      latest_line_ = line;
      const auto is_read = [&](Register each) { return form->reads(each.kind); };
      if (std::ranges::all_of(wanted, is_read) || random_.chance(10)) break;
    }
    return fitting;
  }

  Register new_register(Kind kind) { return {kind, counts_.at(static_cast<std::size_t>(kind))++}; }

  /// One of the last few of this kind that were read or written, or else a new one.
  Register recent_register(Kind kind) {
    const auto used = std::find_if(used_.rbegin(), used_.rend(), [&](Register each) {
      return each.kind == kind && random_.chance(30);
    });
    return used == used_.rend() ? new_register(kind) : *used;
  }

  Register draw_input(Kind kind) {
    const auto unread = std::find_if(unread_.rbegin(), unread_.rend(),
                                     [&](Register each) { return each.kind == kind; });
    if (unread != unread_.rend() && random_.chance(35)) return *unread;
    return random_.chance(80) ? recent_register(kind) : new_register(kind);
  }

  /// Rules often need two constants that fit each other, such as shifts that add up to the width.
  Word related_constant(unsigned bits) {
    const Word last = last_constant_;
    const auto places = static_cast<unsigned>(last % 64);
    return random_.pick<Word>({last, last, bits - last, bits - last, -last, ~last, last + 1,
                               last - 1, Word{1} << places, ptx::low_bits(places)});
  }

  Word draw_count(unsigned bits) {
    if (const Word related = related_constant(bits); related <= 64 && random_.chance(60))
      return related;
    if (random_.chance(5)) return edge_value(random_, Kind::kB32);
    return random_.chance(50) ? random_.below(bits + 2)
                              : random_.pick<Word>({0, 1, 8, 16, 24, 32, bits / 2, bits - 1, bits});
  }

  Word draw_constant(const Slot& slot, const Form& form) {
    if (slot.role == Slot::Role::kNumber) return random_.below(slot.choices) * slot.stride;
    if (slot.role == Slot::Role::kCount)
      return last_constant_ = draw_count(type_of(form.slots.front().kind).width());
    const ptx::Type type = type_of(slot.kind);
    if (type.is_float()) return edge_value(random_, slot.kind);
    const Word all = ptx::low_bits(type.bits);
    Word value =
        random_.chance(20) ? related_constant(type.bits) & all : edge_value(random_, slot.kind);
    while (slot.role == Slot::Role::kDivisor && (value == 0 || value == all))
      value = edge_value(random_, slot.kind);
    return last_constant_ = value;
  }

  void give_free_slot(Step& step, Register input) {
    std::vector<Operand*> fitting;
    for (std::size_t index = 0; index < step.operands.size(); ++index) {
      const Slot& slot = step.form->slots[index];
      if (!step.operands[index].held && slot.may_be_register() && slot.kind == input.kind &&
          (slot.role != Slot::Role::kCount || random_.chance(20)))
        fitting.push_back(&step.operands[index]);
    }
    if (!fitting.empty()) random_.pick(fitting)->held = input;
  }

  void draw_inputs(Step& step, const Registers& wanted) {
    const std::vector<Slot>& slots = step.form->slots;
    for (const Register input : wanted) give_free_slot(step, input);
    for (std::size_t index = 0; index < slots.size(); ++index) {
      const Slot& slot = slots[index];
      if (slot.role == Slot::Role::kResult || step.operands[index].held) continue;
      // A step of constants alone is folded at once, and so is less likely to meet another rule.
      const double likelihood = slot.role == Slot::Role::kCount ? 75
                                : step.inputs().empty()         ? constants_ / 2
                                                                : constants_;
      if (slot.role == Slot::Role::kRegister ||
          (slot.may_be_register() && !random_.chance(likelihood))) {
        step.operands[index].held = draw_input(slot.kind);
      } else {
        step.operands[index].constant = draw_constant(slot, *step.form);
      }
    }
    if (step.form->may_be_guarded && random_.chance(guards_)) {
      step.guard = draw_input(Kind::kPredicate);
      step.guard_is_negated = random_.chance(30);
    }
    for (const Register input : step.inputs()) {
      std::erase(unread_, input);
      used_.push_back(input);
    }
  }

  void draw_results(Step& step, Nesting nesting) {
    // Only a register that is written twice joins two paths, or carries a value round a loop.
    const bool overwrites = random_.chance(nesting.depth > 0 || step.guard ? 60 : 3);
    for (std::size_t index = 0; index < step.operands.size(); ++index) {
      const Slot& slot = step.form->slots[index];
      if (slot.role != Slot::Role::kResult) continue;
      Register result = overwrites ? recent_register(slot.kind) : new_register(slot.kind);
      if (std::ranges::count(step.results(), result) > 0) result = new_register(slot.kind);
      step.operands[index].held = latest_ = result;
      if (std::ranges::count(unread_, result) == 0) unread_.push_back(result);
      used_.push_back(result);
    }
  }

  /// Returns false if there is no room for a step, or no form that fits.
  bool add_step(Program& steps, const Lines& lines, const Registers& wanted, Nesting nesting) {
    constexpr std::size_t kMostSteps = 60;
    const Form* form = drawn_ < kMostSteps ? draw_form(lines, wanted, nesting) : nullptr;
    if (form == nullptr) return false;
    Step step{.form = form, .operands = std::vector<Operand>(form->slots.size())};
    draw_inputs(step, wanted);
    draw_results(step, nesting);
    ++drawn_;
    while (step.bodies.size() < form->bodies) {
      step.bodies.push_back(draw_steps(1 + random_.below(4),
                                       {nesting.depth + 1, nesting.diverged || form->diverges}));
    }
    steps.push_back(std::move(step));
    return true;
  }

  /// Adds a step that reads what the last one read, and another that joins their results. Rules
  /// that factor, share or fuse need that shape, and chains seldom give it.
  void add_fork(Program& steps, Nesting nesting) {
    const Registers results = steps.back().results();
    if (results.empty()) return;
    const Lines sibling_lines = random_.chance(50) ? Lines{latest_line_} : lines_;
    if (!add_step(steps, sibling_lines, steps.back().inputs(), nesting)) return;
    add_step(steps, random_.chance(50) ? plain_lines_ : lines_,
             {results.back(), latest_.value_or(results.back())}, nesting);
  }

  Program draw_steps(std::size_t count, Nesting nesting) {
    Program steps;
    for (; count > 0; --count) {
      const Registers wanted = latest_ && random_.chance(80) ? Registers{*latest_} : Registers{};
      if (!add_step(steps, lines_, wanted, nesting)) continue;
      if (random_.chance(forks_)) add_fork(steps, nesting);
      // A long chain loses its errors in masks and shifts, so it is stored and another begins.
      const bool ends_chain = nesting.depth == 0 && random_.below(chain_length_) == 0;
      if (latest_ && (ends_chain || random_.chance(extra_outputs_))) {
        steps.push_back(output_step(forms_, *latest_));
        if (nesting.depth == 0) std::erase(unread_, *latest_);
      }
      if (ends_chain) {
        latest_.reset();
        used_.clear();
      }
    }
    return steps;
  }

  const Forms& forms_;
  const Steering& steering_;
  Random& random_;
  double constants_;  ///< These four are percentages.
  double guards_;
  double forks_;
  double extra_outputs_;
  std::size_t chain_length_;
  Lines lines_;
  Lines plain_lines_;

  std::array<unsigned, kKinds> counts_{};
  Registers used_;
  Registers unread_;
  std::optional<Register> latest_;
  const Line* latest_line_ = nullptr;
  Word last_constant_ = 1;
  std::size_t drawn_ = 0;
};

}  // namespace

Program generate_program(const Forms& forms, const Steering& steering, std::uint64_t seed,
                         std::uint64_t number) {
  // If a tool is wrong about nearly everything, no program may avoid all that is known.
  constexpr int kTries = 100;
  Random random(seed, number);
  for (int tried = 1;; ++tried) {
    Program program = Generator(forms, steering, random).generate();
    if (!program.empty() && (tried >= kTries || steering.allows(program))) return program;
  }
}

}  // namespace ptxgate::hunt
