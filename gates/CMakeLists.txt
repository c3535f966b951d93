bailiff_layer(gates
  SOURCES collection.cpp gate_file.cpp questions.cpp renames.cpp
          files/choice.cpp files/file_kind.cpp files/glob.cpp files/pattern.cpp files/walk.cpp
          texts/docx.cpp texts/markdown.cpp texts/sections.cpp
  PUBLIC bailiff_rules
  PRIVATE PkgConfig::CMARK PkgConfig::PUGIXML PkgConfig::ZIP)
