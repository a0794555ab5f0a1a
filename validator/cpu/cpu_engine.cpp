#include "cpu/cpu_engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace ptxgate::cpu {

CpuEngine::CpuEngine(const ptx::Module& module, Strings kernels, const Case& tested,
                     Strings variables, CpuSettings settings)
    : check::HostEngine(tested, nullptr),
      module_(module),
      case_(tested),
      kernels_(std::move(kernels)),
      variables_(std::move(variables)),
      settings_(std::move(settings)),
      first_(load()) {
  variables_.resize(tested.buffers.size());
  settings_.registers.resize(kernels_.size());
}

CpuEngine::Loaded CpuEngine::load() const {
  Loaded loaded{sim::Device(
      {.gpu = settings_.gpu, .jobs = settings_.jobs, .stack_bytes = case_.stack_bytes})};
  loaded.module = loaded.device.load({module_}, settings_.compiled);
  for (const auto& kernel : kernels_)
    loaded.kernels.push_back(loaded.device.kernel(loaded.module, kernel));
  return loaded;
}

bool CpuEngine::depends_on_gpu() const {
  return std::ranges::any_of(
      first_.kernels, [&](sim::KernelId kernel) { return first_.device.depends_on_gpu(kernel); });
}

/// Returns its address. A buffer that lives in a variable is copied there.
sim::Word CpuEngine::place_buffer(Loaded& loaded, std::size_t index) {
  const Buffer& buffer = case_.buffers[index];
  const std::span<char> bytes = content_of(index);
  if (variables_[index].empty()) {
    return loaded.device.allocate({.bytes = bytes.size(),
                                   .name = buffer.name,
                                   .is_set = !buffer.is_poisoned(),
                                   .host = bytes.data()});
  }
  const auto variable = loaded.device.variable(loaded.module, variables_[index]);
  if (!variable || variable->size < bytes.size())
    throw sim::Finding(Verdict::kLaunchError, fmt::format("no variable {} holds {}", buffer.symbol,
                                                          counted(bytes.size(), "byte")));
  const sim::Word staged = loaded.device.allocate(
      {.bytes = bytes.size(), .is_set = !buffer.is_poisoned(), .host = bytes.data()});
  loaded.device.copy(variable->offset, staged, bytes.size());
  loaded.device.free(staged);
  return variable->offset;
}

void CpuEngine::run_on(Loaded& loaded) {
  sim::Device& device = loaded.device;
  std::vector<sim::Word> addresses(case_.buffers.size());
  for (std::size_t index = 0; index < addresses.size(); ++index)
    addresses[index] = place_buffer(loaded, index);
  work_ = {};
  for (std::size_t index = 0; index < loaded.kernels.size(); ++index) {
    sim::LaunchRequest request{
        .shape = case_.launches[index].shape,
        .registers = settings_.registers[index],
        .budget = {settings_.budget.limit, settings_.budget.unweighed, work_}};
    for (const auto argument : case_.launches[index].arguments)
      request.arguments.push_back(case_.arguments[argument].bound_to(addresses));
    work_ = work_ + device.launch(loaded.kernels[index], request);
  }
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    const Buffer& buffer = case_.buffers[index];
    if (!variables_[index].empty()) device.read(addresses[index], content_of(index));
    if (!buffer.is_output()) continue;
    device.check_output({addresses[index], buffer.bytes()}, size_of(buffer.type));
    stored_to_output_ |= device.was_written(addresses[index]);
  }
}

void CpuEngine::run() {
  if (!std::exchange(has_run_, true)) return run_on(first_);
  Loaded again = load();
  run_on(again);
}

}  // namespace ptxgate::cpu
