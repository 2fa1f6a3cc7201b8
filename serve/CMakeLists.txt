# The first to know the name sqlite_schema.
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.33)

moonrank_module(serve USES moonrank_sources moonrank_web PkgConfig::SQLITE)
