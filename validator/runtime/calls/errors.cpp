// The last error, the words for errors, and versions.

#include "pose/error_names.hpp"
#include "runtime/core/call.hpp"

namespace ptxgate::runtime {
namespace {

using ErrorWord = const char* pose::ErrorWords::*;
constexpr ErrorWord kErrorName = &pose::ErrorWords::name;
constexpr ErrorWord kErrorDescription = &pose::ErrorWords::description;

template <ErrorWord kWord>
const char* runtime_error_word(Error error) {
  const char* word = pose::runtime_words(error).*kWord;
  return word != nullptr ? word : "unrecognized error code";
}

template <ErrorWord kWord>
void get_driver_error_word(Error error, const char** word) {
  *given(word) = pose::driver_words(error).*kWord;
  require(*word != nullptr);
}

template <bool kClears>
Error read_last_error() {
  return last_error(kClears);
}

template <int kVersion>
void get_version(int* version) {
  *given(version) = kVersion;
}

}  // namespace

PTXGATE_CALLS(errors){
    call<"cudaGetLastError", read_last_error<true>, Needs::kNothing>(),
    call<"cudaPeekAtLastError", read_last_error<false>, Needs::kNothing>(),
    call<"cudaGetErrorName", runtime_error_word<kErrorName>, Needs::kNothing>(),
    call<"cudaGetErrorString", runtime_error_word<kErrorDescription>, Needs::kNothing>(),
    call<"cuGetErrorName", get_driver_error_word<kErrorName>, Needs::kNothing>(),
    call<"cuGetErrorString", get_driver_error_word<kErrorDescription>, Needs::kNothing>(),
    call<"cudaRuntimeGetVersion", get_version<12090>, Needs::kNothing>(12),
    call<"cudaRuntimeGetVersion", get_version<13000>, Needs::kNothing>(13),
    call<"cudaDriverGetVersion", get_version<13000>, Needs::kNothing>(),
    call<"cuDriverGetVersion", get_version<13000>, Needs::kNothing>(),
};

}  // namespace ptxgate::runtime
