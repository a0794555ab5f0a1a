#include "suite/manifest.hpp"

#include <fmt/format.h>

#include <set>

#include "image/ptx_skimmer.hpp"
#include "suite/capture_seal.hpp"
#include "suite/manifest_build.hpp"
#include "suite/manifest_cases.hpp"
#include "suite/manifest_family.hpp"
#include "suite/manifest_values.hpp"

namespace ptxgate::inline suite {
namespace {

constexpr const char* kManifestName = "ptxgate.toml";

/// `ptxgate init` writes TODO in the values that the user must fill in.
void refuse_unfilled(const Setting& setting) {
  if (setting.spelling.starts_with("TODO"))
    setting.fail("still to be filled in: " + setting.spelling);
  for (const auto& item : setting.items) refuse_unfilled(item);
}

fs::path read_file_path(const Setting& setting, const fs::path& folder) {
  fs::path path = read_path(setting, folder);
  if (!fs::is_regular_file(path)) setting.fail(path.string() + " is not a file");
  // The path is written into an #include line, which cannot escape a quote.
  if (contains(path.string(), "\"")) setting.fail("a path cannot hold a double quote; rename it");
  return path;
}

void read_source(const Setting& table, Kernel& kernel) {
  if (const Setting* binary = table.find("binary")) {
    if (table.find("source") != nullptr) binary->fail("give 'source' or 'binary', not both");
    kernel.source_kind = SourceKind::kBinary;
    kernel.source = read_file_path(*binary, kernel.folder);
    if (const Setting* units = table.find("units")) {
      for (const auto& unit : units->list())
        kernel.units.push_back(read_file_path(unit, kernel.folder));
    }
    return;
  }
  if (const Setting* units = table.find("units")) units->fail("only a 'binary' can have units");
  const Setting& source = table.at("source");
  kernel.source = read_file_path(source, kernel.folder);
  if (lower_case(kernel.source.extension().string()) == ".ptx")
    kernel.source_kind = SourceKind::kPtx;
}

KnownDefect read_known_defect(const Setting& table) {
  table.allow_only("summary fixed_in");
  KnownDefect defect{.summary = read_line(table.at("summary"))};
  if (const Setting* fixed = table.find("fixed_in")) {
    fixed->allow_only("ptxas nvrtc driver-jit");
    for (const auto& version : fixed->members()) {
      defect.fixed_in[from_name<Culprit>(version.key).value_or(Culprit::kUnknown)] =
          version.scalar();
    }
  }
  return defect;
}

/// Reads the parts of a kernel that are the same under all its option sets.
Kernel read_kernel(const Setting& table, const BuildSettings& build, const fs::path& folder) {
  table.allow_only(fmt::format(
      "name source binary reference reference_entry cases defaults args launch {} {} "
      "option_sets known_defect block_sizes budget stack like sweep units case memory textures",
      kLaunchKeys, kBuildKeys));
  Kernel kernel{.name = read_line(table.at("name")),
                .place = table.place,
                .folder = folder,
                .reference_entry = "reference",
                .build = with_build_keys(build, table, folder)};
  if (contains(kernel.name, "/"))
    table.at("name").fail("cannot contain '/', which separates the parts of a cell's name");
  read_source(table, kernel);
  for (const Setting* launch : launch_tables(table)) {
    const Setting* entry = launch->find("entry");
    kernel.entries.push_back(entry == nullptr ? kernel.name : read_line(*entry));
  }
  if (const Setting* reference = table.find("reference"))
    kernel.reference = read_file_path(*reference, folder);
  if (const Setting* entry = table.find("reference_entry"))
    kernel.reference_entry = read_line(*entry);
  if (const Setting* defect = table.find("known_defect"))
    kernel.known_defect = read_known_defect(*defect);
  return kernel;
}

class SuiteReader {
 public:
  void read(fs::path path, const std::string& suite_name) {
    if (fs::is_directory(path)) path /= kManifestName;
    const Setting file = read_manifest_file(path);
    const fs::path folder = fs::canonical(fs::absolute(path).parent_path());
    // A suite is read only once, which also ends a cycle of `suites`. Links to one file from two
    // folders are two suites, because the file's paths start from the folder.
    if (!manifests_.emplace(fs::canonical(path), folder).second) return;
    file.allow_only("build kernel suites app capture warnings");
    refuse_unfilled(file);
    const Setting* kernels = file.find("kernel");
    const Setting* suites = file.find("suites");
    const auto is_empty = [](const Setting* list) {
      return list == nullptr || list->list().empty();
    };
    if (is_empty(kernels) && is_empty(suites))
      file.fail(
          "there is no kernel; add a [[kernel]] table, or run [[app]] tables with ptxgate app");

    const Setting* build_table = file.find("build");
    BuildSettings build;
    if (build_table != nullptr) {
      build_table->allow_only(std::string(kBuildKeys) + " option_sets");
      build = with_build_keys(build, *build_table, folder);
    }
    const FileContext context{suite_name, folder, build,
                              build_table == nullptr ? nullptr : build_table->find("option_sets")};
    const std::size_t first = suite_.size();
    KernelTables tables;
    for (auto& table : kernels == nullptr ? std::vector<Setting>() : kernels->list())
      add_family(tables.complete(std::move(table)), context);
    for (const auto& item : suites == nullptr ? std::vector<Setting>() : suites->list())
      read(read_path(item, folder), suite_name);
    if (const Setting* warnings = file.find("warnings")) {
      for (const auto& item : warnings->list()) {
        const std::string warning = read_line(item);
        if (first < suite_.size()) suite_[first].warnings.push_back(warning);
      }
    }
  }

