bailiff_layer(gates
  SOURCES collection.cpp gate_file.cpp gate_schema.cpp labels_file.cpp ledger.cpp plan.cpp questions.cpp renames.cpp
          report.cpp share.cpp
          files/choice.cpp files/file_kind.cpp files/glob.cpp files/pattern.cpp files/walk.cpp
          measure/agreement.cpp measure/measurement.cpp measure/statistics.cpp measure/trust.cpp
          tables/csv.cpp tables/header.cpp tables/labels.cpp tables/rows.cpp tables/table.cpp
          texts/docx.cpp texts/markdown.cpp texts/sections.cpp
  PUBLIC bailiff_rules
  PRIVATE PkgConfig::CMARK PkgConfig::PUGIXML PkgConfig::ZIP "${CSV_LIBRARY}")
