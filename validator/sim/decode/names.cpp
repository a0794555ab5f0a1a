#include "sim/decode/names.hpp"

#include <algorithm>

#include "sim/finding.hpp"

namespace ptxgate::sim {

namespace {

constexpr Word kLargestFrame = Word{1} << 24U;

}  // namespace

Names::Names(Linker& linker, Function& function)
    : linker_(linker),
      unit_(*linker.module().functions()[function.symbol].unit),
      syntax_(*linker.module().functions()[function.symbol].syntax),
      function_(function) {
  function.frame = linker.new_slot(32);
  const auto& declared = syntax_.scopes[0].names;
  for (const auto& name : syntax_.results)
    function.results.push_back(place_in_frame(declared.at(name)));
  Word end = 0;
  for (const auto& name : syntax_.parameters) {
    const Declaration& parameter = declared.at(name);
    if (!parameter.problem.empty()) unsupported(parameter.problem);
    if (syntax_.is_entry) {
      function.parameters.push_back({aligned_up(end, parameter.alignment), parameter.bytes()});
      end = function.parameters.back().offset + parameter.bytes();
      variables_[&parameter] = {Space::kParam, kZeroSlot, function.parameters.back().offset};
    } else {
      function.parameters.push_back(place_in_frame(parameter));
    }
  }
}

Extent Names::place_in_frame(const Declaration& variable) {
  const Extent extent{aligned_up(function_.frame_bytes, variable.alignment), variable.bytes()};
  if (extent.size == 0) unsupported("an array with no size: " + variable.name);
  if (std::max({extent.offset, extent.size, variable.alignment}) > kLargestFrame)
    unsupported("a frame of more than 16 MiB");
  function_.frame_bytes = extent.end();
  if (variable.space == Space::kLocal) function_.local_bytes += extent.size;
  variables_[&variable] = {Space::kLocal, function_.frame, extent.offset};
  return extent;
}

template <class Value>
const Value* Names::look_up(std::map<std::string, Value> Scope::* table,
                            const std::string& name) const {
  for (std::size_t scope = scope_;; scope = syntax_.scopes[scope].parent) {
    const auto& entries = syntax_.scopes[scope].*table;
    if (const auto found = entries.find(name); found != entries.end()) return &found->second;
    if (scope == 0) return nullptr;
  }
}

const Declaration* Names::find(const std::string& name) const {
  const std::string whole = name.substr(0, name.find('.'));
  const std::size_t digits = whole.find_last_not_of("0123456789") + 1;
  const auto number = parse_integer<Word>(whole.substr(digits));
  for (std::size_t scope = scope_;; scope = syntax_.scopes[scope].parent) {
    const auto& names = syntax_.scopes[scope].names;
    if (const auto found = names.find(whole); found != names.end()) return &found->second;
    const auto family = names.find(whole.substr(0, digits) + "<>");
    if (number && family != names.end() && *number < family->second.numbered)
      return &family->second;
    if (scope == 0) return linker_.module().find_variable(&unit_, whole);
  }
}

Strings Names::parts_of(const std::string& name) const {
  const Declaration* declared = find(name);
  if (declared == nullptr || declared->space != Space::kRegister || contains(name, "."))
    return {name};
  const unsigned count = declared->type.width() > 64 ? 2 : declared->vector;
  if (count == 1) return {name};
  Strings parts;
  for (unsigned part = 0; part < count; ++part) parts.push_back(name + "." + "xyzw"[part]);
  return parts;
}

std::optional<Slot> Names::find_register(const std::string& name) {
  if (name == "_") return kSinkSlot;
  const Declaration* declared = find(name);
  if (declared == nullptr) return linker_.special_register(name);
  if (declared->space != Space::kRegister) return std::nullopt;
  if (!declared->problem.empty()) unsupported(declared->problem);
  const std::size_t dot = name.find('.');
  const bool names_part =
      dot != std::string::npos && dot + 2 == name.size() && contains("xyzw", name.substr(dot + 1));
  const unsigned width = declared->type.width();
  if (width == 0 || (declared->vector > 1 || width > 64 ? !names_part : dot != std::string::npos))
    unsupported("the operand " + name);
  const auto [entry, added] = slots_.try_emplace({declared, name});
  if (added) entry->second = linker_.new_register(std::min(width, 64U));
  return entry->second;
}

std::optional<Word> Names::find_function(const std::string& name) {
  const auto symbol = linker_.module().find_function(&unit_, name);
  if (!symbol) return std::nullopt;
  if (linker_.module().functions()[*symbol].syntax->is_entry)
    unsupported("a launch from the device (dynamic parallelism) of " + name);
  return linker_.use_function(*symbol);
}

std::optional<Address> Names::find_variable(const std::string& name) {
  const Declaration* declared = find(name);
  if (declared == nullptr || declared->space == Space::kRegister) return std::nullopt;
  if (declared->space != Space::kLocal && declared->space != Space::kParam)
    return linker_.address_of(*declared);
  if (!variables_.contains(declared)) place_in_frame(*declared);
  return variables_.at(declared);
}

std::uint32_t Names::label(const std::string& name) const {
  const std::size_t* statement = look_up(&Scope::labels, name);
  if (statement == nullptr) unsupported("a branch to " + name);
  return static_cast<std::uint32_t>(*statement);
}

const Strings& Names::branch_table(const std::string& name) const {
  const Strings* labels = look_up(&Scope::branch_tables, name);
  if (labels == nullptr) unsupported("a branch through " + name);
  return *labels;
}

}  // namespace ptxgate::sim
