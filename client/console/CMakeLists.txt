find_program(NPM npm HINTS ENV ONCEPAY_NODE_DIR REQUIRED)
cmake_path(GET NPM PARENT_PATH node_directory)
set(with_node "${CMAKE_COMMAND}" -E env --modify "PATH=path_list_prepend:${node_directory}" --)

set(installed "${CMAKE_CURRENT_SOURCE_DIR}/node_modules/.installed")
add_custom_command(OUTPUT "${installed}" DEPENDS package.json VERBATIM
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" COMMENT "Fetching the console's packages"
  COMMAND ${with_node} npm install --no-package-lock --no-audit --no-fund --ignore-scripts
  COMMAND "${CMAKE_COMMAND}" -E copy package.json "${installed}")

# Where the programs look for it, as in an installation.
set(bundle "${PROJECT_BINARY_DIR}/share/oncepay/console")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
add_custom_command(OUTPUT "${bundle}/index.html" DEPENDS build.js "${installed}" ${sources} VERBATIM
  COMMAND ${with_node} node "${CMAKE_CURRENT_SOURCE_DIR}/build.js" "${bundle}")
add_custom_target(console ALL DEPENDS "${bundle}/index.html")
add_dependencies(programs console)
install(DIRECTORY "${bundle}" DESTINATION share/oncepay)
