# shellcheck shell=bash disable=SC2154
# ptxgate_add_as_tests: the installed example, and what a copy keeps of its original test.

cp -r "$prefix/share/ptxgate/examples/program" project
mkdir project/elsewhere
cat >>project/CMakeLists.txt <<'END'
add_test(NAME "kept (1+1)" WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/elsewhere COMMAND sh -c
         [=[sleep 0.3; "$0" && test "$1,$WORD" = "a b,c" && test -e ready && echo all kept; exit 7]=]
         $<TARGET_FILE:reverse> "a b")
add_test(NAME prepare WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/elsewhere COMMAND touch ready)
add_test(NAME inverted COMMAND reverse)
add_test(NAME skipping COMMAND reverse)
add_test(NAME disabled COMMAND reverse)
ptxgate_add_as_tests(TESTS "kept (1+1)" inverted skipping disabled ${MORE} AS H100 "RTX 5090")
set_tests_properties("kept (1+1)" PROPERTIES ENVIRONMENT WORD=c PASS_REGULAR_EXPRESSION "[a]ll kept"
                     FIXTURES_REQUIRED ready TIMEOUT 0.1)
set_tests_properties(prepare PROPERTIES FIXTURES_SETUP ready)
set_tests_properties(inverted PROPERTIES WILL_FAIL ON)
set_tests_properties(skipping PROPERTIES SKIP_RETURN_CODE 1)
set_tests_properties(disabled PROPERTIES DISABLED ON)
END
configure() { cmake -S project -B build -G 'Unix Makefiles' -DCMAKE_PREFIX_PATH="$prefix" "$@"; }
run_tests() { ctest --test-dir build --output-on-failure --no-tests=error "$@"; }

succeeds configure
succeeds cmake --build build
succeeds run_tests -R '^(reverse|kept.*|skipping).as.H100|inverted.as.RTX_5090'
says 'out of 5'
does_not_say Skipped
fails run_tests -R '^(reverse|kept.*).as.RTX_5090|inverted.as.H100'
says '3 tests failed out of 4'
says '104 KiB'
succeeds xmllint --noout build/ptxgate-reports/reverse.as.RTX_5090.xml
succeeds grep -F 'reverse/as/RTX 5090' build/ptxgate-reports/reverse.as.RTX_5090.json
succeeds run_tests -R '^(skipping|disabled).as.RTX_5090'
says 'skipping.as.RTX_5090 (Skipped)'
says 'disabled.as.RTX_5090 (Disabled)'

fails configure -DMORE=absent
says "'absent' is not a test of this folder"
