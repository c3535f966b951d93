#pragma once

#include "cli/asking.hpp"
#include "cli/connection.hpp"

namespace bailiff::cli {

/// The cap that some arguments come to, each an amount of money, one of tokens, or `none`.
[[nodiscard]] Cap cap_in(const std::vector<std::string>& arguments);

/// "$0.25 and 5000 tokens", from `{usd, tokens}`, with whichever of the two it has.
[[nodiscard]] std::string amount_text(const json::Value& amount);

/// What a command spends, in the sessions of its gates.
class Bill {
 public:
  /// Refuses a `budget` that would be for several sessions.
  Bill(const gates::Questions& questions, const std::vector<std::string>& budget);

  /// Sets the cap, if there is one. It counts from here, and the client must last as long as it is used.
  void open(Client& client);
  /// `then` gets what has been spent, in a word or two, or nothing.
  void ask_cost(const std::function<void(const std::string&)>& then) const;
  /// If anything was spent, or there is a cap.
  void print() const;

 private:
  /// The sum of the sessions' accounts. It has a budget if there is only one.
  void ask_account(const std::function<void(const Account&)>& then) const;

  std::set<std::string> sessions_;
  std::optional<Cap> cap_;
  Client* client_ = nullptr;
  Account before_;
};

/// What these would come to, and could cost. It changes nothing, and makes no store.
Exit dry_run(const Options& options, Place place, const InputOptions& input, const RunOptions& how,
             gates::Questions& questions, const Asked& all);

}  // namespace bailiff::cli
