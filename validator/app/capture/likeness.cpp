#include "app/capture/likeness.hpp"

#include "suite/element.hpp"
#include "suite/manifest_texture.hpp"
#include "suite/memory.hpp"

namespace ptxgate::app {
namespace {

using pose::ByteRun;
using pose::Snapshot;

/// Two memories that stand for one allocation.
struct Counterparts {
  std::size_t first = 0;
  std::size_t second = 0;
  std::int64_t shift = 0;  ///< From an offset in the second to that in the first.

  auto operator<=>(const Counterparts&) const = default;
};

std::vector<ByteRun> runs_of_part(const Snapshot::Part& part, const fs::path& run) {
  const Pairs ranges{pose::read_staged_blob(run, part.ranges)};
  std::vector<ByteRun> runs(ranges.size());
  for (std::size_t index = 0; index < runs.size(); ++index)
    runs[index] = {ranges[index][0], ranges[index][0] + ranges[index][1]};
  return runs;
}

/// A memory's starting values, by offset.
std::map<std::int64_t, std::string> starting_values(const StoredLaunch& launch, std::size_t memory,
                                                    std::int64_t shift) {
  std::map<std::int64_t, std::string> values;
  for (const auto& part : launch.snapshot.memories[memory].parts) {
    if (part.before.empty()) continue;
    const std::string before = pose::read_staged_blob(launch.run, part.before);
    std::size_t done = 0;
    for (const ByteRun run : runs_of_part(part, launch.run)) {
      values[static_cast<std::int64_t>(run.start) + shift] = before.substr(done, run.size());
      done += run.size();
    }
  }
  return values;
}

bool start_alike(const StoredLaunch& first, const StoredLaunch& second, Counterparts pair) {
  if (pair.first >= first.snapshot.memories.size() ||
      pair.second >= second.snapshot.memories.size())
    return true;  // A texture's texels are in another memory.
  const auto left = starting_values(first, pair.first, 0);
  const auto right = starting_values(second, pair.second, pair.shift);
  for (auto one = left.begin(), other = right.begin(); one != left.end() && other != right.end();) {
    const auto end_of = [](const auto& run) { return run->first + std::ssize(run->second); };
    const std::int64_t start = std::max(one->first, other->first);
    const std::int64_t size = std::min(end_of(one), end_of(other)) - start;
    if (size > 0 && one->second.compare(start - one->first, size, other->second,
                                        start - other->first, size) != 0)
      return false;
    ++(end_of(one) < end_of(other) ? one : other);
  }
  return true;
}

/// Nothing if the arguments differ in more than where their pointers' memories start.
std::optional<std::set<Counterparts>> pair_by_arguments(const Snapshot& first,
                                                        const Snapshot& second) {
  if (first.arguments.size() != second.arguments.size()) return std::nullopt;
  std::set<Counterparts> pairs;
  for (std::size_t index = 0; index < first.arguments.size(); ++index) {
    const Snapshot::Argument& left = first.arguments[index];
    Snapshot::Argument right = second.arguments[index];
    if (left.pointers.size() != right.pointers.size()) return std::nullopt;
    for (std::size_t each = 0; each < left.pointers.size(); ++each) {
      const auto [offset, memory] = left.pointers[each];
      if (right.pointers[each][0] != offset) return std::nullopt;
      const std::int64_t shift = element_at<std::int64_t>(left.bytes, offset / 8) -
                                 element_at<std::int64_t>(right.bytes, offset / 8);
      // A memory starts only at an aligned address, so any other shift is the program's.
      if (shift % static_cast<std::int64_t>(pose::kKeptAlignment) != 0) return std::nullopt;
      add_to_word(&right.bytes[offset], shift);
      pairs.insert({memory, right.pointers[each][1], shift});
    }
    if (left.bytes != right.bytes) return std::nullopt;
  }
  return pairs;
}

bool stores_inputs_of(const StoredLaunch& first, const StoredLaunch& second, std::size_t memory) {
  std::vector<ByteRun> runs;
  for (const auto& part : first.snapshot.memories[memory].parts)
    std::ranges::copy(runs_of_part(part, first.run), std::back_inserter(runs));
  const pose::ByteSet stored(std::move(runs));
  const auto is_stored = [&](ByteRun run) {
    const auto found = stored.in(run);
    return found.size() == 1 && found[0].start <= run.start && run.end <= found[0].end;
  };
  return std::ranges::all_of(second.snapshot.memories[memory].parts, [&](const auto& part) {
    return part.before.empty() || std::ranges::all_of(runs_of_part(part, second.run), is_stored);
  });
}

bool allows_for(const Snapshot::Memory& first, const Snapshot::Memory& second) {
  return std::ranges::all_of(second.parts, [&](const Snapshot::Part& part) {
    const pose::OutputRule& needed = part.rule;
    return part.after.empty() || std::ranges::any_of(first.parts, [&](const auto& own) {
             return own.rule.rtol >= needed.rtol && (own.rule.any_order || !needed.any_order) &&
                    (!own.rule.varies.empty() || needed.varies.empty());
           });
  });
}

}  // namespace

bool is_same_launch(const StoredLaunch& first, const StoredLaunch& second) {
  const Snapshot& left = first.snapshot;
  const Snapshot& right = second.snapshot;
  const auto shape = [](const LaunchShape& of) {
    return std::tie(of.grid, of.block, of.cluster, of.dynamic_shared, of.cooperative);
  };
  const auto sampling = [](const Snapshot::TextureUse& use) { return spell_texture(use.settings); };
  auto pairs = pair_by_arguments(left, right);
  if (!pairs || shape(left.shape) != shape(right.shape) ||
      !std::ranges::equal(left.textures, right.textures, {}, sampling, sampling))
    return false;
  for (std::size_t index = 0; index < left.memories.size(); ++index) {
    if (std::ranges::count(*pairs, index, &Counterparts::first) > 0) continue;
    const std::string& symbol = left.memories[index].symbol;
    const auto named = std::ranges::find(right.memories, symbol, &Snapshot::Memory::symbol);
    if (!symbol.empty() && named != right.memories.end()) {
      pairs->insert({index, static_cast<std::size_t>(named - right.memories.begin())});
    } else if (symbol.empty() && left.memories.size() == right.memories.size()) {
      pairs->insert({index, index});
    }
  }
  return std::ranges::all_of(*pairs,
                             [&](Counterparts pair) { return start_alike(first, second, pair); });
}

bool has_same_output(const StoredLaunch& first, const StoredLaunch& second) {
  const auto outputs = [](const Snapshot& launch) {
    Strings blobs;
    for (const auto& memory : launch.memories) {
      for (const auto& part : memory.parts) {
        if (!part.after.empty())
          blobs.insert(blobs.end(), {part.ranges, part.after, memory.pointers_after});
      }
    }
    return blobs;
  };
  return outputs(first.snapshot) == outputs(second.snapshot);
}

bool can_stand_for(const StoredLaunch& first, const StoredLaunch& second) {
  const Snapshot& left = first.snapshot;
  const Snapshot& right = second.snapshot;
  const auto whole = [](const Snapshot::Argument& of) { return std::tie(of.bytes, of.pointers); };
  if (first.stack_bytes < second.stack_bytes || left.memories.size() != right.memories.size() ||
      !std::ranges::equal(left.arguments, right.arguments, {}, whole, whole))
    return false;
  for (std::size_t index = 0; index < left.memories.size(); ++index) {
    const Snapshot::Memory& own = left.memories[index];
    const Snapshot::Memory& other = right.memories[index];
    if (own.symbol != other.symbol || own.pointers != other.pointers || !allows_for(own, other) ||
        !stores_inputs_of(first, second, index))
      return false;
  }
  return true;
}

}  // namespace ptxgate::app
