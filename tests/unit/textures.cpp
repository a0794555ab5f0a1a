// What the checkers find in kernels that use textures and surfaces. The runtime's conformance
// record has the values that a GPU fetches.

#include "arch/texture.hpp"
#include "helpers/small_device.hpp"
#include "helpers/workspace.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

namespace {

struct TexturedDevice : SmallDevice {
  static constexpr const char* kIndexed = "tex.1d.v4.u32.s32 {r0, r1, r2, r3}, [x, {t}];";
  static constexpr const char* kKeep = "st.global.u32 [yi], r0;";

  sim::Word output = iota(64, "y");

  sim::Word add_object(const Texture& texture) {
    const sim::Word handle = allocate({sizeof texture, "object"});
    write(handle, {reinterpret_cast<const char*>(&texture), sizeof texture});
    return handle;
  }

  /// Words are linear memory, and other formats an array.
  static Texture row_of(sim::Word texels, sim::Word width, TexelFormat format = TexelFormat::kU32) {
    const bool is_linear = format == TexelFormat::kU32;
    return {.resource = is_linear ? Texture::Resource::kLinear : Texture::Resource::kArray,
            .shape = {width, 0, 0, format},
            .texels = {texels}};
  }

  sim::Word add_surface(sim::Word texels, sim::Word width) {
    Texture surface = row_of(texels, width);
    surface.resource = Texture::Resource::kArray;
    surface.object = Texture::Object::kSurface;
    return add_object(surface);
  }

