#include <fmt/core.h>

#include "cli/output/spend.hpp"
#include "cli/output/terminal.hpp"
#include "json/number.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

constexpr long double largest_cap = 1e12;

/// A decimal number, which k or m after it multiplies.
std::optional<long double> number_in(std::string_view text) {
  const long double factor = text.ends_with('k') ? 1e3 : text.ends_with('m') ? 1e6 : 1;
  const std::string digits(text.substr(0, text.size() - (factor > 1 ? 1 : 0)));
  if (digits.empty() || digits.find_first_not_of("0123456789.") != std::string::npos) return std::nullopt;
  char* end = nullptr;
  const long double number = std::strtold(digits.c_str(), &end) * factor;
  return *end == '\0' && number <= largest_cap ? std::optional(number) : std::nullopt;
}

Amount amount_from(const json::Value& view) {
  return {to_micros(json::member(view, "usd")), json::integer_at(view, "tokens")};
}

Account account_from(const json::Value& view) {
  const Amount held = amount_from(json::member(view, "reserved"));
  return {{.id = json::string_at(view, "session_id"), .cap = cap_from(json::member(view, "cap"))},
          amount_from(json::member(view, "spent")) + held,
          held,
          json::integer_at(view, "unpriced_calls")};
}

std::string spend_text(const Amount& amount, std::int64_t unpriced_calls) {
  json::Object view = view_of(amount);
  if (amount.micros == 0 && unpriced_calls > 0) view["usd"] = nullptr;
  return amount_text(view) +
         (unpriced_calls > 0 ? fmt::format(", with no price for {}", count_of(unpriced_calls, "call")) : "");
}

std::string account_text(const Account& account) {
  const Cap& cap = account.budget.cap;
  const auto token = token_of_account(account.budget.id);
  return fmt::format("{} '{}' has spent {}. {}", token ? "Token" : "In all,",
                     token.value_or(account.budget.id),
                     spend_text(account.charged - account.held, account.unpriced_calls),
                     cap.is_set() ? fmt::format("Its cap is {}.", cap_text(cap)) : "It has no cap.");
}

json::Value put_budget(Client& client, const std::string& session_id, const Cap& cap) {
  json::Object request = view_of(cap);
  request["session_id"] = session_id;
  return body_of(client.call("put_budget", client.keyed("put_budget", std::move(request))));
}

Amount spent_between(const Account& before, const Account& after) {
  return (after.charged - after.held) - (before.charged - before.held);
}

}  // namespace

Cap cap_in(const std::vector<std::string>& arguments) {
  Cap cap;
  for (const std::string& argument : arguments) {
    std::string text = text::ascii_lower(argument);
    std::erase_if(text, [](char letter) { return letter == ' ' || letter == '_' || letter == '$'; });
    if (text == "none" && arguments.size() == 1) break;
    const bool is_tokens = text.ends_with("tokens");
    const auto number = number_in(text.substr(0, text.size() - (is_tokens               ? 6
                                                                : text.ends_with("usd") ? 3
                                                                                        : 0)));
    auto& limit = is_tokens ? cap.tokens : cap.micros;
    // A shell turns $1.50 into .50, and 5k would be more dollars than anyone meant.
    if (!number || limit || text.starts_with('.') ||
        (!is_tokens && (text.ends_with('k') || text.ends_with('m') || *number > 1e9))) {
      throw Failure(
          Exit::bad_input,
          fmt::format("'{}' is not a budget. Write dollars as 2.50, with no $ for the shell to take; "
                      "tokens as 500ktokens; one of each at most; or none.",
                      argument));
    }
    limit = std::llround(is_tokens ? *number : *number * 1e6);
  }
  return cap;
}

std::string amount_text(const json::Value& amount) {
  const Cap known = cap_from(amount);
  return cap_text({known.micros, known.micros && known.tokens == 0 ? std::nullopt : known.tokens});
}

