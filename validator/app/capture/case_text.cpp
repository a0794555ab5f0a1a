#include "app/capture/case_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "suite/capture_seal.hpp"
#include "suite/manifest_texture.hpp"
#include "suite/npy.hpp"
#include "support/json.hpp"
#include "support/symbols.hpp"

namespace ptxgate::app {
namespace {

using pose::Snapshot;

/// Where results cancel, their errors are still those of the typical result.
double typical_magnitude(ElementType type, std::string_view elements) {
  constexpr std::size_t kLargestSample = 1U << 16U;
  const std::size_t count = elements.size() / size_of(type);
  std::vector<double> sizes;
  for (std::size_t index = 0; index < count; index += (count / kLargestSample) | 1U) {
    const auto size = static_cast<double>(std::abs(number_at(type, elements, index)));
    if (std::isfinite(size) && size > 0) sizes.push_back(size);
  }
  if (sizes.empty()) return 0;
  const auto middle = sizes.begin() + ((std::ssize(sizes) - 1) / 2);
  std::ranges::nth_element(sizes, middle);
  return *middle;
}

template <class Element>
std::string spell_values(const std::string& name, const char* type, std::string_view bytes) {
  std::vector<Element> values(bytes.size() / sizeof(Element));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return fmt::format(R"({{ name = "{}", type = "{}", value = {} }})", name, type,
                     values.size() == 1 ? fmt::format("{}", values[0]) : fmt::format("{}", values));
}

/// PTX does not say what an argument's bytes mean, so they are written as integers.
std::string spell_bytes(const std::string& name, std::string_view bytes) {
  return bytes.size() % 4 == 0 ? spell_values<std::int32_t>(name, "i32", bytes)
                               : spell_values<std::uint8_t>(name, "u8", bytes);
}

class CaseWriter {
 public:
  CaseWriter(const Snapshot& launch, const fs::path& run, const CaptureFiles& files)
      : launch_(launch), run_(run), files_(files) {
    for (std::size_t index = 0; index < launch.memories.size(); ++index) {
      const std::string variable =
          replace_all(source_name(launch.memories[index].symbol), "::", "_");
      const bool is_plain =
          !variable.empty() && std::ranges::all_of(variable, [](unsigned char letter) {
            return std::isalnum(letter) != 0 || letter == '_';
          });
      names_.push_back(is_plain ? fmt::format("variable{}_{}", index, variable)
                                : fmt::format("memory{}", index));
    }
    for (std::size_t index = 0; index < launch.textures.size(); ++index)
      names_.push_back(fmt::format("texture{}", index));
    for (std::size_t index = launch.arguments.size(); index-- > 0;) {
      const auto& [bytes, pointers] = launch.arguments[index];
      if (bytes.size() == 8 && !pointers.empty())
        names_[pointers[0][1]] = fmt::format("at_arg{}", index);
    }
  }

  CaseText write(std::uint64_t stack_bytes) {
    const LaunchShape& shape = launch_.shape;
    std::string& text = case_.text;
    text = fmt::format("grid = {}\nblock = {}\n", shape.grid, shape.block);
    if (shape.cluster) text += fmt::format("cluster = {}\n", *shape.cluster);
    if (shape.dynamic_shared > 0) text += fmt::format("shared = {}\n", shape.dynamic_shared);
    if (shape.cooperative) text += "cooperative = true\n";
    if (stack_bytes > kDefaultStackBytes)
      text += fmt::format("stack = {}\n", std::min<std::uint64_t>(stack_bytes, kLargestFrame));
    text += "args = [\n";
    for (std::size_t index = 0; index < launch_.arguments.size(); ++index)
      text += "  " + spell_argument(fmt::format("arg{}", index), launch_.arguments[index]) + ",\n";
    text += "]\n";
    if (!launch_.textures.empty()) add_textures();
    for (std::size_t index = 0; index < launch_.memories.size(); ++index)
      add_memory(names_[index], launch_.memories[index]);
    return std::move(case_);
  }

 private:
  std::string array_file(ElementType type, std::string_view elements) {
    const fs::path draft = files_.folder() / "draft";
    write_npy(draft, type, elements);
    return toml_quoted(files_.add(MappedFile(draft).bytes(), ".npy", case_.files));
  }

  std::string table_file(const Snapshot::Blob& blob) {
    return blob.empty() ? "[]" : array_file(ElementType::kU64, pose::read_staged_blob(run_, blob));
  }

