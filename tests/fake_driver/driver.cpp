// A driver with one sm_90 "GPU" that runs the planted kernels on the host. FAKE_DRIVER chooses how
// it misbehaves, and FAKE_DRIVER_LOG names a file that gets a line for each start and each launch.
// FAKE_DRIVER_MS lists what the events add for each launch in a module, the last over and over.

#include "gpu/driver.hpp"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>
#include <list>
#include <span>
#include <thread>

#include "image/loadable.hpp"
#include "kernels.hpp"
#include "support/clock.hpp"
#include "support/file.hpp"
#include "support/hash.hpp"
#include "support/symbols.hpp"

using namespace ptxgate;
using namespace ptxgate::gpu::cuda;

namespace {

constexpr int kNewestIsa = 94;
constexpr int kOldIsa = 70;
constexpr int kLargestShared = 227 * 1024;

struct Function {
  std::string name;
  ImageKind image;
  bool optimised = true;
  std::size_t launches = 0;
  KernelResources resources;  ///< Known for a cubin only.
  bool takes_large_clusters = false;
};

struct Module {
  Function common;
  std::vector<image::KernelInfo> kernels;
  std::list<Function> functions;
};

Status sticky_error = kSuccess;
std::size_t bytes_in_use = 0;
double invented_milliseconds = 0;
int device_in_use = 0;

bool behaves(const char* mode) {
  return contains(environment_variable("FAKE_DRIVER"), mode);
}

/// The second GPU is an sm_80.
Strings visible_gpus() {
  if (!behaves("two-gpus")) return {"0"};
  const std::string listed = environment_variable("CUDA_VISIBLE_DEVICES");
  return split(listed.empty() ? "0,1" : listed, ",");
}

void note(const std::string& line) {
  std::ofstream(environment_variable("FAKE_DRIVER_LOG"), std::ios::app)
      << getpid() << ' ' << line << '\n';
}

std::string_view extent_of(const char* image) {
  const std::string_view header(image, sizeof(std::uint64_t[8]));
  const auto field = [&](std::size_t offset, std::size_t size) {
    std::uint64_t value = 0;
    std::memcpy(&value, image + offset, size);
    return value;
  };
  if (header.starts_with(image::kContainerMagic)) return {image, 16 + field(8, 8)};
  if (!header.starts_with("\177ELF")) return image;
  return {image, std::max(field(32, 8) + (field(54, 2) * field(56, 2)),
                          field(40, 8) + (field(58, 2) * field(60, 2)))};
}

/// Launches here are synchronous, so a long hold is skipped: nothing could release it.
void run_instrument(const Function& function, void** arguments) {
  if (function.name != "ptxgate_hold") return;
  const std::chrono::nanoseconds length(*static_cast<std::int64_t*>(arguments[1]));
  if (length < std::chrono::milliseconds(100)) {
    std::this_thread::sleep_for(length);
  } else if (behaves("serialises-launches")) {
    (*static_cast<std::uint32_t**>(arguments[0]))[1] = 1;
  }
}

void invent_time(Function& function) {
  const Strings times = split(environment_variable("FAKE_DRIVER_MS"), " ");
  if (!times.empty())
    invented_milliseconds += std::stod(times[std::min(function.launches++, times.size() - 1)]);
}

/// The codes are those with which an H200 refuses each launch.
Status refusal(const LaunchConfig& config, const Function& function) {
  const KernelResources& kernel = function.resources;
  if (config.block[0] > 1024 || kernel.frame >= 512 * 1024) return kInvalidValue;
  std::uint64_t cluster = volume(kernel.required_cluster.value_or(Dimensions{}));
  for (const auto& [id, value] : std::span(config.attributes, config.attribute_count)) {
    if (id == LaunchAttribute::kClusterDimension) cluster = volume({value[0], value[1], value[2]});
    if (id == LaunchAttribute::kCooperative && volume(config.grid) * config.block[0] > 4UL * 2048)
      return kCooperativeLaunchTooLarge;
  }
  const bool is_too_large = cluster > (function.takes_large_clusters ? 16 : 8) ||
                            (kernel.cluster_bound != 0 && cluster > kernel.cluster_bound);
  return is_too_large || (cluster == 0 && kernel.needs_cluster) ? kInvalidClusterSize : kSuccess;
}

char* host_address(Address address) {
  return std::bit_cast<char*>(address);
}

}  // namespace

