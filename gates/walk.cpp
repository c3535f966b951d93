#include "gates/walk.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <set>

#include <fmt/core.h>

#include "platform/text.hpp"

namespace bailiff::gates {
namespace {

namespace fs = std::filesystem;

fs::path in_full(const fs::path& path) {
  return absolute(path).lexically_normal();
}

/// The same however either path was spelt, so that a fingerprint does not depend on where the command was
/// typed.
fs::path id_of(const fs::path& file, const fs::path& gate_file) {
  const fs::path base = absolute(gate_file).parent_path();
  fs::path id = in_full(file).lexically_relative(base.lexically_normal());
  if (!id.empty() && *id.begin() != "..") return id;
  // One of the two may have been reached through a link.
  const fs::path real = weakly_canonical(absolute(file).parent_path()) / file.filename();
  return real.lexically_relative(weakly_canonical(base));
}

std::vector<fs::path> in_natural_order(const fs::path& folder) {
  std::vector<fs::path> paths(fs::directory_iterator(folder), {});
  std::ranges::sort(paths, [](const fs::path& a, const fs::path& b) {
    return strverscmp(a.filename().c_str(), b.filename().c_str()) < 0;
  });
  return paths;
}

bool is_never_work(FileKind kind) {
  return kind != FileKind::prose && kind != FileKind::other_text;
}

/// Notes the facts about each file, and leaves the choice to the rules.
class Walk {
 public:
  Walk(const Search& search, const Selection& selection) : search_(search), selection_(selection) {
    for (const fs::path argument : search.arguments) {
      if (is_directory(argument)) {
        folders.push_back(argument);
        enter(argument, {argument});
      } else {
        note({.spellings = spellings_of(argument), .kind = kind_of(argument.filename().string())}).is_named =
            true;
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
  };

  [[nodiscard]] Spellings spellings_of(const fs::path& path) const {
    return {id_of(path, search_.gate_file), path};
  }

  Entry& note(Entry entry) {
    const auto [place, is_new] = places_.emplace(in_full(entry.spellings.typed), entries.size());
    return is_new ? entries.emplace_back(std::move(entry)) : entries[place->second];
  }

  void enter(const fs::path& folder, const Root& root) {
    const fs::path real = canonical(folder);
    if (!open_folders_.insert(real).second) return;  // A link back up.
    for (const fs::path& path : in_natural_order(folder)) visit(path, root);
    open_folders_.erase(real);
  }

  void visit(const fs::path& path, const Root& root) {
    std::error_code broken_link;
    const bool is_folder = is_directory(path, broken_link);
    Entry entry{.spellings = spellings_of(path), .kind = kind_here(path), .is_extra = root.is_extra};
    if (is_symlink(path)) {
      entry.link = link_at(path, root.path);
      entry.target = read_symlink(path);
    }
    if (is_folder && !selection_.excludes(entry)) {
      if (!is_never_work(entry.kind) && entry.link == Link::none) return enter(path, root);
      if (selection_.closest_include(entry) == Fit::name) return enter(path, {path, true});
    }
    // A folder that is an argument too is entered in its turn.
    if (is_folder && std::ranges::any_of(search_.arguments, [&](const fs::path& argument) {
          return in_full(argument / "") == in_full(path / "");
        }))
      return;
    note(std::move(entry));
  }

  [[nodiscard]] FileKind kind_here(const fs::path& path) const {
    std::error_code missing;
    const auto is_it = [&](const fs::path& own) { return equivalent(path, own, missing); };
    if (is_it(search_.gate_file) || std::ranges::any_of(search_.own_files, is_it)) return FileKind::own;
    if (is_other(path, missing)) return FileKind::litter;
    const FileKind kind = kind_on_disk(path);
    if (!is_directory(path, missing)) return kind;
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
  std::map<fs::path, std::size_t> places_;
  std::set<fs::path> open_folders_;
};

std::optional<std::string> idle_include(const Search& search, const Selection& selection, const Walk& walk) {
  if (walk.folders.empty()) {
    if (search.of_command.include.empty()) return std::nullopt;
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

std::optional<std::string> flaw_in(const Spellings& file) {
  if (is_word_document(file.typed.filename().string())) {
    return fmt::format(
        "{}: bailiff cannot read a Word document. Save it as .txt or .md, and leave this one out: --exclude "
        "{}",
        file.typed.string(), text::shell_word("*" + file.typed.extension().string()));
  }
  if (text::first_invalid(file.id.string()))
    return fmt::format("{}: the file's name is not UTF-8. Rename it.", file.typed.string());
  return std::nullopt;
}

Fallible<TextFiles, FileError> chosen_in(const Search& search) {
  const Selection selection(search.of_command, search.of_gate);
  const Walk walk(search, selection);
  const Choice choice = choose(walk.entries, selection);
  if (auto mistake = idle_include(search, selection, walk)) return FileError{*mistake};
  if (!choice.unsettled.empty()) return FileError{how_to_settle(choice)};

  TextFiles found{.left_out = left_out_of(choice)};
  std::set<std::string> full_paths;
  for (const Entry* entry : choice.taken) {
    if (auto flaw = flaw_in(entry->spellings)) return FileError{*flaw};
    found.files.push_back(entry->spellings);
    full_paths.insert(in_full(entry->spellings.typed).string());
  }
  const std::string why = found.left_out.empty() ? "" : fmt::format(" Left out: {}.", found.left_out);
  for (const fs::path& folder : walk.folders) {
    // A pattern may empty one folder of several on purpose.
    if (choice.deselected > 0 && !found.files.empty()) break;
    const std::string start = in_full(folder / "").string();
    const auto first = full_paths.lower_bound(start);
    if (first == full_paths.end() || !first->starts_with(start))
      return FileError{fmt::format("{}: this folder holds no file to ask about.{}", folder.string(), why)};
  }
  if (found.files.empty()) return FileError{"--exclude leaves no file to ask about."};
  return found;
}

}  // namespace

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
  const fs::path way = canonical(path, missing).lexically_relative(canonical(folder, missing));
  return !way.empty() && *way.begin() != "..";
}

}  // namespace bailiff::gates
