set(site_packages "")
foreach(prefix IN LISTS CMAKE_PREFIX_PATH)
  file(GLOB found "${prefix}/lib/python3*/site-packages")
  list(APPEND site_packages ${found})
endforeach()
find_path(GOOGLEAPIS_DIR google/rpc/error_details.proto HINTS ${site_packages} REQUIRED
  DOC "The directory that holds google/api/*.proto and google/rpc/*.proto")

set(google_protos google/api/annotations google/api/http google/rpc/error_details google/rpc/status)
set(service_protos
  payments/v1/account_service payments/v1/audit_service payments/v1/event_service
  payments/v1/idempotency_service payments/v1/operator_service
  payments/v1/order_service payments/v1/payment_service payments/v1/report_service
  payments/v1/saved_method_service payments/v1/webhook_service)
set(public_protos payments/v1/payment ${service_protos} ${google_protos})
set(health_proto grpc/health/v1/health)

set(out "${CMAKE_CURRENT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${out}")
file(GLOB_RECURSE inputs CONFIGURE_DEPENDS *.proto)
set(protoc protobuf::protoc -I "${CMAKE_CURRENT_SOURCE_DIR}" -I "${GOOGLEAPIS_DIR}")

# Sets RESULT to the sources that protoc generates for the protos that follow.
function(generate result suffix)
  set(options --cpp_out "${out}")
  if(suffix STREQUAL "grpc.pb")
    set(options --grpc_out "${out}" "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
  endif()
  list(TRANSFORM ARGN APPEND .proto OUTPUT_VARIABLE protos)
  list(TRANSFORM ARGN REPLACE ".+" "${out}/\\0.${suffix}.cc" OUTPUT_VARIABLE sources)
  list(TRANSFORM ARGN REPLACE ".+" "${out}/\\0.${suffix}.h" OUTPUT_VARIABLE headers)
  add_custom_command(OUTPUT ${sources} ${headers} DEPENDS ${inputs} VERBATIM
    COMMAND ${protoc} ${options} ${protos} COMMENT "Generating ${result}")
  add_custom_target(generate_${result} DEPENDS ${sources})
  add_dependencies(generated generate_${result})
  set(${result} ${sources} PARENT_SCOPE)
endfunction()
generate(messages pb ${public_protos})
generate(stubs grpc.pb ${service_protos})
generate(health pb ${health_proto})

add_library(oncepay_messages ${messages})
target_include_directories(oncepay_messages SYSTEM
  PUBLIC "$<BUILD_INTERFACE:${out}>" "$<INSTALL_INTERFACE:include/oncepay/generated>")
target_include_directories(oncepay_messages INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>")
target_link_libraries(oncepay_messages PUBLIC protobuf::libprotobuf)
add_dependencies(oncepay_messages generate_messages)

add_library(oncepay_stubs ${stubs})
set_target_properties(oncepay_stubs PROPERTIES UNITY_BUILD ON)
target_compile_options(oncepay_stubs PRIVATE -Og)
target_link_libraries(oncepay_stubs PUBLIC oncepay_messages gRPC::grpc++)
add_dependencies(oncepay_stubs generate_stubs)

# An object library, because nothing refers to it: linking it is what registers the descriptor.
add_library(oncepay_health OBJECT ${health})
target_link_libraries(oncepay_health PUBLIC oncepay_messages)
add_dependencies(oncepay_health generate_health)

set(descriptors "${PROJECT_BINARY_DIR}/descriptors.binpb")
list(TRANSFORM public_protos APPEND .proto OUTPUT_VARIABLE protos)
add_custom_command(OUTPUT "${descriptors}" DEPENDS ${inputs} VERBATIM
  COMMAND ${protoc} --include_imports --include_source_info -o "${descriptors}" ${protos})
add_custom_target(descriptors ALL DEPENDS "${descriptors}")
add_dependencies(generated descriptors)
add_dependencies(programs descriptors)

install(FILES "${descriptors}" DESTINATION share/oncepay)
install(DIRECTORY payments DESTINATION share/oncepay/proto)
foreach(proto IN LISTS google_protos)
  cmake_path(GET proto PARENT_PATH directory)
  install(FILES "${GOOGLEAPIS_DIR}/${proto}.proto" DESTINATION share/oncepay/proto/${directory})
endforeach()
