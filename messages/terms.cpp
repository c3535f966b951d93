#include "messages/terms.hpp"

namespace bailiff {
namespace {

constexpr std::string_view refusal_ending = "_refused";

}  // namespace

std::string code_for(Feature refused) {
  return std::string(name_of(refused)).append(refusal_ending);
}

std::optional<Feature> feature_refused(std::string_view code) {
  if (!code.ends_with(refusal_ending)) return std::nullopt;
  return named<Feature>(code.substr(0, code.size() - refusal_ending.size()));
}

json::Array names_of(const std::vector<Feature>& features) {
  json::Array names;
  for (const Feature feature : features) names.emplace_back(name_of(feature));
  return names;
}

std::vector<Feature> features_named(const json::Value& names) {
  std::vector<Feature> features;
  for (const std::string& name : json::strings_of(names)) {
    if (const auto feature = named<Feature>(name)) features.push_back(*feature);
  }
  return features;
}

json::Object view_of(const Terms& terms) {
  return {{"output_limit", terms.output_limit},
          {"shared_parts", terms.shared_parts ? json::Value(*terms.shared_parts) : json::Value()},
          {"refused", names_of(terms.refused)},
          {"in_batch", terms.is_batch}};
}

Terms terms_from(const json::Value& view) {
  return {.output_limit = json::integer_at(view, "output_limit"),
          .shared_parts = json::optional_integer_at(view, "shared_parts"),
          .refused = features_named(json::member(view, "refused")),
          .is_batch = json::member(view, "in_batch") == true};
}

std::string_view way_around(Feature refused) {
  switch (refused) {
    case Feature::schema:
      return "The server gives no answer with a schema, so the route sends none. The prompt has the "
             "contract, "
             "which is still enforced.";
    case Feature::system_role:
      return "The server takes no system message, so the route sends the same words in the user's.";
    case Feature::max_tokens:
      return "The server does not take max_tokens, so the route sends max_completion_tokens.";
    case Feature::max_completion_tokens:
      return "The server does not take max_completion_tokens, so the route sends max_tokens.";
    case Feature::cache_mark: break;
  }
  return "The server does not take the mark that asks for caching, so the route sends none.";
}

}  // namespace bailiff
