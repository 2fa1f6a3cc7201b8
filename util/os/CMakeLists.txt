find_package(Threads REQUIRED)

moonrank_module(os USES moonrank_util Threads::Threads)
