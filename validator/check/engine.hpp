#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "result/outcome.hpp"
#include "suite/case.hpp"

namespace ptxgate::check {

/// The bytes on each side of a buffer that nothing may write. A symbol has none, since the
/// compiler places it, and a part of a memory has the gaps of that.
inline std::size_t guard_bytes(const Buffer& buffer) {
  constexpr std::size_t kGuardBytes = 16384;
  return buffer.symbol.empty() && !buffer.memory ? kGuardBytes : 0;
}

/// Something that holds a case's buffers and runs code over them: a GPU, or the reference.
/// Offsets count from the start of a buffer's first guard zone.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual void write(std::size_t buffer, std::uint64_t offset, std::string_view bytes) = 0;
  virtual void set(std::size_t buffer, std::uint64_t offset, std::uint64_t size, char byte) = 0;
  /// The bytes last until the next call of any member.
  virtual std::string_view read(std::size_t buffer, std::uint64_t offset, std::uint64_t size) = 0;

  /// Runs the case to its end.
  virtual void run() = 0;

  /// Whether the last run changed bytes of a memory that are in none of its parts.
  virtual std::optional<Outcome> stray_write(const std::string& /*who*/) const {
    return std::nullopt;
  }
};

}  // namespace ptxgate::check
