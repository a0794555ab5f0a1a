#pragma once

#include "runtime/abi/blas.hpp"
#include "runtime/core/context.hpp"

namespace ptxgate::runtime::blas {

/// What a cublasHandle_t stands for.
struct Session {
  Handle stream = 0;
  int pointer_mode = 0;
  // These are only kept for the program to read back. Sums are always made in double precision.
  int math_mode = 0;
  int atomics_mode = 0;
  int sm_target = 0;
};

Session& find_session(Handle handle);

/// Ends the current call with that status.
[[noreturn]] void refuse(Status status, const std::string& cause);

inline void require_valid(bool condition, const char* cause) {
  if (!condition) refuse(Status::kInvalidValue, cause);
}

/// An error of the runtime's within the call becomes a status too.
Status run_blas_call(const char* name, Needs needs, const std::function<void()>& body) noexcept;

template <CallName kName, auto kFunction, Needs kNeeds, class... Arguments>
Status enter_blas(Arguments... arguments) noexcept {
  return run_blas_call(kName.text, kNeeds, [&] { kFunction(arguments...); });
}

template <CallName kName, auto kFunction, Needs kNeeds, class... Arguments>
void* blas_entrance(void (*)(Arguments...)) {
  return reinterpret_cast<void*>(&enter_blas<kName, kFunction, kNeeds, Arguments...>);
}

/// As `call`, for a function that returns nothing and a call that returns a Status.
template <CallName kName, auto kFunction, Needs kNeeds = Needs::kContext>
constexpr Call blas_call(int major = 0) noexcept {
  return {kName.text, [](bool) { return blas_entrance<kName, kFunction, kNeeds>(kFunction); },
          major};
}

}  // namespace ptxgate::runtime::blas
