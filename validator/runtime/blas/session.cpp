// cuBLAS's handles, modes, versions and statuses.

#include "runtime/blas/session.hpp"

#include <fmt/format.h>

#include "runtime/core/work.hpp"

namespace ptxgate::runtime::blas {
namespace {

struct StatusText {
  int status;
  const char* name;
  const char* description;
};

const StatusText& text_of(Status status) {
  static constexpr StatusText kTexts[] = {
      {0, "CUBLAS_STATUS_SUCCESS", "success"},
      {1, "CUBLAS_STATUS_NOT_INITIALIZED", "the library was not initialized"},
      {3, "CUBLAS_STATUS_ALLOC_FAILED", "the resource allocation failed"},
      {7, "CUBLAS_STATUS_INVALID_VALUE",
       "an unsupported value or parameter was passed to the function"},
      {8, "CUBLAS_STATUS_ARCH_MISMATCH",
       "the function requires an architectural feature absent from the device"},
      {11, "CUBLAS_STATUS_MAPPING_ERROR", "an access to GPU memory space failed"},
      {13, "CUBLAS_STATUS_EXECUTION_FAILED", "the function failed to launch on the GPU"},
      {14, "CUBLAS_STATUS_INTERNAL_ERROR", "an internal operation failed"},
      {15, "CUBLAS_STATUS_NOT_SUPPORTED", "the requested functionality is not supported"},
      {16, "CUBLAS_STATUS_LICENSE_ERROR", "the license check failed"}};
  static constexpr StatusText kUnknown{-1, "unrecognized status", "unrecognized status"};
  const auto* found = std::ranges::find(kTexts, static_cast<int>(status), &StatusText::status);
  return found == std::end(kTexts) ? kUnknown : *found;
}

const char* status_name(Status status) {
  return text_of(status).name;
}
const char* status_description(Status status) {
  return text_of(status).description;
}

struct Refused : std::exception {
  Status status;

  explicit Refused(Status given) : status(given) {}
};

void create_session(Handle* handle) {
  if (handle == nullptr) refuse(Status::kNotInitialized, "the place for the handle is null");
  report({.kind = pose::Entry::Kind::kRemark,
          .message = "cuBLAS was ptxgate's stand-in, so NVIDIA's was not tested"});
  *handle = add_handle(std::make_shared<Session>(), nullptr);
}

void destroy_session(Handle handle) {
  find_session(handle);
  remove_handle(handle);
  // NVIDIA documents that it synchronises the device.
  finish(work_of(current_context()));
}

void set_stream(Handle handle, Handle stream) {
  find_session(handle).stream = stream;
}

void set_pointer_mode(Handle handle, int mode) {
  Session& session = find_session(handle);
  require_valid(mode == 0 || mode == kDevicePointerMode, "there is no such pointer mode");
  session.pointer_mode = mode;
}

void set_math_mode(Handle handle, int mode) {
  Session& session = find_session(handle);
  require_valid(mode >= 0 && mode < 32, "there is no such math mode");
  session.math_mode = mode;
}

void set_atomics_mode(Handle handle, int mode) {
  Session& session = find_session(handle);
  require_valid(mode == 0 || mode == 1, "there is no such atomics mode");
  session.atomics_mode = mode;
}

void set_sm_target(Handle handle, int count) {
  Session& session = find_session(handle);
  require_valid(count >= 0, "the number of SMs is negative");
  session.sm_target = count;
}

/// Our products need no workspace, and cuBLAS takes any.
void set_workspace(Handle handle, Address /*workspace*/, std::size_t /*bytes*/) {
  find_session(handle);
}

template <class Value, Value Session::* kSetting>
void get_setting(Handle handle, Value* value) {
  const Session& session = find_session(handle);
  require_valid(value != nullptr, "the place for the result is null");
  *value = session.*kSetting;
}

// The releases that come with toolkits 12.9 and 13.0.
constexpr int kBlas12 = 120901;
constexpr int kBlas13 = 130100;

template <int kVersion>
void get_version(Handle /*handle*/, int* version) {
  require_valid(version != nullptr, "the place for the result is null");
  *version = kVersion;
}

template <int kVersion>
void get_version_part(unsigned part, int* value) {
  require_valid(value != nullptr && part < 3, "there is no such property, or no place for it");
  *value = std::array{kVersion / 10000, kVersion / 100 % 100, kVersion % 100}[part];
}

template <std::size_t kVersion>
std::size_t runtime_version() {
  return kVersion;
}

}  // namespace

Session& find_session(Handle handle) {
  const auto session = try_handle<Session>(handle);
  if (!session) refuse(Status::kNotInitialized, "the handle was never created, or was destroyed");
  return *session;
}

void refuse(Status status, const std::string& cause) {
  report({.kind = pose::Entry::Kind::kError,
          .message =
              fmt::format("{} returned {}: {}", current_call().name, status_name(status), cause),
          .verdict = Verdict::kLaunchError,
          .sites = {call_site().resolved()}});
  throw Refused(status);
}

Status run_blas_call(const char* name, Needs needs, const std::function<void()>& body) noexcept {
  Status status = Status::kSuccess;
  const Error error = run_call({name, Api::kLibrary, needs, false}, [&] {
    try {
      body();
    } catch (const Refused& refused) {
      status = refused.status;
    }
  });
  if (error == Error::kSuccess) return status;
  return error == Error::kOutOfMemory ? Status::kAllocationFailed : Status::kExecutionFailed;
}

constexpr Needs kAnyTime = Needs::kNothing;

PTXGATE_CALLS(blas_session){
    blas_call<"cublasCreate_v2", create_session>(),
    blas_call<"cublasDestroy_v2", destroy_session, kAnyTime>(),
    blas_call<"cublasSetStream_v2", set_stream, kAnyTime>(),
    blas_call<"cublasGetStream_v2", get_setting<Handle, &Session::stream>, kAnyTime>(),
    blas_call<"cublasSetPointerMode_v2", set_pointer_mode, kAnyTime>(),
    blas_call<"cublasGetPointerMode_v2", get_setting<int, &Session::pointer_mode>, kAnyTime>(),
    blas_call<"cublasSetMathMode", set_math_mode, kAnyTime>(),
    blas_call<"cublasGetMathMode", get_setting<int, &Session::math_mode>, kAnyTime>(),
    blas_call<"cublasSetAtomicsMode", set_atomics_mode, kAnyTime>(),
    blas_call<"cublasGetAtomicsMode", get_setting<int, &Session::atomics_mode>, kAnyTime>(),
    blas_call<"cublasSetSmCountTarget", set_sm_target, kAnyTime>(),
    blas_call<"cublasGetSmCountTarget", get_setting<int, &Session::sm_target>, kAnyTime>(),
    blas_call<"cublasSetWorkspace_v2", set_workspace, kAnyTime>(),
    blas_call<"cublasGetVersion_v2", get_version<kBlas12>, kAnyTime>(12),
    blas_call<"cublasGetVersion_v2", get_version<kBlas13>, kAnyTime>(13),
    blas_call<"cublasGetProperty", get_version_part<kBlas12>, kAnyTime>(12),
    blas_call<"cublasGetProperty", get_version_part<kBlas13>, kAnyTime>(13),
    call<"cublasGetCudartVersion", runtime_version<12090>, kAnyTime>(12),
    call<"cublasGetCudartVersion", runtime_version<13000>, kAnyTime>(13),
    call<"cublasGetStatusName", status_name, kAnyTime>(),
    call<"cublasGetStatusString", status_description, kAnyTime>(),
};

}  // namespace ptxgate::runtime::blas
