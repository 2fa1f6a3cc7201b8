pkg_check_modules(MOONRANK_CYAML REQUIRED IMPORTED_TARGET libcyaml yaml-0.1)

moonrank_module(conf USES moonrank_lua PkgConfig::MOONRANK_CYAML)
