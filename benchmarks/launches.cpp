// Times many small launches on one device, each with a buffer of its own. benchmarks/interpreter
// runs it on the PTX of kernels/reduce.cu.

#include <fmt/format.h>
#include <sys/resource.h>

#include "sim/device.hpp"
#include "support/clock.hpp"
#include "support/file.hpp"
#include "support/parallel.hpp"

using namespace ptxgate;

namespace {

constexpr int kLaunches = 100'000;
constexpr std::uint32_t kThreads = 256;

template <class Value>
std::string bytes_of(Value value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

long peak_resident_kib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

void measure(const fs::path& ptx_file, std::uint32_t blocks) {
  const ptx::Module module = ptx::parse_module(read_file(ptx_file));
  sim::Device device({.jobs = available_cores()});
  const sim::KernelId kernel =
      device.kernel(device.load({module}), module.functions.begin()->first);
  const std::uint32_t count = blocks * kThreads;
  const sim::Word input = device.allocate({count * sizeof(float), "in", true});
  long early_kib = 0;
  const Stopwatch watch;
  for (int launch = 0; launch < kLaunches; ++launch) {
    const sim::Word sums = device.allocate({blocks * sizeof(float), "sums"});
    device.launch(kernel, {{{blocks, 1, 1}, {kThreads, 1, 1}},
                           {bytes_of(count), bytes_of(input), bytes_of(sums)}});
    device.free(sums);
    if (launch == kLaunches / 10) early_kib = peak_resident_kib();
  }
  if (!device.findings().empty()) throw std::runtime_error(device.findings().front().what());
  fmt::print("{} launches of {} of {} threads: {:.1f} µs each; the last nine tenths added {} KiB\n",
             kLaunches, counted(blocks, "block"), kThreads, watch.seconds() / kLaunches * 1e6,
             peak_resident_kib() - early_kib);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) return 2;
  for (const std::uint32_t blocks : {1U, 4U}) measure(arguments[1], blocks);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
