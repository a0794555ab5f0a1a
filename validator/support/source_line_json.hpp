#pragma once

#include "support/json.hpp"
#include "support/source_line.hpp"

namespace ptxgate::inline support {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceLine, file, line, text)

}  // namespace ptxgate::inline support
