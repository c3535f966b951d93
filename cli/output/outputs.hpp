#pragma once

#include <filesystem>

#include "cli/commands.hpp"

// No file that a command writes takes the place of one that it needs.
namespace bailiff::cli {

struct KeptFile {
  /// For a message: "the gate file".
  std::string role;
  /// `-` is standard input.
  std::filesystem::path path;
};

/// Throws Failure if `output` is one of `kept`, the config or a file of the store, under any name or link.
/// `option` is how the command was told of it.
void check_output(const Options& options, std::string_view option, const std::filesystem::path& output,
                  std::vector<KeptFile> kept = {});

}  // namespace bailiff::cli
