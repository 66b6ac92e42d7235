cmake_minimum_required(VERSION 3.25)
project(Oncepay VERSION 0.3.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
# -O3 only makes this code slower to compile.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
# scripts/install puts the runtime under libexec; a conda package has it in lib.
set(CMAKE_INSTALL_RPATH "$ORIGIN/../libexec/oncepay/lib" "$ORIGIN/../lib")
set(CMAKE_INSTALL_LIBDIR lib)
set(CMAKE_INSTALL_MESSAGE NEVER)
option(BUILD_TESTING "Build the tests" ON)

find_package(absl CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(libpqxx 8 CONFIG REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/beast.hpp REQUIRED)
add_library(Boost::headers INTERFACE IMPORTED)
target_include_directories(Boost::headers INTERFACE "${BOOST_INCLUDE_DIR}")
find_package(CLI11 CONFIG REQUIRED)
find_package(CURL REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(jwt-cpp CONFIG REQUIRED)
find_package(opentelemetry-cpp CONFIG REQUIRED COMPONENTS api sdk exporters_otlp_http)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)

# `generated` is all that must exist before a tool can parse the sources; `programs` is all that
# gets installed.
add_custom_target(generated)
add_custom_target(programs)

add_subdirectory(proto)

# CLI11's own code, compiled once rather than in every file that declares a flag.
file(CONFIGURE OUTPUT cli11.cc CONTENT "#include <CLI/CLI.hpp>\n")
add_library(oncepay_cli11 STATIC "${PROJECT_BINARY_DIR}/cli11.cc")
foreach(part App Argv Config Encoding ExtraValidators Formatter Option Split StringTools TypeTools
    Validators)
  target_compile_options(oncepay_cli11 PRIVATE "SHELL:-include CLI/impl/${part}_inl.hpp")
endforeach()
target_compile_options(oncepay_cli11 PRIVATE -O0)
target_compile_definitions(oncepay_cli11 PUBLIC CLI11_COMPILE)
target_link_libraries(oncepay_cli11 PUBLIC CLI11::CLI11)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
add_subdirectory(server)
add_subdirectory(client)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
