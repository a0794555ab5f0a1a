#pragma once

#include <string_view>

#include "support/text.hpp"

namespace ptxgate::image {

/// The PTX that `-lineinfo` or `-G` leaves in a cubin: one text for each unit that was linked into
/// it, or none. The cubin keeps no `.loc` lines, so they are made again from its line tables.
/// Throws CorruptImage.
Strings embedded_ptx(std::string_view cubin);

/// Whether a source file is one of the toolkit's or the system's headers.
bool is_library_header(std::string_view path);

}  // namespace ptxgate::image
