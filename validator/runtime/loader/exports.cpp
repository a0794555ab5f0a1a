#include "runtime/loader/exports.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "runtime/core/call.hpp"

namespace ptxgate::runtime {
namespace {

[[noreturn]] void refuse_within(const char* call, const std::string& what,
                                const std::string& cure) {
  run_call({call, Api::kLibrary, Needs::kNothing, false}, [&] { not_modelled(what, cure); });
  std::abort();
}

}  // namespace
}  // namespace ptxgate::runtime

void* ptxgate_find_call(const char* name, int major) {
  return ptxgate::runtime::find_call(name, major);
}

void ptxgate_refuse_call(const char* name) {
  ptxgate::runtime::refuse_within(name, fmt::format("the call {}", name),
                                  "leave out the tests that need it, or run them on a GPU");
}

void ptxgate_refuse_library(const char* soname, const char* file) {
  ptxgate::runtime::refuse_within(
      "loaded", fmt::format("{}, which the program loads from {}", soname, file),
      "build the program with toolkit 12 or 13, and keep the names of NVIDIA's libraries");
}
