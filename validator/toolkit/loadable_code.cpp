#include "toolkit/loadable_code.hpp"

#include <algorithm>
#include <set>

#include "image/embedded_ptx.hpp"
#include "image/ptx_skimmer.hpp"
#include "image/relocatable.hpp"
#include "support/hash.hpp"
#include "support/symbols.hpp"

namespace ptxgate::toolkit {

const image::KernelInfo* LoadableCode::Module::find_kernel(const std::string& symbol) const {
  const auto [first, last] = kernels_by_source_name.equal_range(source_name(symbol));
  if (first != last && std::next(first) == last) return &info.kernels[first->second];
  const Strings matches = symbols_named(symbol, info.kernel_symbols());
  if (matches.size() != 1) return nullptr;
  return &*std::ranges::find(info.kernels, matches.front(), &image::KernelInfo::symbol);
}

LoadableCode::LoadableCode(std::string bytes)
    : bytes_(std::move(bytes)),
      digest_(support::digest(bytes_)),
      container_(image::read_loadable(bytes_)) {}

const LoadableCode::Module& LoadableCode::module(const image::Image& image) {
  return modules_.get(&image, [&] {
    Module read{.info = image::read_module(image)};
    if (std::string storage; image.kind.is_ptx) read.ptx = image.unpack(storage);
    if (image::needs_linking(read.ptx)) {
      // Several units may declare one variable.
      const std::set<std::string> distinct(read.info.variables.begin(), read.info.variables.end());
      read.info.variables.assign(distinct.begin(), distinct.end());
    }
    read.ptx_digest = support::digest(read.ptx);
    for (std::size_t index = 0; index < read.info.kernels.size(); ++index)
      read.kernels_by_source_name.emplace(source_name(read.info.kernels[index].symbol), index);
    return read;
  });
}

std::string LoadableCode::ptx_of_kernels(const image::Image& image, const Strings& symbols) {
  if (image::needs_linking(module(image).ptx)) return module(image).ptx;
  return slicers_.get(&image, [&] { return ptx::PtxSlicer(module(image).ptx); }).slice(symbols);
}

const std::string& LoadableCode::ptx_behind(const image::Image& image) {
  if (image.kind.is_ptx) return module(image).ptx;
  return embedded_.get(&image, [&] {
    std::string storage;
    const Strings units = image::embedded_ptx(image.unpack(storage));
    return units.size() == 1 ? units.front() : image::join_units(units);
  });
}

Architecture LoadableCode::level_of(const image::Image& image) {
  return image.kind.is_ptx || ptx_behind(image).empty()
             ? image.kind.architecture
             : image::ptx_kind(ptx_behind(image)).architecture;
}

const std::string& LoadableCode::alone(const image::Image& image) {
  return containers_.get(&image, [&] { return image::make_container({&image, 1}); });
}

}  // namespace ptxgate::toolkit