Bill::Bill(const gates::Questions& questions, const std::vector<std::string>& budget) {
  for (const gates::Gate& gate : questions.gates()) sessions_.insert(gate.session_id);
  if (budget.empty()) return;
  cap_ = cap_in(budget);
  if (sessions_.size() <= 1) return;
  throw Failure(
      Exit::bad_input,
      fmt::format("This file's gates have {} separate budgets. To cap them together, name one for all with "
                  "--session ID.",
                  sessions_.size()));
}

void Bill::open(Client& client) {
  client_ = &client;
  if (cap_ && !sessions_.empty()) (void)put_budget(client, *sessions_.begin(), *cap_);
  ask_account([this](const Account& account) { before_ = account; });
  client.finish();
}

void Bill::ask_account(const std::function<void(const Account&)>& then) const {
  const auto sum = std::make_shared<std::pair<Account, std::size_t>>();
  for (const std::string& session : sessions_) {
    client_->send("get_budget", json::Object{{"session_id", session}},
                  [this, sum, then](api::Response response) {
                    auto& [all, count] = *sum;
                    // A limited token may ask in another's session, whose spending is not its to see.
                    if (response.status != http_status(Code::forbidden)) {
                      const Account one = account_from(body_of(std::move(response)));
                      all = {sessions_.size() == 1 ? one.budget : Budget(), all.charged + one.charged,
                             all.held + one.held, all.unpriced_calls + one.unpriced_calls};
                    }
                    if (++count == sessions_.size()) then(all);
                  });
  }
}

void Bill::ask_cost(const std::function<void(const std::string&)>& then) const {
  // It is asked often, and a file of whole handoffs may have a session for each.
  constexpr std::size_t most_sessions = 16;
  if (sessions_.size() > most_sessions) return;
  ask_account([this, then](const Account& now) {
    const Amount spent = spent_between(before_, now);
    then(spent == Amount()  ? ""
         : spent.micros > 0 ? cap_text({.micros = spent.micros})
                            : cap_text({.tokens = spent.tokens}));
  });
}

void Bill::print() const {
  Account after;
  ask_account([&](const Account& account) { after = account; });
  client_->finish();
  const Amount spent = spent_between(before_, after);
  if (after.held.micros > 0 && after.held != before_.held)
    print_line(fmt::format("Reserved for answers to come: {}, which is the most that they can cost.",
                           amount_text(view_of(after.held))));
  if (spent == Amount() && !after.budget.cap.is_set()) return;
  const bool has_more_to_tell =
      !after.budget.id.empty() && (after.budget.cap.is_set() || before_.charged != Amount());
  print_line(fmt::format("Cost: {}.{}", spend_text(spent, after.unpriced_calls - before_.unpriced_calls),
                         has_more_to_tell ? " " + account_text(after) : ""));
}

Exit budget(const Options& options, const std::string& session_id, const std::vector<std::string>& caps) {
  const Cap cap = cap_in(caps);
  json::Value view;
  with_client(caps.empty() ? find_existing_place(options) : find_place(options), {}, [&](Client& client) {
    const json::Object about{{"session_id", as_text(session_id)}};
    view = body_of(client.call("get_budget", about));
    const Cap before = account_from(view).budget.cap;
    if (!caps.empty()) view = put_budget(client, session_id, cap);
    if (!caps.empty() && before.is_set() && before != cap)
      notify(fmt::format("This replaces the cap of {}.", cap_text(before)));
    if (!token_of_account(session_id) &&
        !client.call("get_session", json::Object{{"session_id", session_id}, {"limit", 0}}).ok())
      notify(
          fmt::format("Nothing has been asked in session {} yet. `bailiff run` uses the gate's name, unless "
                      "it has --session.",
                      session_id));
  });
  if (options.json) {
    print_json(json::write(view));
    return Exit::ok;
  }
  const Account account = account_from(view);
  print_line(account_text(account));
  if (account.held != Amount())
    print_line(fmt::format("Running calls have reserved {} more.", amount_text(view_of(account.held))));
  return Exit::ok;
}

}  // namespace bailiff::cli
