pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)

moonrank_room(serve USES moonrank_slurm moonrank_web PkgConfig::SQLITE)