extern "C" {

int cuInit(unsigned) {
  std::string line = "start";
  for (const std::string name :
       {"CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT", "CUDA_DISABLE_PTX_JIT", "CUDA_CACHE_PATH"}) {
    line += " " + name + "=" + environment_variable(name.c_str());
  }
  note(line);
  if (behaves("crashes-at-start")) std::raise(SIGSEGV);
  if (behaves("no-device")) return kNoDevice;
  if (behaves("stub")) return kStubLibrary;
  constexpr int kDriverMismatch = 803;
  return behaves("mismatched") ? kDriverMismatch : static_cast<int>(kSuccess);
}

Status cuGetErrorName(int, const char** text) {
  return *text = "CUDA_ERROR_FAKE", kSuccess;
}
Status cuGetErrorString(int, const char** text) {
  return *text = "a fake error", kSuccess;
}
Status cuDriverGetVersion(int* version) {
  return *version = 13000, kSuccess;
}
Status cuDeviceGetCount(int* count) {
  return *count = static_cast<int>(visible_gpus().size()), kSuccess;
}
Status cuDeviceGet(int* device, int index) {
  device_in_use = std::stoi(visible_gpus().at(index));
  return *device = index, kSuccess;
}
Status cuDeviceGetName(char* name, int size, int) {
  return std::strncpy(name, "Fake GPU", size), kSuccess;
}

Status cuDeviceGetAttribute(int* value, DeviceAttribute which, int) {
  switch (which) {
    case kCapabilityMajor: *value = 9 - device_in_use; break;
    case kMultiprocessors: *value = behaves("more-cores") ? 8 : 4; break;
    case kThreadsPerMultiprocessor: *value = 2048; break;
    case kL2Bytes: *value = 1024; break;
    default: *value = 0;
  }
  if (which == kComputeMode && behaves("exclusive")) *value = 3;
  return kSuccess;
}

Status cuDeviceGetPCIBusId(char*, int, int) {
  return kSuccess;
}

Status cuDevicePrimaryCtxRetain(Handle*, int) {
  return behaves("no-room-for-context") ? kOutOfMemory : kSuccess;
}
Status cuCtxSetCurrent(Handle) {
  return kSuccess;
}
Status cuCtxSetLimit(Limit, std::size_t bytes) {
  return note("stack " + std::to_string(bytes)), kSuccess;
}
Status cuCtxSynchronize() {
  return sticky_error;
}

Status cuModuleLoadDataEx(Module** module, const char* bytes, unsigned count,
                          const JitOption* options, char** values) {
  if (sticky_error != kSuccess) return sticky_error;
  const auto option = [&](JitOption wanted) {
    return std::find(options, options + count, wanted) - options;
  };
  const bool forced = environment_variable("CUDA_FORCE_PTX_JIT") == "1";
  const image::Container loadable = image::read_loadable(extent_of(bytes));
  const image::Image* image = select_image(loadable, {90 - (10 * device_in_use)},
                                           forced ? JitMode::kForced : JitMode::kOff);
  if (image == nullptr) return kNoBinaryForGpu;
  std::string storage;
  const std::string_view code = image->unpack(storage);
  const bool optimised =
      image->kind.is_ptx ? option(kOptimisationLevel) == count : !contains(code, "-O 0");
  if (image->kind.is_ptx) {
    if (image->kind.isa > (behaves("old-jit") ? kOldIsa : kNewestIsa))
      return kUnsupportedPtxVersion;
    if (contains(code, "no_such_instruction"))
      return std::strncpy(values[option(kErrorLog)], "unknown instruction", 64), kInvalidPtx;
    const fs::path cached = fs::path(environment_variable("CUDA_CACHE_PATH")) / digest(code);
    if ((fs::create_directory(cached) || forced) && count > 0)
      std::strncpy(values[option(kInfoLog)], "compiled", 64);
  }
  *module = new Module{{"", image->kind, optimised}, image::read_module(*image).kernels, {}};
  return kSuccess;
}

/// The "cubin" of a link is its first unit, which must hold the kernels.
Status cuLinkCreate_v2(unsigned count, const JitOption* options, char** values,
                       std::string** link) {
  std::strncpy(values[std::find(options, options + count, kInfoLog) - options], "linked", 64);
  return *link = new std::string, kSuccess;
}
Status cuLinkAddData_v2(std::string* link, JitInput, const char* text, std::size_t, const char*,
                        unsigned, JitOption*, void**) {
  if (link->empty()) *link = text;
  return kSuccess;
}
Status cuLinkComplete(const std::string* link, const char** cubin, std::size_t* size) {
  *size = link->size();
  return *cubin = link->c_str(), kSuccess;
}
Status cuLinkDestroy(const std::string* link) {
  delete link;
  return kSuccess;
}

Status cuModuleUnload(Module* module) {
  delete module;
  return kSuccess;
}

Status cuModuleGetFunction(Function** function, Module* module, const char* symbol) {
  const auto found = std::ranges::find(module->kernels, symbol, &image::KernelInfo::symbol);
  if (found == module->kernels.end()) return kNotFound;
  *function = &module->functions.emplace_back(module->common);
  (*function)->name = qualified_name(symbol);
  (*function)->resources = found->resources;
  return kSuccess;
}

Status cuModuleGetGlobal_v2(Address*, std::size_t*, Module*, const char*) {
  return kNotFound;
}

Status cuFuncGetAttribute(int* value, FunctionAttribute which, const Function* function) {
  const int level = function->image.architecture.capability;
  const KernelResources& kernel = function->resources;
  switch (which) {
    case kLocalSizeBytes: *value = static_cast<int>(kernel.frame); break;
    case kClusterSizeMustBeSet: *value = kernel.needs_cluster ? 1 : 0; break;
    case kRequiredClusterWidth:
    case kRequiredClusterHeight:
    case kRequiredClusterDepth:
      *value = static_cast<int>(
          kernel.required_cluster.value_or(Dimensions{})[which - kRequiredClusterWidth]);
      break;
    case kPtxVersion: *value = behaves("takes-other-ptx") ? 52 : level; break;
    case kBinaryVersion: *value = function->image.is_ptx ? 90 - (10 * device_in_use) : level; break;
    case kMaxThreadsPerBlock: *value = 1024; break;
    case kRegisters: *value = behaves("more-registers") ? 128 : 32; break;
    default: *value = 0;
  }
  return kSuccess;
}

Status cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Function*, int threads,
                                                   std::size_t) {
  return *blocks = (behaves("more-registers") ? 512 : 2048) / threads, kSuccess;
}

