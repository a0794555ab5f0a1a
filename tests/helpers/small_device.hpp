#pragma once

#include <functional>

#include "sim/device.hpp"

namespace ptxgate::test {

/// A device and ways to run short kernels on it that are written in PTX.
struct SmallDevice : sim::Device {
  using sim::Device::Device;

  /// A kernel `k` with this body. It finds its two parameters in `x` and `y`, its number in its
  /// block in `t`, its block's in `b`, its own in the grid in `i`, and the addresses of element `i`
  /// of 4 bytes in `xi` and `yi`. It may use the registers r0 to r9, f0 to f9, d0 to d9 and p0 to
  /// p9.
  static std::string kernel_text(const std::string& body, const std::string& name = "k");

  sim::ModuleId load_units(const Strings& texts);
  sim::KernelId compile(const std::string& body, const std::string& before = "");
  sim::Word run(sim::KernelId kernel, const LaunchShape& shape, sim::Word x = 0, sim::Word y = 0,
                sim::Budget budget = {});

  /// Holds 0, 1, 2 and so on.
  sim::Word iota(std::uint32_t count, const std::string& name = "x");
  std::vector<std::uint32_t> words_at(sim::Word address, std::size_t count);
  /// The messages of all findings and warnings, a line for each.
  std::string messages() const;
};

/// "VERDICT: MESSAGE" of the Finding that `work` throws, or nothing.
std::string fault_of(const std::function<void()>& work);

/// What `work` returns with each width of vectors that this processor has.
Strings for_each_vector_width(const std::function<std::string()>& work);

}  // namespace ptxgate::test
