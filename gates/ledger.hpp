#pragma once

#include <algorithm>
#include <filesystem>
#include <map>

#include "json/value.hpp"
#include "platform/crypto.hpp"
#include "platform/signing.hpp"

namespace bailiff::gates {

/// A folder of verdicts that is committed beside the work. An entry is named by its question and its
/// content, so two branches never have different files of one name. Each function throws BadInput.
class Ledger {
 public:
  /// It reads only the names. The folder need not exist. With `keys`, only what one of them signed may pass.
  Ledger(std::filesystem::path folder, std::vector<std::string> keys);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] std::string path_of(std::string_view name) const { return folder_ / name; }
  [[nodiscard]] bool has_keys() const { return !keys_.empty(); }
  [[nodiscard]] bool trusts(const std::string& public_key) const {
    return keys_.empty() || std::ranges::count(keys_, public_key) > 0;
  }

  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] std::vector<std::string> names_on(const Hash& fingerprint) const;

  struct Entry {
    json::Value content;
    std::optional<std::string> signer;
    bool is_wrongly_signed = false;
    bool may_pass = false;
  };
  [[nodiscard]] Entry read(const std::string& name) const;

  /// For `item.ledger`.
  [[nodiscard]] json::Array terms_on(const Hash& fingerprint) const;

  /// Writes it unless it is there, and says whether it did. Only what was given first-hand is signed.
  bool add(json::Value entry, const std::optional<SigningKey>& key);

  [[noreturn]] void refuse(std::string_view name, std::string_view why) const;

 private:
  void note_names_in(const std::filesystem::path& part);

  std::filesystem::path folder_;
  std::vector<std::string> keys_;
  /// The end of each name, by its question.
  std::multimap<PackedHash, std::string> names_;
};

}  // namespace bailiff::gates
