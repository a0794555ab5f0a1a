#include "hunt/write/found_folder.hpp"

#include <fmt/format.h>

#include "hunt/write/bug_report.hpp"
#include "hunt/write/wording.hpp"
#include "suite/npy.hpp"
#include "support/error.hpp"

namespace ptxgate::hunt {
namespace {

std::string kernel_table(const Finding& finding, const Input& input) {
  Strings values;
  for (const std::uint32_t value : input.values) values.push_back(std::to_string(value));
  std::string table = fmt::format(R"(
[[kernel]]
name = "{0}"
source = "{0}.ptx"
grid = [{1}]
block = [{2}]
args = [
  {{ name = "input", type = "u64", role = "in", file = "input.npy" }},
  {{ name = "output", type = "u64", role = "out", fill = "zeros", expect = "{0}.npy" }},
  {{ name = "values", type = "u32", value = [{3}] }},
]
)",
                                  finding.name, kBlocks, kBlockThreads, join(values, ", "));
  if (finding.is_convicted() && finding.symptom() == Symptom::kWrong)
    table += fmt::format("known_defect = {{ summary = \"{}\" }}\n", summary_of(finding));
  return table;
}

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

void FoundFolder::require_empty(const fs::path& folder) {
  if (std::error_code ignored; fs::exists(folder, ignored) && !(fs::is_directory(folder, ignored) &&
                                                                fs::is_empty(folder, ignored)))
    throw InputError("-o: " + folder.string() + " is not an empty folder; name a new one");
  require_writable(folder / "summary.md");
}

FoundFolder::FoundFolder(const Ground& ground) : ground_(ground), root_(ground.options().output) {}

fs::path FoundFolder::suite_of(const Finding& finding) const {
  if (!finding.is_convicted()) return root_ / "unsettled";
  // An assembler that hangs can take 100 MB more each second, and `run` waits minutes by default.
  return finding.first().optimised.hangs_assembler() ? root_ / "hangs" : root_;
}

std::string FoundFolder::ptx_file(const Finding& finding) const {
  return heading_of(finding, ground_) + module_heading(ground_.forms().level()) +
         finding.kernel.text;
}

void FoundFolder::keep(const fs::path& file, const std::function<void(const fs::path&)>& write) {
  wanted_.insert(file);
  if (written_.insert(file).second) write(file);
}

void FoundFolder::write_suite(const std::vector<Group>& groups, const fs::path& suite) {
  std::string tables;
  std::string warning;
  for (const Group& group : groups) {
    const Finding& leader = group.leader();
    if (suite == root_ && suite_of(leader) == root_ / "hangs") {
      warning = fmt::format(
          "warnings = [\"the programs on which the assembler hangs were not run; run this suite's "
          "subfolder hangs with --timeout {:g}\"]\n\n",
          ground_.options().timeout);
    }
    if (suite_of(leader) != suite) continue;
    keep(suite / "input.npy",
         [&](const fs::path& file) { write_npy(file, ElementType::kU64, ground_.input().table); });
    keep(suite / (leader.name + ".npy"),
         [&](const fs::path& file) { write_npy(file, ElementType::kU64, leader.expected); });
    keep(suite / (leader.name + ".ptx"),
         [&](const fs::path& file) { write_file(file, ptx_file(leader)); });
    keep(suite / "reports" / (leader.name + ".cpp"),
         [&](const fs::path& file) { write_file(file, bug_report(leader, ground_)); });
    for (const Finding* other : group.findings) {
      if (other->name == leader.name) continue;
      keep(root_ / "similar" / (other->name + ".ptx"),
           [&](const fs::path& file) { write_file(file, ptx_file(*other)); });
    }
    tables += kernel_table(leader, ground_.input());
  }
  if (tables.empty()) return;
  write_file(suite / "ptxgate.toml",
             fmt::format("# From ptxgate hunt --seed {}. The expected outputs are the "
                         "interpreter's.\n\n{}[build]\narchs = \"{}\"\n{}",
                         ground_.options().seed, warning, ground_.target().capability, tables));
}

std::string FoundFolder::summary(const std::vector<Group>& groups, const Effort& effort) const {
  Strings tools;
  for (const Route route : ground_.routes()) tools.push_back(ground_.assembler(route).name());
  std::string text = fmt::format(
      "# A hunt with seed {}\n\nIt tried {}, with {} for {}{}.\n", ground_.options().seed,
      effort.describe(), join(tools, " and "), ground_.target().name(),
      ground_.has_gpu() ? " on " + ground_.gpu().record.name
                        : ". There was no GPU, so it looked only for crashes");
  for (const bool convicted : {true, false}) {
    std::string sections;
    std::size_t count = 0;
    for (const Group& group : groups) {
      if (group.leader().is_convicted() != convicted) continue;
      sections += section_on(group, ground_);
      ++count;
    }
    if (convicted) {
      text += fmt::format("\n## {}\n{}", counted(count, "defect"), sections);
    } else if (count > 0) {
      text += fmt::format(
          "\n## {} unsettled\n\nThese fail without optimisation too, or do not repeat. The fault "
          "may be the interpreter's, so compare each with the PTX ISA.\n{}",
          count, sections);
    }
  }
  return text;
}

void FoundFolder::update(const std::vector<Group>& groups, const Effort& effort) {
  wanted_.clear();
  for (const fs::path& suite : {root_, root_ / "hangs", root_ / "unsettled"})
    write_suite(groups, suite);
  write_file(root_ / "summary.md", summary(groups, effort));
  // A simpler finding has taken the place of these. No manifest names them any more.
  for (const fs::path& file : written_) {
    if (std::error_code ignored; !wanted_.contains(file)) fs::remove(file, ignored);
  }
  written_ = wanted_;
}

fs::path FoundFolder::set_aside(const std::string& subfolder, std::uint64_t number,
                                const Program& program, const std::string& reason) const {
  const std::string name = fmt::format("program_{}", number);
  fs::path file = root_ / subfolder / (name + ".ptx");
  write_file(file, "// " + replace_all(printable(reason), "\n", "\n// ") + "\n" +
                       module_heading(ground_.forms().level()) + print_kernel(program, name).text);
  return file;
}

}  // namespace ptxgate::hunt
