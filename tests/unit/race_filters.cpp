// The race checker's shortcuts, against a count of every pair of accesses.

#include <fmt/format.h>

#include <random>

#include "helpers/small_device.hpp"
#include "helpers/workspace.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

constexpr unsigned kThreadsOfTest = 64;

/// Threads `first` to `last` access `size` bytes at element `(t * stride + shift) % 256`.
struct RandomAccess {
  enum Kind : std::uint8_t { kLoad, kStore, kAtomic, kBarrier } kind;
  unsigned size;
  unsigned stride;
  unsigned shift;
  unsigned first;
  unsigned last;
};

std::vector<RandomAccess> random_accesses(std::mt19937& random) {
  const auto one_of = [&](std::initializer_list<unsigned> values) {
    return values.begin()[random() % values.size()];
  };
  const unsigned usual_size = one_of({1, 2, 4, 4, 8});
  const unsigned usual_stride = one_of({1, 1, 2, 3});
  std::vector<RandomAccess> accesses(2 + (random() % 5));
  for (auto& access : accesses) {
    const auto kind = static_cast<RandomAccess::Kind>(one_of({0, 0, 0, 1, 1, 2, 3}));
    const unsigned first = one_of({0, 0, 0, 5, 32});
    access = {kind,
              kind == RandomAccess::kAtomic ? 4 : one_of({usual_size, usual_size, usual_size, 4}),
              one_of({usual_stride, usual_stride, usual_stride, usual_stride, 0}),
              one_of({0, 0, 0, 0, 1, 200}),
              first,
              one_of({63, 63, 63, first, 40})};
  }
  return accesses;
}

bool has_race(const std::vector<RandomAccess>& accesses) {
  std::map<unsigned, std::vector<std::pair<unsigned, RandomAccess::Kind>>> by_byte;
  for (const auto& [kind, size, stride, shift, first, last] : accesses) {
    if (kind == RandomAccess::kBarrier) by_byte.clear();
    for (unsigned thread = first; kind != RandomAccess::kBarrier && thread <= last; ++thread) {
      for (unsigned byte = 0; byte < size; ++byte) {
        auto& earlier = by_byte[(((thread * stride) + shift) % 256 * size) + byte];
        for (const auto& [other, other_kind] : earlier) {
          if (other != thread && (kind != other_kind || kind == RandomAccess::kStore)) return true;
        }
        earlier.emplace_back(thread, kind);
      }
    }
  }
  return false;
}

/// No two threads store the same byte value, and every loaded value is used.
std::string body_of(const std::vector<RandomAccess>& accesses, const std::string& start) {
  std::string body = start +
                     "add.u32 r5, t, 100; mul.wide.u32 d5, r5, 0x01010101; mul.lo.u64 d5, d5, "
                     "0x100000001; mov.u64 d6, 0;";
  for (const auto& [kind, size, stride, shift, first, last] : accesses) {
    const std::array statements{
        fmt::format("@p0 ld.u{} d1, [d0]; @p0 xor.b64 d6, d6, d1;", 8 * size),
        fmt::format("@p0 st.u{} [d0], d5;", 8 * size),
        std::string("@p0 red.add.u32 [d0], 0x40404040;"), std::string("bar.sync 0;")};
    body += fmt::format(
        "\nsub.u32 r0, t, {}; setp.le.u32 p0, r0, {}; mad.lo.u32 r0, t, {}, {}; and.b32 r0, r0, "
        "255;"
        "mad.wide.u32 d0, r0, {}, d9; {}",
        first, last - first, stride, shift, size, statements.at(kind));
  }
  return body + "mad.wide.u32 d0, i, 8, y; st.u64 [d0], d6;";
}

bool finds_race(const std::string& body, const LaunchShape& shape) {
  SmallDevice device;
  device.run(device.compile(body, ".shared .align 8 .b8 tile[2048];"), shape,
             device.allocate({4096, "x", true}), device.iota(256, "y"));
  return contains(device.messages(), "race: ");
}

constexpr const char* kInShared =
    "mov.u64 d9, tile; cvta.shared.u64 d9, d9; mad.wide.u32 d0, t, 32, d9; st.v2.u64 [d0], {0, 0}; "
    "st.v2.u64 [d0+16], {0, 0}; bar.sync 0;";

}  // namespace

BOOST_AUTO_TEST_SUITE(unit_race_filters)

BOOST_AUTO_TEST_CASE(a_race_is_found_exactly_when_two_accesses_conflict) {
  const LaunchShape alone{{2, 1, 1}, {kThreadsOfTest, 1, 1}};
  // The filter for shared memory is closed in a cluster.
  const LaunchShape in_cluster{{2, 1, 1}, {kThreadsOfTest, 1, 1}, Dimensions{2, 1, 1}};
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the same cases each time
  int racy = 0;
  constexpr int kPrograms = 400;
  for (int program = 0; program < kPrograms; ++program) {
    const auto accesses = random_accesses(random);
    const bool expected = has_race(accesses);
    racy += expected ? 1 : 0;
    const std::string shared = body_of(accesses, kInShared);
    BOOST_TEST(finds_race(shared, alone) == expected, shared);
    BOOST_TEST(finds_race(shared, in_cluster) == expected, shared);
    const std::string global = body_of(accesses, "mad.wide.u32 d9, b, 2048, x;");
    BOOST_TEST(finds_race(global, alone) == expected, global);
  }
  BOOST_TEST((racy > kPrograms / 4 && racy < kPrograms * 3 / 4), racy);
}

BOOST_AUTO_TEST_CASE(an_access_is_remembered_through_any_number_of_others) {
  const auto with_last_reader = [](const std::string& start, unsigned reader) {
    // More accesses than are ever deferred, and than the history holds before it is compacted.
    return finds_race(
        start + fmt::format("setp.eq.u32 p0, t, {}; mov.u32 r2, 0; @p0 ld.u32 r2, [d9]; "
                            "setp.ge.u32 p1, t, 32; @p1 bra late;"
                            "mad.wide.u32 d0, t, 4, d9; mov.u32 r1, 0; again: ld.u32 r0, [d0+4]; "
                            "add.u32 r1, r1, 1;"
                            "add.u32 r2, r2, r0; setp.lt.u32 p2, r1, 70000; @p2 bra again;\n"
                            "late: setp.eq.u32 p0, t, 40; @p0 st.u32 [d9], 1; st.u32 [yi], r2;",
                            reader),
        {.block = {kThreadsOfTest, 1, 1}});
  };
  for (const char* start : {kInShared, "mov.u64 d9, x;"}) {
    BOOST_TEST(with_last_reader(start, 3));
    BOOST_TEST(!with_last_reader(start, 40));
  }
}

BOOST_AUTO_TEST_SUITE_END()
