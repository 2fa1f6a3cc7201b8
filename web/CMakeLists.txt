# The first with enum MHD_Result.
pkg_check_modules(MOONRANK_MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.71)

moonrank_module(web USES moonrank_explain PkgConfig::MOONRANK_MICROHTTPD)

file(GLOB page CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
moonrank_embed(moonrank_web mr_page_files mr_pair web/http/router.h NAME ${page} openapi.yaml)
