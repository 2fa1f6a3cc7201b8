# moonrank_embed(TARGET ARRAY TYPE HEADER NAME|NAME_WE FILE...): builds text files into TARGET, as
# an array of {name, text} that ends with NULLs. Changing one of them configures again.
function(moonrank_embed target array type header name_part)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(rows "")
  foreach(path ${ARGN})
    get_filename_component(name "${path}" ${name_part})
    file(READ "${path}" bytes HEX)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
    string(APPEND rows "    {\"${name}\", (const char[]){${bytes} 0}},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${array}.c CONTENT
    "#include \"${header}\"\n\nconst ${type} ${array}[] = {\n${rows}    {0},\n};\n")
  target_sources(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${array}.c")
endfunction()