  std::string spell_argument(const std::string& name, const Snapshot::Argument& argument) const {
    const std::string_view bytes = argument.bytes;
    if (argument.pointers.empty()) return spell_bytes(name, bytes);
    Strings fields;
    std::size_t done = 0;
    const auto add_bytes = [&](std::size_t end) {
      if (done < end)
        fields.push_back(spell_bytes(fmt::format("at{}", done), bytes.substr(done, end - done)));
    };
    for (const auto [offset, number] : argument.pointers) {
      add_bytes(offset);
      const auto distance = element_at<std::int64_t>(bytes, offset / 8);
      fields.push_back(fmt::format(R"({{ name = "{}", type = "pointer", to = "{}"{} }})",
                                   bytes.size() == 8 ? name : fmt::format("at{}", offset),
                                   names_[number],
                                   distance == 0 ? "" : fmt::format(", offset = {}", distance)));
      done = offset + 8;
    }
    add_bytes(bytes.size());
    if (bytes.size() == 8) return fields.front();
    return fmt::format("{{ name = \"{}\", type = \"struct\", fields = [\n    {},\n  ] }}", name,
                       join(fields, ",\n    "));
  }

  void add_textures() {
    case_.text += "textures = [\n";
    std::size_t number = launch_.memories.size();
    for (const auto& [settings, memories] : launch_.textures) {
      Strings levels;
      for (const std::size_t memory : memories) levels.push_back(names_[memory]);
      case_.text +=
          fmt::format("  {{ name = \"{}\", texels = {}, offset = {}, {} }},\n", names_[number++],
                      levels, settings.texels[0], spell_texture(settings));
    }
    case_.text += "]\n";
  }

  std::string spell_comparison(const pose::OutputRule& rule, ElementType type,
                               std::string_view expected) {
    std::string text = ", expect = " + array_file(type, expected);
    if (rule.rtol > 0)
      text += fmt::format(", ulp = 1, rtol = {:.0e}, atol = {:.1e}", rule.rtol,
                          rule.rtol * typical_magnitude(type, expected));
    if (rule.any_order) {
      text += R"(, order = "any")";
      case_.remarks.emplace("an output whose places come from atomics is compared in any order");
    }
    if (rule.varies.empty()) return text;
    case_.remarks.insert(rule.varies == "rounding"
                             ? "rounding may change an output's values outright, so a few "
                               "differences leave a cell unjudged"
                             : "an output may depend on the order of the threads, so a difference "
                               "leaves a cell unjudged");
    return text + ", varies = " + toml_quoted(rule.varies);
  }

  std::string spell_part(const std::string& name, const Snapshot::Part& part) {
    const pose::OutputRule& rule = part.rule;
    const ElementType type = from_name<ElementType>(rule.type).value_or(ElementType::kU8);
    const std::string ranges = pose::read_staged_blob(run_, part.ranges);
    std::string text = fmt::format(R"(name = "{}", type = "{}", role = "{}", count = {}, )", name,
                                   rule.type, rule.role, part.bytes / size_of(type));
    text += ranges.size() == sizeof(Snapshot::Pair)
                ? fmt::format("offset = {}", element_at<std::uint64_t>(ranges, 0))
                : "ranges = " + table_file(part.ranges);
    if (!part.before.empty()) {
      const std::string before = pose::read_staged_blob(run_, part.before);
      text += before.find_first_not_of('\0') == std::string::npos
                  ? R"(, fill = "zeros")"
                  : ", file = " + array_file(type, before);
    }
    if (!part.after.empty())
      text += spell_comparison(rule, type, pose::read_staged_blob(run_, part.after));
    if (rule.is_from_machine)
      case_.remarks.emplace("what it computes from a clock or an SM's number is not compared");
    return "  { " + text + " },\n";
  }

  void add_memory(const std::string& name, const Snapshot::Memory& memory) {
    std::string text =
        fmt::format("\n[[kernel.case.memory]]\nname = \"{}\"\nbytes = {}\n", name, memory.bytes);
    if (!memory.symbol.empty()) text += "symbol = " + toml_quoted(memory.symbol) + "\n";
    if (!memory.pointers.empty()) text += "pointers = " + table_file(memory.pointers) + "\n";
    if (memory.pointers_after != memory.pointers)
      text += "pointers_after = " + table_file(memory.pointers_after) + "\n";
    std::map<std::string, int> uses;
    text += "parts = [\n";
    for (const auto& part : memory.parts) {
      const int use = ++uses[part.rule.role];
      text += spell_part(part.rule.role + (use == 1 ? "" : std::to_string(use)), part);
    }
    case_.text += text + "]\n";
  }

  const Snapshot& launch_;
  const fs::path& run_;
  const CaptureFiles& files_;
  Strings names_;  ///< Of the memories, and then of the textures.
  CaseText case_;
};

}  // namespace

std::string CaptureFiles::add(std::string_view bytes, std::string_view extension,
                              Sizes& used) const {
  std::string name = captured_file_name(bytes, extension);
  if (!fs::exists(folder_ / name)) write_file(folder_ / name, bytes);
  used[name] = bytes.size();
  return name;
}

CaseText write_case(const pose::Snapshot& launch, std::uint64_t stack_bytes, const fs::path& run,
                    const CaptureFiles& files) {
  return CaseWriter(launch, run, files).write(stack_bytes);
}

std::string toml_quoted(std::string_view text) {
  return Json(printable(text)).dump();
}

}  // namespace ptxgate::app
