#pragma once

#include <map>

#include "sim/record/survey.hpp"

namespace bailiff {
class Store;
}

namespace bailiff::sim {

/// The texts as they were before they were erased, so that the checkers can still judge what was done with
/// them.
class Archive {
 public:
  /// For the moment before a commit that erases any.
  void copy_from(Store& store);

  void put_back(Survey& stored) const;

 private:
  struct Kept {
    json::Value question;
    json::Value output;
    json::Value appeal_reason;
  };

  // By id.
  std::map<std::string, Kept> handoffs_;
  std::map<std::string, json::Value> payloads_;
};

}  // namespace bailiff::sim
