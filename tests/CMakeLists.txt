find_package(GTest CONFIG REQUIRED)
find_package(httplib CONFIG REQUIRED)
include(GoogleTest)
find_library(RAPIDCHECK rapidcheck REQUIRED)

# Headers that every test needs, compiled once.
file(CONFIGURE OUTPUT precompiled.cc CONTENT "")
add_library(oncepay_test_headers OBJECT "${CMAKE_CURRENT_BINARY_DIR}/precompiled.cc")
target_link_libraries(oncepay_test_headers PUBLIC oncepay_stubs GTest::gmock)
target_compile_options(oncepay_test_headers PRIVATE -O0)
target_precompile_headers(oncepay_test_headers PRIVATE <gmock/gmock.h> <grpcpp/grpcpp.h>
  <absl/container/flat_hash_map.h> <google/protobuf/text_format.h>
  <google/protobuf/util/message_differencer.h> <nlohmann/json.hpp> <filesystem> <future> <thread>
  <payments/v1/account_service.grpc.pb.h> <payments/v1/saved_method_service.grpc.pb.h>
  <payments/v1/event_service.grpc.pb.h> <payments/v1/idempotency_service.grpc.pb.h>
  <payments/v1/order_service.grpc.pb.h> <payments/v1/payment_service.grpc.pb.h>
  <payments/v1/report_service.grpc.pb.h> <payments/v1/webhook_service.grpc.pb.h>)
function(test_headers target)
  # GCC uses a precompiled header only under the flags that made it.
  target_compile_options(${target} PRIVATE -O0 -fPIC)
  target_compile_definitions(${target} PRIVATE $<TARGET_PROPERTY:GTest::gmock,INTERFACE_COMPILE_DEFINITIONS>)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${target} REUSE_FROM oncepay_test_headers)
  endif()
endfunction()

# Shared with the fault run and the benchmark, so it does not use GoogleTest.
file(GLOB sources CONFIGURE_DEPENDS support/*.cc)
add_library(oncepay_test_support STATIC ${sources})
target_include_directories(oncepay_test_support PUBLIC .)
target_link_libraries(oncepay_test_support PUBLIC oncepay_local PostgreSQL::PostgreSQL oncepay_domain
  oncepay_http oncepay_stubs nlohmann_json::nlohmann_json httplib::httplib)
target_compile_definitions(oncepay_test_support PUBLIC
  ONCEPAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}" ONCEPAY_BINARY_DIR="${PROJECT_BINARY_DIR}")
test_headers(oncepay_test_support)
set_source_files_properties(support/load.cc support/http_load.cc PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
add_dependencies(oncepay_test_support programs)

# One program for a directory, and a CTest entry named DIRECTORY.SUITE.TEST for each test in it.
function(add_tests directory)
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.cc)
  add_executable(${directory}_tests ${sources})
  target_link_libraries(${directory}_tests PRIVATE oncepay_test_support GTest::gmock_main ${ARGN})
  test_headers(${directory}_tests)
  gtest_discover_tests(${directory}_tests TEST_PREFIX ${directory}. DISCOVERY_MODE PRE_TEST
    DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
endfunction()

add_tests(unit "${RAPIDCHECK}" oncepay_cli oncepay_adapters_adyen oncepay_adapters_stripe oncepay_idempotency
  oncepay_webhooks)
add_tests(integration "${RAPIDCHECK}" jwt-cpp::jwt-cpp oncepay_client oncepay_postgres)
# The statements that are written for Citus, on a plain PostgreSQL.
add_test(NAME as_citus COMMAND integration_tests
  --gtest_filter=Audit.*:Operators.*:Activity.*:Batch*:Events.*:Keys.*:LaterReports.*:Lifecycle.*:Migrator.*:Model*:Redaction.*:Programs.ADatabaseWith*:Jobs.Turns*:Reconciliation.A*:Webhooks.An*:Each/Released*:At/SavedMethods*Purchase*/stripe)
set_tests_properties(as_citus PROPERTIES TIMEOUT 600 COST 100 ENVIRONMENT ONCEPAY_TEST_AS_CITUS=1)
add_tests(interop)
add_dependencies(interop_tests oncepay_example)

file(GLOB sources CONFIGURE_DEPENDS faults/*.cc)
add_executable(oncepay_faults ${sources})
target_link_libraries(oncepay_faults PRIVATE oncepay_test_support oncepay_cli11 absl::log_initialize)
test_headers(oncepay_faults)
add_test(NAME faults COMMAND oncepay_faults)

add_subdirectory(orderings)

add_executable(oncepay_compat compat/main.cc)
target_link_libraries(oncepay_compat PRIVATE oncepay_test_support oncepay_cli11 absl::log_initialize)
test_headers(oncepay_compat)

add_executable(oncepay_reference bench/reference_main.cc bench/textbook.cc)
target_include_directories(oncepay_reference PRIVATE .)
target_link_libraries(oncepay_reference PRIVATE oncepay_payments oncepay_stubs)
add_executable(oncepay_bench bench/main.cc bench/back_office.cc bench/charges.cc bench/failover.cc
  bench/http.cc bench/layouts.cc
  bench/report.cc bench/rig.cc)
target_link_libraries(oncepay_bench PRIVATE oncepay_test_support oncepay_accounts oncepay_cli11)
test_headers(oncepay_bench)
add_dependencies(oncepay_bench oncepay_reference)
# Only that it runs, and that its row counts hold.
add_test(NAME bench COMMAND oncepay_bench --rounds=1 --seconds=0.4 --textbook-connections=4 --only=rates)
set_tests_properties(faults bench PROPERTIES TIMEOUT 600 RUN_SERIAL ON)

# Any compiler checks the fuzz target; scripts/fuzz links it.
add_library(oncepay_fuzz_target OBJECT fuzz/parsers.cc)
target_link_libraries(oncepay_fuzz_target PUBLIC nlohmann_json::nlohmann_json oncepay_auth oncepay_adapters_stripe
  oncepay_adapters_adyen oncepay_transport_http oncepay_cli)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(oncepay_fuzz)
  target_link_libraries(oncepay_fuzz PRIVATE oncepay_fuzz_target -fsanitize=fuzzer)
endif()

get_property(modules GLOBAL PROPERTY ONCEPAY_MODULES)
foreach(module IN LISTS modules)
  get_property(uses GLOBAL PROPERTY ONCEPAY_USES_${module})
  list(JOIN uses "|" uses)
  list(APPEND allowed "-DUSES_${module}=${uses}")
endforeach()
add_test(NAME layering COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" ${allowed}
  "-DMODULES=$<JOIN:${modules},|>" -P "${CMAKE_CURRENT_SOURCE_DIR}/layering.cmake")

add_test(NAME recipe.matches_the_build COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}"
  -P "${CMAKE_CURRENT_SOURCE_DIR}/recipe.cmake")
add_test(NAME recipe.serves_and_replays
  COMMAND bash "${PROJECT_SOURCE_DIR}/packaging/conda/serves_and_replays.sh")
set_tests_properties(recipe.serves_and_replays PROPERTIES TIMEOUT 300
  ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin")
