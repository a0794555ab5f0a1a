#include "pose/capture/snapshot.hpp"

#include <fmt/format.h>

#include <cstring>

#include "pose/capture/parts.hpp"
#include "support/hash.hpp"
#include "support/library_symbols.hpp"

namespace ptxgate::pose {
namespace {

/// Another level's code, or the same in another order, may use more than this run did. So a small
/// allocation is stored whole, and a large one in pieces around what was used.
struct Generosity {
  std::uint64_t whole;
  std::uint64_t piece;
};
constexpr Generosity kForSteadyUse{256U << 10U, 64};
constexpr Generosity kForStrayingUse{4U << 20U, 4096};

class SnapshotTaker {
 public:
  SnapshotTaker(const ObservedLaunch& launch, const ProgramMemory& memory, Blobs& blobs)
      : launch_(launch),
        reach_(launch, memory),
        code_{is_library_symbol(launch.symbol), launch.has_other_levels},
        blobs_(blobs) {}

  Snapshot take(std::uint64_t most_bytes) {
    sort_accesses();
    std::uint64_t total = 0;
    for (const auto& [address, reached] : reach_.allocations()) {
      if (reached.kind == Allocated::Kind::kTexture || is_needless(reached)) continue;
      Kept& kept = kept_[address];
      choose_bytes(reached, kept);
      kept.number = snapshot_.memories.size();
      snapshot_.memories.push_back({kept.bounds.size(), reached.symbol});
      for (const ByteRun run : kept.content.stored.runs()) total += run.size();
    }
    if (total > most_bytes) throw NotCapturable(past_capture_limit(most_bytes));
    add_textures();
    for (const auto& [address, reached] : reach_.allocations()) {
      if (reached.kind != Allocated::Kind::kTexture && !is_needless(reached))
        add_content(kept_.at(address));
    }
    for (std::string bytes : launch_.arguments) {
      std::vector<Snapshot::Pair> pointers =
          bytes.size() % 8 == 0 ? take_out_addresses(bytes, 0, 0) : std::vector<Snapshot::Pair>();
      snapshot_.arguments.push_back({std::move(bytes), std::move(pointers)});
    }
    snapshot_.shape = launch_.shape;
    return std::move(snapshot_);
  }

 private:
  struct Kept {
    ByteRun bounds;  ///< Of the memory that stands for the allocation.
    std::uint64_t number = 0;
    bool use_strays = false;
    Content content;
  };

  /// Loading the module gives such a variable its content again.
  bool is_untouched_variable(const Reach::Reached& reached) const {
    return reached.is_as_loaded && !reach_.writes().overlaps(reached.bytes);
  }
  bool is_needless(const Reach::Reached& reached) const {
    return is_untouched_variable(reached) && !reached.is_pointed_to;
  }

  void sort_accesses() {
    for (const LineAccess& access : launch_.accesses) {
      const auto& lines = access.writes ? reach_.flow().stores : reach_.flow().loads;
      const auto known = lines.find(access.line);
      const AccessFacts facts = known == lines.end() ? AccessFacts{} : known->second;
      const bool strays = may_stray(facts, code_);
      for (const ByteRun run : access.bytes) {
        const auto holder = reach_.holder_of(run.start);
        if (!holder) continue;
        Kept& kept = kept_[*holder];
        kept.use_strays |= strays;
        if (access.writes) kept.content.stores[facts].push_back(run);
      }
    }
  }

  void choose_bytes(const Reach::Reached& reached, Kept& kept) const {
    const ByteRun all = reached.bytes;
    const Generosity generosity =
        kept.use_strays || reached.holds_texels ? kForStrayingUse : kForSteadyUse;
    std::vector<ByteRun> runs;
    if (all.size() <= generosity.whole && (reached.is_touched || reached.is_given))
      runs.push_back(all);
    for (const ByteSet* used : {&reach_.reads(), &reach_.writes()}) {
      for (const ByteRun run : used->in(all)) {
        runs.push_back({std::max(all.start, run.start / generosity.piece * generosity.piece),
                        std::min(all.end, (run.end + generosity.piece - 1) / generosity.piece *
                                              generosity.piece)});
      }
    }
    if (!is_untouched_variable(reached)) kept.content.stored = ByteSet(std::move(runs));
    const auto& stored = kept.content.stored.runs();
    kept.bounds = all;
    if (!reached.symbol.empty()) return;
    if (!reached.holds_texels)
      kept.bounds = stored.empty() ? ByteRun{all.start, all.start}
                                   : ByteRun{stored.front().start, stored.back().end};
    kept.bounds.start -= kept.bounds.start % kKeptAlignment;
  }

