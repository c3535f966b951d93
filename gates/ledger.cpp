#include "gates/ledger.hpp"

#include <fstream>

#include <fmt/core.h>
#include <unistd.h>

#include "gates/bad_input.hpp"
#include "json/parse.hpp"
#include "json/write.hpp"
#include "platform/files.hpp"
#include "platform/text.hpp"
#include "platform/text_file.hpp"
#include "rules/evidence/signature.hpp"
#include "rules/ledger/entry.hpp"

namespace bailiff::gates {
namespace {

namespace fs = std::filesystem;

/// For all the entries on one question, which go to the store in one request beside it.
constexpr std::size_t most_ledger_bytes = std::size_t{8} << 20;
constexpr std::size_t most_entries_on_a_question = 100;

constexpr std::size_t question_digits = 64;
constexpr std::size_t content_digits = 16;
constexpr std::string_view entry_ending = ".json";

std::string_view digits_of(const Hash& hash) {
  return std::string_view(hash).substr(hash.find(':') + 1);
}

std::string entry_name(const Hash& fingerprint, std::string_view content) {
  const std::string_view question = digits_of(fingerprint);
  return fmt::format("{}/{}-{}{}", question.substr(0, 2), question, content, entry_ending);
}

// By its canonical form, so that neither git's line ends nor a formatter damage it.
std::string name_for(const json::Value& entry) {
  return entry_name(json::string_at(entry, "fingerprint"),
                    digits_of(json::hash(entry)).substr(0, content_digits));
}

Hash signed_part_of(json::Value entry) {
  entry.as_object().erase("signature");
  return json::hash(entry);
}

std::ptrdiff_t flagged_answers_in(const json::Value& entry) {
  return std::ranges::count_if(rules::answers_in(entry),
                               [](const json::Value* one) { return rules::has_discarded_negative(*one); });
}

/// A line for each member and each answer, so that a review of the commit can read it.
std::string laid_out(const json::Value& entry) {
  std::vector<std::string> lines;
  for (const auto& member : json::members(entry)) {
    std::vector<std::string> answers;
    for (const json::Value& answer : json::elements(member.value())) answers.push_back(json::write(answer));
    lines.push_back(fmt::format("  \"{}\": {}", std::string_view(member.key()),
                                answers.empty()
                                    ? json::write(member.value())
                                    : fmt::format("[\n    {}\n  ]", text::joined(answers, ",\n    "))));
  }
  return fmt::format("{{\n{}\n}}\n", text::joined(lines, ",\n"));
}

}  // namespace

Ledger::Ledger(fs::path folder, std::vector<std::string> keys)
    : folder_(std::move(folder)), keys_(std::move(keys)) {
  try {
    if (exists(folder_)) note_names_in(folder_);
  } catch (const fs::filesystem_error& error) {
    throw BadInput(text::printable(fmt::format("The ledger {} cannot be read: {}. Name a folder.",
                                               folder_.string(), error.code().message())));
  }
}

// Beside its entries it may hold a README and the like. Any other JSON may be an entry that has lost its
// name.
void Ledger::note_names_in(const fs::path& part) {
  for (const fs::directory_entry& file : fs::directory_iterator(part)) {
    const std::string own = file.path().filename();
    const std::string name = file.path().lexically_relative(folder_);
    if (own.starts_with('.')) continue;
    if (file.is_symlink()) refuse(name, "it is a link, which could lead anywhere");
    if (file.is_directory()) note_names_in(file.path());
    if (file.is_directory() || !own.ends_with(entry_ending)) continue;
    const Hash fingerprint = "sha256:" + own.substr(0, question_digits);
    const bool has_digits = own.size() == question_digits + 1 + content_digits + entry_ending.size() &&
                            own.find_first_not_of("0123456789abcdef") == question_digits;
    std::string content = has_digits ? own.substr(question_digits + 1, content_digits) : "";
    if (!has_digits || name != entry_name(fingerprint, content) || !file.is_regular_file())
      refuse(name, "it does not have the name and the place of an entry");
    names_.emplace(PackedHash(fingerprint), std::move(content));
  }
}

void Ledger::refuse(std::string_view name, std::string_view why) const {
  while (why.ends_with('.')) why.remove_suffix(1);
  throw BadInput(
      text::printable(fmt::format("{}: this entry of the ledger is damaged: {}. It may have been a reject, "
                                  "so bring it back from git, or else delete it.",
                                  path_of(name), why)));
}

std::vector<std::string> Ledger::names() const {
  std::vector<std::string> all;
  all.reserve(names_.size());
  for (const auto& [question, content] : names_) all.push_back(entry_name(question.text(), content));
  return all;
}

std::vector<std::string> Ledger::names_on(const Hash& fingerprint) const {
  std::vector<std::string> found;
  const auto [first, last] = names_.equal_range(PackedHash(fingerprint));
  for (auto one = first; one != last; ++one) found.push_back(entry_name(fingerprint, one->second));
  // So that every clone chooses alike among equals.
  std::ranges::sort(found);
  return found;
}

Ledger::Entry Ledger::read(const std::string& name) const {
  if (std::error_code gone; fs::file_size(path_of(name), gone) > most_ledger_bytes && !gone)
    refuse(name, "it is larger than 8 MiB");
  const auto content = read_text_file(path_of(name), "", most_ledger_bytes);
  if (!content) refuse(name, content.error().message);
  auto parsed = json::parse(*content, json::max_depth + 3);
  if (!parsed)
    refuse(name, fmt::format("it is not JSON, at line {}: {}", parsed.error().line, parsed.error().reason));
  if (const std::string format = json::string_at(*parsed, "format");
      format.starts_with("bailiff-ledger-") && format != rules::ledger_format)
    throw BadInput(text::printable(path_of(name) +
                                   ": a newer bailiff wrote this entry of the ledger. Upgrade to read it."));
  if (const auto flaw = rules::check_entry(*parsed)) refuse(name, flaw->detail);
  if (name_for(*parsed) != name) refuse(name, "its content does not match its name");
  Entry entry{std::move(*parsed)};
  if (const json::Value* signature = json::find(entry.content, "signature")) {
    entry.signer = rules::signer_of(signed_part_of(entry.content), *signature);
    entry.is_wrongly_signed = !entry.signer;
  }
  entry.may_pass =
      keys_.empty() ? !entry.is_wrongly_signed : std::ranges::count(keys_, entry.signer.value_or("")) > 0;
  return entry;
}

json::Array Ledger::terms_on(const Hash& fingerprint) const {
  json::Array terms;
  std::size_t bytes = 0;
  for (const std::string& name : names_on(fingerprint)) {
    Entry entry = read(name);
    bytes += json::written_size(entry.content);
    if (bytes > most_ledger_bytes || terms.size() == most_entries_on_a_question)
      refuse(name, "with the others on its question it comes to more than 8 MiB, or 100 entries");
    terms.emplace_back(json::Object{{"name", name}, {"may_pass", entry.may_pass}}).get_object()["entry"] =
        std::move(entry.content);
  }
  return terms;
}

bool Ledger::add(json::Value entry, const std::optional<SigningKey>& key) {
  // To sign what came from a ledger would vouch for whoever put it there.
  bool signs = key.has_value();
  for (json::Value& answer : entry.at("answers").as_array()) {
    if (json::Value* provenance = answer.as_object().if_contains("provenance"))
      signs = provenance->as_object().stable_erase("ledger") == 0 && signs;
  }
  const Hash fingerprint = json::string_at(entry, "fingerprint");
  const bool is_appeal = json::find(entry, "appeal_of") != nullptr;
  const auto is_as_good = [&](const std::string& name) {
    const Entry other = read(name);
    return rules::identity_of(other.content) == rules::identity_of(entry) &&
           (!is_appeal || json::find(other.content, "appeal_of") != nullptr) &&
           flagged_answers_in(other.content) >= flagged_answers_in(entry) &&
           (!signs || other.signer == key.value().public_key() ||
            (other.signer && has_keys() && other.may_pass));
  };
  if (std::ranges::any_of(names_on(fingerprint), is_as_good)) return false;
  if (signs) entry.as_object()["signature"] = rules::signature_of(signed_part_of(entry), key.value());

  const std::string name = name_for(entry);
  const std::string content = laid_out(entry);
  const fs::path file = path_of(name);
  const fs::path draft = file.parent_path() / fmt::format(".{}.new", getpid());
  if (content.size() > most_ledger_bytes)
    throw BadInput(text::printable(file.string() + ": this verdict and its votes come to more than 8 MiB, "
                                                   "which a ledger does not take. Ask for shorter answers."));
  try {
    create_directories(file.parent_path());
    remove(draft);
    files::require(
        static_cast<bool>(
            std::ofstream(draft, std::ios::binary).write(content.data(), std::ssize(content)).flush()),
        draft);
    files::publish(draft, file);
  } catch (const std::system_error& error) {
    throw BadInput(text::printable(fmt::format(
        "The ledger cannot be written: {}. The verdicts are in the store; mend that, and run again.",
        error.what())));
  }
  names_.emplace(PackedHash(fingerprint),
                 name.substr(name.size() - entry_ending.size() - content_digits, content_digits));
  return true;
}

}  // namespace bailiff::gates
