#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/error.hpp"
#include "support/text.hpp"

namespace ptxgate::cli {

struct Option {
  std::string name;   ///< Without the dashes.
  std::string value;  ///< Its name in the help; empty for a switch.
  std::string help;
  bool repeatable = false;
};

/// A command's parsed arguments. Everything here throws InputError.
class Arguments {
 public:
  /// Prints `usage` and the options, and returns nothing, if the user asked for --help.
  static std::optional<Arguments> parse(const Strings& words, const std::string& usage,
                                        const std::vector<Option>& options);

  const Strings& operands() const { return operands_; }
  bool has(const std::string& option) const { return values_.contains(option); }
  Strings all(const std::string& option) const;
  /// Empty if the option is not given.
  std::string text(const std::string& option) const;
  /// Adds the option as it was given to the `words` of another command.
  void repeat(const std::string& name, Strings& words) const;

  /// The values of a repeatable option, each split at commas.
  Strings list(const std::string& option) const;
  std::uint64_t integer(const std::string& option, std::uint64_t least, std::uint64_t most,
                        std::uint64_t otherwise) const;
  double number(const std::string& option, double least, double most, double otherwise) const;

  /// Calls `read` and names the option in the message of any InputError.
  template <class Read>
  static auto naming(const std::string& option, Read read) {
    try {
      return read();
    } catch (const InputError& error) {
      throw InputError("--" + option + ": " + error.what());
    }
  }

 private:
  Strings operands_;
  std::map<std::string, Strings> values_;
};

}  // namespace ptxgate::cli
