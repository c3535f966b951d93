#include "gates/collection.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>
#include <sys/stat.h>

#include "gates/bad_input.hpp"
#include "gates/files/glob.hpp"
#include "gates/files/walk.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"
#include "rules/intake/evening.hpp"

namespace bailiff::gates {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_kept_bytes = std::size_t{1} << 20;
/// Whatever their size, or an item and its neighbours could push each other out.
constexpr std::size_t fewest_kept_files = 3;

std::size_t bytes_of(const std::vector<Section>& sections) {
  std::size_t bytes = 0;
  for (const Section& section : sections) bytes += sizeof(Section) + section.text.size();
  return bytes;
}

/// Both are ids. The gate file's own folder is the empty one.
bool is_at_or_under(std::string_view file, std::string_view root) {
  if (!root.empty() && file == root) return true;
  const std::string start = root.empty() ? "" : std::string(root) + '/';
  return file.starts_with(start) && !file.substr(start.size()).starts_with("../");
}

std::string root_id(const fs::path& path, const fs::path& gate_file) {
  std::error_code missing;
  return is_directory(path, missing) ? fs::path(id_of(path / "any", gate_file)).parent_path().string()
                                     : id_of(path, gate_file);
}

// To send such a file as a neighbour would defy --exclude, and to leave it out would make a new question.
void check_neighbours_stay(Search search, const std::vector<Spellings>& chosen) {
  search.of_command = {};
  search.skips_unsettled = true;
  const auto usual = find_texts(search);
  if (!usual) return;
  std::set<std::string_view> ids;
  for (const Spellings& file : chosen) ids.insert(file.id);
  for (const Spellings& file : usual->files) {
    if (ids.contains(file.id)) continue;
    throw BadInput(fmt::format(
        "{}: --include or --exclude leaves this out, which would give other texts new neighbours. To judge "
        "only "
        "some, name them after the gate file. To leave it out for good, list it in texts.exclude.",
        file.typed));
  }
}

}  // namespace

Collection::Collection(const Request& request, const TextsPlan& plan, std::vector<fs::path> own_files)
    : request_(request), plan_(plan) {
  for (const std::string& argument : request.arguments) {
    if (auto pick = pick_for(argument, plan)) picks_.push_back(std::move(*pick));
  }
  Search search{plan.from, true, request.gate_file, std::move(own_files), request.patterns, plan.patterns};
  for (const std::string& source : request.arguments.empty() ? plan.from : request.arguments) {
    if (std::error_code missing; plan.rows && fs::is_directory(source, missing))
      throw BadInput(text::printable(source) +
                     ": this gate reads rows, and this is a folder. Name the tables.");
  }
  Fallible<TextFiles, FileError> found = TextFiles();
  is_gates_own_ = picks_.size() == request.arguments.size();
  if (is_gates_own_) found = find_texts(search);
  // A file that is in one of its folders may still be none of its texts.
  const auto has_a_file = [&](const Pick& pick) {
    return std::ranges::any_of(found->files,
                               [&](const Spellings& file) { return is_at_or_under(file.id, pick.id); });
  };
  if (!is_gates_own_ || (found && !std::ranges::all_of(picks_, has_a_file))) {
    is_gates_own_ = search.has_globs = false;
    picks_.clear();
    search.arguments = request.arguments;
    found = find_texts(search);
  }
  if (!found) throw BadInput(found.error().message);
  if (!is_unfiltered() &&
      std::ranges::any_of(plan.context, [](const auto& one) { return one.neighbour != 0; }))
    check_neighbours_stay(search, found->files);
  if (!found->left_out.empty()) request.notify(fmt::format("Files left out: {}.", found->left_out));
  files_ = std::move(found->files);
  check_tables_are_meant();
  kept_.resize(files_.size());
  for (const Pick& pick : picks_) {
    if (!pick.heading) roots_.push_back(pick.id);
  }
  for (const std::string& argument : picks_.empty() ? search.arguments : std::vector<std::string>()) {
    has_folder_ = has_folder_ || fs::is_directory(argument);
    roots_.push_back(root_id(argument, request.gate_file));
  }
  std::ranges::sort(roots_);
}

