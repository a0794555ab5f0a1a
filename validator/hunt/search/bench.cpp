#include "hunt/search/bench.hpp"

#include <fmt/format.h>

#include "toolkit/run_tool.hpp"

namespace ptxgate::hunt {
namespace {

/// An assembler that catches its own crash exits as it does for wrong PTX. Only its words differ.
bool admits_crash(const std::string& log) {
  const std::string words = lower_case(log);
  return contains(words, "internal") || contains(words, "segmentation fault");
}

}  // namespace

Bench::Bench(const Ground& ground, std::size_t job, Clock::time_point deadline)
    : ground_(ground),
      job_(job),
      deadline_(deadline),
      oracle_(ground.options().seed, ground.forms().level()) {}

std::vector<Attempt> Bench::attempt(std::span<const Program> programs, Way way) {
  const auto name = [](std::size_t index) { return fmt::format("k{}", index); };
  std::vector<PrintedKernel> kernels;
  for (const Program& program : programs)
    kernels.push_back(print_kernel(program, name(kernels.size())));
  const std::vector<Meaning> meanings =
      ground_.has_gpu() ? oracle_.digests(kernels) : std::vector<Meaning>(kernels.size());
  std::vector<Attempt> attempts(programs.size());
  std::vector<Entry> entries;
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    if (meanings[index].objection.empty()) {
      entries.push_back({name(index), &kernels[index], &attempts[index]});
    } else {
      attempts[index] = {Symptom::kRefused, meanings[index].objection};
    }
  }
  unexplained_.clear();
  if (!entries.empty()) run_or_halve(entries, way);
  for (std::size_t index = 0; index < attempts.size(); ++index) {
    Attempt& each = attempts[index];
    if (each.symptom == Symptom::kNone && each.digest != meanings[index].output)
      each = {Symptom::kWrong, "its output is not the interpreter's", each.digest};
  }
  return attempts;
}

std::string Bench::module_of(std::span<const Entry> entries) const {
  std::string module = module_heading(ground_.forms().level());
  for (const Entry& entry : entries) module += entry.kernel->text;
  return module;
}

bool Bench::run_or_halve(std::span<const Entry> entries, Way way) {
  Attempt whole = run_module(entries, way);
  if (whole.symptom == Symptom::kNone) return false;
  if (entries.size() == 1) {
    // What assembles at level 0 is valid PTX.
    if (whole.symptom == Symptom::kRefused && way.optimise &&
        run_module(entries, {.route = way.route, .optimise = false}).symptom == Symptom::kNone)
      whole.symptom = Symptom::kCrash;
    *entries.front().attempt = whole;
    return true;
  }
  way.is_hasty |= whole.timed_out;
  bool is_explained = false;
  for (const auto half : {entries.first(entries.size() / 2), entries.subspan(entries.size() / 2)}) {
    if (has_time()) {
      is_explained |= run_or_halve(half, way);
      continue;
    }
    for (const Entry& entry : half) *entry.attempt = {Symptom::kLost, whole.message};
  }
  if (!is_explained) unexplained_.push_back({module_of(entries), whole.message});
  return true;
}

double Bench::timeout_of(Way way) const {
  const double timeout = ground_.options().timeout;
  return way.is_hasty ? std::max(timeout / 10, 1.0) : timeout;
}

Attempt Bench::assemble(Way way) {
  const Command command{{ground_.ptxas(), "-arch=" + ground_.target().name(),
                         way.optimise ? "-O3" : "-O0", "module.ptx"},
                        scratch_.path()};
  fs::remove(scratch_ / "output");
  const Outcome outcome =
      toolkit::run_tool({"ptxas", command, timeout_of(way)}, scratch_).product.outcome;
  if (outcome.passed()) return {};
  const bool refused = outcome.verdict == Verdict::kBuildError && !admits_crash(outcome.log);
  return {.symptom = refused ? Symptom::kRefused : Symptom::kCrash,
          .message = outcome.message,
          .timed_out = outcome.verdict == Verdict::kTimeout};
}

Attempt Bench::run_module(std::span<const Entry> entries, Way way) {
  gpu::BatchRequest request{
      .image_file = scratch_ / "module.ptx", .optimise = way.optimise, .timeout = timeout_of(way)};
  for (const Entry& entry : entries) {
    request.kernels.push_back(entry.name);
    request.output_bytes.push_back(entry.kernel->output_bytes);
  }
  write_file(request.image_file, module_of(entries));
  if (way.route == Route::kPtxas) {
    Attempt assembled = assemble(way);
    if (assembled.symptom != Symptom::kNone || !ground_.has_gpu()) return assembled;
    request.image_file = scratch_ / "output";
  }
  if (entries.size() == 1) request.output_file = scratch_ / "gpu-output";
  const gpu::BatchReply reply = ground_.run(job_, std::move(request));
  using End = gpu::BatchReply::End;
  switch (reply.end) {
    case End::kRan: break;
    case End::kFaulted: return {Symptom::kFault, reply.message, {}, reply.timed_out};
    case End::kLoadCrashed: return {Symptom::kCrash, reply.message, {}, reply.timed_out};
    case End::kRefused:
      return {admits_crash(reply.message) ? Symptom::kCrash : Symptom::kRefused, reply.message};
  }
  for (std::size_t index = 0; index < entries.size(); ++index)
    entries[index].attempt->digest = reply.digests.at(index);
  return {};
}

}  // namespace ptxgate::hunt
