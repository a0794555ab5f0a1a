#include "app/outputs/output_compare.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/outputs/text_compare.hpp"
#include "check/compare.hpp"
#include "suite/manifest_values.hpp"
#include "suite/npy.hpp"

namespace ptxgate::app {
namespace {

/// Text has no NUL, nor any other control character that programs do not print.
bool is_text(std::string_view bytes) {
  return std::ranges::none_of(bytes, [](unsigned char byte) {
    return byte < '\a' || (byte > '\r' && byte < ' ' && byte != '\033');
  });
}

bool is_utf16(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

OutputMatch compare_elements(const OutputRule& rule, ElementType type, std::string_view actual,
                             std::string_view expected) {
  if (actual.size() != expected.size() || actual.size() % size_of(type) != 0) {
    return failed_match(
        actual.empty() ? Verdict::kUnwritten : Verdict::kMismatch,
        fmt::format("{} has {} of {} elements, expected {}", rule.name,
                    counted(actual.size(), "byte"), name_of(type), expected.size()));
  }
  if (actual == expected) return {.empty = actual.empty()};
  Buffer buffer{.name = rule.name,
                .type = type,
                .tolerance = rule.tolerance.value_or(default_tolerance(type)),
                .any_order = rule.any_order};
  // As in text outputs, rtol does not apply to integers, which are counts or indices.
  if (!is_float(type)) buffer.tolerance.rtol = 0;
  const auto found = check::compare(buffer, actual, expected);
  if (!found) {
    buffer.tolerance = {};
    return {.identical = rule.any_order && !check::compare(buffer, actual, expected)};
  }
  const Difference& difference = found->difference;
  const auto failure = [&](Verdict verdict, std::uint64_t count, const char* problem) {
    OutputMatch match =
        failed_match(verdict, fmt::format("{}: {} of {} {}", rule.name, count,
                                          counted(difference.compared, "element"), problem));
    match.outcome.difference = difference;
    match.not_finite = found->nans + found->infinities > 0;
    return match;
  };
  if (found->nans > 0)
    return failure(Verdict::kGarbage, found->nans, "NaN where a number is expected");
  if (found->infinities > 0) return failure(Verdict::kOverflow, found->infinities, "infinite");
  if (found->unrelated && is_float(type))
    return failure(Verdict::kGarbage, difference.wrong, "wrong, and unrelated to those expected");
  return failure(Verdict::kMismatch, difference.wrong, "outside tolerance");
}

std::string describe_layout(const NpyLayout& layout) {
  return fmt::format("{} in the shape ({})", name_of(layout.type), fmt::join(layout.shape, ", "));
}

/// rtol and atol measure values, so they mean nothing for bit patterns. ulp still counts steps.
OutputRule rule_for(const NpyLayout& layout, OutputRule rule) {
  if (layout.is_opaque && rule.tolerance) rule.tolerance = Tolerance{.ulp = rule.tolerance->ulp};
  return rule;
}

OutputMatch compare_npy(const OutputRule& rule, const fs::path& actual, const fs::path& expected) {
  NpyLayout got, wanted;
  try {
    got = describe_npy(MappedFile(actual).bytes(), rule.type);
    wanted = describe_npy(MappedFile(expected).bytes(), rule.type);
  } catch (const InputError& error) {
    return failed_match(Verdict::kMismatch, fmt::format("{}: {}", rule.name, error.what()));
  }
  if (got.type != wanted.type || got.shape != wanted.shape) {
    return failed_match(Verdict::kMismatch,
                        fmt::format("{} holds {}, expected {}", rule.name, describe_layout(got),
                                    describe_layout(wanted)));
  }
  return compare_elements(rule_for(got, rule_for(wanted, rule)), got.type,
                          read_npy(actual, got.type), read_npy(expected, got.type));
}

OutputMatch compare_bytes(const OutputRule& rule, std::string_view actual,
                          std::string_view expected) {
  if (actual == expected) return {};
  return failed_match(
      actual.empty() ? Verdict::kUnwritten : Verdict::kMismatch,
      fmt::format("{} differs at byte {}; if it is an array, give its type in a manifest's outputs "
                  "to compare its numbers",
                  rule.name, std::ranges::mismatch(actual, expected).in1 - actual.begin()));
}

/// The number of results in a file. Each row of a .npy file is one result.
std::uint64_t count_results(const OutputRule& rule, std::string_view bytes) {
  if (!is_npy(bytes)) {
    return rule.type ? bytes.size() / size_of(*rule.type)
                     : count_text_results(rule, bytes.substr(0, kLargestText));
  }
  try {
    const NpyLayout layout = describe_npy(bytes);
    return layout.shape.empty() ? 1 : layout.shape.front();
  } catch (const InputError&) {
    return 0;  // The comparison reports it.
  }
}

}  // namespace

OutputMatch compare_output(const OutputRule& rule, const fs::path& actual, const fs::path& expected,
                           const Reword& reword) {
  const MappedFile actual_file(actual), expected_file(expected);
  const std::string_view got = actual_file.bytes(), wanted = expected_file.bytes();
  if (rule.type && !is_npy(got)) {
    if (!is_npy(wanted)) return compare_elements(rule, *rule.type, got, wanted);
    return compare_elements(rule, *rule.type, got, read_npy(expected, *rule.type));
  }
  if (is_npy(wanted) || lower_case(rule.name).ends_with(".npy"))
    return compare_npy(rule, actual, expected);
  if (is_utf16(wanted) && !got.empty() && !is_utf16(got) && is_text(got)) {
    return failed_match(
        Verdict::kMismatch,
        rule.name + " is plain text, but the expected file is in UTF-16; save it as UTF-8");
  }
  if (rule.ignore.empty() && !is_text(wanted)) return compare_bytes(rule, got, wanted);
  if (std::max(got.size(), wanted.size()) <= kLargestText) {
    return reword && got != wanted ? compare_text(rule, got, reword(got, wanted))
                                   : compare_text(rule, got, wanted);
  }
  if (got == wanted) return {};
  return failed_match(got.size() > 2 * wanted.size() ? Verdict::kOverflow : Verdict::kMismatch,
                      fmt::format("{} differs, and text of more than {} MiB must be identical",
                                  rule.name, kLargestText >> 20U));
}

bool holds_nan(const OutputRule& rule, const fs::path& output) {
  const MappedFile file(output);
  std::string_view bytes = file.bytes();
  std::optional<ElementType> type = rule.type;
  std::string elements;
  if (is_npy(bytes)) {
    type = describe_npy(bytes, rule.type).type;
    bytes = elements = read_npy(output, *type);
  }
  if (!type) return is_text(bytes) && text_holds_nan(rule, bytes.substr(0, kLargestText));
  if (!is_float(*type)) return false;
  return with_type(*type, [&]<class T>(T) {
    for (std::size_t index = 0; index < bytes.size() / sizeof(T); ++index) {
      if (std::isnan(static_cast<double>(element_at<T>(bytes, index)))) return true;
    }
    return false;
  });
}

bool zeros_would_pass(const OutputRule& rule, const fs::path& expected) {
  const MappedFile file(expected);
  std::string_view bytes = file.bytes();
  std::optional<ElementType> type = rule.type;
  std::string elements;
  if (is_npy(bytes)) {
    const NpyLayout layout = describe_npy(bytes, rule.type);
    if (layout.is_opaque) return false;
    type = layout.type;
    bytes = elements = read_npy(expected, *type);
  }
  if (!type)
    return bytes.size() <= kLargestText && is_text(bytes) && zeros_would_pass_as_text(rule, bytes);
  const Tolerance tolerance = rule.tolerance.value_or(default_tolerance(*type));
  bool any_tiny = false;
  for (std::size_t index = 0; index < bytes.size() / size_of(*type); ++index) {
    if (!check::accepts_zero(*type, tolerance, bytes, index)) return false;
    any_tiny |= number_at(*type, bytes, index) != 0;
  }
  return any_tiny;
}

bool holds_results(const OutputRule& rule, const fs::path& output) {
  return count_results(rule, MappedFile(output).bytes()) > 0;
}

std::optional<Outcome> check_cap(const OutputRule& rule, const fs::path& actual) {
  if (!rule.cap) return std::nullopt;
  const std::uint64_t results = count_results(rule, MappedFile(actual).bytes());
  if (results <= *rule.cap) return std::nullopt;
  return Outcome{.verdict = Verdict::kOverflow,
                 .message = fmt::format("{} has {}, more than the cap of {}", rule.name,
                                        counted(results, "result"), *rule.cap)};
}

}  // namespace ptxgate::app
