moonrank_module(lua USES moonrank_formats moonrank_external_lua)

file(GLOB policies CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/policies/*.lua")
moonrank_embed(moonrank_lua mr_shipped_policies mr_shipped_policy lua/policy.h NAME_WE ${policies})
