pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)
find_package(ZLIB REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED) # libcsv has no pkg-config file.

moonrank_room(formats USES moonrank_engine PkgConfig::YAJL ZLIB::ZLIB ${CSV_LIBRARY})