std::optional<Collection::Pick> Collection::pick_for(const std::string& argument,
                                                     const TextsPlan& plan) const {
  std::error_code missing;
  Pick pick{argument};
  fs::path path = argument;
  for (std::size_t mark = argument.find('#'); mark != std::string::npos && !exists(path, missing);
       mark = argument.find('#', mark + 1)) {
    path = argument.substr(0, mark);
    pick.heading = rules::evened(text::repaired(argument.substr(mark + 1)));
  }
  for (const std::string& entry : plan.from) {
    const fs::path root = is_glob(entry) ? fixed_part_of(entry) : fs::path(entry);
    // As `from` spells it, which may be through another link.
    const fs::path real = is_directory(path, missing)
                              ? canonical(path, missing)
                              : canonical(absolute(path).parent_path(), missing) / path.filename();
    const fs::path way =
        equivalent(path, root, missing) ? "." : real.lexically_relative(canonical(root, missing));
    if (way.empty() || *way.begin() == ".." || !exists(path, missing)) continue;
    pick.id = root_id(way == "." ? root : root / way, request_.gate_file);
    return pick;
  }
  return std::nullopt;
}

// As one text it would be one question, with its labels in it.
void Collection::check_tables_are_meant() const {
  if (plan_.rows && !plan_.rows->input.empty()) return;
  const Selection selection(request_.patterns, plan_.patterns);
  for (const Spellings& file : files_) {
    if (!plan_.rows && (!is_table(file.typed) || selection.closest_include({file}) != Fit::none)) continue;
    throw BadInput(text::printable(fmt::format(
        "{}: this is a table, with the columns {}. To judge each row, say in the gate file which of them a "
        "judge "
        "is to see, as rows: {{input: [COLUMN, COLUMN]}}.{}",
        file.typed, columns_of(file.typed, request_.encoding),
        plan_.rows ? "" : " To judge all of it as one text, add --include " + text::shell_word(file.typed))));
  }
}

bool Collection::has(std::size_t index) {
  while (index >= texts_.size() && files_read_ < files_.size()) read_next_file();
  return index < texts_.size();
}

void Collection::read_next_file() {
  const std::size_t file = files_read_++;
  if (plan_.rows) return read_rows(file);
  const Spellings& spellings = files_[file];
  Sections sections = read_sections(spellings.typed, plan_.reading);
  mention(spellings, sections);
  for (Section& section : sections.all) {
    texts_.push_back({section.heading.empty() ? spellings.id : spellings.id + '#' + section.heading,
                      PackedHash(json::hash(json::Value(section.text))), file,
                      static_cast<std::size_t>(&section - sections.all.data()), std::move(section.lines),
                      is_picked(spellings, section.heading)});
  }
  keep(file, std::move(sections.all));
}

void Collection::read_rows(std::size_t file) {
  const Spellings& spellings = files_[file];
  const std::size_t first = texts_.size();
  rows_.read({.file = spellings.typed,
              .encoding = request_.encoding,
              .keeps_spaces = plan_.reading.is_exact,
              .with_all_columns = request_.keeps_columns,
              .notify = request_.notify},
             plan_.rows.value(), plan_.label_words, !is_gates_own_, [&](const Rows::Found& row) {
               texts_.push_back({spellings.id + '#' + row.id,
                                 PackedHash(row.hash),
                                 file,
                                 texts_.size() - first,
                                 {static_cast<std::int64_t>(row.line)},
                                 is_picked(spellings, row.id),
                                 row.label});
             });
}

