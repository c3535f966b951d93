#pragma once

#include "cli/inputs.hpp"
#include "runtime/links/client.hpp"

// The calls that a command makes about all its questions. Each keeps only a few of them in memory at once.
namespace bailiff::cli {

/// Places among a command's questions.
using Places = std::vector<std::size_t>;

using Asked = std::vector<gates::Question>;

[[nodiscard]] Places all_places(const Asked& asked);

/// Makes one call for each place, with the body that `make` gives.
void call_for_each(Client& client, std::string_view operation, const Places& places,
                   const std::function<json::Object(std::size_t)>& make,
                   const std::function<void(std::size_t, api::Response)>& take);

struct Recognised {
  /// A `mark_gone` for each item that is gone.
  std::vector<json::Object> gone;
  /// False if the store is known to have no item at any of the gates.
  bool knows_any = false;
};

/// Tells the questions which of their texts have moved.
[[nodiscard]] Recognised recognise_items(Client& client, gates::Questions& questions);
void mark_gone(Client& client, const std::vector<json::Object>& gone);

struct PreviewTerms {
  bool asks_erased = false;
  /// Each also has the `entries` that a ledger would keep.
  bool with_entries = false;
};
/// How each would stand if it were submitted, in order, some at a time. That of plain work is null. No text
/// is sent, so the ledger is not looked at.
using TakePreviews = std::function<void(std::span<const std::size_t>, json::Array)>;
void preview_all(Client& client, const gates::Questions& questions, const Places& places, PreviewTerms terms,
                 const TakePreviews& take);

/// The changes to settings that the store did not take, or took in place of its own.
class SettingNews {
 public:
  void add(const json::Value& reply);
  void mention() const;

 private:
  std::map<std::string, std::int64_t> ignored_;
  std::map<std::string, std::int64_t> replaced_;
};

/// A question that was already asked under another id is followed to the handoff that stands. The places are
/// in `asked`.
void submit_all(Client& client, gates::Questions& questions, const Asked& asked, const Places& places,
                bool asks_erased, const std::function<void(std::size_t, const api::Response&)>& take);

}  // namespace bailiff::cli
