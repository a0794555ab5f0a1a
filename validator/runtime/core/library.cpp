#include "runtime/core/library.hpp"

#include <elf.h>
#include <fmt/format.h>

#include "image/bytes.hpp"
#include "image/cubin.hpp"
#include "image/elf.hpp"
#include "image/fatbin.hpp"
#include "image/ptx_skimmer.hpp"
#include "pose/assembler.hpp"
#include "ptx/slicer.hpp"
#include "runtime/core/blocks.hpp"
#include "runtime/core/work.hpp"
#include "support/symbols.hpp"

namespace ptxgate::runtime {
namespace {

/// What nvcc puts before a fatbin. In version 2 it was linked from the fatbins in `units`.
struct FatbinWrapper {
  static constexpr std::string_view kMagic = "\xB1\x43\x62\x46";

  std::uint32_t magic;
  std::uint32_t version;
  const char* fatbin;
  const char* const* units;
};

struct LoadedModules {
  std::map<const Library*, std::shared_ptr<Module>> by_library;
};

bool begins_with(const char* image, std::string_view magic) {
  return std::strncmp(image, magic.data(), 4) == 0;
}

template <class Header>
Header header_at(const char* image) {
  return image::read_at<Header>({image, sizeof(Header)}, 0);
}

std::string_view bytes_of(const char* image) {
  if (begins_with(image, image::kContainerMagic)) {
    const auto header = header_at<std::array<Word, 2>>(image);
    return {image, sizeof header + header[1]};
  }
  if (!begins_with(image, ELFMAG)) return image;
  const auto header = header_at<Elf64_Ehdr>(image);
  // With very many sections, the first one's size holds their number.
  const Word sections =
      header.e_shnum != 0 ? header.e_shnum : header_at<Elf64_Shdr>(image + header.e_shoff).sh_size;
  return {image, std::max(header.e_shoff + (sections * header.e_shentsize),
                          header.e_phoff + (Word{header.e_phnum} * header.e_phentsize))};
}

std::variant<pose::Code, pose::Refusal> choose(Library& library) {
  // The program may free its bytes, or close the library that holds them.
  library.bytes = library.copies.emplace_back(library.bytes);
  for (std::string_view& unit : library.units) unit = library.copies.emplace_back(unit);
  const bool is_text =
      !library.bytes.starts_with(image::kContainerMagic) && !image::is_elf(library.bytes);
  if (is_text && !image::is_ptx(library.bytes))
    return pose::Refusal{Error::kInvalidImage, "it is no fatbin, cubin or PTX"};
  try {
    auto choice = pose::choose_code(posed_gpu(), library.bytes, library.units);
    if (auto* refusal = std::get_if<pose::Refusal>(&choice); refusal != nullptr && is_text)
      refusal->error = Error::kInvalidPtx;
    return choice;
  } catch (const image::CorruptImage& damage) {
    return pose::Refusal{is_text ? Error::kInvalidPtx : Error::kInvalidImage, damage.what()};
  } catch (const InputError&) {
    not_modelled("PTX for a GPU that this ptxgate does not know", "compile it for a current one");
  }
}

std::shared_ptr<Function> make_function(const std::shared_ptr<Module>& module,
                                        const std::string& symbol) {
  Library& library = *module->library;
  const pose::Code& code = code_of(library);
  compile(library, {symbol});
  const image::KernelInfo& info = code.kernels.at(symbol);
  auto function = std::make_shared<Function>(Function{
      .module = module,
      .symbol = symbol,
      .parameter_sizes = info.parameter_sizes,
      .state = {qualified_name(symbol), info.resources, code.ptx_version,
                code.image.is_ptx ? posed_gpu().capability : code.image.architecture.capability,
                code.constant_bytes},
      .host_stub = find_handle<Kernel>(kernel_of(module->library, symbol))->host_stub});
  function->handle = add_handle(function, module->context);
  return function;
}

}  // namespace

std::shared_ptr<Library> make_library(const void* image, std::string origin) {
  const char* bytes = static_cast<const char*>(given(image));
  auto library = std::make_shared<Library>(Library{.origin = std::move(origin)});
  if (begins_with(bytes, FatbinWrapper::kMagic)) {
    const auto wrapper = header_at<FatbinWrapper>(bytes);
    bytes = wrapper.fatbin;
    for (const auto* unit = wrapper.units; wrapper.version == 2 && *unit != nullptr; ++unit)
      library->units.push_back(bytes_of(*unit));
  }
  library->bytes = bytes_of(bytes);
  return library;
}

const pose::Code& code_of(Library& library) {
  if (!library.choice) library.choice = choose(library);
  if (const auto* refusal = std::get_if<pose::Refusal>(&*library.choice)) throw Failure{*refusal};
  return std::get<pose::Code>(*library.choice);
}

void compile(Library& library, const Strings& kernels) {
  // Only the resources of its kernels change.
  auto& code = const_cast<pose::Code&>(code_of(library));
  const auto is_known = [&](const std::string& symbol) {
    return code.kernels.at(symbol).resources.registers != 0;
  };
  if (!code.image.is_ptx || (!kernels.empty() && std::ranges::all_of(kernels, is_known))) return;
  Strings options = library.jit_options;
  if (code.is_relocatable) options.emplace_back("--compile-only");
  for (const std::string& text : code.ptx) {
    if (!kernels.empty() && !contains(text, kernels.front())) continue;
    const auto [cubin, log] =
        pose::assemble(settings().ptxas, posed_gpu(),
                       kernels.empty() ? text : ptx::PtxSlicer(text).slice(kernels), options);
    if (cubin.empty())
      fail(Error::kInvalidPtx, fmt::format("on {} the JIT would refuse the {}: {}",
                                           posed_gpu().name, code.describe(), log));
    for (const auto& kernel : image::read_cubin(cubin).kernels)
      code.kernels[kernel.symbol].resources = kernel.resources;
  }
}

Handle kernel_of(const std::shared_ptr<Library>& library, const std::string& symbol) {
  Handle& handle = library->kernels[symbol];
  if (handle == 0) handle = add_handle(std::make_shared<Kernel>(Kernel{library, symbol}), nullptr);
  return handle;
}

void unload(Library& library) {
  for (const auto& [symbol, handle] : library.kernels) remove_handle(handle);
  for (const std::weak_ptr<Module>& each : std::exchange(library.modules, {})) {
    const std::shared_ptr<Module> module = each.lock();
    if (module == nullptr) continue;
    for (const auto& [symbol, function] : std::exchange(module->functions, {}))
      remove_handle(function->handle);
    module->context->own<LoadedModules>().by_library.erase(&library);
    remove_handle(module->handle);
  }
  remove_handle(library.handle);
}

std::shared_ptr<Module> module_of(const std::shared_ptr<Library>& library) {
  code_of(*library);
  Context& context = current_context();
  auto& module = context.own<LoadedModules>().by_library[library.get()];
  if (module == nullptr) {
    module = std::make_shared<Module>(Module{.library = library, .context = &context});
    module->handle = add_handle(module, &context);
    library->modules.emplace_back(module);
  }
  return module;
}

std::shared_ptr<Function> function_of(const std::shared_ptr<Module>& module,
                                      const std::string& symbol) {
  if (const auto known = module->functions.find(symbol); known != module->functions.end())
    return known->second;
  const pose::Code& code = code_of(*module->library);
  if (!code.kernels.contains(symbol)) {
    fail(Error::kNotFound, fmt::format("on {} the {} that loads has no kernel `{}`",
                                       posed_gpu().name, code.describe(), qualified_name(symbol)));
  }
  auto function = make_function(module, symbol);
  return module->functions[symbol] = std::move(function);
}

namespace {

std::shared_ptr<Kernel> kernel_named_by(const void* kernel) {
  const auto& registered = lasting<Registry>().kernels;
  const auto found = registered.find(kernel);
  return try_handle<Kernel>(found == registered.end() ? reinterpret_cast<Handle>(kernel)
                                                      : found->second);
}

}  // namespace

std::string symbol_of(const void* kernel) {
  if (const auto function = try_handle<Function>(reinterpret_cast<Handle>(kernel)))
    return function->symbol;
  const auto found = kernel_named_by(kernel);
  return found == nullptr ? "" : found->symbol;
}

std::shared_ptr<Function> find_function(const void* kernel) {
  if (auto function = try_handle<Function>(reinterpret_cast<Handle>(kernel))) return function;
  const auto found = kernel_named_by(kernel);
  if (found == nullptr)
    fail(kernel == nullptr && current_call().api == Api::kRuntime ? Error::kInvalidDeviceFunction
                                                                  : Error::kInvalidHandle);
  return function_of(module_of(found->library), found->symbol);
}

std::string_view loadable_of(const Module& module) {
  return module.library->bytes;
}

const Strings& ptx_of(const Module& module) {
  return code_of(*module.library).ptx;
}

const std::vector<std::string_view>& relocatable_units_of(const Module& module) {
  return module.library->units;
}

}  // namespace ptxgate::runtime
