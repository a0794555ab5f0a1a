#include "runtime/core/library.hpp"

// What nvcc's start-up code calls for each translation unit. Nothing is loaded until it is used.
namespace ptxgate::runtime {
namespace {

struct Registration {
  const void* wrapper;  ///< It comes first, where NVIDIA's runtime has it.
  std::shared_ptr<Library> library;
  std::map<std::string, Address*> managed_pointers;
};

template <int kMajor>
Registration* register_fatbin(const void* wrapper) {
  lasting<Registry>().runtime_major = kMajor;
  return new Registration{wrapper, make_library(wrapper, fs::path(file_at(wrapper)).filename())};
}

void end_registration(Registration* unit) {
  pose::Entry entry{.kind = pose::Entry::Kind::kModule, .message = file_at(unit->wrapper)};
  for (const auto& [symbol, handle] : unit->library->kernels) entry.kernels.push_back(symbol);
  if (!entry.kernels.empty()) report(entry);
}

void unregister_fatbin(Registration* unit) {
  const std::unique_ptr<Registration> owned(unit);
  auto& registry = lasting<Registry>();
  for (const auto& [symbol, handle] : unit->library->kernels) {
    const auto found = registry.kernels.find(find_handle<Kernel>(handle)->host_stub);
    if (found != registry.kernels.end() && found->second == handle) registry.kernels.erase(found);
  }
  std::erase_if(registry.variables,
                [&](const auto& each) { return each.second.first == unit->library; });
  unload(*unit->library);
}

/// Several units may define one template's stub. The first keeps it.
void register_kernel(Registration* unit, const void* stub, const char* /*same*/,
                     const char* symbol) {
  const Handle handle = kernel_of(unit->library, symbol);
  find_handle<Kernel>(handle)->host_stub = stub;
  lasting<Registry>().kernels.emplace(stub, handle);
}

void register_variable(Registration* unit, const void* variable, const char* /*same*/,
                       const char* symbol) {
  lasting<Registry>().variables.try_emplace(variable, unit->library, symbol);
}

void register_managed_variable(Registration* unit, Address* pointer, const char* same,
                               const char* symbol) {
  register_variable(unit, pointer, same, symbol);
  unit->managed_pointers[symbol] = pointer;
}

/// The host calls this before it first uses a managed variable.
char initialise_module(Registration* unit) {
  initialise();
  for (const auto& [symbol, pointer] : unit->managed_pointers)
    *pointer = find_symbol(pointer).offset;
  return 1;
}

}  // namespace

PTXGATE_CALLS(registration){
    call<"__cudaRegisterFatBinary", register_fatbin<12>, Needs::kNothing>(12),
    call<"__cudaRegisterFatBinary", register_fatbin<13>, Needs::kNothing>(13),
    call<"__cudaRegisterFatBinaryEnd", end_registration, Needs::kNothing>(),
    call<"__cudaUnregisterFatBinary", unregister_fatbin, Needs::kNothing>(),
    call<"__cudaRegisterFunction", register_kernel, Needs::kNothing>(),
    call<"__cudaRegisterVar", register_variable, Needs::kNothing>(),
    call<"__cudaRegisterManagedVar", register_managed_variable, Needs::kNothing>(),
    call<"__cudaInitModule", initialise_module, Needs::kNothing>(),
};

}  // namespace ptxgate::runtime
