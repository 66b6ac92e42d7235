# Fails if the conda recipe has drifted from the build: in its version, in what CMake looks for, or
# in the pins of packaging/environments.
cmake_minimum_required(VERSION 3.25)

# The conda package of each thing that CMake looks for.
set(providers absl=libabseil BOOST_INCLUDE_DIR=libboost-headers CLI11=cli11 CURL=libcurl
  GOOGLEAPIS_DIR=googleapis-common-protos gRPC=libgrpc jwt-cpp=jwt-cpp
  libpqxx=libpqxx nlohmann_json=nlohmann_json OpenSSL=openssl opentelemetry-cpp=libopentelemetry-cpp
  PostgreSQL=libpq prometheus-cpp=prometheus-cpp Protobuf=libprotobuf spdlog=spdlog)
set(not_for_packaging ccache cpp-httplib gmock gtest rapidcheck)

file(READ "${ROOT}/packaging/conda/recipe.yaml" recipe)
string(REGEX MATCH "\n  host:(\n    - [^\n]+)+\n" host "${recipe}")

file(READ "${ROOT}/CMakeLists.txt" build)
string(REGEX MATCH "project\\(Oncepay VERSION ([0-9.]+)" _ "${build}")
set(version "${CMAKE_MATCH_1}")
if(NOT recipe MATCHES "\n  version: ${version}\n")
  message(SEND_ERROR "The recipe's version is not ${version}")
endif()

foreach(directory client proto server)
  file(READ "${ROOT}/${directory}/CMakeLists.txt" part)
  string(APPEND build "${part}")
endforeach()
string(REGEX MATCHALL "find_(package|path|library|program|file)\\([^ )]+" searches "${build}")
foreach(search IN LISTS searches)
  string(REGEX REPLACE ".*\\(" "" name "${search}")
  if(NOT ";${providers}" MATCHES ";${name}=([^;]+)")
    message(SEND_ERROR "The build looks for ${name}: add its package to the recipe, and to this file")
    continue()
  endif()
  set(package "${CMAKE_MATCH_1}")
  if(NOT host MATCHES "- ${package}[ \n]")
    message(SEND_ERROR "The build looks for ${name}, but the recipe's host lacks ${package}")
  endif()
endforeach()

file(READ "${ROOT}/scripts/toolchain.sh" toolchain)
string(REGEX MATCH "gxx_impl_linux-[^=]*=([0-9.]+)" _ "${toolchain}")
set(pins "gxx_linux-64=${CMAKE_MATCH_1}")
foreach(environment build node runtime)
  file(STRINGS "${ROOT}/packaging/environments/${environment}.yml" lines REGEX "^  - ")
  list(APPEND pins ${lines})
endforeach()
foreach(pin IN LISTS pins)
  string(REGEX MATCH "([^ ]+)=(.+)" _ "${pin}")
  set(package "${CMAKE_MATCH_1}")
  set(pinned "${CMAKE_MATCH_2}")
  if(package IN_LIST not_for_packaging)
    continue()
  elseif(NOT recipe MATCHES "\n    - ${package}( ([0-9.]+)\\*)?\n")
    message(SEND_ERROR "The recipe lacks ${package}, which the build pins")
  elseif(NOT "${pinned}." MATCHES "^${CMAKE_MATCH_2}")
    message(SEND_ERROR "The recipe does not admit ${package} ${pinned}, which the build pins")
  endif()
endforeach()
