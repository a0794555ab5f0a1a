#include "sim/decode/linker.hpp"

#include <algorithm>

#include "sim/exec/special_registers.hpp"
#include "sim/finding.hpp"
#include "support/symbols.hpp"

namespace ptxgate::sim {
namespace {

/// The gap between shared variables, so that an access past one does not land in the next. It keeps
/// each as aligned as it would be with no gap.
constexpr Word kSharedGap = 1024;
constexpr Word kLargestSharedLayout = Word{1} << (kRankShift - 1);

/// The compiler names a variable of a function after that function too.
std::string shared_label(const Declaration& variable) {
  const std::string name = source_name(variable.name);
  const std::size_t colons = name.rfind("::");
  return "shared memory '" + name.substr(colons == std::string::npos ? 0 : colons + 2) + "'";
}

}  // namespace

Slot Linker::new_slot(unsigned bits) {
  const Slot slot{program_.rows, static_cast<std::uint8_t>(bits)};
  program_.rows += slot.is_wide() ? 2 : 1;
  return slot;
}

Slot Linker::literal(Word value, unsigned bits) {
  if (bits > 1) bits = bits > 32 ? 64 : 32;
  const auto [entry, added] = literals_.try_emplace({value, bits});
  if (added) program_.literals.emplace_back(entry->second = new_slot(bits), value);
  return entry->second;
}

std::optional<Slot> Linker::special_register(const std::string& name) {
  const auto found = special_registers().find(name);
  if (found == special_registers().end()) return std::nullopt;
  const auto [entry, added] = specials_.try_emplace(name);
  if (added) {
    program_.special_registers.emplace_back(entry->second = new_slot(found->second.bits),
                                            &found->second);
    if (name.starts_with("%reserved_smem"))
      program_.shared.push_back({"the system's shared memory", kReservedShared, 512, kSinkSlot});
  }
  return entry->second;
}

Word Linker::use_function(std::size_t symbol) {
  const Word address = module().address_of_function(symbol);
  if (program_.function_at.try_emplace(address, program_.functions.size()).second)
    program_.functions.push_back({.symbol = symbol});
  return address;
}

Address Linker::address_of(const Declaration& variable) {
  if (!variable.problem.empty()) unsupported(variable.problem);
  if (variable.space != Space::kShared) {
    const LoadedModule::Variable& placed = module().variable(variable);
    if (!placed.problem.empty()) unsupported(placed.problem);
    return {variable.space, kZeroSlot, placed.address};
  }
  if (variable.is_extern) {
    if (dynamic_.address == kSinkSlot) dynamic_ = {shared_label(variable), {}, 16, new_slot(32)};
    dynamic_.alignment = std::max(dynamic_.alignment, variable.alignment);
    return {Space::kShared, dynamic_.address};
  }
  const auto found =
      std::ranges::find(shared_, &variable, [](const auto& each) { return each.first; });
  return {Space::kShared, found == shared_.end()
                              ? shared_.emplace_back(&variable, new_slot(32)).second
                              : found->second};
}

/// As ptxas does it: in the order of their declarations, each at the next place that its declared
/// alignment allows.
void Linker::lay_out_shared_memory() {
  std::ranges::stable_sort(shared_, {}, [](const auto& each) { return each.first->position; });
  Word end = kFirstSharedVariable;
  const auto place = [&](SharedVariable variable) {
    if (std::max({end, variable.extent.size, variable.alignment}) > kLargestSharedLayout / 2)
      unsupported("so much static shared memory");
    variable.extent.offset = aligned_up(end, variable.alignment);
    end = variable.extent.end() + kSharedGap;
    program_.shared.push_back(std::move(variable));
  };
  for (const auto& [variable, slot] : shared_) {
    place({shared_label(*variable), {0, variable->bytes()}, variable->alignment, slot});
    program_.static_shared_bytes =
        aligned_up(program_.static_shared_bytes, variable->alignment) + variable->bytes();
  }
  place(dynamic_);
}

}  // namespace ptxgate::sim
