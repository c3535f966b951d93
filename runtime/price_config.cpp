#include "runtime/price_config.hpp"

#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "json/number.hpp"
#include "json/parse.hpp"
#include "platform/text.hpp"
#include "platform/text_file.hpp"
#include "runtime/route_config.hpp"

namespace bailiff {
namespace {

constexpr std::size_t max_table_bytes = std::size_t{64} << 20;

/// One model in a table, whose prices are in dollars for a token.
class TableEntry {
 public:
  TableEntry(const json::Value& entry, std::string_view service_tier)
      : entry_(entry),
        ending_(service_tier == "flex"                                 ? "_flex"
                : service_tier == "priority" || service_tier == "fast" ? "_priority"
                                                                       : "") {}

  [[nodiscard]] std::optional<Price> price() const {
    const auto input = per_million("input_cost_per_token");
    const auto output = per_million("output_cost_per_token");
    // Such an entry has other prices for longer prompts, in a form that is not read here.
    if (!input || !output || json::find(entry_, "tiered_pricing") != nullptr) return std::nullopt;
    return Price{*input,
                 std::max(*output, per_million("output_cost_per_reasoning_token").value_or(0)),
                 0,
                 per_million("cache_read_input_token_cost"),
                 per_million("cache_creation_input_token_cost"),
                 long_prompt(),
                 tier_percent()};
  }

 private:
  [[nodiscard]] std::optional<std::int64_t> per_million(const std::string& name) const {
    const json::Value& dollars = json::member(entry_, name);
    const long double micros = dollars.is_number() ? dollars.to_number<double>() * 1e12L : -1;
    return micros >= 0 && micros <= highest_price ? std::optional(std::llround(micros)) : std::nullopt;
  }

  /// Of the usual price, the one whose name has this ending.
  [[nodiscard]] std::int64_t percent(const std::string& usual, std::string_view ending) const {
    const std::int64_t base = per_million(usual).value_or(0);
    const std::int64_t other = per_million(usual + std::string(ending)).value_or(base);
    return base > 0 ? std::min((100 * other + base - 1) / base, highest_percent) : 100;
  }

  [[nodiscard]] std::optional<std::int64_t> tier_percent() const {
    if (ending_.empty()) return std::nullopt;
    return std::max(percent("input_cost_per_token", ending_), percent("output_cost_per_token", ending_));
  }

  // Of several steps, it takes the first one's length and the dearest one's prices.
  [[nodiscard]] std::optional<LongPrompt> long_prompt() const {
    constexpr std::string_view start = "input_cost_per_token_above_";
    std::optional<LongPrompt> found;
    for (const auto& member : json::members(entry_)) {
      const std::string_view name = member.key();
      std::int32_t thousands = 0;
      if (!name.starts_with(start) || !name.ends_with("k_tokens") ||
          std::from_chars(name.begin() + start.size(), name.end(), thousands).ec != std::errc())
        continue;
      const std::string ending = fmt::format("_above_{}k_tokens", thousands);
      const LongPrompt known = found.value_or(LongPrompt{INT64_MAX, 100, 100});
      found = {std::min(known.above_tokens, std::int64_t{thousands} * 1000),
               std::max(known.input_percent, percent("input_cost_per_token", ending)),
               std::max(known.output_percent, percent("output_cost_per_token", ending))};
    }
    return found;
  }

  const json::Value& entry_;
  std::string ending_;
};

std::string entries_like(const std::string& name, const json::Value& table) {
  std::vector<std::string> all;
  std::vector<std::string> alike;
  for (const auto& member : json::members(table)) {
    all.emplace_back(member.key());
    if (all.back().ends_with("/" + name)) alike.push_back(all.back());
  }
  // One that differs only in its number is another model.
  const auto letters_of = [](std::string word) {
    std::erase_if(word, [](unsigned char letter) { return std::isalpha(letter) == 0; });
    return word;
  };
  if (const auto meant = alike.empty() ? text::likely_meant(name, all) : std::nullopt;
      meant && letters_of(*meant) != letters_of(name))
    alike.push_back(*meant);
  return alike.empty() ? "" : ", such as " + text::printable(text::first_few(std::move(alike), 6));
}

Expected<Price> price_in_table(const Route& route, const json::Value& given, const std::string& pointer,
                               const std::filesystem::path& folder) {
  const json::Value& stated = json::member(given, "price");
  const auto content = read_text_file(folder / json::string_at(stated, "table"), {}, max_table_bytes);
  if (!content)
    return mistake(pointer + "/table",
                   "cannot be read: " +
                       content.error().message.substr(0, content.error().message.find_last_not_of('.') + 1));
  const auto table = json::parse(*content);
  if (!table || !table->is_object()) {
    return mistake(
        pointer + "/table",
        "must be a JSON object with an entry for each model, as LiteLLM's is" +
            (table ? "" : fmt::format(". In its line {}: {}", table.error().line, table.error().reason)));
  }
  const std::string name = json::optional_string_at(stated, "entry").value_or(route.model.value());
  const json::Value* entry = name != "sample_spec" ? json::find(*table, name) : nullptr;
  if (entry == nullptr)
    return mistake(pointer + "/table",
                   fmt::format("has no entry {}. Name one in price.entry{}, or state the prices", name,
                               entries_like(name, *table)));
  const auto price =
      TableEntry(*entry, json::string_at(json::member(given, "options"), "service_tier")).price();
  if (!price)
    return mistake(
        pointer + "/table",
        fmt::format("has no single price for the input and the output of {}. State the prices", name));
  return *price;
}

}  // namespace

// A price that is left out would count as nothing, and a cap would not hold.
std::optional<Problem> read_price(Route& route, const json::Value& given, const std::string& route_pointer,
                                  const std::filesystem::path& folder) {
  const json::Value* stated = json::find(given, "price");
  if (stated == nullptr) return std::nullopt;
  const std::string pointer = route_pointer + "/price";
  const auto has = [&](std::string_view name) { return json::find(*stated, name) != nullptr; };
  const std::size_t count = json::members(*stated).size();
  if (!route.asks_a_model() && (!has("per_call") || count > 1))
    return mistake(pointer, "must have per_call alone, as bailiff cannot count this route's tokens");
  if (has("table")) {
    if (count > (has("entry") ? 2 : 1))
      return mistake(pointer, "must name a table or state its prices, and not both");
    const auto price = price_in_table(route, given, pointer, folder);
    if (!price) return price.error();
    route.price = *price;
    return std::nullopt;
  }
  if (has("entry")) return mistake(pointer + "/entry", "goes with a table");
  if (has("input_per_million") ? !has("output_per_million") : !has("per_call") || count > 1)
    return mistake(pointer,
                   "must have both input_per_million and output_per_million, or per_call, or all three");
  route.price = price_from(*stated);
  return std::nullopt;
}

}  // namespace bailiff
