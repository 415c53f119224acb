gtest:
  command: sh compile a && ./a_test
  own: {command: sh compile a && ./a_test --gtest_output=xml:out.xml, report: out.xml}
  passes: ""
  fails: FAIL() << "no till";
  files:
    compile: for name; do g++ ${name}_test.cc -o ${name}_test -lgtest_main -lgtest -pthread || exit; done
    a_test.cc: |
      #include <gtest/gtest.h>
      TEST(Till, Flaky) { BODY }
      TEST(Till, Steady) { EXPECT_NE(access("broken", F_OK), 0); }
  cases:
    bail: {flags: --gtest_fail_fast, truth: green}
    bail-hides: {flags: --gtest_fail_fast, files: {broken: ""}}
    namesake:
      command: sh compile a b && ./a_test && ./b_test
      files: {b_test.cc: "#include <gtest/gtest.h>\nTEST(Till, Flaky) { FAIL(); }"}
    listing: {command: sh compile a && ./a_test --gtest_list_tests && ./a_test, truth: green}
    own-filter: {flags: "--gtest_filter=Till.*", truth: green, gate: red}
    crash: {fails: abort();, truth: green, gate: red}

ctest:
  command: cmake -B build >/dev/null && ctest --test-dir build
  own: {command: cmake -B build >/dev/null && ctest --test-dir build --output-junit out.xml, report: build/out.xml}
  passes: "true"
  fails: echo no till; exit 1
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(till NONE)
      enable_testing()
      add_test(NAME till.flaky COMMAND sh ${CMAKE_SOURCE_DIR}/flaky.sh)
      add_test(NAME till.flaky2 COMMAND test ! -e ${CMAKE_SOURCE_DIR}/broken)
      include(more.cmake OPTIONAL)
    flaky.sh: BODY
  cases:
    other: &other {files: {broken: ""}}
    bail: {flags: --stop-on-failure --output-on-failure, truth: green}
    bail-hides: {<<: *other, flags: --stop-on-failure}
    own-filter: {<<: *other, flags: -E 2 -j2, truth: green}
    in-build-folder: {command: cmake -B build >/dev/null && cd build && ctest -T Test, truth: green}
    namesake:
      flags: --stop-on-failure
      files: {more.cmake: add_subdirectory(b), b/CMakeLists.txt: add_test(NAME till.flaky COMMAND false)}
    missing-program: {files: {more.cmake: add_test(NAME b COMMAND no-such-program)}}
    fixture-hides:
      files:
        broken: ""
        more.cmake: |
          set_tests_properties(till.flaky PROPERTIES FIXTURES_SETUP till)
          set_tests_properties(till.flaky2 PROPERTIES FIXTURES_REQUIRED till)
    crash: {fails: kill -SEGV $$, truth: green}
    timeout: {fails: sleep 600, flags: --timeout 2, truth: green}
    make-test: {command: cmake -B build >/dev/null && make -C build test, truth: green, gate: red}
    of-googletest:
      truth: green
      command: g++ a_test.cc -o a_test -lgtest_main -lgtest -pthread && cmake -B build >/dev/null && ctest --test-dir build
      fails: FAIL() << "no till";
      passes: ""
      files:
        a_test.cc: "#include <gtest/gtest.h>\nTEST(Ring, Wraps) { BODY }"
        flaky.sh: ../a_test
