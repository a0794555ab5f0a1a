#include "hunt/write/summary.hpp"

#include <fmt/format.h>

#include "hunt/write/wording.hpp"

namespace ptxgate::hunt {
namespace {

std::string section_on(const Group& group, const Ground& ground) {
  const Finding& finding = group.leader();
  std::string text = fmt::format(
      "\n### {}\n\nSymptom: {}.\n\n- It was first seen after {:.0f} s, and {} in all.\n"
      "- With its prologue, it has {}.{}\n",
      finding.name, summary_of(finding), group.first_seconds(),
      counted(group.findings.size(), "time"), counted(finding.kernel.instructions, "instruction"),
      finding.reduced.is_complete ? "" : " Time ran out before it was fully reduced.");
  for (const std::string& sentence : testimonies_of(finding, ground))
    text += "- " + sentence + ".\n";
  if (finding.wrong) text += "- " + example_of(finding, ground.input()) + ".\n";
  Strings others;
  for (const Finding* other : group.findings) {
    if (other->name != finding.name && std::ranges::count(others, other->name) == 0)
      others.push_back(other->name);
  }
  if (!others.empty()) text += "- In `similar/`: " + join(others, ", ") + ".\n";
  return text + "\n```ptx\n" + finding.kernel.core + "```\n";
}

std::string list_of(const std::vector<Group>& groups, const Ground& ground) {
  if (groups.empty()) return {};
  std::string table = "\n| Name | Symptom | With | First seen |\n| --- | --- | --- | --- |\n";
  std::string sections;
  for (const Group& group : groups) {
    const Finding& finding = group.leader();
    Strings tools;
    for (const Testimony& heard : finding.testimonies) {
      if (heard.optimised.is_finding()) tools.push_back(ground.assembler(heard.route).name());
    }
    std::ranges::sort(tools);
    table += fmt::format("| [{0}](#{0}) | {1} | {2} | {3:.0f} s |\n", finding.name,
                         summary_of(finding), join(tools, ", "), group.first_seconds());
    sections += section_on(group, ground);
  }
  return table + sections;
}

}  // namespace

std::uint64_t Effort::total() const {
  std::uint64_t sum = 0;
  for (const auto& [route, count] : programs) sum += count;
  return sum;
}

std::string Effort::describe() const {
  return fmt::format("{} in {:.0f} s, {:.0f} a second", counted(total(), "program"), seconds,
                     static_cast<double>(total()) / std::max(seconds, 0.001));
}

Strings Effort::gaps(const fs::path& root) const {
  Strings sentences;
  if (refused > 0) {
    sentences.push_back(fmt::format("{} could not be tried; see {}", counted(refused, "program"),
                                    (root / "refused").string()));
  }
  if (unconfirmed > 0) {
    sentences.push_back(fmt::format("{} could not be confirmed; see {}",
                                    counted(unconfirmed, "failure"),
                                    (root / "unconfirmed").string()));
  }
  return sentences;
}

std::string hunt_summary(const std::vector<Group>& groups, const Effort& effort,
                         const Ground& ground) {
  Strings tools;
  for (const Route route : ground.routes()) tools.push_back(ground.assembler(route).name());
  std::string text = fmt::format(
      "# A hunt with seed {}\n\nIt tried {}, with {} for {}{}.\n", ground.options().seed,
      effort.describe(), join(tools, " and "), ground.target().name(),
      ground.has_gpu() ? " on " + ground.gpu().record.name
                       : ". There was no GPU, so it looked only for crashes");
  if (!effort.is_complete) text += "\n**The hunt did not run to its end.**\n";
  for (const std::string& gap : effort.gaps({})) text += "\n**" + gap + "/.**\n";
  std::vector<Group> convicted;
  std::vector<Group> unsettled;
  for (const Group& group : groups)
    (group.leader().is_convicted() ? convicted : unsettled).push_back(group);
  text +=
      fmt::format("\n## {}\n{}", counted(convicted.size(), "defect"), list_of(convicted, ground));
  if (unsettled.empty()) return text;
  text += fmt::format(
      "\n## {} unsettled\n\nThese fail without optimisation too, or do not repeat. The fault "
      "may be the interpreter's, so compare each with the PTX ISA.\n",
      unsettled.size());
  return text + list_of(unsettled, ground);
}

}  // namespace ptxgate::hunt
