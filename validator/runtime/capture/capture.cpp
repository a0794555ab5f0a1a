#include "runtime/core/capture.hpp"

#include "image/loadable.hpp"
#include "pose/capture/staging.hpp"
#include "runtime/core/blocks.hpp"
#include "runtime/core/modules.hpp"
#include "sim/memory/addresses.hpp"
#include "support/hash.hpp"

namespace ptxgate::runtime {
namespace {

/// A larger variable is stored by what a launch reads of it, whether or not it has changed.
constexpr Word kLargestRemembered = Word{1} << 20U;
/// Launches that write nothing do not count among a kernel's few, until there have been this many.
constexpr unsigned kMostAttempts = 16;

struct CaptureState {
  std::map<std::pair<Address, std::string>, std::string> initial_digests;  ///< Of variables.
  std::map<Handle, unsigned> counted;                                      ///< By function.
  std::map<std::string, std::vector<ptx::Module>> parsed;                  ///< By digest.
  std::uint64_t sequence = 0;
};

std::string digest_of_variable(Extent variable) {
  std::string bytes(variable.size, '\0');
  interpreter().read(variable.offset, bytes);
  return digest(bytes);
}

class InterpretedMemory : public pose::ProgramMemory {
 public:
  explicit InterpretedMemory(const Module& module) {
    const auto& initial = lasting<CaptureState>().initial_digests;
    for (const auto& [symbol, extent] : variables_of(module)) {
      const auto known = initial.find({extent.offset, symbol});
      addresses_[symbol] = extent.offset;
      variables_[extent.offset] = {
          pose::Allocated::Kind::kVariable,
          {extent.offset, extent.end()},
          symbol,
          known != initial.end() && known->second == digest_of_variable(extent)};
    }
  }

  std::optional<pose::Allocated> allocation_at(Address address) const override {
    using Kind = pose::Allocated::Kind;
    if (const auto next = variables_.upper_bound(address);
        next != variables_.begin() && address < std::prev(next)->second.bytes.end)
      return std::prev(next)->second;
    const Block* block = block_at(address);
    if (block == nullptr || !block->is_present) return std::nullopt;
    const Kind kind = block->kind == Block::Kind::kDescriptor ? Kind::kTexture
                      : block->kind == Block::Kind::kArray    ? Kind::kArray
                                                              : Kind::kPlain;
    return pose::Allocated{kind, {block->extent.offset, block->extent.end()}};
  }

  std::optional<pose::Allocated> variable(const std::string& symbol) const override {
    const auto found = addresses_.find(symbol);
    return found == addresses_.end() ? std::nullopt : std::optional(variables_.at(found->second));
  }

  bool is_function(Address address) const override {
    constexpr Word kMostFunctions = Word{1} << 24U;
    return address - sim::kFirstFunction < kMostFunctions;
  }

  void read(Address address, std::span<char> into) const override {
    interpreter().read(address, into);
  }

  std::vector<pose::ByteRun> unset_in(pose::ByteRun bytes) const override {
    return runs_of(interpreter().unset_in({bytes.start, bytes.size()}));
  }

  static std::vector<pose::ByteRun> runs_of(const std::vector<Extent>& extents) {
    std::vector<pose::ByteRun> runs;
    runs.reserve(extents.size());
    for (const Extent extent : extents) runs.push_back({extent.offset, extent.end()});
    return runs;
  }

 private:
  std::map<Address, pose::Allocated> variables_;
  std::map<std::string, Address> addresses_;
};

const std::vector<ptx::Module>& parsed_units(const Module& module) {
  const Strings& texts = ptx_of(module);
  auto& units = lasting<CaptureState>().parsed[digest(texts)];
  while (units.size() < texts.size()) units.push_back(ptx::parse_module(texts[units.size()]));
  return units;
}

bool has_several_levels(const Module& module) {
  std::vector<std::string_view> containers = relocatable_units_of(module);
  if (!loadable_of(module).empty()) containers.push_back(loadable_of(module));
  std::set<Architecture> levels;
  for (const std::string_view bytes : containers) {
    for (const auto& image : image::read_loadable(bytes).images)
      levels.insert(image.kind.architecture);
  }
  return levels.size() > 1;
}

pose::StagedLaunch staged_without_content(const Function& function, pose::Blobs& code) {
  pose::StagedLaunch staged{function.symbol, function.launches + 1,
                            pose::add_blob(code, std::string(loadable_of(*function.module)))};
  for (const std::string_view unit : relocatable_units_of(*function.module))
    staged.units.push_back(pose::add_blob(code, std::string(unit)));
  return staged;
}

void stage(const pose::StagedLaunch& launch, const pose::Blobs& blobs = {}) {
  pose::stage_launch(settings().capture, lasting<CaptureState>().sequence, launch, blobs,
                     settings().capture_bytes);
}

}  // namespace

void note_loaded_for_capture(const Module& module) {
  for (const auto& [symbol, extent] : variables_of(module)) {
    if (extent.size <= kLargestRemembered)
      lasting<CaptureState>().initial_digests.try_emplace({extent.offset, symbol},
                                                          digest_of_variable(extent));
  }
}

bool wants_capture(const Launch& launch) {
  auto& state = lasting<CaptureState>();
  const Function& function = *launch.function;
  if (function.launches >= kMostAttempts ||
      state.counted[function.handle] >= pose::kLaunchesOfAKernel)
    return false;
  ++state.sequence;
  pose::Blobs unused;
  pose::StagedLaunch staged = staged_without_content(function, unused);
  staged.problem = "it did not run to its end";
  stage(staged);
  return true;
}

void capture_launch(const Launch& launch, const Context& context, const sim::Footprint& footprint) {
  const Function& function = *launch.function;
  pose::ObservedLaunch observed{
      .symbol = function.symbol,
      .units = parsed_units(*function.module),
      .has_other_levels = has_several_levels(*function.module),
      .has_large_heap = context.limit_or(kHeapLimit, 0) > sim::DeviceSettings{}.heap_bytes,
      .shape = launch.shape,
      .arguments = launch.arguments,
      .overwritten = &footprint.overwritten};
  for (const auto& use : footprint.uses)
    observed.accesses.push_back(
        {use.ptx_line, use.reads, use.writes, InterpretedMemory::runs_of(use.bytes)});
  pose::Blobs blobs;
  pose::StagedLaunch staged = staged_without_content(function, blobs);
  staged.stack_bytes = context.limit_or(kStackLimit, 0);
  try {
    staged.snapshot = pose::take_snapshot(observed, InterpretedMemory(*function.module),
                                          settings().capture_bytes, blobs);
    staged.is_idle = !staged.snapshot->has_output();
    if (staged.is_idle) throw pose::NotCapturable("it writes nothing that could be compared");
    stage(staged, blobs);
  } catch (const pose::NotCapturable& refusal) {
    staged.snapshot.reset();
    staged.problem = refusal.what();
    stage(staged);
  }
  if (!staged.is_idle) ++lasting<CaptureState>().counted[function.handle];
}

}  // namespace ptxgate::runtime
