# The Debian package: all that `cmake --install` gives, and the component `debian`.
set(debian_only COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES conf/xfactor.yaml RENAME moonrank.yaml DESTINATION /etc/moonrank ${debian_only})
install(FILES packaging/debian/default RENAME moonrank DESTINATION /etc/default ${debian_only})
install(FILES LICENSE RENAME copyright TYPE DOC ${debian_only})

set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL Unspecified debian)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_PACKAGE_CONTACT "The moonrank authors")
set(CPACK_PACKAGE_DESCRIPTION "moonrank decides which waiting batch job goes next, and shows why.
This package has the command, the daemon and the C library with its headers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
  "${PROJECT_SOURCE_DIR}/packaging/debian/conffiles" "${PROJECT_SOURCE_DIR}/packaging/debian/prerm")
include(CPack)
