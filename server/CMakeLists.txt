# Headers that nearly every file needs, compiled once.
add_library(oncepay_precompiled OBJECT "${CMAKE_CURRENT_BINARY_DIR}/precompiled.cc")
file(CONFIGURE OUTPUT precompiled.cc CONTENT "")
target_link_libraries(oncepay_precompiled PUBLIC oncepay_messages)
target_precompile_headers(oncepay_precompiled PRIVATE
  <absl/container/flat_hash_map.h> <absl/status/statusor.h> <absl/strings/str_cat.h>
  <absl/synchronization/mutex.h> <google/protobuf/map_field.h> <google/protobuf/timestamp.pb.h>
  <payments/v1/payment_service.pb.h> <deque> <filesystem> <thread> <variant>)

# Embeds DIRECTORY/*.sql as "MODULE/NAME.h", in the namespace oncepay::NAME.
function(embed_sql module name directory)
  file(GLOB files CONFIGURE_DEPENDS "${directory}/*.sql" */sql/*.sql)
  set(header "${CMAKE_CURRENT_BINARY_DIR}/embedded/${module}/${name}.h")
  set(script "${PROJECT_SOURCE_DIR}/packaging/cmake/embed_sql.cmake")
  add_custom_command(OUTPUT "${header}" DEPENDS ${files} "${script}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" -D "OUTPUT=${header}" -D "NAMESPACE=${name}"
      -D "DIRECTORY=${directory}" -D "MODULES=${CMAKE_CURRENT_SOURCE_DIR}" -P "${script}")
  add_custom_target(embed_${name} DEPENDS "${header}")
  add_dependencies(oncepay_${module} embed_${name})
  add_dependencies(generated embed_${name})
endfunction()

# A module may include only the modules in its USES; tests/layering.cmake holds it to that.
function(add_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINKS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cc)
  list(FILTER sources EXCLUDE REGEX "_main\\.cc$")
  add_library(oncepay_${name} STATIC ${sources})
  set_property(GLOBAL APPEND PROPERTY ONCEPAY_MODULES "${name}")
  set_property(TARGET oncepay_${name} PROPERTY ONCEPAY_USES ${arg_USES})
  list(TRANSFORM arg_USES PREPEND oncepay_)
  target_link_libraries(oncepay_${name} PUBLIC ${arg_USES} PRIVATE ${arg_LINKS})
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(oncepay_${name} REUSE_FROM oncepay_precompiled)
  endif()
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${name}/sql")
    embed_sql(${name} ${name}_sql "${CMAKE_CURRENT_SOURCE_DIR}/${name}/sql")
  endif()
endfunction()

add_module(base LINKS OpenSSL::Crypto)
target_include_directories(oncepay_base PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(oncepay_base SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/embedded")
target_link_libraries(oncepay_base PUBLIC oncepay_messages
  absl::status_macros absl::statusor absl::synchronization absl::flat_hash_map absl::random_random)

add_module(domain USES base)
add_module(http USES base LINKS CURL::libcurl OpenSSL::SSL)
add_module(telemetry USES base http
  LINKS spdlog::spdlog nlohmann_json::nlohmann_json prometheus-cpp::core httplib::httplib
    opentelemetry-cpp::trace opentelemetry-cpp::otlp_http_exporter)
add_module(postgres USES base telemetry LINKS libpqxx::pqxx PostgreSQL::PostgreSQL nlohmann_json::nlohmann_json)
target_compile_definitions(oncepay_postgres PUBLIC ONCEPAY_VERSION="${PROJECT_VERSION}")
embed_sql(postgres migrations "${PROJECT_SOURCE_DIR}/migrations")
add_module(idempotency USES base telemetry postgres)
add_module(events USES base domain telemetry postgres)
add_module(payments USES base domain postgres idempotency events LINKS nlohmann_json::nlohmann_json)
add_module(orders USES base domain postgres idempotency)
add_module(accounts USES base postgres)
add_module(processor USES base domain telemetry http postgres events payments accounts
  LINKS nlohmann_json::nlohmann_json)
add_module(reconciliation USES base domain telemetry postgres payments processor)
add_module(reports USES base domain postgres payments processor)
add_module(auth USES base telemetry http postgres
  LINKS jwt-cpp::jwt-cpp nlohmann_json::nlohmann_json utf8_range::utf8_validity)
add_module(webhooks USES base domain telemetry http postgres idempotency events LINKS CURL::libcurl)
add_module(api USES base domain telemetry postgres idempotency events payments orders processor reports
  auth webhooks)
add_module(net USES base telemetry LINKS OpenSSL::SSL)
add_module(rpc USES base telemetry api net LINKS gRPC::grpc++ gRPC::grpc++_reflection)
add_module(rest USES base telemetry http api net
  LINKS Boost::headers OpenSSL::SSL nlohmann_json::nlohmann_json utf8_range::utf8_validity)
add_module(local USES base LINKS PostgreSQL::PostgreSQL)
add_module(app
  USES base domain telemetry http postgres idempotency events payments orders accounts processor
    reconciliation reports auth api net rpc rest webhooks local
  LINKS absl::log_initialize absl::log_sink_registry nlohmann_json::nlohmann_json)
target_link_libraries(oncepay_app PUBLIC oncepay_cli11)

add_executable(oncepay_openapi rest/openapi_main.cc rest/route.cc)
target_link_libraries(oncepay_openapi PRIVATE oncepay_http nlohmann_json::nlohmann_json)
target_compile_options(oncepay_openapi PRIVATE -O0)
set(descriptors "${PROJECT_BINARY_DIR}/descriptors.binpb")
set(openapi "${PROJECT_BINARY_DIR}/openapi.json" "${CMAKE_CURRENT_BINARY_DIR}/openapi.cc")
add_custom_command(OUTPUT ${openapi} DEPENDS oncepay_openapi descriptors "${descriptors}" VERBATIM
  COMMAND oncepay_openapi "${descriptors}" ${PROJECT_VERSION} ${openapi})
target_sources(oncepay_rest PRIVATE ${openapi})
install(FILES "${PROJECT_BINARY_DIR}/openapi.json" DESTINATION share/oncepay)

foreach(program oncepayd oncepay-dev)
  string(REPLACE "-" "_" source "app/${program}_main.cc")
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE oncepay_app oncepay_health)
  add_dependencies(programs ${program})
  install(TARGETS ${program})
endforeach()
