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

}  // namespace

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

void FoundFolder::keep(const fs::path& file, const Finding* of,
                       const std::function<void(const fs::path&)>& write) {
  if (!wanted_.emplace(file, of).second) return;
  if (const auto old = written_.find(file); old == written_.end() || old->second != of) write(file);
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
    keep(suite / "input.npy", nullptr,
         [&](const fs::path& file) { write_npy(file, ElementType::kU64, ground_.input().table); });
    keep(suite / (leader.name + ".npy"), &leader,
         [&](const fs::path& file) { write_npy(file, ElementType::kU64, leader.expected); });
    keep(suite / (leader.name + ".ptx"), &leader,
         [&](const fs::path& file) { write_file(file, ptx_file(leader)); });
    keep(suite / "reports" / (leader.name + ".cpp"), &leader,
         [&](const fs::path& file) { write_file(file, bug_report(leader, ground_)); });
    for (const Finding* other : group.findings) {
      if (other->name == leader.name) continue;
      keep(root_ / "similar" / (other->name + ".ptx"), other,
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

void FoundFolder::update(const std::vector<Group>& groups, const Effort& effort) {
  wanted_.clear();
  for (const fs::path& suite : {root_, root_ / "hangs", root_ / "unsettled"})
    write_suite(groups, suite);
  write_file(root_ / "summary.md", hunt_summary(groups, effort, ground_));
  // A simpler finding has taken the place of these. No manifest names them any more.
  for (const auto& [file, of] : written_) {
    if (std::error_code ignored; !wanted_.contains(file)) fs::remove(file, ignored);
  }
  written_ = wanted_;
}

fs::path FoundFolder::set_aside(const std::string& subfolder, std::uint64_t number,
                                const Program& program, const std::string& reason) const {
  const std::string name = fmt::format("program_{}", number);
  return set_aside(fs::path(subfolder) / (name + ".ptx"),
                   module_heading(ground_.forms().level()) + print_kernel(program, name).text,
                   reason);
}

fs::path FoundFolder::set_aside(const fs::path& name, const std::string& ptx,
                                const std::string& reason) const {
  fs::path file = root_ / name;
  write_file(file, "// " + replace_all(printable(reason), "\n", "\n// ") + "\n" + ptx);
  return file;
}

}  // namespace ptxgate::hunt
