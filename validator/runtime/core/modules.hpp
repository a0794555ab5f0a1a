#pragma once

#include "pose/launch_rules.hpp"
#include "runtime/core/operation.hpp"

namespace ptxgate::runtime {

struct Module;

/// A kernel in one context.
struct Function {
  std::shared_ptr<Module> module;
  std::string symbol;
  std::vector<std::uint32_t> parameter_sizes;
  pose::KernelState state;
  Handle handle = 0;                ///< Its CUfunction.
  const void* host_stub = nullptr;  ///< What the runtime's calls know it by, if it was registered.
  std::optional<sim::KernelId> decoded;  ///< From its first launch on.
  std::uint64_t launches = 0;            ///< Those that have run.
};

/// Takes a kernel's host stub, a CUfunction or a CUkernel. Loads its module if need be, and fails
/// as the GPU would if that has no image.
std::shared_ptr<Function> find_function(const void* kernel);

/// The bytes of a `__device__`, `__constant__` or `__managed__` variable in the current context.
/// Fails with kInvalidSymbol.
Extent find_symbol(const void* host_variable);

/// Copies the arguments, from `parameters` or else from `extra`, and fails if the GPU would refuse
/// the launch.
Launch make_launch(std::shared_ptr<Function> function, const LaunchShape& shape, void** parameters,
                   void** extra = nullptr);

/// The fatbin, cubin or PTX that the program gave. With `-rdc` it is the linked one.
std::string_view loadable_of(const Module& module);
/// The PTX that runs: one text, or one for each unit with `-rdc`.
const Strings& ptx_of(const Module& module);
/// With `-rdc`, the relocatable fatbin of each unit.
const std::vector<std::string_view>& relocatable_units_of(const Module& module);
/// Its global and constant variables, by symbol.
const std::map<std::string, Extent>& variables_of(const Module& module);

}  // namespace ptxgate::runtime