  /// What two warps' run with this object in `x` throws, or else what it notes.
  std::string findings_of(const std::string& body, sim::Word object) {
    const std::string fault =
        fault_of([&] { run(compile(body), {{1, 1, 1}, {64, 1, 1}}, object, output); });
    check_output({output, 256}, 4);
    return fault + messages();
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(unit_textures, TexturedDevice)

BOOST_AUTO_TEST_CASE(lanes_can_name_different_objects) {
  const sim::Word texels = iota(128);
  const sim::Word other = add_object(row_of(texels + 400, 3));
  const std::string choose =
      "and.b32 r4, t, 1; setp.eq.u32 p0, r4, 1; @p0 mov.u64 x, " + std::to_string(other) + ";";
  BOOST_TEST(findings_of(choose + kIndexed + kKeep, add_object(row_of(texels, 64))) == "");
  BOOST_TEST(words_at(output, 6) == (std::vector<std::uint32_t>{0, 101, 2, 0, 4, 0}));
}

BOOST_AUTO_TEST_CASE(a_wrong_handle_is_a_finding) {
  const sim::Word texels = iota(64);
  const sim::Word destroyed = add_object(row_of(texels, 64));
  free(destroyed);
  Texture forged = row_of(texels, 64);
  forged.levels = 99;
  for (const sim::Word handle :
       {sim::Word{0}, texels, destroyed, add_surface(texels, 64), add_object(forged)})
    CHECK_CONTAINS(findings_of(kIndexed, handle), "uses a texture object that was never created");
  CHECK_CONTAINS(findings_of("suq.width.b32 r0, [x];", add_object(row_of(texels, 64))),
                 "uses a surface object that was never created");
}

BOOST_AUTO_TEST_CASE(texels_must_lie_in_live_memory) {
  const sim::Word texels = iota(60);
  const sim::Word texture = add_object(row_of(texels, 64));
  CHECK_CONTAINS(findings_of(kIndexed, texture), "at offset 240 of 'x', which has 240 bytes");
  free(texels);
  CHECK_CONTAINS(findings_of(kIndexed, texture), "which has been freed");
}

BOOST_AUTO_TEST_CASE(a_texture_does_not_see_its_launchs_writes) {
  const sim::Word texture = add_object(row_of(output, 64));
  BOOST_TEST(findings_of(std::string(kIndexed) + "add.u32 r0, r0, 1;" + kKeep, texture) == "");
  CHECK_CONTAINS(findings_of(std::string("st.global.u32 [yi], 7;") + kIndexed + kKeep, texture),
                 "through a texture");
}

BOOST_AUTO_TEST_CASE(an_unset_texel_matters_only_with_a_weight) {
  const sim::Word texels = allocate({8, "texels"});
  write(texels, std::string(4, '\0'));
  Texture pair = row_of(texels, 2, TexelFormat::kFloat);
  pair.sampling.filter = Sampling::Filter::kLinear;
  const auto fetch_at = [&](const std::string& x) {
    return findings_of("tex.1d.v4.f32.f32 {r0, r1, r2, r3}, [x, {" + x + "}];" + kKeep,
                       add_object(pair));
  };
  BOOST_TEST(fetch_at("0.5") == "");
  CHECK_CONTAINS(fetch_at("0.6"), "reads byte 4 of 'texels'");
}

BOOST_AUTO_TEST_CASE(an_unset_channel_reaches_only_its_own_result) {
  const sim::Word texels = allocate({4, "texels"});
  write(texels, std::string(3, '\1'));
  Texture colour = row_of(texels, 1, TexelFormat::kU8);
  colour.shape.channels = 4;
  const sim::Word texture = add_object(colour);
  const std::string gather = ".2d.v4.f32.f32 {r0, r1, r2, r3}, [x, {0.5, 0.5}];";
  BOOST_TEST(findings_of("tex" + gather + kKeep, texture) == "");
  BOOST_TEST(findings_of("tld4.b" + gather + kKeep, texture) == "");
  CHECK_CONTAINS(findings_of("tld4.a" + gather + kKeep, texture), "reads byte 3 of 'texels'");
}

BOOST_AUTO_TEST_CASE(a_fetch_must_suit_the_texture) {
  const sim::Word array = add_object(row_of(iota(64), 64, TexelFormat::kFloat));
  CHECK_CONTAINS(findings_of(std::string(kIndexed) + kKeep, array),
                 "tex.1d.v4.u32.s32 does not suit a texture of a 1D array");
  BOOST_TEST(words_at(output, 3) == std::vector<std::uint32_t>(3));
}

BOOST_AUTO_TEST_CASE(a_filter_that_is_not_modelled_is_not_judged) {
  Texture line = row_of(iota(64), 64, TexelFormat::kU16);
  line.sampling = {
      .filter = Sampling::Filter::kLinear, .flags = Sampling::kAsInteger, .anisotropy = 4};
  const std::string fetch = ".1d.v4.u32.f32 {r0, r1, r2, r3}, [x, {1.0}]";
  CHECK_CONTAINS(findings_of("tex" + fetch + ";", add_object(line)),
                 "skipped: the interpreter does not implement the filtering of texels that are "
                 "read as integers");
  CHECK_CONTAINS(findings_of("tex.grad" + fetch + ", {1.0}, {1.0};", add_object(line)),
                 "anisotropic");
}

BOOST_AUTO_TEST_CASE(an_unset_coordinate_is_a_finding) {
  CHECK_CONTAINS(findings_of("tex.1d.v4.u32.s32 {r0, r1, r2, r3}, [x, {r9}];",
                             add_object(row_of(iota(64), 64))),
                 "decides an address");
}

BOOST_AUTO_TEST_CASE(a_surface_traps_outside_and_on_misalignment) {
  const sim::Word surface = add_surface(iota(64), 63);
  const auto read_with = [&](const std::string& mode, const std::string& scale) {
    return findings_of("mul.lo.u32 r1, t, " + scale + "; suld.b.1d.b32." + mode + " r0, [x, {r1}];",
                       surface);
  };
  BOOST_TEST(read_with("zero", "4") == "");
  CHECK_CONTAINS(read_with("trap", "4"), "reads 4 bytes at (252, 0, 0) of a surface of 252 bytes");
  CHECK_CONTAINS(read_with("clamp", "1"), "misaligned");
}

BOOST_AUTO_TEST_CASE(clamped_stores_to_a_surface_can_race) {
  const sim::Word surface = add_surface(iota(64), 32);
  BOOST_TEST(findings_of("shl.b32 r1, t, 2; sust.b.1d.b32.zero [x, {r1}], t;", surface) == "");
  CHECK_CONTAINS(findings_of("shl.b32 r1, t, 2; sust.b.1d.b32.clamp [x, {r1}], t;", surface),
                 "byte 124 of 'x'");
}

BOOST_AUTO_TEST_CASE(other_forms_are_refused_by_name) {
  for (const auto& [statement, name] : std::map<std::string, std::string>{
           {"tex.2d.v4.f32.f32 {f0, f1, f2, f3}, [x, {f0, f1}], f2;", "a depth to compare"},
           {"tex.2d.v4.f32.f32 {f0, f1, f2, f3}, [x, y, {f0, f1}];", "a sampler of its own"},
           {"tex.1d.v4.f32.f32 {f0, f1, f2, f3}, [image, {f0}];", "references, such as image"},
           {"txq.channel_order.b32 r0, [x];", ".channel_order"},
           {"sust.p.1d.b32.trap [x, {r0}], r1;", "sust.p"},
           {"sured.b.add.1d.u32.trap [x, {r0}], r1;", "sured"},
           {"ld.u32 r0, [x, {r1}];", "this form of ld"}})
    CHECK_CONTAINS(fault_of([&, &text = statement] { compile(text); }), name);
}

BOOST_AUTO_TEST_SUITE_END()
