find_package(GTest CONFIG REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

# Shared with the fault run and the benchmark, so it does not use GoogleTest.
file(GLOB sources CONFIGURE_DEPENDS support/*.cc)
add_library(oncepay_test_support STATIC ${sources})
target_include_directories(oncepay_test_support PUBLIC .)
target_link_libraries(oncepay_test_support PUBLIC oncepay_local oncepay_postgres oncepay_domain
  oncepay_http oncepay_stubs nlohmann_json::nlohmann_json httplib::httplib)
target_compile_definitions(oncepay_test_support PUBLIC
  ONCEPAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}" ONCEPAY_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_compile_options(oncepay_test_support PRIVATE -O1)
set_source_files_properties(support/load.cc PROPERTIES COMPILE_OPTIONS -O2)
add_dependencies(oncepay_test_support programs)

# One program for a directory, and one CTest entry, named DIRECTORY.SUITE, for each suite in it.
function(add_tests directory)
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.cc)
  add_executable(${directory}_tests ${sources})
  target_link_libraries(${directory}_tests PRIVATE oncepay_test_support GTest::gmock_main ${ARGN})
  target_compile_options(${directory}_tests PRIVATE -O0)
  target_precompile_headers(${directory}_tests PRIVATE <gmock/gmock.h> <grpcpp/grpcpp.h>
    <google/protobuf/map_field.h> <nlohmann/json.hpp> <filesystem> <thread>)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
  set(suites "")
  foreach(source IN LISTS sources)
    file(STRINGS "${source}" tests REGEX "^TEST(_F)?\\(")
    list(TRANSFORM tests REPLACE "^[A-Z_]+\\(([A-Za-z]+),.*" "\\1")
    list(APPEND suites ${tests})
  endforeach()
  list(REMOVE_DUPLICATES suites)
  foreach(suite IN LISTS suites)
    add_test(NAME ${directory}.${suite} COMMAND ${directory}_tests --gtest_filter=${suite}.*)
    set_tests_properties(${directory}.${suite} PROPERTIES TIMEOUT 600)
  endforeach()
endfunction()

add_tests(unit "${RAPIDCHECK}" oncepay_cli)
add_tests(integration "${RAPIDCHECK}" jwt-cpp::jwt-cpp oncepay_client)
add_tests(interop)
add_dependencies(interop_tests oncepay_example)

file(GLOB sources CONFIGURE_DEPENDS faults/*.cc)
add_executable(oncepay_faults ${sources})
target_link_libraries(oncepay_faults PRIVATE oncepay_test_support CLI11::CLI11 absl::log_initialize)
target_compile_options(oncepay_faults PRIVATE -O1)
add_test(NAME faults COMMAND oncepay_faults)

add_executable(oncepay_reference bench/reference_main.cc)
target_link_libraries(oncepay_reference PRIVATE oncepay_domain oncepay_postgres oncepay_stubs)
add_executable(oncepay_bench bench/main.cc bench/report.cc bench/rig.cc)
target_link_libraries(oncepay_bench PRIVATE oncepay_test_support oncepay_auth CLI11::CLI11)
target_compile_options(oncepay_bench PRIVATE -O0)
add_dependencies(oncepay_bench oncepay_reference)
# Only that it runs, and that its row counts hold.
add_test(NAME bench COMMAND oncepay_bench --rounds=1 --seconds=0.4 --textbook-connections=4 --skip-sizes)
set_tests_properties(faults bench PROPERTIES TIMEOUT 600 RUN_SERIAL ON)

# Any compiler checks the fuzz target; scripts/fuzz links it.
add_library(oncepay_fuzz_target OBJECT fuzz/parsers.cc)
target_link_libraries(oncepay_fuzz_target PUBLIC oncepay_auth oncepay_processor oncepay_cli)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(oncepay_fuzz)
  target_link_libraries(oncepay_fuzz PRIVATE oncepay_fuzz_target -fsanitize=fuzzer)
endif()

get_property(modules GLOBAL PROPERTY ONCEPAY_MODULES)
foreach(module IN LISTS modules)
  get_property(uses TARGET oncepay_${module} PROPERTY ONCEPAY_USES)
  list(JOIN uses "|" uses)
  list(APPEND allowed "-DUSES_${module}=${uses}")
endforeach()
add_test(NAME layering COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" ${allowed}
  "-DMODULES=$<JOIN:${modules},|>" -P "${CMAKE_CURRENT_SOURCE_DIR}/layering.cmake")
