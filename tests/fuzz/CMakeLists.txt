set(targets json pattern reply schema yaml)

# Other builds compile none of this. It is declared so that scripts/lint finds its compile commands.
if(NOT BAILIFF_FUZZ)
  foreach(target IN LISTS targets)
    add_library(fuzz_${target} OBJECT EXCLUDE_FROM_ALL ${target}_fuzz.cpp)
    target_link_libraries(fuzz_${target} PRIVATE bailiff_options)
  endforeach()
  return()
endif()

# The layers' own libraries would bring CAF and the HTTP client along.
get_target_property(sources bailiff_json SOURCES)
list(TRANSFORM sources PREPEND json/)
list(APPEND sources platform/crypto.cpp platform/ensure.cpp platform/text.cpp platform/unicode.cpp
     rules/answers/legibility.cpp rules/answers/thinking.cpp rules/answers/unwrap.cpp rules/answers/verdict.cpp rules/answers/verdict_words.cpp)
list(TRANSFORM sources PREPEND "${PROJECT_SOURCE_DIR}/")
add_library(bailiff_parsers STATIC ${sources})
target_include_directories(bailiff_parsers SYSTEM PRIVATE "${UTFCPP_INCLUDE_DIR}")
target_link_libraries(bailiff_parsers PUBLIC bailiff_options
                      PRIVATE OpenSSL::Crypto PkgConfig::RE2 PkgConfig::UTF8PROC PkgConfig::YAML)

foreach(target IN LISTS targets)
  add_executable(fuzz_${target} ${target}_fuzz.cpp)
  target_link_libraries(fuzz_${target} PRIVATE bailiff_parsers)
  target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
endforeach()
