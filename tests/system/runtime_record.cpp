// Holds our runtime against what an H100 printed for the program in fixtures/runtime/calls.

#include <dlfcn.h>

#include "helpers/call_parts.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

/// The names in a library's list that the table of calls has.
Strings modelled_calls(const std::string& library, int major) {
  const fs::path file = build_folder() / "lib/ptxgate/libptxgate_runtime.so";
  void* runtime = dlopen(file.c_str(), RTLD_LAZY);
  BOOST_TEST_REQUIRE(runtime != nullptr, dlerror());
  const auto find =
      reinterpret_cast<void* (*)(const char*, int)>(dlsym(runtime, "ptxgate_find_call"));
  Strings names;
  for (const auto& word : split(read_file("validator/runtime/loader/names/" + library), " =\n")) {
    const bool is_per_thread = word.ends_with("_ptsz") || word.ends_with("_ptds");
    if (word.starts_with("cu") && !is_per_thread && find(word.c_str(), major) != nullptr)
      names.push_back(word);
  }
  return names;
}

/// A call's older forms, which the headers of toolkit 13 do not declare, count with its newest.
bool is_called_in(const std::string& program, std::string_view name) {
  const std::string stem(name.substr(0, name.find("_v")));
  const std::string tail = name.ends_with("_v2_64") ? "_64" : "";
  return std::ranges::any_of(std::array{"", "_v2", "_v3", "_v4"}, [&](const char* version) {
    return contains(program, stem + version + tail + '\0');
  });
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(system_runtime_record, Workspace)

BOOST_AUTO_TEST_CASE(every_call_is_recorded_and_answers_as_on_an_h100) {
  const fs::path program = build_call_parts(*this);
  for (const std::string& family : call_families()) {
    BOOST_TEST(fs::exists(record_of(family)), family << " has no record");
    if (!fs::exists(record_of(family))) continue;
    const PosedEnd run = run_over_our_libraries({program, family}, "H100");
    const std::string departures =
        describe_departures(read_file(record_of(family)), run.end.output);
    BOOST_TEST(departures.empty(), family << " differs:\n"
                                          << departures
                                          << run.messages(pose::Entry::Kind::kNotJudged));
  }

  const std::string bytes = read_file(program);
  for (const auto& [library, major] :
       {std::pair("cudart.txt", 13), {"cuda.txt", 1}, {"cublas.txt", 13}}) {
    const Strings names = modelled_calls(library, major);
    BOOST_TEST(!names.empty());
    Strings missing;
    std::ranges::copy_if(names, std::back_inserter(missing), [&](const std::string& name) {
      // That one only ends the run.
      return !name.ends_with("GetExportTable") && !is_called_in(bytes, name);
    });
    BOOST_TEST(missing.empty(), "no part calls " << join(missing, ", "));
  }
}

BOOST_AUTO_TEST_CASE(a_departure_is_shown_with_its_case) {
  const std::string recorded = "== first\na = 1\n== second\nb = 2\n";
  BOOST_TEST(describe_departures(recorded, recorded) == "");
  BOOST_TEST(describe_departures(recorded, "== first\na = 1\n== second\nb = 3\n") ==
             "== second\n  recorded: b = 2\n  printed:  b = 3\n");
  CHECK_CONTAINS(describe_departures(recorded, "== first\n"), "printed:  (nothing)");
  CHECK_CONTAINS(describe_departures(recorded, recorded + "more\n"), "recorded: (nothing)");
}

BOOST_AUTO_TEST_SUITE_END()