bool Collection::is_picked(const Spellings& file, const std::string& heading) {
  bool is_any = picks_.empty();
  for (Pick& pick : picks_) {
    if (pick.heading ? pick.id != file.id || *pick.heading != heading : !is_at_or_under(file.id, pick.id))
      continue;
    is_any = pick.is_used = true;
  }
  return is_any;
}

void Collection::mention(const Spellings& file, const Sections& sections) const {
  const std::vector<std::string>& bare = sections.bare_headings;
  if (!bare.empty()) {
    request_.notify(fmt::format("{}: there is nothing to judge directly under {}.", file.typed,
                                text::first_few(bare, 3, "; ")));
  }
  if (sections.hidden_heading) {
    request_.notify(
        fmt::format("{}:{}: this looks like a heading, and is none, as it is within HTML or a fence such as "
                    "~~~. If it should "
                    "begin an item, put a blank line before it, or write scene breaks as * * *.",
                    file.typed, *sections.hidden_heading));
  }
  const Section& first = sections.all.front();
  if (text::trimmed(first.text).empty()) {
    request_.notify(fmt::format("{}: this file is empty, and is asked about as it is.", file.typed));
  } else if (plan_.reading.splits() && sections.all.size() == 1 && first.heading.empty() && bare.empty()) {
    request_.notify(fmt::format("{}: it has no {}, so it is one item.", file.typed,
                                plan_.reading.pattern
                                    ? "line that texts.split.pattern fits"
                                    : fmt::format("heading of level {}", plan_.reading.heading)));
  }
}

const std::vector<Section>& Collection::keep(std::size_t file, std::vector<Section> sections) {
  // A pipe cannot be read again.
  if (struct stat status{}; stat(files_[file].typed.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
    kept_bytes_ += bytes_of(sections);
    may_let_go_.push_back(file);
  }
  kept_[file] = std::move(sections);
  for (; kept_bytes_ > most_kept_bytes && may_let_go_.size() > fewest_kept_files; may_let_go_.pop_front())
    kept_bytes_ -= bytes_of(std::exchange(kept_[may_let_go_.front()], {}));
  return kept_[file];
}

std::string_view Collection::words_of(std::size_t index) {
  const Text& text = texts_.at(index);
  if (!kept_[text.file].empty()) return kept_[text.file].at(text.section).text;
  std::vector<Section> sections = read_sections(files_[text.file].typed, plan_.reading).all;
  const std::size_t first = index - text.section;
  bool is_same = first + sections.size() == texts_.size() ||
                 (first + sections.size() < texts_.size() && texts_[first + sections.size()].section == 0);
  for (std::size_t i = 0; is_same && i < sections.size(); ++i)
    is_same = texts_[first + i].file == text.file &&
              texts_[first + i].hash.text() == json::hash(json::Value(sections[i].text));
  if (!is_same)
    throw BadInput(
        fmt::format("{}: it changed while it was being read. Run this again.", files_[text.file].typed));
  return keep(text.file, std::move(sections))[text.section].text;
}

void Collection::check_selection() const {
  const auto idle = std::ranges::find(picks_, false, &Pick::is_used);
  if (idle == picks_.end()) return;
  std::vector<std::string> names;
  std::ranges::transform(texts_, std::back_inserter(names), &Text::name);
  const auto meant = text::likely_meant(idle->argument, names);
  throw BadInput(fmt::format("{}: the gate has no item of this name{} `bailiff run {} --dry-run` lists them.",
                             idle->argument, meant ? "; did you mean " + text::shell_word(*meant) + "?" : ".",
                             text::shell_word(request_.gate_file.string())));
}

bool Collection::covers(std::string_view file) const {
  if (!is_unfiltered()) return false;
  for (std::string_view root = file;;
       root = root.substr(0, root.find('/') == std::string_view::npos ? 0 : root.rfind('/'))) {
    if (std::ranges::binary_search(roots_, root) && is_at_or_under(file, root)) return true;
    if (root.empty()) return false;
  }
}

}  // namespace bailiff::gates
