# The first with enum MHD_Result.
pkg_check_modules(MOONRANK_MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.71)
find_package(Threads REQUIRED)

moonrank_room(web USES moonrank_formats PkgConfig::MOONRANK_MICROHTTPD Threads::Threads)

file(GLOB page CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
moonrank_embed(moonrank_web mr_page_files mr_pair web/routes.h NAME ${page} openapi.yaml)
