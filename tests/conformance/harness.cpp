#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "conformance/forms.hpp"
#include "cpu/cpu_engine.hpp"

namespace ptxgate::test {
namespace {

using sim::Word;

constexpr std::size_t kRowBytes = kFormThreads * sizeof(sim::Word);
constexpr std::size_t kResultRows = 4;

constexpr const char* kModule = R"(.address_size 64
.const .align 4 .u32 table[3] = {7, 11, 0x80010002};
.global .align 4 .u32 numbers[] = {5, 6, 7};
.global .align 8 .u64 pointer = generic(numbers) + 4;
)";

/// A form gets the text of each function that it names.
constexpr std::array<std::pair<const char*, const char*>, 6> kFunctions{{
    {"in_registers", R"(
.func (.reg .b32 result) in_registers(.reg .b32 count, .reg .b32 value) {
  shl.b32 result, value, count; ret.uni;
}
)"},
    {"widened", R"(
.func (.param .b64 result) widened(.param .b32 depth) {
  .reg .b64 wide; ld.param.u32 wide, [depth]; st.param.b64 [result], wide; ret;
}
)"},
    {"recursive", R"(
.func (.param .b64 result) recursive(.param .b32 depth) {
  .local .align 4 .b32 kept; .reg .b32 own; .reg .b64 total, factor; .reg .pred done;
  ld.param.b32 own, [depth]; st.local.b32 [kept], own; mov.b64 total, 1;
  setp.eq.u32 done, own, 0; @done bra out;
  sub.u32 own, own, 1;
  { .param .b32 less; .param .b64 inner;
    st.param.b32 [less], own; call (inner), recursive, (less); ld.param.b64 total, [inner]; }
  ld.local.u32 factor, [kept]; mad.wide.u32 total, own, own, total; mul.lo.u64 total, total, factor;
out:
  st.param.b64 [result], total; ret;
}
)"},
    {"in_vectors", R"(
.func (.reg .v2 .b32 sums) in_vectors(.reg .v4 .b32 four, .reg .b32 one, .reg .v2 .b16 two) {
  .reg .b32 both; mov.b32 both, {two.y, two.x};
  mad.lo.u32 sums.x, four.x, four.y, one; mad.lo.u32 sums.y, four.z, both, four.w; ret;
}
)"},
    {"with_variables", R"(
.func (.reg .b32 result) with_variables(.reg .b32 offset) {
  .global .align 4 .u32 numbers[2] = {21, 22}; .const .align 4 .u32 table[2] = {300, 400};
  .reg .b64 wide, at; .reg .b32 more; cvt.u64.u32 wide, offset;
  mov.u64 at, numbers; add.u64 at, at, wide; ld.global.u32 result, [at];
  mov.u64 at, table; add.u64 at, at, wide; ld.const.u32 more, [at];
  add.u32 result, result, more; ret;
}
)"},
    {"other_name", R"(
.visible .func (.param .b32 result) other_name(.param .b32 value);
.visible .func (.param .b32 result) tripled(.param .b32 value) {
  .reg .b32 own; ld.param.b32 own, [value]; mul.lo.u32 own, own, 3; st.param.b32 [result], own; ret;
}
.alias other_name, tripled;
)"},
}};

// `input` and `output` end as the addresses of the thread's own word in the first row, and `index`
// as the number of its warp.
constexpr const char* kStart = R"(
.visible .entry form(.param .u64 inputs, .param .u64 outputs, .param .u32 number) {
.shared .align 2048 .b8 cells[2048];
.shared .align 8 .b8 barriers[3072];
.local .align 16 .b8 frame[16];
.reg .b32 lane, thread, block, index, scell, swarp, bar, members, A<8>, B<8>, C<8>;
.reg .b64 input, output, values, singles, results, gcell, lcell, word, next;
mov.u32 thread, %tid.z; mov.u32 index, %tid.y; mad.lo.u32 thread, thread, 4, index;
mov.u32 index, %tid.x; mad.lo.u32 thread, thread, 8, index;
mov.u32 block, %ctaid.z; mov.u32 index, %ctaid.y; mad.lo.u32 block, block, 2, index;
mov.u32 index, %ctaid.x; mad.lo.u32 block, block, 4, index;
mov.u32 scell, cells; mad.lo.u32 scell, thread, 16, scell; and.b32 swarp, scell, -512;
mov.u32 bar, barriers; mad.lo.u32 bar, thread, 8, bar; mov.u64 lcell, frame;
mad.lo.u32 thread, block, 128, thread; and.b32 lane, thread, 31; shr.u32 index, thread, 5;
ld.param.u64 values, [inputs]; mad.wide.u32 values, index, 3584, values;
add.u64 singles, values, 2560; mad.wide.u32 input, lane, 8, values;
ld.param.u64 output, [outputs]; mad.wide.u32 results, index, 1024, output;
mad.wide.u32 gcell, thread, 16, output; mad.wide.u32 output, thread, 8, output;
)";
static_assert(kInputRows * 256 == 3584 && kInputLetters.find('u') * 256 == 2560);

// Where a lane is inactive, its outputs must keep values that are made from `earlier`.
constexpr const char* kMasksStart = R"(
.reg .b32 guard_mask, branch_mask, own_bit; .reg .b64 earlier; .reg .pred active;
ld.param.u64 word, [inputs]; mad.wide.u32 word, index, 8, word;
ld.global.v2.u32 {guard_mask, branch_mask}, [word+229376]; shl.b32 own_bit, 1, lane;
cvt.u64.u32 earlier, thread; mad.lo.u64 earlier, earlier, 0x9E3779B97F4A7C16, 0x3A5B3C5D3E5F3A61;
)";
static_assert(kInputRows * kRowBytes == 229376);

