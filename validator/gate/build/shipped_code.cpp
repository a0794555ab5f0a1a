#include "gate/build/shipped_code.hpp"

#include <fmt/format.h>

#include "image/device_code.hpp"
#include "image/loadable.hpp"
#include "image/relocatable.hpp"
#include "image/walk.hpp"
#include "support/error.hpp"

namespace ptxgate::gate {

std::string find_shipped_code(const Kernel& kernel) {
  const auto fail = [&](const std::string& problem) {
    throw InputError(
        fmt::format("{}: binary: {} {}", kernel.place, kernel.source.string(), problem));
  };
  const std::string entries = join(kernel.entries, " and ");
  std::string linked;
  Strings units;
  Strings units_beside_it;  // An archive of objects has its units in other files.
  bool is_relocatable = false;
  image::walk_files(kernel.source, [&](const image::FileName&, std::string_view bytes) {
    const auto earlier_units = std::ssize(units);
    const bool was_found = !linked.empty();
    for (const auto& code : image::find_device_code(bytes)) {
      const bool is_unit = code.origin == image::DeviceCode::Origin::kRelocatable;
      if (is_unit) units.emplace_back(code.container.bytes);
      if (!image::holds_kernels(code.container, kernel.entries)) continue;
      if (is_unit) {
        is_relocatable = true;
      } else if (linked.empty()) {
        linked = code.container.bytes;
      } else if (image::kinds_of(code.container.images) !=
                 image::kinds_of(image::read_loadable(linked).images)) {
        fail(fmt::format(
            "holds {} twice, built for different architectures, and the linker decides which "
            "runs; see ptxgate audit",
            entries));
      }
    }
    if (!was_found && !linked.empty())
      units_beside_it.assign(units.begin() + earlier_units, units.end());
  });
  if (!units_beside_it.empty()) units = std::move(units_beside_it);
  for (const auto& file : kernel.units) {
    const MappedFile unit(file);
    for (const auto& code : image::find_device_code(unit.bytes()))
      units.emplace_back(code.container.bytes);
  }
  std::string shipped = image::with_relocatable_ptx(linked, units, kernel.entries);
  if (shipped.empty()) {
    fail(is_relocatable
             ? "holds the kernel only as relocatable machine code; name the linked library or "
               "program"
             : fmt::format("has no fatbin that holds {}; write the entry as c++filt shows it, with "
                           "every template argument",
                           entries));
  }
  return shipped;
}

}  // namespace ptxgate::gate
