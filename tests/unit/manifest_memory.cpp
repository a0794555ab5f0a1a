#include "helpers/workspace.hpp"
#include "suite/manifest.hpp"
#include "suite/manifest_texture.hpp"
#include "suite/npy.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

struct MemoryManifest : Workspace {
  Suite read(const std::string& keys) const {
    return read_suites({doubling_suite("healthy", keys)});
  }
  std::string error(const std::string& keys) const {
    return input_error_of([&] { read(keys); });
  }
  std::string error_of_memory(const std::string& keys) const {
    return error("memory = [{ name = 'm', bytes = 64, " + keys + " }]");
  }
  std::string error_of_part(const std::string& keys) const {
    return error_of_memory("parts = [{ name = 'a', type = 'u32', role = 'out', count = 4, " + keys +
                           " }]");
  }
  static std::string texture(const std::string& keys) {
    return "memory = [{ name = 'm', bytes = 4096 }]\ntextures = [{ name = 't', texels = 'm', " +
           keys + " }]";
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(unit_manifest_memory, MemoryManifest)

BOOST_AUTO_TEST_CASE(parts_and_pointers_stay_inside_their_memory) {
  BOOST_TEST(error_of_part("offset = 48") == "");
  CHECK_CONTAINS(error_of_part("offset = 49"), "reaches past the end of 'm'");
  CHECK_CONTAINS(error_of_part("ranges = [[0, 8], [32, 4]]"), "must add up");
  CHECK_CONTAINS(error_of_part("ranges = [[0, 8], [7, 8]]"), "byte 7 is given twice");
  CHECK_CONTAINS(error_of_part("ranges = [0, 16]"), "a list of pairs");
  write_npy(folder / "wraps.npy", ElementType::kU64, bytes_of<std::uint64_t>({UINT64_MAX - 7, 16}));
  CHECK_CONTAINS(error_of_part("ranges = 'wraps.npy'"), "reaches past the end");
  CHECK_CONTAINS(error_of_memory("pointers = 'wraps.npy'"), "lies outside 'm'");
  CHECK_CONTAINS(error_of_memory("pointers = [[57, 'm']]"), "lies outside 'm'");
  CHECK_CONTAINS(error_of_memory("pointers = [[56, 'n']]"), "'n' is no memory");
  write_npy(folder / "stray.npy", ElementType::kU64, bytes_of<std::uint64_t>({0, 1}));
  CHECK_CONTAINS(error_of_memory("pointers_after = 'stray.npy'"),
                 "no memory or texture with the number 1");
  CHECK_CONTAINS(error("memory = [{ name = 'x', bytes = 4 }]"), "have this name");
}

BOOST_AUTO_TEST_CASE(a_texture_reads_back_as_it_is_spelt) {
  const auto settings = [&](const std::string& keys) {
    return read(texture(keys)).at(0).cases.at(0).textures.at(0).settings;
  };
  const Texture first = settings(
      "type = 'u8', resource = 'mipmap', width = 4, height = 4, depth = 6, channels = 2, edges = "
      "['wrap', 'border'], "
      "flags = ['cubemap', 'normalized-values', 'srgb'], filter = 'linear', border = [0.1], "
      "max_level = 2.5");
  BOOST_TEST(first.sampling.flags == Sampling::kSrgb);
  BOOST_TEST((first.sampling.edges[2] == Sampling::Edge::kBorder));
  BOOST_TEST(bytes_of<Texture>({settings(spell_texture(first))}) == bytes_of<Texture>({first}));
}

BOOST_AUTO_TEST_CASE(an_impossible_texture_is_refused) {
  CHECK_CONTAINS(error(texture("type = 'f32', width = 1024, offset = 4")), "needs 4100 bytes");
  CHECK_CONTAINS(error(texture("type = 'f64', width = 1")), "cannot be of type f64");
  CHECK_CONTAINS(error(texture("type = 'u8', width = 1, channels = 3")), "1, 2 or 4");
  CHECK_CONTAINS(error(texture("type = 'u8', width = 1, height = 2, resource = 'linear'")),
                 "only a width");
  CHECK_CONTAINS(error(texture("type = 'u8', width = 1, resource = 'linear', flags = 'surface'")),
                 "must be an array");
}

BOOST_AUTO_TEST_CASE(a_written_case_replaces_keys_of_its_kernel) {
  const Suite suite =
      read("case = [{ name = 'a' }, { name = 'b', block = 7, levels = 90, not_on = 'A100' }]");
  const auto& cases = suite.at(0).cases;
  BOOST_TEST(cases.at(0).launches.at(0).shape.block[0] == 128);
  BOOST_TEST(cases.at(1).launches.at(0).shape.block[0] == 7);
  BOOST_TEST((cases[1].levels == std::vector{90} && cases[1].not_on == std::vector{80}));
  CHECK_CONTAINS(error("case = [{ name = 'a' }, { name = 'a' }]"), "listed twice");
  CHECK_CONTAINS(error("case = [{ name = 'a' }]\ncases = [{}]"), "cannot have this key");
}

BOOST_AUTO_TEST_SUITE_END()
