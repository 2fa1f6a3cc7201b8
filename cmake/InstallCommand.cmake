# Installs the command and all that goes with it. The target `installable` builds what that needs.
add_custom_target(installable ALL)
add_dependencies(installable moonrank ${public_libraries})

install(TARGETS moonrank)
install(FILES packaging/completion.sh RENAME moonrank
  DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")

# In the layout of the source tree, so that the manual's commands and links work as they stand.
install(DIRECTORY policies examples lua/definitions DESTINATION "${CMAKE_INSTALL_DATADIR}/moonrank"
  PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE)
install(DIRECTORY conf DESTINATION "${CMAKE_INSTALL_DATADIR}/moonrank"
  FILES_MATCHING PATTERN *.yaml PATTERN *.csv)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md LICENSE TYPE DOC)

# The man pages come from the command's help, so it has to run here.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT man1/moonrank.1.gz VERBATIM
    COMMAND "${PROJECT_SOURCE_DIR}/packaging/make-man-pages.sh" $<TARGET_FILE:moonrank> man1
    DEPENDS moonrank packaging/make-man-pages.sh packaging/help-to-man.awk
      packaging/plugin/moonrank-build-plugin.sh)
  add_custom_target(man_pages DEPENDS man1/moonrank.1.gz)
  add_dependencies(installable man_pages)
  install(DIRECTORY "${PROJECT_BINARY_DIR}/man1" TYPE MAN)
endif()

# A unit names the command by its whole path, and `cmake --install --prefix` may yet change that.
foreach(unit moonrank.service moonrank-write-back.service)
  string(CONFIGURE [[
    get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
    get_filename_component(command "@CMAKE_INSTALL_BINDIR@/moonrank" ABSOLUTE BASE_DIR "${prefix}")
    file(READ "@PROJECT_SOURCE_DIR@/packaging/@unit@" text)
    string(REPLACE "=/usr/bin/moonrank " "=\"${command}\" " text "${text}")
    file(WRITE "@PROJECT_BINARY_DIR@/@unit@" "${text}")
    # Installing skips a file whose time is unchanged to the second.
    file(REMOVE "$ENV{DESTDIR}${prefix}/lib/systemd/system/@unit@")
  ]] write_unit @ONLY)
  install(CODE "${write_unit}")
  install(FILES "${PROJECT_BINARY_DIR}/${unit}" DESTINATION lib/systemd/system)
endforeach()
