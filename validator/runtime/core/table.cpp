#include <span>

#include "runtime/core/call.hpp"
#include "support/text.hpp"

namespace ptxgate::runtime {

// The linker defines these at the two ends of the section.
extern const Call kFirstCall[] __asm__("__start_ptxgate_calls");
extern const Call kEndOfCalls[] __asm__("__stop_ptxgate_calls");

void* find_call(std::string_view name, int major) {
  const bool is_per_thread = take_suffix(name, "_ptsz") || take_suffix(name, "_ptds");
  for (const Call& row : std::span(&kFirstCall[0], &kEndOfCalls[0])) {
    if (row.name == name && (row.major == 0 || row.major == major)) return row.entry(is_per_thread);
  }
  return nullptr;
}

}  // namespace ptxgate::runtime
