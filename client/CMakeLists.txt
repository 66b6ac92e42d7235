include(CMakePackageConfigHelpers)

add_library(oncepay_client oncepay/client.cc oncepay/retry.cc)
target_include_directories(oncepay_client
  PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>" "$<INSTALL_INTERFACE:include>")
target_compile_features(oncepay_client PUBLIC cxx_std_20)
target_link_libraries(oncepay_client PUBLIC oncepay_stubs absl::statusor
  PRIVATE absl::random_random absl::str_format)
set_target_properties(oncepay_client PROPERTIES EXPORT_NAME client UNITY_BUILD ON)
target_compile_options(oncepay_client PRIVATE -Og)
add_library(Oncepay::client ALIAS oncepay_client)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cc)
list(FILTER sources EXCLUDE REGEX "main\\.cc$")
add_library(oncepay_cli STATIC ${sources})
set_target_properties(oncepay_cli PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# Exports and imports spend their time here.
target_compile_options(oncepay_cli PRIVATE -O1)
target_link_libraries(oncepay_cli PUBLIC oncepay_client absl::status_macros oncepay_cli11
  PRIVATE nlohmann_json::nlohmann_json utf8_range::utf8_validity)

add_executable(oncepay cli/main.cc)
target_link_libraries(oncepay
  PRIVATE oncepay_cli absl::log_initialize OpenSSL::Crypto utf8_range::utf8_validity)
# The linker takes this file's copy of each template, so it must inline too.
target_compile_options(oncepay PRIVATE -O1)
target_compile_definitions(oncepay PRIVATE ONCEPAY_VERSION="${PROJECT_VERSION}")
add_dependencies(programs oncepay)
add_subdirectory(console)
if(BUILD_TESTING)
  add_subdirectory(examples/cpp)
endif()

install(TARGETS oncepay)
install(TARGETS oncepay_client oncepay_stubs oncepay_messages EXPORT OncepayTargets)
install(FILES oncepay/client.h DESTINATION include/oncepay)
install(DIRECTORY "${PROJECT_BINARY_DIR}/proto/include/" DESTINATION include/oncepay/generated
  FILES_MATCHING PATTERN "*.h" PATTERN grpc EXCLUDE)
install(FILES service_config.json DESTINATION share/oncepay)
write_basic_package_version_file(OncepayConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT OncepayTargets NAMESPACE Oncepay:: DESTINATION lib/cmake/Oncepay)
install(FILES "${PROJECT_SOURCE_DIR}/packaging/cmake/OncepayConfig.cmake"
  "${CMAKE_CURRENT_BINARY_DIR}/OncepayConfigVersion.cmake" DESTINATION lib/cmake/Oncepay)
