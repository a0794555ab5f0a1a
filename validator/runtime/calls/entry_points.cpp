// The calls that hand out the driver's functions.

#include <fmt/format.h>

#include "runtime/core/call.hpp"
#include "runtime/core/process.hpp"
#include "runtime/loader/exports.hpp"

namespace ptxgate::runtime {
namespace {

struct DriverExport {
  std::string_view name;
  int since;  ///< 0 for a per-thread form, and for one that is newer than our driver.
  void (*refuse)();
};

#define PTXGATE_NAME(name, since) {#name, since, [] { ptxgate_refuse_call(#name); }},
constexpr DriverExport kDriverExports[] = {
#include "cuda_names.inc"
};
#undef PTXGATE_NAME

constexpr int kNewestEntryPoints = 13000;

enum class EntryStatus : int { kFound, kUnknownName, kVersionTooOld };
enum EntryFlags : std::uint64_t { kDefaultForm, kLegacyForm, kPerThreadForm };

/// The newest form of a call that a version has.
const DriverExport* form_of(std::string_view name, int version) {
  const DriverExport* newest = nullptr;
  for (const DriverExport& row : kDriverExports) {
    if (row.since != 0 && row.since <= version && row.name.substr(0, row.name.find('_')) == name)
      newest = &row;
  }
  return newest;
}

const DriverExport* per_thread_twin(const DriverExport* form) {
  for (const DriverExport& row : kDriverExports) {
    std::string_view rest = row.name;
    if (take_prefix(rest, form->name) && rest.starts_with("_pt")) return &row;
  }
  return form;
}

void find_entry_point(const char* name, void** function, int version, std::uint64_t flags,
                      EntryStatus* status) {
  // A null name crashes the program, as it does with the driver.
  require(function != nullptr);
  require(flags <= (kLegacyForm | kPerThreadForm) && version <= kNewestEntryPoints);
  const DriverExport* form = form_of(name, version);
  if (status != nullptr) {
    *status = form != nullptr                                ? EntryStatus::kFound
              : form_of(name, kNewestEntryPoints) != nullptr ? EntryStatus::kVersionTooOld
                                                             : EntryStatus::kUnknownName;
  }
  *function = nullptr;
  if (form == nullptr) return;
  if ((flags & kPerThreadForm) != 0 || (flags == kDefaultForm && current_call().is_per_thread))
    form = per_thread_twin(form);
  void* const modelled = find_call(form->name, 1);
  *function = modelled != nullptr ? modelled : reinterpret_cast<void*>(form->refuse);
}

void find_entry_point_or_fail(const char* name, void** function, int version, std::uint64_t flags) {
  find_entry_point(name, function, version, flags, nullptr);
  require(*function != nullptr, Error::kNotFound);
}

template <int kRuntimeVersion>
void find_runtimes_entry_point(const char* name, void** function, std::uint64_t flags,
                               EntryStatus* status) {
  find_entry_point(name, function, kRuntimeVersion, flags, status);
}

/// NVIDIA's own libraries ask for the driver's undocumented functions, and so does its runtime.
Error refuse_export_table(const void** table, const void* /*identifier*/) {
  const auto frames = call_site().resolved().frames;
  const fs::path caller = frames.empty() ? own_executable() : fs::path(frames.front().file);
  const auto is = [&](std::string_view library) {
    return glob_matches(fmt::format("lib{}[.-]*", library), caller.filename());
  };
  // The compilers only want the driver's cache, and do without it.
  if (is("nvrtc") || is("nvJitLink") || is("nvvm")) {
    if (table != nullptr) *table = nullptr;
    return Error::kNotSupported;
  }
  constexpr std::pair<std::string_view, std::string_view> kLibraries[] = {
      {"cublas", "cuBLAS"},      {"cublasLt", "cuBLASLt"},  {"cudnn*", "cuDNN"},
      {"cufft*", "cuFFT"},       {"cufile*", "cuFile"},     {"cupti", "CUPTI"},
      {"curand", "cuRAND"},      {"cusolver*", "cuSOLVER"}, {"cusparse*", "cuSPARSE"},
      {"cutensor*", "cuTENSOR"}, {"nccl", "NCCL"},          {"npp*", "NPP"},
      {"nvidia-ml", "NVML"},     {"nvinfer*", "TensorRT"},  {"nvjpeg*", "nvJPEG"}};
  for (const auto& [file, library] : kLibraries) {
    if (is(file)) {
      not_modelled(fmt::format("{} ({})", library, caller.string()),
                   "leave out the tests that use it, or run them on a GPU");
    }
  }
  not_modelled(fmt::format("the static CUDA runtime, which is linked into {}", caller.string()),
               "rebuild that file with NVCC_APPEND_FLAGS=--cudart=shared, or in CMake with "
               "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared");
}

}  // namespace

PTXGATE_CALLS(entry_points){
    call<"cuGetProcAddress", find_entry_point_or_fail, Needs::kNothing>(),
    call<"cuGetProcAddress_v2", find_entry_point, Needs::kNothing>(),
    call<"cudaGetDriverEntryPoint", find_runtimes_entry_point<12090>, Needs::kDriver>(12),
    call<"cudaGetDriverEntryPoint", find_runtimes_entry_point<13000>, Needs::kDriver>(13),
    call<"cudaGetDriverEntryPointByVersion", find_entry_point, Needs::kDriver>(),
    call<"cuGetExportTable", refuse_export_table, Needs::kNothing>(),
};

}  // namespace ptxgate::runtime
