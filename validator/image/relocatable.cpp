#include "image/relocatable.hpp"

#include <algorithm>

#include "image/loadable.hpp"
#include "support/symbols.hpp"

namespace ptxgate::image {
namespace {

constexpr std::string_view kUnitHeading = "\n// ptxgate: a relocatable unit\n";

/// Empty if a unit has no PTX that serves the level.
std::string linked_entry(const Image& own, std::span<const Container> others) {
  std::string unpacked;
  Strings texts{std::string(own.unpack(unpacked))};
  ImageKind kind = own.kind;
  for (const Container& unit : others) {
    const Image* best = nullptr;
    for (const Image& image : unit.images) {
      const Architecture level = image.kind.architecture;
      if (image.kind.is_ptx && level.scope <= kind.architecture.scope &&
          serves(image.kind, {kind.architecture.capability}) &&
          (best == nullptr || level > best->kind.architecture))
        best = &image;
    }
    if (best == nullptr) return {};
    kind.isa = std::max(kind.isa, best->kind.isa);
    texts.emplace_back(best->unpack(unpacked));
  }
  return make_ptx_entry(kind, join_units(texts));
}

}  // namespace

std::string join_units(const Strings& units) {
  std::string joined;
  for (const auto& unit : units) joined.append(kUnitHeading).append(up_to_nul(unit));
  return joined;
}

bool needs_linking(std::string_view ptx) {
  return ptx.starts_with(kUnitHeading);
}

std::vector<std::string_view> units_in(std::string_view ptx) {
  if (!needs_linking(ptx)) return {ptx};
  std::vector<std::string_view> units;
  for (ptx = up_to_nul(ptx); take_prefix(ptx, kUnitHeading);)
    ptx.remove_prefix(units.emplace_back(ptx.substr(0, ptx.find(kUnitHeading))).size());
  return units;
}

bool holds_kernels(const Container& container, const Strings& entries) {
  return std::ranges::any_of(container.images, [&](const Image& image) {
    const Strings symbols = read_module(image).kernel_symbols();
    return std::ranges::none_of(
        entries, [&](const std::string& entry) { return symbols_named(entry, symbols).empty(); });
  });
}

std::string with_relocatable_ptx(std::string_view linked, const Strings& units,
                                 const Strings& entries) {
  if (!linked.empty() && !linked.starts_with(kContainerMagic)) return std::string(linked);
  std::vector<Image> images = linked.empty() ? std::vector<Image>() : read_container(linked).images;
  std::vector<Container> others;
  for (const auto& unit : units) others.push_back(read_loadable(unit));
  const auto own = std::ranges::find_if(
      others, [&](const Container& unit) { return holds_kernels(unit, entries); });
  if (own == others.end() ||
      std::ranges::any_of(images, [](const Image& image) { return image.kind.is_ptx; }))
    return std::string(linked);
  const std::vector<Image> levels = own->images;
  others.erase(own);
  Strings added;
  for (const Image& level : levels) {
    if (level.kind.is_ptx) added.push_back(linked_entry(level, others));
  }
  std::erase(added, "");
  if (added.empty()) return std::string(linked);
  for (const auto& entry : added) images.push_back({.entry = entry});
  return make_container(images);
}

}  // namespace ptxgate::image
