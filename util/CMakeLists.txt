moonrank_module(util PLAIN_C USES m EXCEPT ^os/)
if(NOT MOONRANK_ENGINE_ONLY)
  add_subdirectory(os)
endif()
