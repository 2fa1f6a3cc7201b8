moonrank_module(web USES moonrank_explain moonrank_external_microhttpd)

file(GLOB page CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
moonrank_embed(moonrank_web mr_page_files mr_pair web/http/router.h NAME ${page} openapi.yaml)
