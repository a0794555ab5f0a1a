#include <algorithm>

#include "sim/finding.hpp"
#include "sim/isa/families.hpp"

namespace ptxgate::sim {

const Opcodes& instruction_set() {
  static const Opcodes kAll = [] {
    Opcodes all;
    for (const auto family : kFamilies) std::ranges::move(family(), std::back_inserter(all));
    return all;
  }();
  return kAll;
}

const Opcode& find_opcode(const std::string& spelling) {
  std::optional<Strings> fewest_unknown;
  for (const auto& opcode : instruction_set()) {
    if (!spelling.starts_with(opcode.name) ||
        (spelling.size() > opcode.name.size() && spelling[opcode.name.size()] != '.'))
      continue;
    const Strings known = split(opcode.modifiers, " ");
    Strings unknown = split(spelling.substr(opcode.name.size()), ".");
    std::erase_if(unknown,
                  [&](const std::string& word) { return std::ranges::count(known, word) > 0; });
    if (unknown.empty()) return opcode;
    if (!fewest_unknown || unknown.size() < fewest_unknown->size()) fewest_unknown = unknown;
  }
  unsupported(fewest_unknown ? "the modifier ." + fewest_unknown->front() + " of " + spelling
                             : spelling);
}

}  // namespace ptxgate::sim
