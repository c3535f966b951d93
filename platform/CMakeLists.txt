bailiff_layer(platform
  SOURCES clock.cpp crypto.cpp ensure.cpp executor.cpp files.cpp http.cpp keeper.cpp keeper_pool.cpp log.cpp
          metrics.cpp processes.cpp
          random.cpp signing.cpp spool.cpp text.cpp text_file.cpp unicode.cpp
  PRIVATE Boost::url CURL::libcurl OpenSSL::Crypto PkgConfig::UTF8PROC spdlog::spdlog)
target_include_directories(bailiff_platform SYSTEM PRIVATE "${UTFCPP_INCLUDE_DIR}")
