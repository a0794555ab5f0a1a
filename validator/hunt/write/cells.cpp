#include "hunt/write/cells.hpp"

#include <fmt/format.h>

#include "hunt/write/wording.hpp"

namespace ptxgate::hunt {
namespace {

Cell cell_for(const std::string& subject, Route route, const Ground& ground) {
  Cell cell;
  cell.key = {.subject = {.name = subject},
              .case_name = "default",
              .variant = route == Route::kPtxas
                             ? Variant{Variant::Kind::kFatbin}
                             : Variant{Variant::Kind::kPtx, {ground.forms().level()}},
              .evidence = ground.has_gpu() ? Evidence::kGpu : Evidence::kStatic,
              .target = ground.target(),
              .toolkit = ground.toolkit() ? ground.toolkit()->version : "",
              .driver = ground.gpu().record.driver};
  if (ground.has_gpu()) cell.key.device = ground.gpu().record.index;
  cell.name = cell.key.name_up_to_target();
  cell.payload = KernelFacts{.against_interpreter = ground.has_gpu()};
  return cell;
}

Verdict verdict_for(const Testimony& heard) {
  if (!heard.convicts()) return Verdict::kSkipped;
  if (heard.optimised.timed_out) return Verdict::kTimeout;
  switch (heard.optimised.symptom) {
    case Symptom::kWrong: return Verdict::kMismatch;
    case Symptom::kFault: return Verdict::kLaunchError;
    default: return Verdict::kCrash;
  }
}

Blame blame_for(const Testimony& heard, const Ground& ground) {
  const gate::Assembler tool = ground.assembler(heard.route);
  if (heard.optimised.symptom == Symptom::kCrash)
    return {tool.component, tool.version, {"three runs fail alike: " + heard.optimised.message}};
  // The forms allow no fused product, no approximation, and no result that depends on an order.
  return gate::assign_blame({.assembler = tool,
                             .at_level_zero = {.verdict = Verdict::kPass},
                             .interpreted = {.verdict = Verdict::kPass},
                             .order_matters = false,
                             .approximates = false,
                             .repeatable = true,
                             .may_be_rounding = false,
                             .repeats = "three runs agree"});
}

std::string command_for(const Finding& finding, const HuntOptions& options,
                        const FoundFolder& folder) {
  Strings words{options.program, "run", folder.suite_of(finding), "--strict"};
  std::ranges::copy(options.repeated_options, std::back_inserter(words));
  if (finding.first().optimised.timed_out)
    words.insert(words.end(), {"--timeout", fmt::format("{:g}", options.timeout)});
  words.insert(words.end(), {"--filter", finding.name});
  for (std::string& word : words) word = shell_quoted(word);
  return join(words, " ");
}

Cell cell_of_finding(const Finding& finding, const Testimony& heard, const Ground& ground,
                     const FoundFolder& folder) {
  Cell cell = cell_for(finding.name, heard.route, ground);
  cell.verdict = verdict_for(heard);
  cell.message = summary_of(finding);
  cell.reproduce = command_for(finding, ground.options(), folder);
  if (!heard.convicts()) {
    cell.message =
        fmt::format("unsettled: {}; {}", cell.message, join(testimonies_of(finding, ground), "; "));
    return cell;
  }
  cell.log = finding.kernel.core;
  Blame blame = blame_for(heard, ground);
  std::erase(blame.evidence, "no other path ran this case");
  std::get<KernelFacts>(cell.payload).blame = std::move(blame);
  return cell;
}

}  // namespace

void add_cells(Results& results, const std::vector<Group>& groups, const Effort& effort,
               const Ground& ground, const FoundFolder& folder) {
  for (const auto& [route, count] : effort.agreed) {
    Cell& cell = results.cells.emplace_back(cell_for("generated", route, ground));
    cell.verdict = Verdict::kPass;
    cell.seconds = effort.seconds;
    cell.message = fmt::format("With {}, {} of {} {}", ground.assembler(route).name(), count,
                               counted(effort.programs.at(route), "program"),
                               ground.has_gpu() ? "agree with the interpreter" : "assemble");
  }
  for (const Group& group : groups) {
    const Finding& finding = group.leader();
    for (const Testimony& heard : finding.testimonies) {
      if (&heard == &finding.first() || (finding.is_convicted() && heard.convicts()))
        results.cells.push_back(cell_of_finding(finding, heard, ground, folder));
    }
  }
}

}  // namespace ptxgate::hunt
