#include "sim/isa/device_printf.hpp"

#include <algorithm>
#include <cstdio>

#include "support/text.hpp"

namespace ptxgate::sim {
namespace {

constexpr int kWidestField = 4096;

template <class Value>
std::string formatted(const std::string& conversion, int width, int precision, Value value) {
  std::string text(static_cast<std::size_t>(
                       std::snprintf(nullptr, 0, conversion.c_str(), width, precision, value)),
                   '\0');
  std::snprintf(text.data(), text.size() + 1, conversion.c_str(), width, precision, value);
  return text;
}

/// Takes a format apart, so that the host's printf is given only conversions that were built here.
class Printer {
 public:
  Printer(PrintedMemory& memory, std::string_view format, Word arguments)
      : memory_(memory), rest_(format), next_(arguments) {}

  Printed print() {
    for (auto percent = rest_.find('%'); percent != std::string_view::npos;
         percent = rest_.find('%')) {
      printed_.text += rest_.substr(0, percent);
      rest_.remove_prefix(percent + 1);
      printed_.text += take_prefix(rest_, "%") ? "%" : convert();
    }
    printed_.text += rest_;
    return printed_;
  }

 private:
  std::string take_any_of(std::string_view letters) {
    const std::string taken(rest_.substr(0, rest_.find_first_not_of(letters)));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  Word argument(unsigned bytes) {
    ++printed_.result;
    next_ = aligned_up(next_, bytes) + bytes;
    return memory_.number(next_ - bytes, bytes);
  }

  int field() {
    const std::int64_t value = take_prefix(rest_, "*")
                                   ? sign_extended(argument(4), 32)
                                   : parse_integer<int>(take_any_of("0123456789")).value_or(0);
    return static_cast<int>(std::clamp<std::int64_t>(value, -kWidestField, kWidestField));
  }

  std::string convert() {
    const std::string_view whole = rest_;
    const std::string start = "%" + take_any_of("-+ #0") + "*.*";
    const int width = field();
    const int precision = take_prefix(rest_, ".") ? field() : -1;
    const std::string size = take_any_of("hlzjt");
    const std::string letter(rest_.substr(0, 1));
    rest_.remove_prefix(letter.size());
    const auto is_one_of = [&](std::string_view letters) {
      return !letter.empty() && contains(letters, letter);
    };
    if (is_one_of("diuoxX")) {
      const unsigned bits = size.empty() ? 32 : size == "h" ? 16 : size == "hh" ? 8 : 64;
      const Type type{static_cast<std::uint8_t>(bits), 1, is_one_of("di")};
      return formatted(start + "ll" + letter, width, precision,
                       static_cast<long long>(type.extended(argument(bits == 64 ? 8 : 4))));
    }
    if (is_one_of("fFeEgGaA"))
      return formatted(start + letter, width, precision, std::bit_cast<double>(argument(8)));
    if (letter == "c")
      return formatted(start + "s", width, 1,
                       std::string(1, static_cast<char>(argument(4))).c_str());
    if (!is_one_of("ps")) return "%" + std::string(whole.substr(0, whole.size() - rest_.size()));
    const Word address = argument(8);
    if (address == 0) return formatted(start + "s", width, -1, letter == "p" ? "(nil)" : "(null)");
    if (letter == "p")
      return formatted("%#" + start.substr(1) + "llx", width, -1, static_cast<long long>(address));
    return formatted(start + "s", width, -1,
                     memory_.text(address, static_cast<std::size_t>(precision)).c_str());
  }

  PrintedMemory& memory_;
  std::string_view rest_;
  Word next_;
  Printed printed_;
};

}  // namespace

Printed device_printf(PrintedMemory& memory, Word format, Word arguments) {
  if (format == 0) return {"", -1};
  return Printer(memory, memory.text(format, std::string::npos), arguments).print();
}

}  // namespace ptxgate::sim
