#include "check/expectation.hpp"

#include <fmt/format.h>

#include "check/compare.hpp"
#include "support/text.hpp"

namespace ptxgate::check {
namespace {

bool may_come_from_poison(const Buffer& buffer, std::string_view output) {
  if (!is_float(buffer.type)) {
    return buffer.is_poisoned() &&
           contains(output, std::string(size_of(buffer.type), static_cast<char>(Poison::kNan)));
  }
  return with_type(buffer.type, [&]<class T>(T) {
    for (std::size_t index = 0; index < buffer.count; ++index) {
      if (std::isnan(static_cast<double>(element_at<T>(output, index)))) return true;
    }
    return false;
  });
}

std::string written_elements(const Buffer& buffer, std::string_view first,
                             std::string_view second) {
  std::string written;
  if (!buffer.is_poisoned()) return written;
  const std::size_t size = size_of(buffer.type);
  for_each_differing(first, second, size, [&](std::size_t index) {
    if (!holds_poison(first, size, index, Poison::kNan) ||
        !holds_poison(second, size, index, Poison::kTiny))
      return;
    written.resize(buffer.count, 1);
    written[index] = 0;
  });
  return written;
}

Outcome find_unwritten(const Case& tested, const Trial& second, Expectation& expectation) {
  if (second.fault) return *second.fault;
  for (std::size_t index = 0; index < tested.buffers.size(); ++index) {
    const Buffer& buffer = tested.buffers[index];
    if (!buffer.is_output()) continue;
    const std::string& before = *expectation.outputs[index];
    const std::string& after = *second.outputs[index];
    expectation.written[index] = written_elements(buffer, before, after);
    if (const auto found =
            compare(buffer, after, before, {.written = expectation.written[index]})) {
      return {.verdict = Verdict::kNondeterministic,
              .message = fmt::format("the reference gives a different '{}' when called again: it "
                                     "reads memory that has no fill, or past a buffer's end. A "
                                     "buffer that it adds to needs role = \"inout\" and a fill",
                                     buffer.name),
              .difference = found->difference};
    }
  }
  return {.verdict = Verdict::kPass};
}

}  // namespace

Expectation learn_expectation(Engine& reference, const Case& tested,
                              const std::vector<BufferData>& data, const std::string& who) {
  const Trial first = run_trial(reference, tested, data, Poison::kNan, who);
  Expectation expectation{.outcome = first.fault.value_or(Outcome{.verdict = Verdict::kPass}),
                          .outputs = first.outputs,
                          .written = std::vector<std::string>(data.size())};
  bool in_doubt = false;
  for (std::size_t index = 0; index < data.size() && !in_doubt; ++index) {
    in_doubt =
        first.outputs[index] && may_come_from_poison(tested.buffers[index], *first.outputs[index]);
  }
  if (in_doubt && !first.fault) {
    expectation.outcome = find_unwritten(
        tested, run_trial(reference, tested, data, Poison::kTiny, who, {&first, 1}), expectation);
  }
  return expectation;
}

bool has_effect(const Case& tested, const std::vector<BufferData>& data) {
  for (std::size_t index = 0; index < data.size(); ++index) {
    const Buffer& buffer = tested.buffers[index];
    const auto& [input, expected, written] = data[index];
    if (!buffer.is_output() || expected.empty()) continue;
    if (buffer.is_poisoned() ? written.empty() || contains(written, "\1") : expected != input)
      return true;
  }
  return std::ranges::any_of(tested.memories, [](const Memory& memory) {
    return memory.pointers.bytes != memory.pointers_after.bytes;
  });
}

void store_expectation(const Expectation& expectation, const Case& tested, CaseFiles& files) {
  for (std::size_t index = 0; index < tested.buffers.size(); ++index) {
    if (!tested.buffers[index].is_output() || !tested.buffers[index].expect.empty()) continue;
    files.store(index, CaseFiles::Part::kExpected, *expectation.outputs[index]);
    files.store(index, CaseFiles::Part::kWritten, expectation.written[index]);
  }
}

}  // namespace ptxgate::check
