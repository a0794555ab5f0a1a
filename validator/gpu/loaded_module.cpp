#include "gpu/loaded_module.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "image/relocatable.hpp"
#include "support/clock.hpp"

namespace ptxgate::gpu {

namespace {

/// Links the units as the CUDA runtime does when a program has no machine code for the GPU.
cuda::Handle link_and_load(const Driver& driver, const std::string& units,
                           std::span<cuda::JitOption> options, void** values) {
  cuda::Handle state = nullptr;
  driver.create_link(static_cast<unsigned>(options.size()), options.data(), values, &state);
  const Owned<cuda::Handle> link(state, driver.destroy_link);
  for (const std::string_view unit : image::units_in(units)) {
    const std::string text(unit);
    driver.add_to_link(state, cuda::kPtxInput, text.c_str(), text.size() + 1, "unit", 0, nullptr,
                       nullptr);
  }
  void* cubin = nullptr;
  std::size_t size = 0;
  driver.complete_link(state, &cubin, &size);
  cuda::Handle module = nullptr;
  driver.load_module(&module, cubin, 0, nullptr, nullptr);
  return module;
}

}  // namespace

LoadedModule::LoadedModule(const Driver& driver, const std::string& image, const Strings& kernels,
                           bool optimise)
    : driver_(driver) {
  constexpr std::uintptr_t kLogSize = 16384;
  // The driver may write to these for as long as the module is being loaded.
  static std::array<char, kLogSize + 1> info_log, error_log;
  info_log.fill(0);
  error_log.fill(0);
  const auto number = [](std::uintptr_t value) { return std::bit_cast<void*>(value); };
  std::array options{cuda::kInfoLog,      cuda::kInfoLogSize, cuda::kErrorLog,
                     cuda::kErrorLogSize, cuda::kLogVerbose,  cuda::kOptimisationLevel};
  std::array<void*, options.size()> values{info_log.data(),  number(kLogSize), error_log.data(),
                                           number(kLogSize), number(1),        number(0)};
  const auto option_count = static_cast<unsigned>(options.size() - (optimise ? 1 : 0));
  const Stopwatch watch;
  try {
    cuda::Handle module = nullptr;
    if (image::needs_linking(image)) {
      module = link_and_load(driver, image, {options.data(), option_count}, values.data());
    } else {
      driver.load_module(&module, image.c_str(), option_count, options.data(), values.data());
    }
    module_ = {module, driver.unload_module};
    select(kernels);
  } catch (const CudaError& error) {
    throw LoadError(error, error_log.data());
  }
  load_milliseconds_ = watch.milliseconds();
  jit_log_ = info_log.data();
}

void LoadedModule::select(const Strings& kernels) {
  functions_.clear();
  try {
    for (const auto& kernel : kernels)
      driver_.get_function(&functions_.emplace_back(), module_.get(), kernel.c_str());
  } catch (const CudaError& error) {
    throw LoadError(error, "");
  }
}

int LoadedModule::attribute(std::size_t kernel, cuda::FunctionAttribute which) const {
  int value = 0;
  driver_.get_function_attribute(&value, which, function(kernel));
  return value;
}

std::optional<Dimensions> LoadedModule::required_cluster(std::size_t kernel) const {
  const auto size = [&](cuda::FunctionAttribute which) {
    // A driver that is older than clusters refuses the question, and leaves the 0.
    int value = 0;
    driver_.get_function_attribute.unchecked(&value, which, function(kernel));
    return static_cast<std::uint32_t>(value);
  };
  const Dimensions cluster{size(cuda::kRequiredClusterWidth), size(cuda::kRequiredClusterHeight),
                           size(cuda::kRequiredClusterDepth)};
  return volume(cluster) == 0 ? std::nullopt : std::optional(cluster);
}

int LoadedModule::largest_frame() const {
  int largest = 0;
  for (std::size_t kernel = 0; kernel < functions_.size(); ++kernel)
    largest = std::max(largest, attribute(kernel, cuda::kLocalSizeBytes));
  return largest;
}

void LoadedModule::remember_variables(const Strings& symbols) {
  for (const auto& symbol : symbols) {
    if (variables_.contains(symbol)) continue;
    Variable variable;
    std::size_t size = 0;
    const auto status =
        driver_.get_global.unchecked(&variable.address, &size, module_.get(), symbol.c_str());
    // Tables and strings that the compiler made for itself are listed but have no handle.
    if (status == cuda::kNotFound || (status == cuda::kSuccess && size == 0)) continue;
    driver_.check(status, "cuModuleGetGlobal");
    variable.initial.resize(size);
    driver_.copy_to_host(variable.initial.data(), variable.address, size);
    variables_[symbol] = std::move(variable);
  }
}

}  // namespace ptxgate::gpu
