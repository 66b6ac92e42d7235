# Headers that nearly every file needs, compiled once.
add_library(oncepay_precompiled OBJECT "${CMAKE_CURRENT_BINARY_DIR}/precompiled.cc")
file(CONFIGURE OUTPUT precompiled.cc CONTENT "")
target_link_libraries(oncepay_precompiled PUBLIC oncepay_messages)
target_precompile_headers(oncepay_precompiled PRIVATE
  <absl/container/flat_hash_map.h> <absl/status/statusor.h> <absl/strings/str_cat.h>
  <absl/synchronization/mutex.h> <google/protobuf/map_field.h> <google/protobuf/timestamp.pb.h>
  <payments/v1/payment_service.pb.h> <deque> <filesystem> <thread> <variant>)

# The linker may take any unit's copy of a template, so even cold code must inline.
set(cold -O1)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64
    AND CMAKE_BUILD_TYPE STREQUAL Release AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  # GCC takes a precompiled header only if these two are as -O2 has them.
  list(APPEND cold -munroll-only-small-loops -mvzeroupper)
endif()
file(GLOB all_sql CONFIGURE_DEPENDS */*.sql)

# Embeds DIRECTORY/*.sql as "MODULE/NAME.h", in the namespace oncepay::NAME.
function(embed_sql module name directory)
  file(GLOB files CONFIGURE_DEPENDS "${directory}/*.sql")
  if(NOT files)
    return()
  endif()
  set(header "${CMAKE_CURRENT_BINARY_DIR}/embedded/${module}/${name}.h")
  set(script "${PROJECT_SOURCE_DIR}/packaging/cmake/embed_sql.cmake")
  add_custom_command(OUTPUT "${header}" DEPENDS ${files} ${all_sql} "${script}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" -D "OUTPUT=${header}" -D "NAMESPACE=${name}"
      -D "DIRECTORY=${directory}" -D "MODULES=${CMAKE_CURRENT_SOURCE_DIR}" -P "${script}")
  add_custom_target(embed_${name} DEPENDS "${header}")
  add_dependencies(oncepay_${module} embed_${name})
  add_dependencies(generated embed_${name})
endfunction()

# A module is compiled as one unit, so its files cannot give one name two meanings. It may include
# only the modules in its USES; tests/layering.cmake holds it to that. One that no call waits for is
# COLD, and compiles faster.
function(add_module path)
  cmake_parse_arguments(PARSE_ARGV 1 arg "COLD" "" "USES;LINKS")
  string(REPLACE "/" "_" name ${path})
  file(GLOB sources CONFIGURE_DEPENDS ${path}/*.cc)
  list(FILTER sources EXCLUDE REGEX "_main\\.cc$")
  add_library(oncepay_${name} STATIC ${sources})
  set_target_properties(oncepay_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  set_property(GLOBAL APPEND PROPERTY ONCEPAY_MODULES "${path}")
  set_property(GLOBAL PROPERTY ONCEPAY_USES_${path} ${arg_USES})
  list(TRANSFORM arg_USES REPLACE "/" "_")
  list(TRANSFORM arg_USES PREPEND oncepay_)
  target_link_libraries(oncepay_${name} PUBLIC ${arg_USES} PRIVATE ${arg_LINKS})
  # GCC takes the files of a unit for headers, and so objects to a coroutine's local types.
  target_compile_options(oncepay_${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  if(arg_COLD)
    target_compile_options(oncepay_${name} PRIVATE ${cold})
  endif()
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(oncepay_${name} REUSE_FROM oncepay_precompiled)
  endif()
  embed_sql(${name} ${name}_sql "${CMAKE_CURRENT_SOURCE_DIR}/${path}")
endfunction()

set(json nlohmann_json::nlohmann_json)
add_module(base LINKS OpenSSL::Crypto)
target_include_directories(oncepay_base PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(oncepay_base SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/embedded")
target_link_libraries(oncepay_base PUBLIC oncepay_messages
  absl::status_macros absl::statusor absl::synchronization absl::flat_hash_map absl::random_random)

add_module(domain USES base)
add_module(http USES base LINKS CURL::libcurl OpenSSL::SSL)
add_module(telemetry USES base http
  LINKS spdlog::spdlog ${json} prometheus-cpp::core opentelemetry-cpp::trace
    opentelemetry-cpp::otlp_http_exporter)
add_module(postgres USES base telemetry LINKS libpqxx::pqxx PostgreSQL::PostgreSQL ${json})
target_compile_definitions(oncepay_postgres PUBLIC ONCEPAY_VERSION="${PROJECT_VERSION}")
embed_sql(postgres migrations "${PROJECT_SOURCE_DIR}/migrations")
add_module(audit USES base postgres)
add_module(idempotency USES base telemetry postgres)
add_module(jobs USES base telemetry postgres)
add_module(events USES base domain telemetry postgres)
add_module(payments USES base domain telemetry postgres audit idempotency jobs events LINKS ${json})
add_module(orders USES base domain postgres idempotency)
add_module(adapters COLD USES base domain http LINKS ${json})
add_module(adapters/sandbox USES base domain http adapters)
add_module(adapters/stripe COLD USES base domain telemetry http adapters LINKS ${json})
add_module(adapters/adyen COLD USES base domain telemetry http adapters LINKS ${json})
add_module(accounts COLD USES base domain telemetry postgres audit jobs adapters LINKS ${json})
add_module(processing USES base domain telemetry http postgres audit jobs events payments adapters
  adapters/sandbox accounts)
add_module(finance COLD USES base domain telemetry postgres payments processing)
add_module(auth USES base telemetry http postgres audit
  LINKS jwt-cpp::jwt-cpp ${json} utf8_range::utf8_validity)
add_module(webhooks USES base domain telemetry http postgres audit idempotency jobs events)
add_module(console COLD USES base http auth LINKS ${json})
add_module(api USES base domain telemetry postgres audit idempotency events payments orders processing
  finance auth webhooks)
add_module(transport/net USES base telemetry LINKS OpenSSL::SSL)
add_module(transport/grpc USES base telemetry api transport/net
  LINKS gRPC::grpc++ gRPC::grpc++_reflection)
add_module(transport/http USES base telemetry http api transport/net
  LINKS Boost::headers OpenSSL::SSL ${json} utf8_range::utf8_validity)
add_module(local COLD USES base LINKS PostgreSQL::PostgreSQL)
add_module(app COLD
  USES base domain telemetry http postgres audit idempotency jobs events payments orders adapters
    adapters/sandbox adapters/stripe adapters/adyen accounts processing finance auth api
    transport/net transport/grpc transport/http webhooks console local
  LINKS absl::log_initialize absl::log_sink_registry ${json})
target_link_libraries(oncepay_app PUBLIC oncepay_cli11)

add_executable(oncepay_openapi transport/http/openapi_main.cc transport/http/binding.cc)
target_link_libraries(oncepay_openapi PRIVATE oncepay_http ${json})
target_compile_options(oncepay_openapi PRIVATE -O0)
set_target_properties(oncepay_openapi PROPERTIES UNITY_BUILD ON)
set(descriptors "${PROJECT_BINARY_DIR}/descriptors.binpb")
set(openapi "${PROJECT_BINARY_DIR}/openapi.json" "${CMAKE_CURRENT_BINARY_DIR}/openapi.cc")
add_custom_command(OUTPUT ${openapi} DEPENDS oncepay_openapi descriptors "${descriptors}" VERBATIM
  COMMAND oncepay_openapi "${descriptors}" ${PROJECT_VERSION} ${openapi})
target_sources(oncepay_transport_http PRIVATE ${openapi})
set_source_files_properties(${openapi} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
install(FILES "${PROJECT_BINARY_DIR}/openapi.json" DESTINATION share/oncepay)

foreach(program oncepayd oncepay-dev)
  string(REPLACE "-" "_" source "app/${program}_main.cc")
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE oncepay_app oncepay_health)
  target_compile_options(${program} PRIVATE -O1)
  add_dependencies(programs ${program})
  install(TARGETS ${program})
endforeach()
