bailiff_layer(json
  SOURCES document.cpp items.cpp number.cpp parse.cpp pattern.cpp schema_compiler.cpp schema_validator.cpp value.cpp
          write.cpp yaml.cpp
  PUBLIC bailiff_platform
  PRIVATE PkgConfig::RE2 PkgConfig::YAML)
