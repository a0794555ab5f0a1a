#include "conformance/forms.hpp"

#include <cmath>
#include <map>

#include "support/file.hpp"

namespace ptxgate::test {
namespace {

using sim::Type;

void expand(const std::string& pattern, std::map<char, std::size_t> chosen, Strings& into) {
  const std::size_t open = pattern.find('<');
  if (open == std::string::npos) return into.push_back(pattern);
  const std::size_t close = pattern.find('>', open);
  const bool tagged = pattern[open + 2] == ':';
  Strings choices(1);
  for (std::size_t at = open + (tagged ? 3 : 1); at < close; ++at) {
    if (pattern[at] == '|') {
      choices.emplace_back();
    } else {
      choices.back() += pattern[at];
    }
  }
  const char tag = tagged ? pattern[open + 1] : ' ';
  const bool is_free = !tagged || !chosen.contains(tag);
  for (std::size_t index = 0; index < choices.size(); ++index) {
    if (is_free) chosen[tag] = index;
    if (chosen[tag] == index)
      expand(pattern.substr(0, open) + choices[index] + pattern.substr(close + 1), chosen, into);
  }
}

std::vector<sim::Type> types_in(const std::string& statement) {
  std::vector<sim::Type> types;
  for (const auto& word : split(statement, " ")) {
    if (!contains(word, ".")) continue;
    for (const auto& modifier : split(word, ".")) {
      if (const auto type = sim::type_named(modifier)) types.push_back(*type);
    }
    break;
  }
  if (types.empty()) types.push_back(sim::kU32);
  return types;
}

std::string register_width(sim::Type type) {
  return std::to_string(type.bits == 1 ? 1 : std::max(type.width(), 16U));
}

std::string with_widths(std::string_view statements) {
  std::string text;
  for (const auto& statement : split(statements, ";")) {
    const auto types = types_in(statement);
    text += replace_all(replace_all(statement, "#", register_width(types.back())), "$",
                        register_width(types.front()));
    if (!statement.ends_with(':') && !statement.ends_with(" }")) text += ';';
  }
  return text;
}

Form read_form(std::string_view line) {
  Form form;
  const auto take_word = [&] {
    const std::string word(line.substr(0, line.find(' ')));
    line.remove_prefix(word.size() + 1);
    return word;
  };
  form.branches_on_gpu = take_prefix(line, "guard=branch ");
  const auto named = take_prefix(line, "of=") ? sim::type_named(take_word()) : std::nullopt;
  if (take_prefix(line, "within=")) {
    const Strings exponents = split(take_word(), ",");
    form.bound = {std::exp2(std::stod(exponents.at(0))), std::exp2(std::stod(exponents.at(1)))};
  }
  form.operands = named.value_or(types_in(std::string(line)).back());
  constexpr std::string_view kStandsFor = " == ";
  const std::size_t end = line.find(kStandsFor);
  form.text = with_widths(line.substr(0, end));
  if (end != std::string_view::npos)
    form.stand_in = with_widths(line.substr(end + kStandsFor.size()));
  return form;
}

}  // namespace

std::vector<Form> read_forms() {
  const std::string text = replace_all(
      replace_all(read_file("fixtures/conformance/forms.txt"), "|\n  ", "|"), "\n  ", " ");
  Strings lines;
  for (const auto& pattern : split(text, "\n")) {
    if (!pattern.starts_with("//")) expand(pattern, {}, lines);
  }
  std::vector<Form> forms;
  forms.reserve(lines.size());
  for (const auto& line : lines) forms.push_back(read_form(line));
  return forms;
}

}  // namespace ptxgate::test
