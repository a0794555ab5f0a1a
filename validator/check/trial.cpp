#include "check/trial.hpp"

#include <fmt/format.h>

#include "check/compare.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace ptxgate::check {
namespace {

/// Each buffer has its own guard content, so that copying one guard into another is noticed. NaN
/// guards reveal a read out of bounds. The other guards hold numbers of similar magnitude, so that
/// adding one to another changes it.
const std::string& guard_content(const Buffer& buffer, Poison poison) {
  static Memo<std::tuple<std::string, ElementType, std::size_t, Poison>, std::string> guards;
  return guards.get({buffer.name, buffer.type, guard_bytes(buffer), poison}, [&] {
    if (poison == Poison::kNan) {
      std::string guard(guard_bytes(buffer), static_cast<char>(poison));
      // With any of these low bytes the value is still a NaN, even as a bf16.
      const auto payload = static_cast<char>(0x81 + (std::hash<std::string>()(buffer.name) % 0x7F));
      for (std::size_t offset = 0; offset < guard.size(); offset += size_of(buffer.type))
        guard[offset] = payload;
      return guard;
    }
    const Fill fill = parse_fill(is_float(buffer.type) ? "uniform(1, 2)" : "bits", buffer.type, {});
    return generate(fill, buffer.type, guard_bytes(buffer) / size_of(buffer.type), buffer.name);
  });
}

/// A buffer after a run, with its guard zones. One read fetches all of it, unless it is scratch.
class ReadBack {
 public:
  ReadBack(Engine& engine, const Buffer& buffer, std::size_t index)
      : engine_(engine), index_(index) {
    if (buffer.role != Role::kScratch)
      whole_ = engine.read(index, 0, buffer.bytes() + (2 * guard_bytes(buffer)));
  }

  std::string_view part(std::uint64_t offset, std::uint64_t size) const {
    return whole_ ? whole_->substr(offset, size) : engine_.read(index_, offset, size);
  }

 private:
  Engine& engine_;
  std::size_t index_;
  std::optional<std::string_view> whole_;
};

std::optional<Outcome> check_guards(const ReadBack& found, const Buffer& buffer, Poison poison,
                                    const std::string& who) {
  const std::string& guard = guard_content(buffer, poison);
  for (const bool after : {true, false}) {
    const std::uint64_t offset = after ? guard.size() + buffer.bytes() : 0;
    auto difference = compare_bits(buffer, found.part(offset, guard.size()), guard);
    if (!difference) continue;
    const std::int64_t shift = after ? static_cast<std::int64_t>(buffer.count)
                                     : -static_cast<std::int64_t>(difference->compared);
    difference->first.index += shift;
    difference->worst.index += shift;
    return Outcome{.verdict = Verdict::kOutOfBounds,
                   .message = fmt::format("{} wrote {} {} of '{}', which has {}", who,
                                          counted(difference->wrong, "element"),
                                          after ? "past the end" : "before the start", buffer.name,
                                          buffer.count),
                   .difference = difference};
  }
  return std::nullopt;
}

std::optional<Outcome> check_input(std::string_view content, const Buffer& buffer,
                                   std::string_view input, const std::string& who) {
  const auto difference = compare_bits(buffer, content, input);
  if (!difference) return std::nullopt;
  return Outcome{.verdict = Verdict::kInputModified,
                 .message = fmt::format("{} changed {} of the input '{}'", who,
                                        counted(difference->wrong, "element"), buffer.name),
                 .difference = difference};
}

}  // namespace

bool holds_poison(std::string_view bytes, std::size_t element_size, std::size_t index,
                  Poison poison) {
  const char* element = bytes.data() + (index * element_size);
  return std::all_of(element, element + element_size,
                     [&](char byte) { return byte == static_cast<char>(poison); });
}

void reset_buffers(Engine& engine, const Case& tested, const std::vector<BufferData>& data,
                   Poison poison) {
  for (std::size_t index = 0; index < tested.buffers.size(); ++index) {
    const Buffer& buffer = tested.buffers[index];
    const std::string& guard = guard_content(buffer, poison);
    engine.write(index, 0, guard);
    engine.write(index, guard.size() + buffer.bytes(), guard);
    if (buffer.is_poisoned()) {
      engine.set(index, guard.size(), buffer.bytes(), static_cast<char>(poison));
    } else {
      engine.write(index, guard.size(), data[index].input);
    }
  }
}

Trial run_trial(Engine& engine, const Case& tested, const std::vector<BufferData>& data,
                Poison poison, const std::string& who, std::span<const Trial> earlier) {
  reset_buffers(engine, tested, data, poison);
  engine.run();
  Trial trial;
  Outcome faults = engine.stray_write(who).value_or(Outcome{});
  trial.outputs.resize(tested.buffers.size());
  Outcome changed_inputs;
  for (std::size_t index = 0; index < tested.buffers.size(); ++index) {
    const Buffer& buffer = tested.buffers[index];
    const ReadBack found(engine, buffer, index);
    faults.add(check_guards(found, buffer, poison, who).value_or(Outcome{}));
    if (buffer.role == Role::kScratch) continue;
    const std::string_view content = found.part(guard_bytes(buffer), buffer.bytes());
    if (!buffer.is_output()) {
      changed_inputs.add(check_input(content, buffer, data[index].input, who).value_or(Outcome{}));
      continue;
    }
    const auto twin = std::ranges::find_if(
        earlier, [&](const Trial& other) { return *other.outputs[index] == content; });
    trial.outputs[index] =
        twin == earlier.end() ? std::make_shared<const std::string>(content) : twin->outputs[index];
  }
  faults.add(std::move(changed_inputs));
  if (is_failure(faults.verdict)) trial.fault = std::move(faults);
  return trial;
}

}  // namespace ptxgate::check
