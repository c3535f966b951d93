#include <array>
#include <filesystem>
#include <fstream>

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "platform/descriptor.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

namespace fs = std::filesystem;

struct StarterFile {
  std::string_view name;
  std::string_view content;
};

/// The files of examples/, put here by the build.
constexpr std::array starter_files{
#include "starter_files.inc"
};

/// Someone's own chapters must not get ours mixed in.
std::string sample_folder(const fs::path& folder) {
  std::error_code missing;
  return exists(folder / "chapters", missing) ? "sample-chapters/" : "chapters/";
}

void write_file(const fs::path& path, std::string_view content) {
  std::error_code error;
  if (path.has_parent_path()) create_directories(path.parent_path(), error);
  if (error || !(std::ofstream(path, std::ios::binary) << content << std::flush)) {
    throw Failure(Exit::bad_input,
                  fmt::format("{}: cannot write it: {}. Choose another folder: bailiff init DIR",
                              path.string(), error ? error.message() : system_message()));
  }
}

}  // namespace

Exit init(const Options& options, const std::string& folder) {
  const std::string samples = sample_folder(folder);
  std::vector<std::string> paths;
  for (const StarterFile& file : starter_files) {
    const fs::path path =
        (fs::path(folder) / text::replaced(file.name, "chapters/", samples)).lexically_normal();
    std::error_code missing;
    if (exists(symlink_status(path, missing))) {
      throw Failure(
          Exit::bad_input,
          fmt::format(
              "{} is there already, so nothing was written. Start in another folder: bailiff init DIR",
              path.string()));
    }
    paths.push_back(path.string());
  }
  for (std::size_t i = 0; i < paths.size(); ++i)
    write_file(paths[i], text::replaced(starter_files.at(i).content, "chapters/", samples));

  const std::string command =
      (folder == "." ? "" : "cd " + text::shell_word(folder) + " && ") + "bailiff run gate.yaml";
  if (options.json) {
    print_json(
        text::repaired(json::write(json::Object{{"files", json::array_of(paths)}, {"command", command}})));
    return Exit::ok;
  }
  for (const auto& path : paths) print_line("Wrote " + path);
  print_line();
  print_line("Try this. One of the three chapters has a slip, which the reviewer will find:");
  print_line();
  print_line("  " + command);
  return Exit::ok;
}

}  // namespace bailiff::cli
