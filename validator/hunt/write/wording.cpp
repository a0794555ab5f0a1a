#include "hunt/write/wording.hpp"

#include <fmt/format.h>

#include "suite/element.hpp"

namespace ptxgate::hunt {
namespace {

std::string describe(const Attempt& attempt, const Ground& ground) {
  switch (attempt.symptom) {
    case Symptom::kNone: return ground.has_gpu() ? "right" : "assembles";
    case Symptom::kWrong: return "wrong";
    default: return "fails (" + join(split(printable(attempt.message), " \n\t"), " ") + ")";
  }
}

const char* words_for(const Attempt& failed) {
  if (failed.symptom == Symptom::kWrong) return "wrong result from";
  if (failed.symptom == Symptom::kFault) return "fault or hang on the GPU from";
  return failed.timed_out ? "the assembler hangs on" : "the assembler fails on";
}

Strings opcodes_of(const Step& step) {
  if (step.form->bodies > 0) return {"a " + step.form->stems.front()};
  Strings opcodes;
  for (const std::string& statement : step.form->statements)
    opcodes.push_back((step.guard ? "guarded " : "") + statement.substr(0, statement.find(' ')));
  return opcodes;
}

}  // namespace

std::string summary_of(const Finding& finding) {
  Strings opcodes;
  for (const Step* step : telling_steps(finding.reduced.program)) {
    for (const std::string& opcode : opcodes_of(*step)) {
      if (std::ranges::count(opcodes, opcode) == 0) opcodes.push_back(opcode);
    }
  }
  return fmt::format("{} {}", words_for(finding.first().optimised), join(opcodes, ", "));
}

Strings testimonies_of(const Finding& finding, const Ground& ground) {
  Strings sentences;
  for (const Testimony& heard : finding.testimonies) {
    std::string& sentence = sentences.emplace_back(fmt::format(
        "{}: {}", ground.assembler(heard.route).name(), describe(heard.optimised, ground)));
    if (!heard.optimised.is_finding()) continue;
    sentence += fmt::format(", {}; at optimisation level 0, {}",
                            heard.repeats ? "alike in three runs" : "but runs differ",
                            describe(heard.at_level_zero, ground));
  }
  return sentences;
}

std::string example_of(const Finding& finding, const Input& input) {
  if (!finding.wrong) return {};
  const auto& [offset, value, expected, count] = *finding.wrong;
  std::string example =
      fmt::format("{} of 8 bytes differ{}; at byte {} the GPU has {:#x}, and PTX defines {:#x}",
                  counted(count, "word"), count == 1 ? "s" : "", offset, value, expected);
  if (offset < kFirstOutputColumn * kColumnBytes) return example;
  const std::size_t thread = offset % kColumnBytes / sizeof(Word);
  example += fmt::format(". That is thread {} of block {}", thread % kBlockThreads,
                         thread / kBlockThreads);
  const char* lead = ", which loads";
  for (const auto& [name, column] : finding.kernel.loaded) {
    example += fmt::format("{} {} = {:#x}", std::exchange(lead, ","), name,
                           element_at<Word>(input.table, (column * kThreads) + thread));
  }
  return example;
}

std::string heading_of(const Finding& finding, const Ground& ground) {
  Strings lines{fmt::format("On {}: {}",
                            ground.has_gpu() ? ground.gpu().record.name : ground.target().name(),
                            summary_of(finding))};
  for (std::string& sentence : testimonies_of(finding, ground))
    lines.push_back(std::move(sentence));
  if (finding.wrong) lines.push_back(example_of(finding, ground.input()));
  lines.push_back(fmt::format(
      "It is compiled for {}, and launched as {} blocks of {} threads with a zeroed output",
      ground.target().name(), kBlocks, kBlockThreads));
  if (finding.first().optimised.hangs_assembler())
    lines.emplace_back("Stop the assembler after some seconds: it may take ever more memory");
  std::string heading;
  for (const std::string& line : lines) heading += "// " + line + ".\n";
  return heading;
}

}  // namespace ptxgate::hunt
