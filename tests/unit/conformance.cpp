// Holds the interpreter against a real GPU's recorded answers.

#include "conformance/record.hpp"
#include "helpers/small_device.hpp"
#include "helpers/workspace.hpp"
#include "sim/decode/decoder.hpp"
#include "sim/exec/special_registers.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

constexpr const char* kTexelsProgram = "fixtures/runtime/calls/texels.cu";

BOOST_AUTO_TEST_SUITE(unit_conformance)

BOOST_AUTO_TEST_CASE(every_form_gives_the_recorded_answers) {
  std::map<std::string, std::string> record;
  for (const auto& line : split(read_file(kRecordFile), "\n")) {
    if (!line.starts_with('#'))
      record[line.substr(0, line.find(' '))] = line.substr(line.find(' ') + 1);
  }
  for (const auto& form : read_forms()) {
    const Harness harness(form);
    BOOST_TEST_REQUIRE(record.contains(record_key(form)),
                       form.text << " has not been recorded on a GPU");
    const Strings answers = for_each_vector_width([&] { return harness.interpret(); });
    BOOST_TEST(agrees_with_record(form, answers.front(), record[record_key(form)]), form.text);
    // Approximate results have room in the record, but none between widths.
    BOOST_TEST(std::set(answers.begin(), answers.end()).size() == 1U,
               form.text << " depends on the vectors");
  }
}

BOOST_AUTO_TEST_CASE(the_forms_use_every_vector_form_under_each_of_its_names) {
  std::set<std::pair<sim::VectorForm, std::string>> used;
  for (const auto& form : read_forms()) {
    sim::Memory memory;
    const sim::LoadedModule module({ptx::parse_module(Harness(form).ptx)}, false, memory, 0);
    const sim::Program program = sim::decode_kernel(module, "form");
    for (const auto* code : {&program.code, &program.prologue}) {
      for (const auto& op : *code) used.insert({{op.step.form, op.opcode}, {op.step.form, ""}});
    }
  }
  for (const auto table : {sim::integer_forms(), sim::float_forms()}) {
    for (const auto& [spellings, widths, form] : table) {
      for (const auto& spelling : split(spellings, " ")) {
        const std::string opcode = contains(spelling, ".") ? replace_all(spelling, "#", "") : "";
        BOOST_TEST(used.contains({form, opcode}), spelling << " " << widths << " is in no form");
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(inactive_lanes_keep_values_that_are_not_zero) {
  const std::string answers = Harness({"mov.b16 x16, 0;", sim::kU32}).interpret();
  BOOST_TEST_REQUIRE(answers.size() == 3 * kFormThreads * sizeof(sim::Word));
  for (std::size_t pass = 0; pass < 2; ++pass) {
    std::set<int> counts;
    for (std::size_t warp = 0; warp < kFormThreads / sim::kLanes; ++warp) {
      if (warp / 4 % 2 == 1) continue;
      sim::Mask written = 0;
      for (const unsigned lane : sim::Lanes{sim::kAllLanes}) {
        const std::size_t index = ((pass + 1) * kFormThreads) + (warp * sim::kLanes) + lane;
        if (answers[index * sizeof(sim::Word)] == 0) written |= sim::lane_bit(lane);
      }
      BOOST_TEST(written == partial_masks().at((2 * warp) + pass));
      counts.insert(std::popcount(written));
    }
    BOOST_TEST((counts.contains(0) && counts.contains(1) && counts.contains(31)));
  }
}

BOOST_AUTO_TEST_CASE(a_wrong_answer_does_not_agree) {
  for (const Form& form :
       {Form{"add.f32 x32, a32, b32;", {32, 1, false, sim::kF32}},
        Form{"rcp.approx.f32 x32, a32;", {32, 1, false, sim::kF32}, std::pair(0x1p-22, 0.0)}}) {
    const std::string answers = Harness(form).interpret();
    std::string wrong = answers;
    wrong[15 * sizeof(sim::Word)] ^= 16;
    BOOST_TEST(agrees_with_record(form, answers, record_entry(form, answers)));
    BOOST_TEST(!agrees_with_record(form, wrong, record_entry(form, answers)));
    CHECK_CONTAINS(describe_disagreement(form, wrong, answers), "thread 15");
  }
}

BOOST_AUTO_TEST_CASE(the_forms_have_every_instruction_modifier_and_special_register) {
  std::set<std::string> spellings;
  std::string all;
  for (const auto& form : read_forms()) {
    all += form.text;
    for (const auto& [name, function] : ptx::parse_module(Harness(form).ptx).functions) {
      for (const auto& statement : function.body) spellings.insert(statement.opcode);
    }
  }
  // It gives no answer. gpu/interpreter.cpp runs it on both.
  spellings.insert("trap");
  // These need objects that only a program can make, so they are in the runtime's record.
  for (const auto& word : split(read_file(kTexelsProgram), "\"; ")) {
    for (const char* name : {"tex.", "tld4.", "txq.", "suld.", "sust.", "suq."}) {
      if (word.starts_with(name)) spellings.insert(word);
    }
  }
  std::map<const sim::Opcode*, std::set<std::string>> used;
  for (const auto& spelling : spellings) {
    for (const auto& modifier : split(spelling, "."))
      used[&sim::find_opcode(spelling)].insert(modifier);
  }
  for (const auto& opcode : sim::instruction_set()) {
    BOOST_TEST(used.contains(&opcode), opcode.name << " is in no form");
    for (const auto& modifier : split(opcode.modifiers, " "))
      BOOST_TEST(used[&opcode].contains(modifier),
                 opcode.name << " ." << modifier << " is in no form");
  }
  for (const auto& [name, read] : sim::special_registers()) {
    // These hold addresses. The kernels that use cooperative groups show that they work.
    if (!name.starts_with("%envreg") && !name.starts_with("%reserved_smem"))
      BOOST_TEST(contains(all, name + ";"), name << " is in no form");
  }
}

BOOST_AUTO_TEST_SUITE_END()
