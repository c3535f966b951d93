#include "gates/files/walk.hpp"

#include <algorithm>
#include <fstream>
#include <set>
#include <unordered_map>

#include <fmt/core.h>
#include <sys/stat.h>

#include "gates/files/glob.hpp"
#include "platform/text.hpp"

namespace bailiff::gates {
namespace {

namespace fs = std::filesystem;

fs::path in_full(const fs::path& path) {
  return absolute(path).lexically_normal();
}

/// The same file, by whatever path.
using FileId = std::pair<dev_t, ino_t>;

std::string within(const std::string& folder, const std::string& name) {
  if (folder.empty()) return name;
  return folder.ends_with('/') ? folder + name : folder + '/' + name;
}

bool is_never_work(FileKind kind) {
  return kind != FileKind::prose && kind != FileKind::other_text;
}

/// Notes the facts about each file, and leaves the choice to the rules.
class Walk {
 public:
  Walk(const Search& search, const Selection& selection) : search_(search), selection_(selection) {
    note_own(search.gate_file);
    for (const fs::path& own : search.own_files) note_own(own);
    for (const fs::path argument : search.arguments) {
      if (is_directory(argument)) {
        folders.push_back(argument);
        enter(argument, {argument});
      } else if (search.has_globs && is_glob(argument)) {
        const bool spells_its_ending = argument.has_extension() && !is_glob(argument.extension());
        for (const fs::path& match : matches_of(argument))
          visit(folder_at(match.parent_path()), match.filename(),
                {fixed_part_of(argument), false, spells_its_ending});
      } else {
        const Folder folder = folder_at(argument.parent_path());
        const std::string name = argument.filename();
        // Stdin is in no folder.
        const std::string id = argument == "-" ? name : within(folder.id, name);
        note(folder, name, {.spellings = {id, argument}, .kind = kind_of(name)}).is_named = true;
      }
    }
  }

  std::vector<Entry> entries;
  /// Those among the arguments.
  std::vector<fs::path> folders;

 private:
  /// A folder that a person asked for, by an argument or else by an `include`.
  struct Root {
    fs::path path;
    bool is_extra = false;
    bool is_glob = false;
  };

  /// What the paths of its files begin with. Working those out for each file would cost more than reading it.
  struct Folder {
    std::string typed;
    std::string id;
    std::string full;
  };

  [[nodiscard]] Folder folder_at(const fs::path& path) const {
    return {path, fs::path(id_of(path / "any", search_.gate_file)).parent_path(),
            in_full(path / "any").parent_path()};
  }

  void note_own(const fs::path& path) {
    if (struct stat status{}; stat(path.c_str(), &status) == 0) own_.emplace(status.st_dev, status.st_ino);
  }

  Entry& note(const Folder& folder, const std::string& name, Entry entry) {
    const auto [place, is_new] = places_.emplace(within(folder.full, name), entries.size());
    return is_new ? entries.emplace_back(std::move(entry)) : entries[place->second];
  }

  void enter(const fs::path& path, const Root& root) {
    const fs::path real = canonical(path);
    if (!open_folders_.insert(real).second) return;  // A link back up.
    const Folder folder = folder_at(path);
    for (const std::string& name : names_in(path)) visit(folder, name, root);
    open_folders_.erase(real);
  }

  void visit(const Folder& folder, const std::string& name, const Root& root) {
    Entry entry{.spellings = {within(folder.id, name), within(folder.typed, name)},
                .is_globbed = root.is_glob,
                .is_extra = root.is_extra};
    const std::string& path = entry.spellings.typed;
    struct stat status{};
    if (lstat(path.c_str(), &status) == 0 && S_ISLNK(status.st_mode)) {
      entry.link = link_at(path, root.path);
      entry.target = fs::read_symlink(path);
      status = status_of(path);
    }
    entry.kind = kind_here(path, name, status);
    const bool is_folder = S_ISDIR(status.st_mode);
    if (is_folder && !selection_.excludes(entry)) {
      if (!is_never_work(entry.kind) && entry.link == Link::none)
        return enter(path, {root.path, root.is_extra});
      if (selection_.closest_include(entry) == Fit::name) return enter(path, {path, true});
    }
    // A folder that is an argument too is entered in its turn.
    if (is_folder && std::ranges::any_of(search_.arguments, [&](const fs::path& argument) {
          return in_full(argument / "") == in_full(fs::path(path) / "");
        }))
      return;
    note(folder, name, std::move(entry));
  }

  /// All zero if there is nothing there.
  static struct stat status_of(const std::string& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 ? status : decltype(status)();
  }

  [[nodiscard]] FileKind kind_here(const fs::path& path) const {
    return kind_here(path, path.filename(), status_of(path));
  }

  [[nodiscard]] FileKind kind_here(const std::string& path, const std::string& name,
                                   const struct stat& status) const {
    if (own_.contains({status.st_dev, status.st_ino})) return FileKind::own;
    if (status.st_mode != 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) return FileKind::litter;
    const FileKind kind = needs_its_head(name) ? kind_on_disk(path) : kind_of(name);
    if (!S_ISDIR(status.st_mode)) return kind;
    // A folder such as part1.old is its owner's doing, and no editor's.
    return kind == FileKind::hidden || kind == FileKind::litter ? kind : FileKind::other_text;
  }