/// The code around a form, for the names that it uses.
struct Surroundings {
  std::string once;    ///< Declares the registers, and loads the inputs.
  std::string before;  ///< This and `after` surround each pass.
  std::string after;
  std::string zeros;  ///< Sets the output registers for the pass in which all lanes are active.
  std::string marks;  ///< Sets them for the other passes.
  std::size_t rows = 0;

  void output(const std::string& word) {
    after += fmt::format("st.global.u64 [output+{}], {};\n", kRowBytes * rows++, word);
  }

  void fill_cell(const char* space, const char* cell) {
    before += "ld.global.u64 word, [input]; ld.global.u64 next, [input+256];\n";
    before += fmt::format("st.{}.v2.u64 [{}], {{word, next}};\n", space, cell);
  }

  void add_cell(const char* space, const char* cell) {
    fill_cell(space, cell);
    after += fmt::format("ld.{}.v2.u64 {{word, next}}, [{}];\n", space, cell);
    output("word");
    output("next");
  }

  void add_register(const std::string& name) {
    const std::string width = name.substr(1);
    const bool is_predicate = width == "1";
    once += fmt::format(".reg .{} {};\n", is_predicate ? "pred" : "b" + width, name);
    if (const auto row = kInputLetters.find(name[0]); row != std::string::npos) {
      const std::string source = fmt::format("[input+{}]", row * 256);
      once += is_predicate ? fmt::format(
                                 "ld.global.u32 index, {}; and.b32 index, index, 1; "
                                 "setp.ne.u32 {}, index, 0;\n",
                                 source, name)
                           : fmt::format("ld.global.b{} {}, {};\n", width, name, source);
    } else if (contains("pqrswxyz", name.substr(0, 1))) {
      zeros += fmt::format("mov.{} {}, 0;\n", is_predicate ? "pred" : "b" + width, name);
      // An odd number stays odd, so no mark is zero.
      marks += fmt::format("mul.lo.u64 earlier, earlier, {};\n", 0x10003 + (2 * rows));
      marks += is_predicate ? fmt::format("setp.lt.s64 {}, earlier, 0;\n", name)
                            : fmt::format("cvt.u{}.u64 {}, earlier;\n", width, name);
      after += is_predicate ? fmt::format("selp.u64 word, 1, 0, {};\n", name)
                            : fmt::format("cvt.u64.u{} word, {};\n", width, name);
      output("word");
    }
  }
};

template <class Value>
std::string_view bytes_in(const std::vector<Value>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

/// Opcodes lose their modifiers here, and operands their selectors.
std::set<std::string> names_in(const std::string& text) {
  std::set<std::string> names;
  for (const auto& word : split(text, " ,;[]{}()+-|!@")) {
    if (!word.starts_with('.')) names.insert(word.substr(0, word.find('.')));
  }
  return names;
}

Surroundings surroundings_for(const std::set<std::string>& names) {
  Surroundings code;
  if (names.contains("results")) code.rows = kResultRows;
  if (names.contains("gcell")) {
    code.fill_cell("global", "gcell");
    code.rows = 2;
  }
  if (names.contains("lcell")) code.add_cell("local", "lcell");
  if (names.contains("scell") || names.contains("swarp")) {
    code.after += "bar.sync 0;\n";
    code.add_cell("shared", "scell");
    code.before += "bar.sync 0;\n";
  }
  for (const auto& name : names) {
    if (name[0] >= 'a' && std::set<std::string>{"1", "16", "32", "64"}.contains(name.substr(1)))
      code.add_register(name);
  }
  return code;
}

bool needs_whole_warps(const std::string& text) {
  return !contains(text, "members") &&
         std::ranges::any_of(split(text, " ;"), [](const std::string& word) {
           return contains(word, ".sync") || word.starts_with("bar.") ||
                  word.starts_with("barrier.");
         });
}

std::string behind_branch(const std::string& text) {
  return "@!active bra inactive;\n" + text + "\ninactive:";
}

/// A form that has guards, labels or scopes of its own is put behind a branch instead.
std::string behind_guards(const std::string& text) {
  std::string guarded;
  for (const auto& written : split(text, ";")) {
    const std::string statement(trim(written));
    if (statement.starts_with('@') || statement.starts_with('{') ||
        statement.substr(0, statement.find(' ')).ends_with(':'))
      return behind_branch(text);
    guarded += (statement.starts_with('.') ? "" : "@active ") + statement + ";\n";
  }
  return guarded;
}

/// Moves the addresses of what a pass writes on to those of the next.
std::string next_pass(const std::set<std::string>& names, std::size_t rows) {
  std::string text = names.contains("bar") ? "add.u32 bar, bar, 1024;\n" : "";
  for (const std::string name : {"output", "gcell", "results"}) {
    if (name == "output" || names.contains(name))
      text += fmt::format("add.u64 {0}, {0}, {1};\n", name, rows * kRowBytes);
  }
  return text;
}

}  // namespace

