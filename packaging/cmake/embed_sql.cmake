# Turns SQL files into a C++ header. `dir/name_of_it.sql` becomes `kNameOfIt`, and `kFiles` lists
# them all. `{{module/name}}` in a file stands for the text of MODULES/module/sql/name.sql.
#   cmake -D OUTPUT=header -D NAMESPACE=name -D DIRECTORY=dir -D MODULES=dir -P embed_sql.cmake
cmake_minimum_required(VERSION 3.25)

file(GLOB paths "${DIRECTORY}/*.sql")
set(constants "")
set(list "")
foreach(path IN LISTS paths)
  cmake_path(GET path STEM stem)
  string(REPLACE "_" ";" words "${stem}")
  set(name k)
  foreach(word IN LISTS words)
    string(SUBSTRING "${word}" 0 1 initial)
    string(SUBSTRING "${word}" 1 -1 rest)
    string(TOUPPER "${initial}" initial)
    string(APPEND name "${initial}${rest}")
  endforeach()
  file(READ "${path}" text)
  while(text MATCHES "{{([a-z]+)/([a-z_]+)}}")
    file(READ "${MODULES}/${CMAKE_MATCH_1}/sql/${CMAKE_MATCH_2}.sql" part)
    string(REPLACE "${CMAKE_MATCH_0}" "${part}" text "${text}")
  endwhile()
  string(APPEND constants "inline constexpr std::string_view ${name} = R\"sql(${text})sql\";\n")
  string(APPEND list "{\"${stem}\", ${name}},\n")
endforeach()

file(WRITE "${OUTPUT}.new" "#pragma once
#include <string_view>
namespace oncepay::${NAMESPACE} {
${constants}
inline constexpr struct { std::string_view name, text; } kFiles[] = {\n${list}};
}
")
file(COPY_FILE "${OUTPUT}.new" "${OUTPUT}" ONLY_IF_DIFFERENT)
