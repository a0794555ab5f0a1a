#include "image/bytes.hpp"
#include "image/loadable.hpp"
#include "pose/assembler.hpp"
#include "runtime/calls/jit_options.hpp"
#include "runtime/core/context.hpp"

// The driver's linker. Its result is a real cubin, since a program may keep that for a real GPU.
namespace ptxgate::runtime {
namespace {

enum LinkInput : int { kLinkCubin, kLinkPtx, kLinkFatbin, kLinkObject, kLinkArchive, kLinkNvvm };

struct Linking {
  JitOptions options;
  std::vector<std::pair<std::string, std::string>> inputs;
  std::string linked;
};

std::string checked(const Linking& linking, pose::Assembly assembly, Error error) {
  if (!assembly.cubin.empty()) return std::move(assembly.cubin);
  linking.options.write_logs(assembly.log);
  fail(error, assembly.log);
}

/// Line information keeps the PTX in the cubin, where the interpreter finds it.
std::string relocatable_cubin(const Linking& linking, std::string_view loadable) {
  const image::Container container = image::read_loadable(loadable);
  const image::Image* chosen = select_image(container, posed_gpu().target, JitMode::kOff);
  require(chosen != nullptr, Error::kNoImage);
  std::string storage;
  const std::string_view bytes = chosen->unpack(storage);
  if (!chosen->kind.is_ptx) return std::string(bytes);
  Strings options = linking.options.for_ptxas();
  options.insert(options.end(), {"--compile-only", "-lineinfo"});
  return checked(linking, pose::assemble(settings().ptxas, posed_gpu(), up_to_nul(bytes), options),
                 Error::kInvalidPtx);
}

void start_linking(unsigned count, const int* keys, void** values, Handle* state) {
  *given(state) =
      add_handle(std::make_shared<Linking>(Linking{{count, keys, values}}), &current_context());
}

void add_link_input(Handle state, int kind, const char* bytes, std::size_t size) {
  Linking& linking = *find_handle<Linking>(state);
  require(bytes != nullptr && size > 0 && kind >= 0 && kind <= kLinkNvvm);
  if (kind == kLinkNvvm)
    not_modelled("linking NVVM IR in the driver", "link with nvJitLink and -lineinfo");
  if (kind == kLinkObject || kind == kLinkArchive) {
    linking.inputs.emplace_back(kind == kLinkObject ? "o" : "a", std::string(bytes, size));
    return;
  }
  try {
    linking.inputs.emplace_back("cubin", relocatable_cubin(linking, {bytes, size}));
  } catch (const image::CorruptImage& damage) {
    fail(kind == kLinkPtx ? Error::kInvalidPtx : Error::kInvalidImage, damage.what());
  }
}

void add_link_file(Handle state, int kind, const char* path) {
  const std::string bytes = read_image_file(path);
  add_link_input(state, kind, bytes.data(), bytes.size());
}

void complete_linking(Handle state, const char** cubin, std::size_t* size) {
  Linking& linking = *find_handle<Linking>(state);
  linking.linked =
      checked(linking, pose::link(settings().ptxas, posed_gpu(), linking.inputs), Error::kUnknown);
  linking.options.write_logs("");
  *given(cubin) = linking.linked.data();
  if (size != nullptr) *size = linking.linked.size();
}

void end_linking(Handle state) {
  find_handle<Linking>(state);
  remove_handle(state);
}

}  // namespace

PTXGATE_CALLS(linking){
    call<"cuLinkCreate_v2", start_linking>(),  call<"cuLinkAddData_v2", add_link_input>(),
    call<"cuLinkAddFile_v2", add_link_file>(), call<"cuLinkComplete", complete_linking>(),
    call<"cuLinkDestroy", end_linking>(),
};

}  // namespace ptxgate::runtime
