#include "cli/output/outputs.hpp"

#include <fmt/core.h>

#include "cli/connection.hpp"

namespace bailiff::cli {
namespace {

namespace fs = std::filesystem;

/// Also for two that are yet to be made.
bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code error;
  if (exists(a, error)) return equivalent(a, b, error);
  const fs::path place = weakly_canonical(absolute(a, error), error);
  return !error && place == weakly_canonical(absolute(b, error), error);
}

}  // namespace

void check_output(const Options& options, std::string_view option, const fs::path& output,
                  std::vector<KeptFile> kept) {
  if (const auto config = config_file_of(options)) kept.push_back({"the config", *config});
  kept.push_back({"the certificate", options.ca_file});
  for (fs::path& file : DataFolder::own_files(data_folder_of(options)))
    kept.push_back({"the store's file", std::move(file)});
  for (const auto& [role, path] : kept) {
    if (path.empty() || !is_same_file(output, path == "-" ? "/dev/stdin" : path)) continue;
    throw Failure(Exit::bad_input,
                  fmt::format("{} {}: it would replace {} {}. Nothing was written. Name another file.",
                              option, output.string(), role, path == "-" ? "on stdin" : path.string()));
  }
}

}  // namespace bailiff::cli
