# Installs the libraries and headers, with the files that pkg-config and find_package look for.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS ${public_libraries} EXPORT moonrank
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/moonrank TYPE INCLUDE)

set(package_directory "${CMAKE_INSTALL_LIBDIR}/cmake/moonrank")
install(EXPORT moonrank NAMESPACE moonrank:: FILE moonrankConfig.cmake
  DESTINATION "${package_directory}")
write_basic_package_version_file(moonrankConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/moonrankConfigVersion.cmake" DESTINATION "${package_directory}")

function(moonrank_pkg_config name description libs private_libs)
  set(directory "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
  file(RELATIVE_PATH pc_to_prefix "${directory}" "${CMAKE_INSTALL_PREFIX}")
  file(RELATIVE_PATH pc_to_headers "${directory}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  list(JOIN private_libs " " private_libs)
  configure_file(cmake/moonrank.pc.in ${name}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

moonrank_pkg_config(moonrank-engine "moonrank's engine alone, for site factors written in C"
  "-lmoonrank-engine -lm" "")
if(NOT MOONRANK_ENGINE_ONLY)
  moonrank_pkg_config(moonrank "${PROJECT_DESCRIPTION}" -lmoonrank "${private_libraries}")
endif()
