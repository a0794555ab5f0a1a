#include "suite/capture_seal.hpp"

#include <fmt/format.h>

#include <set>

#include "support/hash.hpp"

namespace ptxgate::inline suite {
namespace {

constexpr unsigned kCaptureFormat = 1;
constexpr std::string_view kSealStart = "capture = { format = ";
constexpr std::string_view kCaptureFolder = "data/";
constexpr std::size_t kChecksumDigits = 32;

std::string case_table_start(std::string_view name) {
  return fmt::format("\n[[kernel.case]]\nname = \"{}\"\n", name);
}

[[noreturn]] void refuse_damaged(const fs::path& manifest, const std::string& problem) {
  throw InputError(fmt::format(
      "{}: this capture is damaged: {}; copy it again, or capture again. To edit a capture, remove "
      "the line that starts with 'capture' from this file",
      manifest.string(), problem));
}

void check_seal(const fs::path& path, std::string_view stored) {
  stored = without_byte_order_mark(stored);
  std::string_view number = stored.substr(kSealStart.size());
  number = number.substr(0, number.find_first_not_of("0123456789"));
  if (parse_integer<std::uint64_t>(number) > kCaptureFormat)
    throw InputError(fmt::format(
        "{}: this capture has format {}, and this ptxgate reads up to {}; upgrade ptxgate",
        path.string(), number, kCaptureFormat));
  // Git may have changed the ends of lines.
  const std::string text = replace_all(std::string(stored), "\r\n", "\n");
  if (text != sealed(text.substr(text.find('\n') + 1)))
    refuse_damaged(path, "it was changed or cut short, since its checksum does not match");
}

/// A capture names only its own files, and none that would be compiled or run on the host.
void check_captured_files(const Setting& setting, const fs::path& path,
                          std::set<std::string>& checked) {
  static const std::set<std::string> kFileKeys{"binary", "units",    "file",          "expect",
                                               "ranges", "pointers", "pointers_after"};
  static const std::set<std::string> kForbidden{"source", "reference", "suites", "app", "options"};
  if (kForbidden.contains(setting.key)) setting.fail("a capture cannot have this key");
  const bool may_name_file = kFileKeys.contains(setting.key);
  for (const auto& item : setting.items) {
    // The pairs of a list name memories.
    if (!may_name_file || item.kind != Setting::Kind::kList)
      check_captured_files(item, path, checked);
  }
  const std::string& name = setting.spelling;
  if (!may_name_file || setting.kind != Setting::Kind::kText || !checked.insert(name).second)
    return;
  if (!is_captured_file_name(name)) setting.fail("a capture can name only the files in its data/");
  const fs::path file = path.parent_path() / name;
  if (!fs::is_regular_file(file)) refuse_damaged(path, name + " is missing");
  if (captured_file_name(MappedFile(file).bytes(), file.extension().string()) != name)
    refuse_damaged(path, name + " was changed or cut short, since its checksum does not match");
}

}  // namespace

std::string sealed(const std::string& manifest) {
  return fmt::format("{}{}, checksum = \"{}\" }}\n{}", kSealStart, kCaptureFormat, digest(manifest),
                     manifest);
}

bool is_sealed(std::string_view manifest) {
  return without_byte_order_mark(manifest).starts_with(kSealStart);
}

std::string captured_file_name(std::string_view content, std::string_view extension) {
  return fmt::format("{}{}{}", kCaptureFolder, digest(content), extension);
}

bool is_captured_file_name(std::string_view name) {
  if (!take_prefix(name, kCaptureFolder) ||
      name.find_first_not_of("0123456789abcdef") != kChecksumDigits)
    return false;
  name.remove_prefix(kChecksumDigits);
  return name == ".npy" || name == ".fatbin" || name == ".cubin" || name == ".ptx";
}

std::string captured_case_heading(std::uint64_t launch, std::string_view gpus,
                                  std::string_view name) {
  return fmt::format("\n# Launch {} as {}{}", launch, gpus, case_table_start(name));
}

std::string gpus_of_captured_case(std::string_view manifest, std::string_view kernel,
                                  std::string_view name) {
  const std::string text = replace_all(std::string(manifest), "\r\n", "\n");
  const std::size_t table = text.find(fmt::format("[[kernel]]\nname = \"{}\"\n", kernel));
  const std::size_t end = text.find(case_table_start(name), table);
  if (end == std::string::npos) return {};
  const std::size_t start = text.rfind('\n', end - 1) + 1;
  const std::string line = text.substr(start, end - start);
  const std::size_t as = line.find(" as ");
  return line.starts_with("# Launch ") && as != std::string::npos ? printable(line.substr(as + 4))
                                                                  : "";
}

Setting read_manifest_file(const fs::path& path) {
  const MappedFile stored(path);
  if (is_sealed(stored.bytes())) check_seal(path, stored.bytes());
  Setting file = read_toml(path);
  if (is_sealed(stored.bytes())) {
    std::set<std::string> checked;
    check_captured_files(file, path, checked);
  } else if (file.find("capture") != nullptr) {
    refuse_damaged(path, "its first line must give its format and checksum");
  }
  return file;
}

}  // namespace ptxgate::inline suite