Harness::Harness(const Form& form, Text which, std::optional<Target> on)
    : gpu(on.value_or(form.usual_gpu())), is_kernel_(form.is_kernel()) {
  const auto own_target = form.target_on(gpu);
  const bool stands_in = which == Text::kMeasured && !own_target;
  const Architecture target =
      stands_in ? Architecture{kH100.capability} : own_target.value_or(form.needs.front());
  ptx = fmt::format(".version {}\n.target {}\n",
                    form.setting("ptx", target.name() == "90" && !is_kernel_ ? "8.7" : "8.8"),
                    target.sm());
  const std::string& text = stands_in ? form.stand_in : form.text;
  if (is_kernel_) {
    surround_kernel(form, text);
  } else {
    surround_short(form, text, form.branches_on_gpu && which == Text::kMeasured);
  }
}

void Harness::surround_short(const Form& form, const std::string& text, bool avoids_guards) {
  const auto names = names_in(form.text + " " + form.stand_in);
  const Surroundings code = surroundings_for(names);
  const bool is_partial = !needs_whole_warps(form.text);
  ptx += kModule;
  for (const auto& [name, function] : kFunctions) ptx += names.contains(name) ? function : "";
  ptx += fmt::format("{}{}{}", kStart, is_partial ? kMasksStart : "", code.once);
  std::size_t rows = 0;
  const auto add_pass = [&](const char* mask, const std::string& setup, const std::string& body) {
    if (rows > 0) ptx += next_pass(names, code.rows);
    if (names.contains("members")) ptx += fmt::format("mov.b32 members, {};\n", mask);
    if (rows > 0)
      ptx += fmt::format("and.b32 index, {}, own_bit; setp.ne.u32 active, index, 0;\n", mask);
    ptx += fmt::format("{}{}{{\n{}\n}}\n{}", code.before, setup, body, code.after);
    rows += code.rows;
  };
  add_pass("-1", code.zeros, text);
  if (is_partial) {
    // Half of the blocks are enough, and keep the replay short.
    ptx += "and.b32 index, block, 1; setp.ne.u32 active, index, 0; @active ret;\n";
    add_pass("guard_mask", code.marks, avoids_guards ? behind_branch(text) : behind_guards(text));
    add_pass("branch_mask", code.marks, behind_branch(text));
  }
  ptx += "}\n";

  const std::string address(sizeof(sim::Word), '\0');
  contents.emplace_back(bytes_in(operands_of(form.operands))) += bytes_in(partial_masks());
  contents.emplace_back(rows * kRowBytes, kUntouched);
  launch.buffers = {
      {.name = "inputs", .count = contents[0].size(), .fill = Fill{}},
      {.name = "outputs", .role = Role::kInOut, .count = rows * kRowBytes, .fill = Fill{}}};
  launch.arguments = {{.bytes = address, .pointers = {{0, 0}}},
                      {.bytes = address, .pointers = {{0, 1}}},
                      {.bytes = "form"}};
  launch.launches = {{{.grid = {4, 2, 2},
                       .block = {8, 4, 4},
                       .cluster = Dimensions{2, 1, 2},
                       .dynamic_shared = 48},
                      {0, 1, 2}}};
}

std::string Harness::run(check::Engine& engine) const {
  const std::size_t start = check::guard_bytes(launch.buffers[0]);
  for (std::size_t buffer = 0; buffer < contents.size(); ++buffer)
    engine.write(buffer, start, contents[buffer]);
  engine.run();
  return std::string(engine.read(contents.size() - 1, start, contents.back().size()));
}

Interpretation Harness::interpret() const {
  // A form that would never end is stopped within seconds.
  constexpr sim::Word kMostInstructions = 2'000'000'000;
  Interpretation result;
  try {
    cpu::CpuEngine engine({ptx::parse_module(ptx)}, {"form"}, launch, {},
                          {.budget = {kMostInstructions}, .compiled = false, .gpu = {gpu}});
    result.answers = run(engine);
    result.is_modelled = engine.is_modelled();
    for (const auto& finding : engine.findings()) {
      if (is_kernel_) result.findings.emplace_back(finding.what());
    }
  } catch (const std::runtime_error& error) {
    result.findings.emplace_back(error.what());
  }
  return result;
}

}  // namespace ptxgate::test
