#pragma once

#include <random>
#include <string>

#include "json/value.hpp"

namespace bailiff::bench {

/// What every system is sent: the same documents, with random content.
class Workload {
 public:
  struct Job {
    std::string key;
    std::string handoff;
  };

  /// `members` are added to each handoff, in place of its own.
  Workload(std::size_t input_bytes, const json::Object& members);

  Job job();
  /// 256 bytes that meet the job's contract.
  std::string output();

 private:
  std::string letters(std::size_t count);

  std::size_t input_bytes_;
  /// A handoff without its resource, its job and its closing brace.
  std::string opening_;
  std::mt19937_64 random_{std::random_device()()};
};

}  // namespace bailiff::bench
