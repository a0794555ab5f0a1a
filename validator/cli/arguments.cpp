#include "cli/arguments.hpp"

#include <fmt/format.h>

#include <boost/program_options.hpp>
#include <iostream>

namespace ptxgate::cli {

namespace po = boost::program_options;

std::optional<Arguments> Arguments::parse(const Strings& words, const std::string& usage,
                                          const std::vector<Option>& options) {
  constexpr unsigned kHelpWidth = 100;
  po::options_description described("Options", kHelpWidth);
  for (const auto& [name, value, help, repeatable] : options) {
    if (value.empty()) {
      described.add_options()(name.c_str(), help.c_str());
    } else if (repeatable) {
      described.add_options()(name.c_str(), po::value<Strings>()->value_name(value),
                              (help + "; repeatable").c_str());
    } else {
      described.add_options()(name.c_str(), po::value<std::string>()->value_name(value),
                              help.c_str());
    }
  }
  described.add_options()("help,h", "show this help");

  Arguments arguments;
  try {
    // Abbreviations are refused, because a new option could make one ambiguous.
    const auto style =
        po::command_line_style::default_style ^ po::command_line_style::allow_guessing;
    const auto parsed = po::command_line_parser(words).options(described).style(style).run();
    po::variables_map repeats_checked;
    po::store(parsed, repeats_checked);
    for (const auto& option : parsed.options) {
      Strings& into =
          option.string_key.empty() ? arguments.operands_ : arguments.values_[option.string_key];
      into.insert(into.end(), option.value.begin(), option.value.end());
      // After an equals sign, a value may look like an option.
      const bool stands_apart = option.original_tokens.size() > 1;
      if (!into.empty() && !option.string_key.empty() &&
          (into.back().empty() || (stands_apart && into.back().starts_with("--")))) {
        throw po::error("--" + option.string_key + " needs a value");
      }
    }
  } catch (const po::error& error) {
    throw InputError(fmt::format("{}; see --help", error.what()));
  }
  if (!arguments.has("help")) return arguments;
  std::cout << usage << "\n\n" << described;
  return std::nullopt;
}

Strings Arguments::all(const std::string& option) const {
  return has(option) ? values_.at(option) : Strings();
}

std::string Arguments::text(const std::string& option) const {
  return join(all(option), "");
}

Strings Arguments::list(const std::string& option) const {
  Strings values = split(join(all(option), ","), ",;");
  if (has(option) && values.empty()) throw InputError("--" + option + " needs a value");
  return values;
}

std::uint64_t Arguments::integer(const std::string& option, std::uint64_t least, std::uint64_t most,
                                 std::uint64_t otherwise) const {
  if (!has(option)) return otherwise;
  const auto value = parse_integer<std::uint64_t>(text(option));
  if (value && *value >= least && *value <= most) return *value;
  throw InputError(fmt::format("--{}: '{}' must be a whole number from {} to {}", option,
                               text(option), least, most));
}

double Arguments::number(const std::string& option, double least, double most,
                         double otherwise) const {
  if (!has(option)) return otherwise;
  const std::string written = text(option);
  char* end = nullptr;
  const double value = std::strtod(written.c_str(), &end);
  if (*end == '\0' && value >= least && value <= most) return value;
  throw InputError(
      fmt::format("--{}: '{}' must be a number from {} to {}", option, written, least, most));
}

void Arguments::repeat(const std::string& name, Strings& words) const {
  if (has(name) && all(name).empty()) words.push_back("--" + name);
  for (const auto& value : all(name)) {
    if (!value.starts_with('-')) words.push_back("--" + name);
    words.push_back(value.starts_with('-') ? "--" + name + "=" + value : value);
  }
}

}  // namespace ptxgate::cli
