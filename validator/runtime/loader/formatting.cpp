// A private copy of fmt's functions. Debian has only the shared library, which needs libstdc++.so.

#define FMT_HEADER_ONLY
#include <fmt/format.h>

/// It is compiled without inlining, so all that it uses is defined here for the other files too.
std::string formatted_by_own_copy(double value) {
  return fmt::format("{}", value);
}
