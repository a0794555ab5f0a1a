#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpu/driver.hpp"
#include "support/text.hpp"

namespace ptxgate::gpu {

/// The driver would not load a module.
struct LoadError : CudaError {
  LoadError(const CudaError& error, std::string jit_log)
      : CudaError(error), log(std::move(jit_log)) {}
  std::string log;
};

/// A module in the current context, and what the driver showed while loading it.
class LoadedModule {
 public:
  struct Variable {
    cuda::Address address = 0;
    std::string initial;
  };

  /// Throws LoadError. Under lazy loading a kernel is not loaded until it is asked for, so the
  /// load includes asking for `kernels`.
  LoadedModule(const Driver& driver, const std::string& image, const Strings& kernels,
               bool optimise);

  /// The driver writes a JIT log only when it compiles, and not for a cubin or a cache hit.
  bool compiled() const { return !jit_log_.empty(); }
  const std::string& jit_log() const { return jit_log_; }
  double load_milliseconds() const { return load_milliseconds_; }

  /// Makes these the kernels that the indices below refer to. Throws LoadError.
  void select(const Strings& kernels);

  cuda::Handle function(std::size_t kernel) const { return functions_.at(kernel); }
  int attribute(std::size_t kernel, cuda::FunctionAttribute which) const;

  /// The cluster that was compiled into the kernel, as by `__cluster_dims__`.
  std::optional<Dimensions> required_cluster(std::size_t kernel) const;

  /// The most local bytes that a thread of any of the kernels has.
  int largest_frame() const;

  /// Notes what these variables hold when they are first named, so that no run sees what an earlier
  /// one left in them.
  void remember_variables(const Strings& symbols);
  const std::map<std::string, Variable>& variables() const { return variables_; }

 private:
  const Driver& driver_;
  Owned<cuda::Handle> module_;
  std::vector<cuda::Handle> functions_;
  std::map<std::string, Variable> variables_;
  std::string jit_log_;
  double load_milliseconds_ = 0;
};

}  // namespace ptxgate::gpu
