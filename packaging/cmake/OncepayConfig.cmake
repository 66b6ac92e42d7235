include(CMakeFindDependencyMacro)
# scripts/install puts the gRPC and Protobuf that the library was built with here.
list(APPEND CMAKE_PREFIX_PATH "${CMAKE_CURRENT_LIST_DIR}/../../../libexec/oncepay")
find_dependency(absl CONFIG)
find_dependency(Protobuf CONFIG)
find_dependency(gRPC CONFIG)
include("${CMAKE_CURRENT_LIST_DIR}/OncepayTargets.cmake")
