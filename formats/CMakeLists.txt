pkg_check_modules(MOONRANK_YAJL REQUIRED IMPORTED_TARGET yajl)
find_package(ZLIB REQUIRED)
find_library(MOONRANK_CSV_LIBRARY csv REQUIRED) # libcsv has no pkg-config file.

moonrank_module(formats
  USES moonrank_engine moonrank_os PkgConfig::MOONRANK_YAJL ZLIB::ZLIB ${MOONRANK_CSV_LIBRARY})
