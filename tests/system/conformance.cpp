// The recording GPU never sees a form that has a stand-in, so ptxas must vouch for its syntax.

#include "conformance/forms.hpp"
#include "helpers/workspace.hpp"

using namespace ptxgate;
using namespace ptxgate::test;

BOOST_FIXTURE_TEST_SUITE(system_conformance, Workspace)

BOOST_AUTO_TEST_CASE(every_form_with_a_stand_in_assembles_for_sm_100) {
  for (const auto& form : read_forms()) {
    if (form.stand_in.empty()) continue;
    BOOST_TEST_CONTEXT(form.text) {
      tool("ptxas", {"-O0", "-arch=sm_100a", write("form.ptx", Harness(form).ptx)});
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
