#include "suite/manifest_cases.hpp"

#include <fmt/format.h>

#include <set>

#include "arch/products.hpp"
#include "suite/manifest_args.hpp"
#include "suite/manifest_memory.hpp"
#include "suite/manifest_values.hpp"
#include "support/interrupt.hpp"

namespace ptxgate::inline suite {
namespace {

constexpr std::uint64_t kLargestExtent = 0xFFFFFFFF;

void read_variables(const Setting& table, Variables& variables) {
  for (const auto& variable : table.members()) {
    require_identifier(variable, variable.key);
    variables[variable.key] = read_variable(variable);
  }
}

std::string case_name(const Setting& table) {
  Variables own;
  read_variables(table, own);
  return own.empty() ? "default" : spell_variables(own);
}

Dimensions read_dimensions(const Setting& setting, const Variables& variables) {
  const auto items = setting.list();
  if (items.empty() || items.size() > 3) setting.fail("give one to three numbers or expressions");
  Dimensions size{1, 1, 1};
  for (std::size_t axis = 0; axis < items.size(); ++axis) {
    size[axis] = static_cast<std::uint32_t>(read_count(items[axis], variables, 1, kLargestExtent));
  }
  return size;
}

std::vector<std::size_t> passed_arguments(const Setting* names, const Case& tested) {
  std::vector<std::size_t> passable;
  Strings passable_names;
  for (std::size_t index = 0; index < tested.arguments.size(); ++index) {
    const Argument& argument = tested.arguments[index];
    if (argument.kind != Argument::Kind::kBuffer ||
        tested.buffers[argument.pointers[0].buffer].symbol.empty()) {
      passable.push_back(index);
      passable_names.push_back(argument.name);
    }
  }
  if (names == nullptr) return passable;
  std::vector<std::size_t> chosen;
  for (const auto& name : names->list()) {
    const auto found = std::ranges::find(passable_names, name.text());
    if (found == passable_names.end()) {
      name.fail(fmt::format("'{}' is not one of the kernel's arguments: {}", name.text(),
                            join(passable_names, ", ")));
    }
    chosen.push_back(passable[static_cast<std::size_t>(found - passable_names.begin())]);
  }
  return chosen;
}

LaunchShape read_shape(const Setting& table, const Variables& variables,
                       std::optional<std::uint32_t> block_size) {
  LaunchShape shape{.grid = read_dimensions(table.at("grid"), variables)};
  shape.block = block_size && table.find("block") == nullptr
                    ? Dimensions{*block_size, 1, 1}
                    : read_dimensions(table.at("block"), variables);
  if (const Setting* cluster = table.find("cluster"))
    shape.cluster = read_dimensions(*cluster, variables);
  if (const Setting* cooperative = table.find("cooperative"))
    shape.cooperative = cooperative->boolean();
  if (const Setting* shared = table.find("shared")) {
    shape.dynamic_shared =
        static_cast<std::uint32_t>(read_count(*shared, variables, 0, kLargestExtent / 2));
  }
  return shape;
}

void apply_set_tolerance(const Setting& option_set, const Variables& variables, Case& tested) {
  if (const auto tolerance = read_tolerance(option_set, variables)) {
    for (auto& buffer : tested.buffers) {
      if (is_float(buffer.type)) buffer.tolerance = *tolerance;
    }
  }
  const Setting* named = option_set.find("tolerance");
  if (named == nullptr) return;
  for (const auto& table : named->members()) {
    table.allow_only("ulp rtol atol");
    const auto buffer = std::ranges::find(tested.buffers, table.key, &Buffer::name);
    if (buffer == tested.buffers.end() || !buffer->is_output())
      table.fail("the kernel has no output of this name");
    buffer->tolerance = read_tolerance(table, variables).value_or(Tolerance{});
  }
}

void require_something_to_compare(const Setting& kernel, const Case& tested) {
  if (std::ranges::none_of(tested.buffers, &Buffer::is_output)) {
    kernel.at("args").fail(R"(nothing would be compared; give a buffer the role "out" or "inout")");
  }
  if (const Setting* reference = kernel.find("reference")) {
    if (std::ranges::any_of(tested.buffers, [](const Buffer& buffer) {
          return buffer.is_output() && buffer.expect.empty();
        }))
      return;
    reference->fail(
        "every output has an 'expect' file, so the reference would never be used; remove the "
        "reference or an 'expect'");
  }
  if (const Setting* entry = kernel.find("reference_entry"))
    entry->fail(
        "this names a function of the 'reference' file, but there is none; add 'reference', or "
        "remove this key");
  if (!tested.has_expect_file()) return;
  for (const auto& buffer : tested.buffers) {
    if (!buffer.is_output() || !buffer.expect.empty()) continue;
    kernel.fail(fmt::format(
        "nothing says what '{}' should hold; add a 'reference', or an 'expect' file", buffer.name));
  }
}

Budget read_budget(const Setting& table, const Variables& variables) {
  table.allow_only("kernel_ms jit_ms");
  if (table.items.empty()) table.fail("give kernel_ms or jit_ms, or remove the key");
  Budget budget;
  for (const auto& limit : table.items) {
    const std::string& expression = limit.scalar();
    const auto value =
        static_cast<double>(limit.locating([&] { return evaluate(expression, variables); }));
    if (!std::isfinite(value) || value <= 0) limit.fail("must be milliseconds above 0");
    (limit.key == "jit_ms" ? budget.jit_ms : budget.kernel_ms) = value;
  }
  return budget;
}

/// Returns a single empty entry if the kernel has no `block_sizes`.
std::vector<std::optional<std::uint32_t>> read_block_sizes(const Setting& kernel) {
  constexpr std::uint64_t kLargestBlock = 1024;
  const Setting* listed = kernel.find("block_sizes");
  if (listed == nullptr) return {std::nullopt};
  std::vector<std::optional<std::uint32_t>> sizes;
  for (const auto& item : listed->list()) {
    const auto size = static_cast<std::uint32_t>(read_count(item, {}, 1, kLargestBlock));
    if (std::ranges::count(sizes, size) > 0)
      item.fail(fmt::format("{} is listed twice; remove one", size));
    sizes.emplace_back(size);
  }
  if (sizes.empty()) listed->fail("list at least one size, or remove the key");
  return sizes;
}

/// If the blocks were equal, the same launch would be timed under several names, and one of them
/// would be reported as the fastest.
void require_blocks_to_differ(const Setting& kernel, const Case& first, const Case& second) {
  const auto block_of = [](const Launch& launch) { return launch.shape.block; };
  if (std::ranges::equal(first.launches, second.launches, {}, block_of, block_of))
    kernel.at("block_sizes")
        .fail("no 'block' uses these sizes; write block_size in 'block', or leave 'block' out");
}

Case read_case(const Setting& kernel, const Setting& table, const Setting* option_set,
               const Variables& fixed, std::optional<std::uint32_t> block_size,
               const fs::path& folder) {
  throw_if_interrupted();
  Variables variables;
  if (const Setting* defaults = kernel.find("defaults")) read_variables(*defaults, variables);
  read_variables(table, variables);
  for (const auto& [name, value] : fixed) {
    if (const Setting* changed = table.find(name))
      changed->fail("a case cannot set a variable that is swept or that an entry uses; remove it");
    variables[name] = value;
  }
  Case tested{.name = case_name(table), .block_size = block_size};
  if (block_size) {
    if (!variables.emplace("block_size", std::to_string(*block_size)).second)
      kernel.at("block_sizes")
          .fail("this sets the variable block_size; remove it from the cases and defaults");
    tested.name += fmt::format(",block_size={}", *block_size);
  }
  try {
    read_memories(kernel, variables, folder, tested);
    read_arguments(kernel.at("args"), variables, folder, tested);
    const bool has_launch_list = kernel.find("launch") != nullptr;
    for (const Setting* launch : launch_tables(kernel)) {
      tested.launches.push_back(
          {read_shape(*launch, variables, block_size),
           passed_arguments(has_launch_list ? launch->find("args") : nullptr, tested)});
    }
    if (const Setting* budget = kernel.find("budget"))
      tested.budget = read_budget(*budget, variables);
    if (const Setting* stack = kernel.find("stack"))
      tested.stack_bytes = static_cast<std::uint32_t>(
          read_count(*stack, variables, kDefaultStackBytes, kLargestFrame));
    if (option_set != nullptr) apply_set_tolerance(*option_set, variables, tested);
  } catch (const InputError& error) {
    if (table.items.empty()) throw;
    throw InputError(fmt::format("{} (in case {})", error.what(), tested.name));
  }
  require_something_to_compare(kernel, tested);
  return tested;
}

/// A [[kernel.case]] table replaces keys of its kernel, where one of `cases` sets variables.
Case read_written_case(Setting kernel, const Setting& table, const Setting* option_set,
                       const Variables& fixed, const fs::path& folder) {
  table.allow_only(
      "name levels not_on args memory textures grid block shared cluster cooperative stack");
  if (const Setting* launches = kernel.find("launch"))
    launches->fail("a kernel with [[kernel.case]] tables has one launch; use 'cases'");
  std::erase_if(kernel.items, [&](const Setting& own) { return table.find(own.key) != nullptr; });
  std::ranges::copy(table.items, std::back_inserter(kernel.items));
  kernel.place = table.place;
  Case tested = read_case(kernel, {}, option_set, fixed, std::nullopt, folder);
  tested.name = read_line(table.at("name"));
  if (contains(tested.name, "/"))
    table.at("name").fail("cannot contain '/', which separates the parts of a cell's name");
  if (const Setting* levels = table.find("levels")) {
    for (const auto& name : levels->scalars())
      tested.levels.push_back(
          levels->locating([&] { return parse_architecture(name); }).capability);
    if (tested.levels.empty()) levels->fail("list at least one level, or remove the key");
  }
  if (const Setting* gpus = table.find("not_on")) {
    for (const auto& name : gpus->scalars())
      tested.not_on.push_back(gpus->locating([&] { return parse_gpu(name); }).target.capability);
  }
  return tested;
}

std::vector<Case> read_written_cases(Setting kernel, const Setting* option_set,
                                     const Variables& fixed, const fs::path& folder) {
  for (const Setting* other : {kernel.find("cases"), kernel.find("block_sizes"),
                               option_set == nullptr ? nullptr : option_set->find("cases")}) {
    if (other != nullptr) other->fail("a kernel with [[kernel.case]] tables cannot have this key");
  }
  const std::vector<Setting> tables = kernel.at("case").list();
  if (tables.empty()) kernel.at("case").fail("list at least one case, or remove the key");
  std::erase_if(kernel.items, [](const Setting& member) { return member.key == "case"; });
  std::vector<Case> cases;
  for (const auto& table : tables) {
    Case tested = read_written_case(kernel, table, option_set, fixed, folder);
    if (std::ranges::count(cases, tested.name, &Case::name) > 0)
      table.fail(fmt::format("the case {} is listed twice; rename one", tested.name));
    cases.push_back(std::move(tested));
    if (cases.back().has_expect_file() != cases.front().has_expect_file() &&
        kernel.find("reference") == nullptr)
      table.fail("give 'expect' files in all of a kernel's cases, or in none");
  }
  return cases;
}

/// Collects the variables that cases and sweeps set, each with the warning that it gets if it is
/// unused, and every word that the kernel's values use.
void collect_words(const Setting& setting, std::map<std::string, std::string>& variables,
                   std::set<std::string>& words) {
  for (const auto& word : split(setting.spelling, " \t+-*/%^(){}<>=!&|?:,")) words.insert(word);
  const bool sets_variables =
      (setting.key == "cases" || setting.key == "sweep") && setting.kind == Setting::Kind::kTable;
  for (const auto& item : setting.items) {
    if (sets_variables && !variables.contains(item.key)) {
      variables[item.key] =
          fmt::format("{}: nothing uses the {} variable '{}'; is it misspelt?", item.place,
                      setting.key == "cases" ? "case" : "sweep", item.key);
    }
    if (item.key != "name" && item.key != "like") collect_words(item, variables, words);
  }
}

}  // namespace

Strings unused_variables(const Setting& kernel) {
  std::map<std::string, std::string> variables;
  std::set<std::string> words;
  collect_words(kernel, variables, words);
  Strings warnings;
  for (const auto& [name, warning] : variables) {
    if (!words.contains(name)) warnings.push_back(warning);
  }
  return warnings;
}

std::vector<const Setting*> launch_tables(const Setting& kernel) {
  const Setting* launches = kernel.find("launch");
  if (launches == nullptr) return {&kernel};
  for (const auto& key : split(kLaunchKeys, " ")) {
    if (const Setting* misplaced = kernel.find(key))
      misplaced->fail("move this key into each [[kernel.launch]]");
  }
  std::vector<const Setting*> tables;
  if (launches->kind == Setting::Kind::kList) {
    for (const auto& table : launches->items) tables.push_back(&table);
  } else {
    tables.push_back(launches);
  }
  if (tables.empty()) launches->fail("list at least one launch");
  for (const Setting* table : tables) table->allow_only(std::string(kLaunchKeys) + " args");
  return tables;
}

std::vector<Case> read_cases(const Setting& kernel, const Setting* option_set,
                             const Variables& fixed, const fs::path& folder) {
  if (kernel.find("case") != nullptr) return read_written_cases(kernel, option_set, fixed, folder);
  const Setting* listed = option_set == nullptr ? nullptr : option_set->find("cases");
  if (listed == nullptr) listed = kernel.find("cases");
  if (listed != nullptr && listed->list().empty())
    listed->fail("list at least one case, or remove the key");
  const auto block_sizes = read_block_sizes(kernel);
  std::vector<Case> cases;
  std::set<std::string> names;
  for (const auto& table : listed == nullptr ? std::vector<Setting>(1) : listed->list()) {
    for (const auto& size : block_sizes) {
      cases.push_back(read_case(kernel, table, option_set, fixed, size, folder));
      if (size != block_sizes.front())
        require_blocks_to_differ(kernel, cases.back(), cases[cases.size() - 2]);
      if (!names.insert(cases.back().name).second)
        table.fail(fmt::format("the case {} is listed twice; remove one", cases.back().name));
    }
  }
  return cases;
}

}  // namespace ptxgate::inline suite
