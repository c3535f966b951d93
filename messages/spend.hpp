#pragma once

#include <optional>
#include <string>
#include <vector>

#include "json/value.hpp"
#include "messages/names.hpp"
#include "platform/crypto.hpp"

namespace bailiff {

// Money is counted in micros, millionths of a dollar, so that sums are exact.

struct Amount {
  std::int64_t micros = 0;
  std::int64_t tokens = 0;

  Amount operator+(const Amount& other) const { return {micros + other.micros, tokens + other.tokens}; }
  Amount operator-(const Amount& other) const { return {micros - other.micros, tokens - other.tokens}; }
  Amount operator*(std::int64_t times) const { return {micros * times, tokens * times}; }
  bool operator==(const Amount&) const = default;
};
BOOST_DESCRIBE_STRUCT(Amount, (), (micros, tokens))

/// These two keep every product within 64 bits.
inline constexpr std::int64_t highest_price = 100'000'000'000;
inline constexpr std::int64_t highest_percent = 1000;

/// What a call costs, in hundredths of the usual, once its prompt is longer than this.
struct LongPrompt {
  std::int64_t above_tokens = 0;
  std::int64_t input_percent = 0;
  std::int64_t output_percent = 0;
};
BOOST_DESCRIBE_STRUCT(LongPrompt, (), (above_tokens, input_percent, output_percent))

/// In micros.
struct Price {
  std::int64_t input_per_million = 0;
  std::int64_t output_per_million = 0;
  std::int64_t per_call = 0;
  std::optional<std::int64_t> cache_read_per_million;
  std::optional<std::int64_t> cache_write_per_million;
  std::optional<LongPrompt> long_prompt;
  /// In hundredths of these prices, if its route asks for a tier of service. A reply may come at the usual
  /// one.
  std::optional<std::int64_t> tier_percent;

  // One that is not stated is the most that providers are known to charge.
  [[nodiscard]] std::int64_t cache_read() const { return cache_read_per_million.value_or(input_per_million); }
  [[nodiscard]] std::int64_t cache_write() const {
    return cache_write_per_million.value_or((input_per_million * 5 + 3) / 4);
  }
};
BOOST_DESCRIBE_STRUCT(Price, (),
                      (input_per_million, output_per_million, per_call, cache_read_per_million,
                       cache_write_per_million, long_prompt, tier_percent))

/// The tokens of one call. Those of the cache are among the input's.
struct Usage {
  std::int64_t input = 0;
  std::int64_t output = 0;
  std::int64_t cache_read = 0;
  std::int64_t cache_write = 0;
  /// Its route had asked for another.
  bool is_at_usual_tier = false;
};

/// As an attempt has it: null, and nothing, unless both the input and the output were counted.
[[nodiscard]] json::Value to_json(const Usage& usage);
[[nodiscard]] std::optional<Usage> usage_from(const json::Value& reported);

/// A token has an account beside the sessions', under a name that no session may take.
inline constexpr std::string_view token_account_prefix = "token/";

/// The name of the token, if that is a token's account.
[[nodiscard]] std::optional<std::string> token_of_account(std::string_view account);

/// What one call over a route costs its session, and the token that asked.
struct Cost {
  std::string session_id;
  /// The route's when the call began. Without one, only tokens are counted.
  std::optional<Price> price;
  /// The worst case.
  Amount reserved;
  std::optional<Amount> actual;
  std::optional<std::string> token_account;

  [[nodiscard]] std::vector<std::string> accounts() const;
  /// An unknown outcome stays charged.
  [[nodiscard]] Amount charged() const { return actual.value_or(reserved); }
};
BOOST_DESCRIBE_STRUCT(Cost, (), (session_id, price, reserved, actual, token_account))

struct Cap {
  std::optional<std::int64_t> micros;
  std::optional<std::int64_t> tokens;

  [[nodiscard]] bool is_set() const { return micros || tokens; }
  /// Whether `more` fits on top of `spent`. Nothing always fits.
  [[nodiscard]] bool allows(const Amount& spent, const Amount& more) const;
  /// Whether it allows anything that `other` does not.
  [[nodiscard]] bool is_looser_than(const Cap& other) const;
  bool operator==(const Cap&) const = default;
};
BOOST_DESCRIBE_STRUCT(Cap, (), (micros, tokens))

/// An account's cap. One that was never set is at revision 0, and has no row.
struct Budget {
  std::int64_t key = 0;
  std::int64_t revision = 0;
  /// The session's, or that of a token's account.
  std::string id;
  Cap cap;
  Hash journal_head;
};
BOOST_DESCRIBE_STRUCT(Budget, (), (key, revision, id, cap, journal_head))

/// Where the spending of a session or a token stands.
struct Account {
  Budget budget;
  /// The sum of what its attempts are charged.
  Amount charged;
  /// The part of that which running attempts have reserved.
  Amount held;
  /// Calls whose money is not counted, as their route had no price.
  std::int64_t unpriced_calls = 0;
};

[[nodiscard]] std::int64_t to_micros(const json::Value& dollars);
[[nodiscard]] json::Value to_dollars(std::int64_t micros);

/// "$1.00", or "$0.0042" where cents would not tell.
[[nodiscard]] std::string money_text(std::int64_t micros);

/// "$1.00", "5000 tokens", or both.
[[nodiscard]] std::string cap_text(const Cap& cap);

/// As callers see them: `{usd, tokens}`.
[[nodiscard]] json::Object view_of(const Amount& amount);
[[nodiscard]] json::Object view_of(const Cap& cap);
[[nodiscard]] Cap cap_from(const json::Value& view);

/// A sum whose money is unknown if that of any part is.
struct Total {
  Amount amount;
  bool is_priced = true;

  void add(const Amount& more, bool has_price);
  [[nodiscard]] json::Object view() const;
};

/// As a config has it, in dollars.
[[nodiscard]] Price price_from(const json::Value& given);

[[nodiscard]] json::Object view_of(const Cost& cost);
[[nodiscard]] json::Object view_of(const Account& account);

/// As it is stored and journalled.
[[nodiscard]] json::Object to_json(const Cost& cost);
[[nodiscard]] Cost cost_from(const json::Value& stored);

}  // namespace bailiff
