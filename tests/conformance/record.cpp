#include "conformance/record.hpp"

#include <fmt/format.h>

#include <cmath>

#include "sim/numerics/float_formats.hpp"
#include "support/hash.hpp"

namespace ptxgate::test {
namespace {

using namespace sim;

/// Odd, so that the sample has every edge value.
constexpr std::size_t kSampleStep = 15;

Word word_at(const std::string& answers, std::size_t index) {
  Word word = 0;
  std::memcpy(&word, &answers.at(index * sizeof word), sizeof word);
  return word;
}

bool agree(const Form& form, Word interpreted, Word measured) {
  if (!form.bound) return interpreted == measured;
  for (unsigned index = 0; index < form.operands.count; ++index) {
    const double ours =
        float_value(form.operands.format, form.operands.element(interpreted, index));
    const double theirs = float_value(form.operands.format, form.operands.element(measured, index));
    const bool same = ours == theirs || (std::isnan(ours) && std::isnan(theirs));
    const bool near =
        std::isfinite(ours) &&
        std::abs(ours - theirs) <= (form.bound->first * std::abs(ours)) + form.bound->second;
    if (!same && !near) return false;
  }
  return true;
}

}  // namespace

std::string record_key(const Form& form) {
  return digest(form.text + form.stand_in).substr(0, 8);
}

std::string record_entry(const Form& form, const std::string& answers) {
  if (!form.bound) return digest(answers).substr(0, 12);
  Strings sample;
  for (std::size_t index = 0; index < answers.size() / sizeof(Word); index += kSampleStep)
    sample.push_back(fmt::format("{:x}", word_at(answers, index)));
  return join(sample, ",");
}

bool agrees_with_record(const Form& form, const std::string& answers, const std::string& entry) {
  if (!form.bound) return record_entry(form, answers) == entry;
  const Strings sample = split(entry, ",");
  for (std::size_t index = 0; index < answers.size() / sizeof(Word); index += kSampleStep) {
    if (!agree(form, word_at(answers, index),
               std::stoull(sample.at(index / kSampleStep), nullptr, 16)))
      return false;
  }
  return true;
}

std::string describe_disagreement(const Form& form, const std::string& interpreted,
                                  const std::string& measured) {
  constexpr std::size_t kMostShown = 4;
  std::string text;
  std::size_t count = 0;
  for (std::size_t index = 0; index < measured.size() / sizeof(Word); ++index) {
    if (agree(form, word_at(interpreted, index), word_at(measured, index)) || ++count > kMostShown)
      continue;
    const std::size_t thread = index % kFormThreads;
    text += fmt::format("\n  output {} of thread {}:", index / kFormThreads, thread);
    for (const char letter : std::string_view("abcjk")) {
      const std::size_t row = (thread / kLanes * kInputRows) + kInputLetters.find(letter);
      text += fmt::format(" {}={:x}", letter,
                          operands_of(form.operands)[(row * kLanes) + (thread % kLanes)] &
                              low_bits(std::max(form.operands.width(), 32U)));
    }
    text += fmt::format(" gives {:x} here and {:x} on the GPU", word_at(interpreted, index),
                        word_at(measured, index));
  }
  return count == 0 ? text
                    : fmt::format("{} differs in {}{}", form.text, counted(count, "answer"), text);
}

}  // namespace ptxgate::test
