// The parser of PTX, which may not fail on any text, and the interpreter, which may only refuse a
// kernel or find fault with it.

#include <algorithm>

#include "sim/device.hpp"

using namespace ptxgate;

namespace {

constexpr std::size_t kMostKernels = 3;
constexpr sim::Word kBufferBytes = 4096;

/// A parameter of 8 bytes gets a buffer, of which every second one is set.
Strings arguments_for(sim::Device& device, const ptx::Function& kernel) {
  Strings arguments;
  for (const auto& name : kernel.parameters) {
    const sim::Word size = kernel.scopes[0].names.at(name).bytes();
    const sim::Word value =
        size == 8 ? device.allocate({kBufferBytes, name, arguments.size() % 2 == 0}) : 37;
    arguments.emplace_back(reinterpret_cast<const char*>(&value), sizeof value)
        .resize(std::min(size, kBufferBytes));
  }
  return arguments;
}

void run(sim::Device& device, sim::ModuleId module, const std::string& name,
         const ptx::Function& kernel, std::size_t seed) try {
  const LaunchShape shape{
      .grid = {2, 1, 1},
      .block = {seed % 2 == 0 ? 64U : 40U, 1, 1},
      .cluster = seed % 3 == 0 ? std::optional(Dimensions{2, 1, 1}) : std::nullopt,
      .dynamic_shared = 512,
      .cooperative = seed % 5 == 0};
  device.launch(device.kernel(module, name), {shape, arguments_for(device, kernel), 0, {50'000}});
} catch (const sim::Finding&) {
  return;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  const ptx::Module module = ptx::parse_module({data, size});
  sim::Device device({.jobs = size % 7 == 0 ? 2U : 1U});
  const sim::ModuleId loaded = device.load({module}, false);
  std::size_t launched = 0;
  for (const auto& [name, function] : module.functions) {
    if (function.is_entry && launched++ < kMostKernels) run(device, loaded, name, function, size);
  }
  return 0;
} catch (const sim::Finding&) {
  return 0;
}
