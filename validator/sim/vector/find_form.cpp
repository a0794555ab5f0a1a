#include <algorithm>

#include "sim/vector/unit.hpp"

namespace ptxgate::sim {
namespace {

bool can_be_read_as(char width, Slot slot) {
  if (width == 'p') return slot.is_predicate() || slot.row == 0;
  return width == 'w' ? slot.is_wide() : !slot.is_predicate();
}

bool has_widths(std::string_view widths, Slot result, std::span<const Slot> inputs) {
  const char written = result.is_predicate() ? 'p' : result.is_wide() ? 'w' : 'n';
  return widths.front() == written && std::ranges::equal(widths.substr(1), inputs, can_be_read_as);
}

bool is_among(std::string_view words, std::string_view word) {
  for (auto at = words.find(word); at != std::string_view::npos; at = words.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' '))
      return true;
  }
  return false;
}

}  // namespace

VectorForm find_vector_form(std::string_view spelling, Slot result, std::span<const Slot> inputs) {
  for (const auto forms : {integer_forms(), float_forms()}) {
    for (const NamedForm& each : forms) {
      if (has_widths(each.widths, result, inputs) && is_among(each.spellings, spelling))
        return each.form;
    }
  }
  return nullptr;
}

}  // namespace ptxgate::sim
