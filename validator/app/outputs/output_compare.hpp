#pragma once

#include "app/manifest/application.hpp"
#include "app/outputs/output_match.hpp"

namespace ptxgate::app {

/// The size limit, in bytes, of standard output and of a file that is compared as text.
constexpr std::size_t kLargestText = std::size_t{64} << 20U;

/// Compares two files as .npy arrays, raw arrays, text or bytes, by the rule and by what the
/// expected one holds. An actual file that cannot be read as that fails.
OutputMatch compare_output(const OutputRule& rule, const fs::path& actual, const fs::path& expected,
                           const Reword& reword = {});

/// Call this only for an output that has passed a comparison, and so is readable.
bool holds_nan(const OutputRule& rule, const fs::path& output);

/// Whether all its numbers are within tolerance of zero, though not all are zero. The file must be
/// readable.
bool zeros_would_pass(const OutputRule& rule, const fs::path& expected);

/// Whether any line counts towards the rule's cap.
bool holds_results(const OutputRule& rule, const fs::path& output);

/// `overflow` if the file holds more results than the rule's cap; otherwise nothing.
std::optional<Outcome> check_cap(const OutputRule& rule, const fs::path& actual);

}  // namespace ptxgate::app