  [[nodiscard]] Link link_at(const fs::path& link, const fs::path& root) const {
    std::error_code broken;
    const fs::path target = canonical(link, broken);
    if (broken) return Link::to_other;
    const bool is_prose = kind_here(target) == FileKind::prose;
    if (!lies_within(target, root)) return is_prose ? Link::to_outside_prose : Link::to_other;
    for (fs::path folder = target; folder != canonical(root); folder = folder.parent_path()) {
      if (is_never_work(kind_here(folder))) return Link::to_other;
    }
    return is_prose || is_directory(target) ? Link::none : Link::to_other;
  }

  const Search& search_;
  const Selection& selection_;
  std::set<FileId> own_;
  std::unordered_map<std::string, std::size_t> places_;
  std::set<fs::path> open_folders_;
};

std::optional<std::string> idle_include(const Search& search, const Selection& selection, const Walk& walk) {
  if (walk.folders.empty() && std::ranges::all_of(walk.entries, &Entry::is_named)) {
    const auto has_a_table = [](const Entry& entry) { return is_table(entry.spellings.typed); };
    if (search.of_command.include.empty() || std::ranges::any_of(walk.entries, has_a_table))
      return std::nullopt;
    return "--include chooses among the files of a folder, and no folder is named. Name one, or leave it "
           "out.";
  }
  for (const Pattern& pattern : selection.includes()) {
    const auto fits = [&](const Entry& entry) {
      const Fit fit = pattern.fit(entry.spellings);
      return fit == Fit::name || (fit != Fit::none && !is_never_work(entry.kind));
    };
    if (std::ranges::none_of(walk.entries, fits)) {
      return fmt::format(
          "The include {} fits no file. Check its spelling and letter case. A wildcard takes no hidden, "
          "backup or binary file.",
          text::shell_word(pattern.source()));
    }
  }
  return std::nullopt;
}

Fallible<TextFiles, FileError> chosen_in(const Search& search) {
  const Selection selection(search.of_command, search.of_gate);
  const Walk walk(search, selection);
  const Choice choice = choose(walk.entries, selection);
  if (auto mistake = idle_include(search, selection, walk)) return FileError{*mistake};
  if (!choice.unsettled.empty() && !search.skips_unsettled) return FileError{how_to_settle(choice)};

  TextFiles found{.left_out = left_out_of(choice)};
  found.files.reserve(choice.taken.size());
  for (const Entry* entry : choice.taken) {
    if (text::first_invalid(entry->spellings.id))
      return FileError{fmt::format("{}: the file's name is not UTF-8. Rename it.", entry->spellings.typed)};
    found.files.push_back(entry->spellings);
  }
  const std::string why = found.left_out.empty() ? "" : fmt::format(" Left out: {}.", found.left_out);
  for (const fs::path& folder : walk.folders) {
    // A pattern may empty one folder of several on purpose.
    if (choice.deselected > 0 && !found.files.empty()) break;
    const std::string start = id_of(folder / "any", search.gate_file);
    const auto is_in_it = [&](const Spellings& file) {
      return file.id.starts_with(std::string_view(start).substr(0, start.size() - 3));
    };
    if (std::ranges::none_of(found.files, is_in_it))
      return FileError{fmt::format("{}: this folder holds no file to ask about.{}", folder.string(), why)};
  }
  if (found.files.empty())
    return FileError{choice.deselected > 0 ? "--exclude leaves no file to ask about."
                                           : "There is no file to ask about." + why};
  return found;
}

}  // namespace

std::string id_of(const fs::path& file, const fs::path& gate_file) {
  const fs::path base = absolute(gate_file).parent_path();
  const fs::path id = in_full(file).lexically_relative(base.lexically_normal());
  if (!id.empty() && *id.begin() != "..") return id;
  // One of the two may have been reached through a link.
  const fs::path real = weakly_canonical(absolute(file).parent_path()) / file.filename();
  return real.lexically_relative(weakly_canonical(base));
}

Fallible<TextFiles, FileError> find_texts(const Search& search) {
  try {
    return chosen_in(search);
  } catch (const fs::filesystem_error& error) {
    return FileError{fmt::format("{}: cannot read it: {}. Check the path.", error.path1().string(),
                                 error.code().message())};
  }
}

FileKind kind_on_disk(const fs::path& file) {
  std::string head(head_bytes, '\0');
  std::ifstream stream;
  if (std::error_code missing; is_regular_file(file, missing)) stream.open(file, std::ios::binary);
  head.resize(stream.read(head.data(), std::ssize(head)).gcount());
  return kind_of(file.filename().string(), head);
}

bool lies_within(const fs::path& path, const fs::path& folder) {
  std::error_code missing;
  const fs::path real = canonical(path, missing);
  if (missing) return false;
  const fs::path way = real.lexically_relative(canonical(folder, missing));
  return !way.empty() && *way.begin() != "..";
}

}  // namespace bailiff::gates