Status cuFuncSetAttribute(Function* function, FunctionAttribute which, int value) {
  if (which == kNonPortableClusterSizeAllowed) function->takes_large_clusters = value != 0;
  return value > kLargestShared ? kInvalidValue : kSuccess;
}

Status cuLaunchKernelEx(const LaunchConfig* config, Function* function, void** arguments, void**) {
  if (function->name.starts_with("ptxgate_"))
    return run_instrument(*function, arguments), sticky_error;
  note("launch " + function->name);
  invent_time(*function);
  if (const Status refused = refusal(*config, *function); refused != kSuccess) return refused;
  if (behaves("crashes-in-launch") && function->name == "slightly_wrong") std::raise(SIGSEGV);
  const bool miscompiled = function->optimised && function->name == "healthy" &&
                           behaves(function->image.is_ptx ? "bad-jit" : "bad-assembler");
  if (const auto kernel = fake::kernel_named(miscompiled ? "slightly_wrong" : function->name)) {
    kernel(config->block[0], arguments);
  } else {
    sticky_error = kIllegalAddress;
  }
  return kSuccess;
}

Status cuMemAlloc_v2(void** address, std::size_t size) {
  if (behaves("out-of-memory")) return kOutOfMemory;
  if (behaves("one-mebibyte") && bytes_in_use + size > 1U << 20U) return kOutOfMemory;
  *address = std::malloc(size);
  bytes_in_use += malloc_usable_size(*address);
  return sticky_error;
}

Status cuMemFree_v2(void* address) {
  bytes_in_use -= malloc_usable_size(address);
  return std::free(address), sticky_error;
}
Status cuMemcpyHtoD_v2(Address to, const void* from, std::size_t size) {
  return std::memcpy(host_address(to), from, size), sticky_error;
}
Status cuMemcpyDtoH_v2(void* to, Address from, std::size_t size) {
  return std::memcpy(to, host_address(from), size), sticky_error;
}
Status cuMemsetD8_v2(Address to, unsigned char byte, std::size_t size) {
  return std::memset(host_address(to), byte, size), sticky_error;
}

Status cuMemsetD8Async(Address to, unsigned char byte, std::size_t size, Handle) {
  note("queued memset");
  return cuMemsetD8_v2(to, byte, size);
}
Status cuMemcpyDtoDAsync_v2(Address to, Address from, std::size_t size, Handle) {
  return cuMemcpyHtoD_v2(to, host_address(from), size);
}
Status cuMemHostAlloc(void** address, std::size_t size, unsigned) {
  return *address = std::malloc(size), kSuccess;
}
Status cuMemFreeHost(void* address) {
  return std::free(address), kSuccess;
}
Status cuMemHostGetDevicePointer_v2(void** on_device, void* on_host, unsigned) {
  return *on_device = on_host, kSuccess;
}

Status cuEventCreate(double** event, unsigned) {
  return *event = new double, kSuccess;
}
Status cuEventRecord(double* event, Handle) {
  static const Stopwatch kSinceFirstEvent;
  return *event = kSinceFirstEvent.milliseconds() + invented_milliseconds, kSuccess;
}

Status cuEventDestroy_v2(const double* event) {
  delete event;
  return kSuccess;
}

Status cuEventElapsedTime(float* milliseconds, const double* start, const double* end) {
  return *milliseconds = behaves("broken-events") ? 0.001F : static_cast<float>(*end - *start),
         kSuccess;
}

}  // extern "C"
