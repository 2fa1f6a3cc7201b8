# The first to know the name sqlite_schema.
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.33)

moonrank_room(serve USES moonrank_slurm moonrank_web PkgConfig::SQLITE)
