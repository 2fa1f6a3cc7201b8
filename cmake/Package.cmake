# The files in /etc, which only the Debian package and the RPM install.
set(packages_only COMPONENT configuration EXCLUDE_FROM_ALL)
install(FILES conf/default.yaml RENAME moonrank.yaml DESTINATION /etc/moonrank ${packages_only})
install(FILES packaging/default RENAME moonrank DESTINATION /etc/default ${packages_only})

# The Debian package: those, and all that `cmake --install` gives.
install(FILES LICENSE RENAME copyright TYPE DOC COMPONENT debian EXCLUDE_FROM_ALL)
set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL Unspecified configuration debian)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_PACKAGE_CONTACT "The moonrank authors")
set(CPACK_PACKAGE_DESCRIPTION "moonrank decides which waiting batch job goes next, and shows why.
This package has the command, the daemon, the C library with its headers, and
the means to build the Slurm plugin.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
  "${PROJECT_SOURCE_DIR}/packaging/debian/conffiles" "${PROJECT_SOURCE_DIR}/packaging/debian/prerm")
include(CPack)
