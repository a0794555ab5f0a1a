#pragma once

#include <span>

#include "hunt/search/ground.hpp"
#include "hunt/search/oracle.hpp"

namespace ptxgate::hunt {

enum class Symptom {
  kNone,
  kWrong,    ///< The GPU's output is not the interpreter's.
  kFault,    ///< The kernel faulted or hung on the GPU.
  kCrash,    ///< The assembler crashed, hung, or gave up only with optimisation.
  kRefused,  ///< The assembler or the interpreter objects to it, so the generator is at fault.
  kLost,     ///< Its batch failed, and there was no time to find out why.
};

/// What came of one program.
struct Attempt {
  Symptom symptom = Symptom::kNone;
  std::string message;
  std::string digest;  ///< Of the GPU's output.
  bool timed_out = false;

  bool is_finding() const { return symptom >= Symptom::kWrong && symptom <= Symptom::kCrash; }
  bool hangs_assembler() const { return symptom == Symptom::kCrash && timed_out; }
};

/// How a program is compiled.
struct Way {
  Route route = Route::kPtxas;
  bool optimise = true;
  /// In the search for what hangs, a module gets only a part of the timeout. That convicts nobody.
  bool is_hasty = false;
};

/// A module that failed, though none of its programs was seen to fail alone.
struct FailedModule {
  std::string text;
  std::string message;
};

/// Where one thread compiles, runs and checks programs. With no GPU it only compiles them.
class Bench {
 public:
  Bench(const Ground& ground, std::size_t job, Clock::time_point deadline);

  /// Puts them all in one module. If that fails as a whole, its halves are tried.
  std::vector<Attempt> attempt(std::span<const Program> programs, Way way);
  Attempt attempt(const Program& program, Way way) { return attempt({&program, 1}, way).front(); }

  /// Those of the last attempt.
  const std::vector<FailedModule>& unexplained() const { return unexplained_; }

  bool has_time() const { return Clock::now() < deadline_; }

  /// The GPU's output, of the last attempt of a single program that ran to its end.
  std::string last_output() const { return read_file(scratch_ / "gpu-output"); }
  Meaning meaning_of(const Program& program) { return oracle_.output(print_kernel(program, "k")); }

 private:
  struct Entry {
    std::string name;
    const PrintedKernel* kernel = nullptr;
    Attempt* attempt = nullptr;
  };

  std::string module_of(std::span<const Entry> entries) const;
  /// Returns whether it failed.
  bool run_or_halve(std::span<const Entry> entries, Way way);
  /// These two return what became of the module as a whole.
  Attempt run_module(std::span<const Entry> entries, Way way);
  Attempt assemble(Way way);
  double timeout_of(Way way) const;

  const Ground& ground_;
  std::size_t job_;
  Clock::time_point deadline_;
  ScratchFolder scratch_;
  Oracle oracle_;
  std::vector<FailedModule> unexplained_;
};

}  // namespace ptxgate::hunt
