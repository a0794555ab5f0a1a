#include "suite/manifest_buffer.hpp"

#include <fmt/format.h>

#include "suite/manifest_values.hpp"
#include "suite/npy.hpp"

namespace ptxgate::inline suite {
namespace {

constexpr std::uint64_t kMostElements = 1ULL << 40U;

void read_contents(const Setting& table, Buffer& buffer, const Variables& variables,
                   const fs::path& folder) {
  std::optional<std::uint64_t> count;
  if (const Setting* setting = table.find("count"))
    count = read_count(*setting, variables, 0, kMostElements);
  for (const auto& [key, destination] :
       {std::pair("file", &buffer.file), {"expect", &buffer.expect}}) {
    const Setting* setting = table.find(key);
    if (setting == nullptr) continue;
    const fs::path path = read_path(*setting, folder, variables);
    const std::uint64_t held = setting->locating([&] { return count_npy(path, buffer.type); });
    if (count && *count != held) {
      setting->fail(fmt::format("{} holds {}, but '{}' has {}; change one of them", path.string(),
                                counted(held, "element"), buffer.name, *count));
    }
    count = held;
    *destination = path;
  }
  if (!count) table.fail("the key 'count' is missing; give the buffer's number of elements");
  buffer.count = *count;
  if (const Setting* fill = table.find("fill")) {
    if (!buffer.file.empty()) fill->fail("give 'fill' or 'file', not both");
    const std::string& text = fill->text();
    buffer.fill = fill->locating(
        [&] { return parse_fill(interpolate(text, variables), buffer.type, variables); });
  }
  if (buffer.is_poisoned() && (buffer.role == Role::kIn || buffer.role == Role::kInOut)) {
    table.fail(fmt::format("'{}' is an input; give it a 'fill' or a 'file'", buffer.name));
  }
}

}  // namespace

Buffer read_buffer(const Setting& table, std::string name, ElementType type, const OwnKeys& own,
                   const Variables& variables, const fs::path& folder) {
  Buffer buffer{.name = std::move(name), .type = type, .role = read_choice<Role>(table.at("role"))};
  const std::string keys = "name type role count fill file " + own.of_any;
  table.allow_only(buffer.is_output() ? keys + " expect ulp rtol atol order varies " + own.of_output
                                      : keys);
  read_contents(table, buffer, variables, folder);
  buffer.tolerance = read_tolerance(table, variables).value_or(default_tolerance(buffer.type));
  if (const Setting* order = table.find("order")) {
    const std::string choice = lower_case(trim(order->text()));
    if (choice != "any" && choice != "exact") order->fail(R"(must be "any" or "exact")");
    buffer.any_order = choice == "any";
  }
  if (const Setting* varies = table.find("varies")) buffer.varies = read_choice<Variation>(*varies);
  return buffer;
}

}  // namespace ptxgate::inline suite