  void add_textures() {
    for (const auto& [address, reached] : reach_.allocations()) {
      if (reached.kind != Allocated::Kind::kTexture) continue;
      Kept& kept = kept_[address];
      kept.bounds.start = address;
      kept.number = snapshot_.memories.size() + snapshot_.textures.size();
      auto& [settings, memories] =
          snapshot_.textures.emplace_back(Snapshot::TextureUse{reach_.texture_at(address)});
      for (std::uint64_t& texels : std::span(settings.texels).first(settings.levels)) {
        const Kept& holder = kept_.at(reach_.holder_of(texels).value_or(0));
        texels -= holder.bounds.start;
        memories.push_back(holder.number);
      }
    }
  }

  /// Turns each pointer among bytes that lay at `address` into an offset. Returns where they are,
  /// counted from `origin`.
  std::vector<Snapshot::Pair> take_out_addresses(std::span<char> bytes, std::uint64_t address,
                                                 std::uint64_t origin) const {
    std::vector<Snapshot::Pair> found;
    for (std::uint64_t offset = (0 - address) % 8; offset + 8 <= bytes.size(); offset += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, &bytes[offset], sizeof word);
      const auto pointer = reach_.pointers().find(word);
      if (pointer == reach_.pointers().end()) continue;
      const Kept& pointee = kept_.at(pointer->second);
      word -= pointee.bounds.start;
      std::memcpy(&bytes[offset], &word, sizeof word);
      found.push_back({address + offset - origin, pointee.number});
    }
    return found;
  }

  void add_content(Kept& kept) {
    Snapshot::Memory& memory = snapshot_.memories[kept.number];
    Content& content = kept.content;
    content.origin = kept.bounds.start;
    std::string pointers;
    std::string pointers_after;
    for (const ByteRun run : content.stored.runs()) {
      content.before += reach_.read_before(run);
      content.after += reach_.read_after(run);
      std::ranges::copy(reach_.unset_in(run), std::back_inserter(content.unset));
    }
    const Partition partition(content, reach_.reads(), code_);
    std::size_t done = 0;
    for (const ByteRun run : content.stored.runs()) {
      for (const bool is_after : {false, true}) {
        const auto bytes =
            std::span(is_after ? content.after : content.before).subspan(done, run.size());
        for (const Snapshot::Pair pair : take_out_addresses(bytes, run.start, content.origin)) {
          if (is_after ? partition.is_kept(pair[0] + content.origin)
                       : partition.has_input(pair[0] + content.origin))
            (is_after ? pointers_after : pointers)
                .append(reinterpret_cast<const char*>(pair.data()), sizeof pair);
        }
      }
      done += run.size();
    }
    memory.parts = partition.parts(blobs_);
    memory.pointers = add_blob(blobs_, std::move(pointers));
    memory.pointers_after = add_blob(blobs_, std::move(pointers_after));
    content = {};
  }

  const ObservedLaunch& launch_;
  const Reach reach_;
  const CodeTraits code_;
  Blobs& blobs_;
  std::map<std::uint64_t, Kept> kept_;  ///< By the address of the allocation.
  Snapshot snapshot_;
};

}  // namespace

bool Snapshot::has_output() const {
  return std::ranges::any_of(memories, [](const Memory& memory) {
    return std::ranges::any_of(memory.parts, [](const Part& part) { return !part.after.empty(); });
  });
}

Snapshot::Blob add_blob(Blobs& blobs, std::string bytes) {
  if (bytes.empty()) return {};
  Snapshot::Blob name = digest(bytes);
  blobs[name] = std::move(bytes);
  return name;
}

Snapshot take_snapshot(const ObservedLaunch& launch, const ProgramMemory& memory,
                       std::uint64_t most_bytes, Blobs& blobs) {
  return SnapshotTaker(launch, memory, blobs).take(most_bytes);
}

std::string past_capture_limit(std::uint64_t most_bytes) {
  return fmt::format(
      "the capture would pass its limit of {} MiB; raise --capture-limit, or give the program a "
      "smaller input",
      most_bytes >> 20U);
}

}  // namespace ptxgate::pose
