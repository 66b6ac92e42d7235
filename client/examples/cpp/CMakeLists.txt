cmake_minimum_required(VERSION 3.25)
project(OncepayExample LANGUAGES CXX)

if(NOT TARGET Oncepay::client)
  find_package(Oncepay CONFIG REQUIRED)
endif()
add_executable(oncepay_example example.cc)
target_link_libraries(oncepay_example PRIVATE Oncepay::client)
