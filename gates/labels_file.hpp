#pragma once

#include "gates/collection.hpp"

namespace bailiff::gates {

/// A gate's `labels`. Each is about the text that it was first read with.
class LabelsFile {
 public:
  /// All of `texts` have been read. The arguments must outlive it. It throws BadInput.
  LabelsFile(const Request& request, const TextsPlan& plan, const Collection& texts);

  [[nodiscard]] Label of(const Text& text) const;

  /// Sets aside those whose text has changed, going by what it returned last time.
  [[nodiscard]] json::Object bind(const json::Value& bound);

 private:
  const Request* request_;
  const Collection* texts_;
  std::string file_;
  std::map<std::string, bool> labels_;
};

}  // namespace bailiff::gates
