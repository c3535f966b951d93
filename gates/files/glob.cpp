#include "gates/files/glob.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "gates/files/file_kind.hpp"
#include "gates/files/pattern.hpp"

namespace bailiff::gates {
namespace {

namespace fs = std::filesystem;

bool is_open_to_wildcards(const fs::path& folder) {
  const FileKind kind = kind_of(folder.filename().native());
  return is_directory(symlink_status(folder)) && kind != FileKind::hidden && kind != FileKind::litter;
}

void add_matches(const fs::path& folder, std::span<const std::string> steps, std::vector<fs::path>& matches) {
  const bool is_any_depth = steps.size() > 1 && steps.front() == "**";
  const auto rest = steps.subspan(is_any_depth ? 1 : 0);
  for (const std::string& name : names_in(folder)) {
    const fs::path path = folder / name;
    if (step_fits(rest.front(), name)) {
      if (rest.size() == 1) {
        matches.push_back(path);
      } else if (name == rest.front() ? is_directory(path) : is_open_to_wildcards(path)) {
        add_matches(path, rest.subspan(1), matches);
      }
    }
    if (is_any_depth && is_open_to_wildcards(path)) add_matches(path, steps, matches);
  }
}

}  // namespace

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    names.push_back(entry.path().filename());
  std::ranges::sort(
      names, [](const std::string& a, const std::string& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return names;
}

bool is_glob(const fs::path& path) {
  std::error_code missing;
  return path.native().find_first_of("*?[") != std::string::npos && !exists(path, missing);
}

fs::path fixed_part_of(const fs::path& glob) {
  fs::path fixed;
  for (const fs::path& step : glob) {
    if (is_glob(fixed / step)) break;
    fixed /= step;
  }
  return fixed.empty() ? "." : fixed;
}

std::vector<fs::path> matches_of(const fs::path& glob) {
  const fs::path fixed = fixed_part_of(glob);
  std::vector<std::string> steps;
  for (const fs::path& step : glob.lexically_relative(fixed)) {
    if (!step.empty() && (step != "**" || steps.empty() || steps.back() != "**")) steps.push_back(step);
  }
  std::vector<fs::path> matches;
  if (!steps.empty() && is_directory(fixed)) add_matches(fixed, steps, matches);
  return matches;
}

}  // namespace bailiff::gates
