#include "check/weakness.hpp"

#include "check/compare.hpp"
#include "check/expectation.hpp"

namespace ptxgate::check {

namespace {

std::optional<Weakness> weakness_of_values(const Buffer& buffer, const BufferData& data) {
  std::size_t nans = 0;
  std::size_t zeros = 0;
  std::size_t tiny = 0;
  for (std::size_t index = 0; index < buffer.count; ++index) {
    if (!data.is_written(index)) continue;
    const Number size = std::abs(number_at(buffer.type, data.expected, index));
    if (!std::isnan(size) && !accepts_zero(buffer.type, buffer.tolerance, data.expected, index))
      return std::nullopt;
    ++(std::isnan(size) ? nans : size == 0 ? zeros : tiny);
  }
  if (nans + zeros + tiny == 0) return Weakness::kNeverWritten;
  if (zeros + tiny == 0) return Weakness::kAllNan;
  if (nans == 0 && tiny > 0) return Weakness::kZerosPass;
  return std::nullopt;
}

}  // namespace

std::optional<Weakness> find_weakness(const Buffer& buffer, const BufferData& data) {
  if (!buffer.is_output()) return std::nullopt;
  if (const auto weakness = weakness_of_values(buffer, data)) return weakness;
  if (buffer.is_poisoned()) return std::nullopt;
  if (data.input == data.expected) return Weakness::kUnchanged;
  return would_pass(buffer, data.input, data.expected) ? std::optional(Weakness::kStartPasses)
                                                       : std::nullopt;
}

std::map<std::string, Weakness> find_weak_outputs(const Case& tested,
                                                  const std::vector<BufferData>& data) {
  std::map<std::string, Weakness> weak;
  const bool does_something = !tested.memories.empty() && has_effect(tested, data);
  for (std::size_t index = 0; index < tested.buffers.size(); ++index) {
    const Buffer& buffer = tested.buffers[index];
    const auto weakness = find_weakness(buffer, data[index]);
    // A part may keep its offsets while its pointers change, or only leave room for a varying
    // write.
    if (weakness && (!buffer.memory || !does_something || *weakness != Weakness::kUnchanged))
      weak[buffer.name] = *weakness;
  }
  return weak;
}

}  // namespace ptxgate::check
