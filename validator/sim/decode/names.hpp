#pragma once

#include "sim/decode/linker.hpp"

namespace ptxgate::sim {

/// The names inside one function: gives its registers slots, and its variables a place in its
/// frame.
class Names {
 public:
  Names(Linker& linker, Function& function);

  Linker& linker() const { return linker_; }
  const ptx::Module& unit() const { return unit_; }
  const ptx::Function& syntax() const { return syntax_; }
  const Function& function() const { return function_; }

  /// Names are then looked up from this scope outwards.
  void enter(std::size_t scope) { scope_ = scope; }

  /// Null if neither the function nor the module declares it.
  const Declaration* find(const std::string& name) const;
  /// The names of the parts of a vector register, or the halves of one of 128 bits; otherwise the
  /// name alone.
  Strings parts_of(const std::string& name) const;
  std::optional<Slot> find_register(const std::string& name);
  std::optional<Address> find_variable(const std::string& name);
  /// The function's address.
  std::optional<Word> find_function(const std::string& name);

  /// The index of the statement that follows the label.
  std::uint32_t label(const std::string& name) const;
  const Strings& branch_table(const std::string& name) const;

 private:
  template <class Value>
  const Value* look_up(std::map<std::string, Value> Scope::* table, const std::string& name) const;
  Extent place_in_frame(const Declaration& variable);

  Linker& linker_;
  const ptx::Module& unit_;
  const ptx::Function& syntax_;
  Function& function_;
  std::size_t scope_ = 0;
  std::map<std::pair<const Declaration*, std::string>, Slot> slots_;
  std::map<const Declaration*, Address> variables_;
};

}  // namespace ptxgate::sim
