#pragma once

#include <span>
#include <string_view>

#include "image/fatbin.hpp"
#include "support/text.hpp"

// With -rdc, a program's PTX is a text for each unit, which must be linked before it runs. Here
// they travel as one text, so that they can go wherever one image's PTX goes.
namespace ptxgate::image {

std::string join_units(const Strings& units);
bool needs_linking(std::string_view ptx);
/// The text itself, unless it needs linking.
std::vector<std::string_view> units_in(std::string_view ptx);

/// Whether one of its images has all of these kernels.
bool holds_kernels(const Container& container, const Strings& entries);

/// Adds an image to the `linked` container for each level of PTX that the unit with these kernels
/// has, and that all other units can serve. `linked` may be empty. Throws CorruptImage.
std::string with_relocatable_ptx(std::string_view linked, const Strings& units,
                                 const Strings& entries);

}  // namespace ptxgate::image
