// Times the interpreter on one case, with its checkers on. benchmarks/interpreter builds this file
// against this tree and against release 06bde72, so it can use only what both have.

#include <fmt/format.h>
#include <sys/resource.h>

#include <charconv>
#include <ctime>

#include "check/engine.hpp"
#include "suite/manifest.hpp"
#include "support/clock.hpp"
#include "support/hash.hpp"
#include "timing/statistics.hpp"

#if __has_include("cpu/cpu_engine.hpp")
#include "cpu/cpu_engine.hpp"
#include "support/symbols.hpp"
#else
#include "image/symbols.hpp"
#include "interpreter/cpu_engine.hpp"

// The release had fewer namespaces.
namespace check = ptxgate;
namespace timing = ptxgate;
namespace cpu = ptxgate::interpreter;
namespace ptx {
using Module = cpu::ModuleSyntax;
using cpu::parse_module;
}  // namespace ptx
#endif

using namespace ptxgate;

namespace {

/// The release has no such setting, and uses one core.
void set_jobs(auto& settings, unsigned jobs) {
  if constexpr (requires { settings.jobs; }) settings.jobs = jobs;
}

/// The release keeps no findings, but throws the first.
void require_no_finding(const auto& engine) {
  if constexpr (requires { engine.findings(); }) {
    if (!engine.findings().empty()) throw std::runtime_error(engine.findings().front().what());
  }
}

struct Workload {
  ptx::Module module;
  Strings symbols;  ///< One for each launch.
  Case tested;
  Strings contents;  ///< What each buffer starts with.
};

struct Measurement {
  double seconds = 0;
  double cpu_seconds = 0;
  std::uint64_t instructions = 0;
  std::uint64_t grown_bytes = 0;  ///< How far the run raised the process's peak resident memory.
  std::string outputs;            ///< Their digest.
};

std::string symbol_of(const std::string& entry, const ptx::Module& module) {
  Strings symbols;
  for (const auto& [symbol, function] : module.functions) symbols.push_back(symbol);
  const Strings found = symbols_named(entry, symbols);
  if (found.size() != 1) throw std::runtime_error("the PTX has no single kernel " + entry);
  return found.front();
}

/// `name` is "kernel/case".
Workload load(const std::string& manifest, const fs::path& ptx_file, const std::string& name) {
  std::string known;
  for (const auto& kernel : read_suites({manifest})) {
    for (const auto& tested : kernel.cases) {
      const std::string label = kernel.name + "/" + tested.name;
      known += " " + label;
      if (label != name) continue;
      Workload work{.module = ptx::parse_module(read_file(ptx_file), {}), .tested = tested};
      for (const auto& entry : kernel.entries)
        work.symbols.push_back(symbol_of(entry, work.module));
      for (const auto& buffer : tested.buffers)
        work.contents.push_back(buffer.fill
                                    ? generate(*buffer.fill, buffer.type, buffer.count, buffer.name)
                                    : std::string(buffer.bytes(), '\xff'));
      return work;
    }
  }
  throw std::runtime_error(fmt::format("there is no case {}, only{}", name, known));
}

std::uint64_t peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
}

/// The release's engine copies into a buffer, and this one gives a view.
std::string content_of(auto& engine, std::size_t index, const Buffer& buffer) {
  std::string bytes(buffer.bytes(), '\0');
  if constexpr (requires { engine.read(index, 0, bytes); }) {
    engine.read(index, check::guard_bytes(buffer), bytes);
  } else {
    bytes = engine.read(index, check::guard_bytes(buffer), bytes.size());
  }
  return bytes;
}

std::string digest_of_outputs(cpu::CpuEngine& engine, const Case& tested) {
  Strings outputs;
  for (std::size_t index = 0; index < tested.buffers.size(); ++index) {
    const Buffer& buffer = tested.buffers[index];
    if (buffer.is_output()) outputs.push_back(content_of(engine, index, buffer));
  }
  return digest(outputs);
}

/// Each run gets a new engine, because the checkers may watch only an engine's first run.
Measurement run_once(const Workload& work, unsigned jobs) {
  cpu::CpuSettings settings;
  set_jobs(settings, jobs);
  cpu::CpuEngine engine({work.module}, work.symbols, work.tested, {}, settings);
  // Outputs are written too, so that no buffer becomes resident during the run.
  for (std::size_t index = 0; index < work.contents.size(); ++index)
    engine.write(index, check::guard_bytes(work.tested.buffers[index]), work.contents[index]);
  const std::uint64_t resident = peak_resident_bytes();
  const std::clock_t ticks = std::clock();
  const Stopwatch watch;
  engine.run();
  Measurement measured{.seconds = watch.seconds(),
                       .cpu_seconds = static_cast<double>(std::clock() - ticks) / CLOCKS_PER_SEC,
                       .instructions = engine.instructions(),
                       .grown_bytes = peak_resident_bytes() - resident};
  require_no_finding(engine);
  measured.outputs = digest_of_outputs(engine, work.tested);
  return measured;
}

void measure(const Workload& work, unsigned jobs, unsigned runs) {
  // Only the first run shows its memory, since the later ones start with the peak already raised.
  const Measurement first = run_once(work, jobs);
  std::vector<double> seconds{first.seconds};
  std::vector<double> cpu_seconds{first.cpu_seconds};
  while (seconds.size() < runs) {
    const Measurement next = run_once(work, jobs);
    if (next.outputs != first.outputs) throw std::runtime_error("two runs gave different outputs");
    seconds.push_back(next.seconds);
    cpu_seconds.push_back(next.cpu_seconds);
  }
  fmt::print(
      "seconds={:.4f} cpu_seconds={:.4f} instructions={} outputs={} grown_bytes={} "
      "buffer_bytes={}\n",
      timing::median(seconds).value_or(0), timing::median(cpu_seconds).value_or(0),
      first.instructions, first.outputs, first.grown_bytes, work.tested.bytes());
}

unsigned positive(std::string_view text) {
  unsigned value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (value == 0 || end != text.end())
    throw std::runtime_error(fmt::format("'{}' is not a positive number", text));
  return value;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 6) {
    std::fputs("Usage: interpreter_benchmark MANIFEST PTX KERNEL/CASE JOBS RUNS\n", stderr);
    return 2;
  }
  const unsigned jobs = positive(arguments[4]);
  const unsigned runs = positive(arguments[5]);
  measure(load(arguments[1], arguments[2], arguments[3]), jobs, runs);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