  Suite take() { return std::move(suite_); }

 private:
  /// What a file gives to each of its kernels.
  struct FileContext {
    const std::string& suite_name;
    const fs::path& folder;
    const BuildSettings& build;
    const Setting* option_sets;
  };

  void add_family(Setting table, const FileContext& file) {
    const Strings warnings = unused_variables(table);
    const std::vector<Variables> combinations = sweep_combinations(table);
    std::erase_if(table.items, [](const Setting& member) { return member.key == "sweep"; });
    for (const auto& swept : combinations) {
      const std::string suffix = swept.empty() ? "" : "@" + spell_variables(swept);
      try {
        const KernelInstance instance = instantiate(table, swept);
        Kernel kernel = read_kernel(instance.table, file.build, file.folder);
        kernel.name += suffix;
        kernel.suite = file.suite_name;
        kernel.warnings = warnings;
        if (kernel.source_kind == SourceKind::kPtx && ptx_files_.insert(kernel.source).second)
          table.at("source").locating([&] { return image::read_ptx(read_file(kernel.source)); });
        const Setting* sets = instance.table.find("option_sets");
        add_with_option_sets(kernel, instance, sets == nullptr ? file.option_sets : sets);
      } catch (const InputError& error) {
        // The line in the message may belong to many kernels.
        if (swept.empty() && table.find("like") == nullptr) throw;
        throw InputError(
            fmt::format("{} (in kernel {}{})", error.what(), table.at("name").spelling, suffix));
      }
    }
  }

  void add_with_option_sets(const Kernel& kernel, const KernelInstance& instance,
                            const Setting* sets) {
    if (sets == nullptr || sets->members().empty()) return add(kernel, instance, nullptr);
    for (const auto& set : sets->members()) {
      set.allow_only(std::string(kBuildKeys) + " cases ulp rtol atol tolerance");
      require_identifier(set, replace_all(set.key, "-", "_"));
      Kernel variant = kernel;
      variant.option_set = set.key;
      variant.build = with_build_keys(kernel.build, set, kernel.folder);
      add(std::move(variant), instance, &set);
    }
  }

  void add(Kernel kernel, const KernelInstance& instance, const Setting* set) {
    const Setting& table = instance.table;
    const std::string label = kernel.label();
    if (const auto [other, added] = places_.try_emplace(label, kernel.place); !added) {
      table.fail(
          fmt::format("the name '{}' is already used at {}; rename one", label, other->second));
    }
    kernel.cases = read_cases(table, set, instance.fixed, kernel.folder);
    suite_.push_back(std::move(kernel));
  }

  Suite suite_;
  std::set<std::pair<fs::path, fs::path>> manifests_;  ///< Each real file, and its folder.
  std::set<fs::path> ptx_files_;                       ///< Those that are known to be readable.
  std::map<std::string, std::string> places_;
};

}  // namespace

Suite read_suites(const Strings& suites) {
  SuiteReader reader;
  for (const auto& suite : suites) reader.read(suite, suite);
  if (suites.empty()) {
    const fs::path built_in =
        own_executable().parent_path().parent_path() / "share/ptxgate/kernels";
    if (!fs::exists(built_in)) {
      throw EnvironmentError("the built-in suite is not at " + built_in.string() +
                             "; install ptxgate again");
    }
    reader.read(built_in, "");
  }
  return reader.take();
}

}  // namespace ptxgate::inline suite
