# Turns the SQL files of a directory into a C++ header.
#   cmake -D OUTPUT=header -D NAMESPACE=name -D DIRECTORY=dir -D MODULES=dir -P embed_sql.cmake
# A line `-- name: get_payment` begins the constant `kGetPayment`. In it, `{{module/name}}` stands for
# that statement of a module under MODULES. A file with no such line is one statement, named as the
# file is. `kAll` lists them.
cmake_minimum_required(VERSION 3.25)

# Sets NAMES, and `MODULE/NAME` to the text of each.
function(read_statements module directory)
  file(GLOB paths "${directory}/*.sql")
  set(names "")
  foreach(path IN LISTS paths)
    cmake_path(GET path STEM name)
    file(READ "${path}" rest)
    while(NOT rest STREQUAL "")
      if(rest MATCHES "^-- name: ([a-z_]+)\n(.*)")
        set(name "${CMAKE_MATCH_1}")
        set(rest "${CMAKE_MATCH_2}")
      endif()
      string(FIND "${rest}" "\n-- name: " end)
      string(SUBSTRING "${rest}" 0 ${end} text)
      set("${module}/${name}" "${text}" PARENT_SCOPE)
      list(APPEND names ${name})
      if(end EQUAL -1)
        break()
      endif()
      math(EXPR end "${end} + 1")
      string(SUBSTRING "${rest}" ${end} -1 rest)
    endwhile()
  endforeach()
  set(NAMES ${names} PARENT_SCOPE)
endfunction()

file(GLOB modules RELATIVE "${MODULES}" "${MODULES}/*")
foreach(module IN LISTS modules)
  read_statements(${module} "${MODULES}/${module}")
endforeach()
read_statements(own "${DIRECTORY}")

set(constants "")
set(list "")
foreach(stem IN LISTS NAMES)
  string(REPLACE "_" ";" words "${stem}")
  set(name k)
  foreach(word IN LISTS words)
    string(SUBSTRING "${word}" 0 1 initial)
    string(SUBSTRING "${word}" 1 -1 rest)
    string(TOUPPER "${initial}" initial)
    string(APPEND name "${initial}${rest}")
  endforeach()
  set(text "${own/${stem}}")
  while(text MATCHES "{{([a-z]+/[a-z_]+)}}")
    if(NOT DEFINED ${CMAKE_MATCH_1})
      message(FATAL_ERROR "${stem} includes ${CMAKE_MATCH_1}, which does not exist")
    endif()
    string(REPLACE "${CMAKE_MATCH_0}" "${${CMAKE_MATCH_1}}" text "${text}")
  endwhile()
  string(APPEND constants "inline constexpr std::string_view ${name} = R\"sql(${text})sql\";\n")
  string(APPEND list "{\"${stem}\", ${name}},\n")
endforeach()

file(WRITE "${OUTPUT}.new" "#pragma once
#include <string_view>
namespace oncepay::${NAMESPACE} {
${constants}
inline constexpr struct { std::string_view name, text; } kAll[] = {\n${list}};
}
")
file(COPY_FILE "${OUTPUT}.new" "${OUTPUT}" ONLY_IF_DIFFERENT)
