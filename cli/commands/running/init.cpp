#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/output/terminal.hpp"
#include "gates/gate_schema.hpp"
#include "json/write.hpp"
#include "platform/descriptor.hpp"
#include "platform/text.hpp"
#include "runtime/config_schema.hpp"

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

/// Editors know no format `id`, and their floating point refuses some true multiples of a fraction.
void fit_for_editors(json::Value& schema) {
  json::Object* keywords = schema.if_object();
  if (keywords == nullptr) return;
  keywords->stable_erase("multipleOf");
  if (json::member(schema, "format") == "id") {
    keywords->stable_erase("format");
    keywords->emplace("minLength", 1);
    keywords->emplace("maxLength", max_id_length);
  }
  for (auto& keyword : *keywords) fit_for_editors(keyword.value());
}

struct NewFile {
  fs::path path;
  std::string content;
};

std::vector<NewFile> files_for(const fs::path& folder) {
  const std::string samples = sample_folder(folder);
  std::vector<NewFile> files;
  const auto add = [&](const std::string& name, std::string content) {
    files.push_back({(folder / name).lexically_normal(), std::move(content)});
  };
  for (const StarterFile& file : starter_files)
    add(text::replaced(file.name, "chapters/", samples), text::replaced(file.content, "chapters/", samples));
  const auto add_schema = [&](std::string_view of, const std::string& name, json::Value schema) {
    fit_for_editors(schema);
    schema.as_object()["$schema"] = "http://json-schema.org/draft-07/schema#";
    std::ranges::find(files, of, [](const NewFile& file) {
      return file.path.filename().string();
    })->content.insert(0, "# yaml-language-server: $schema=" + name + "\n");
    add(name, json::write_line(schema));
  };
  add_schema("gate.yaml", ".schemas/gate.schema.json", gates::gate_file_schema());
  add_schema("bailiff.yaml", ".schemas/config.schema.json", config_schema());
  return files;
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
  const std::vector<NewFile> files = files_for(folder);
  std::vector<std::string> paths;
  for (const auto& [path, content] : files) {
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
  for (const auto& [path, content] : files) write_file(path, content);

  const std::string command =
      (folder == "." ? "" : "cd " + text::shell_word(folder) + " && ") + "bailiff run gate.yaml";
  if (options.json) {
    print_json(
        text::repaired(json::write(json::Object{{"files", json::array_of(paths)}, {"command", command}})));
    return Exit::ok;
  }
  for (const auto& path : paths) print_line("Wrote " + path);
  print_line();
  print_line("Try this. One of the three chapters has a slip, which the judge will find:");
  print_line();
  print_line("  " + command);
  return Exit::ok;
}

}  // namespace bailiff::cli
