// The operations that say why a verdict is what it is: a resource's history, and bundles.

#include "api/handlers.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "messages/tie_views.hpp"
#include "messages/views.hpp"
#include "persistence/store.hpp"
#include "rules/bundle.hpp"
#include "rules/pruning.hpp"

namespace bailiff::api {
namespace {

/// So that commits go on between the steps of a long read.
constexpr std::int64_t handoffs_per_step = 8;
constexpr std::int64_t longest_history = 1000;

struct Evidence {
  Dossier dossier;
  std::vector<JournalEntry> entries;
};

struct Gathered {
  std::vector<Evidence> found;
  std::optional<HandoffKey> resume_after;
  JournalHead head;
};

/// Reads what `filter` lets through, up to its limit, and hands each to `take` until that returns false.
/// `then` gets the last step, whose `resume_after` says where to go on.
void gather(const Exchange& exchange, const HandoffFilter& filter, bool with_entries,
            const std::function<bool(const Evidence&)>& take,
            const std::function<void(const Gathered&)>& then) {
  const auto read = [filter, with_entries](Store& store) {
    HandoffFilter step = filter;
    step.limit = std::min(step.limit, handoffs_per_step);
    const Listed listed = store.list(step);
    Gathered gathered{.resume_after = listed.resume_after, .head = store.journal_head()};
    for (const HandoffKey key : listed.keys) {
      gathered.found.push_back(
          {store.dossier(key, Parts::all),
           with_entries ? store.journal_of({SubjectKind::handoff, key}) : std::vector<JournalEntry>()});
    }
    return gathered;
  };
  exchange.read(read, [exchange, filter, with_entries, take, then](Gathered step) {
    for (const Evidence& one : step.found) {
      if (take(one)) continue;
      if (&one != &step.found.back()) step.resume_after = one.dossier.handoff.key;
      return then(step);
    }
    HandoffFilter rest = filter;
    rest.after = step.resume_after.value_or(0);
    rest.limit -= std::ssize(step.found);
    if (!step.resume_after || rest.limit <= 0) return then(step);
    gather(exchange, rest, with_entries, take, then);
  });
}

/// A version is one input, whichever gates it went to.
class History {
 public:
  /// The newest comes first.
  void add(const Dossier& dossier) {
    const Handoff& handoff = dossier.handoff;
    json::Object view = summary_of(handoff, std::nullopt);
    view.stable_erase("waiting");
    add_ties(view, handoff);
    view["created_at"] = to_rfc3339(handoff.created_at);
    add_output(view, *dossier.texts);
    if (json::Object* appeal = view["appeal_of"].if_object())
      (*appeal)["reason"] = json::string_at(read_part(dossier.texts->enclosures), "appeal_reason");
    bytes_ += json::write(view).size();
    const auto [input, is_new] = inputs_.try_emplace(handoff.fingerprint);
    if (is_new) input->second = rules::input_hash_of(dossier);
    asked_.emplace_back(input->second, std::move(view));
  }

  [[nodiscard]] bool is_full() const { return bytes_ > max_page_bytes; }

  [[nodiscard]] json::Array versions() const {
    json::Array versions;
    std::map<Hash, std::size_t> places;
    for (auto one = asked_.rbegin(); one != asked_.rend(); ++one) {
      const auto [place, is_new] = places.emplace(one->first, versions.size());
      if (is_new) {
        versions.emplace_back(json::Object{{"version", versions.size() + 1},
                                           {"input_hash", one->first},
                                           {"first_asked_at", one->second.at("created_at")},
                                           {"handoffs", json::Array()}});
      }
      versions[place->second].at("handoffs").as_array().emplace_back(one->second);
    }
    return versions;
  }

 private:
  /// By fingerprint.
  std::map<Hash, Hash> inputs_;
  std::vector<std::pair<Hash, json::Object>> asked_;
  std::size_t bytes_ = 0;
};

}  // namespace

void get_history(Exchange& exchange) {
  const HandoffFilter filter{.resource_id = json::string_at(exchange.body, "resource_id"),
                             .without_seats = true,
                             .limits = exchange.caller.limits,
                             .limit = longest_history,
                             .newest_first = true};
  const auto history = std::make_shared<History>();
  const auto take = [history](const Evidence& one) {
    history->add(one.dossier);
    return !history->is_full();
  };
  gather(exchange, filter, false, take, [exchange, history](const Gathered& last) {
    exchange.respond({200, json::Object{{"resource_id", json::member(exchange.body, "resource_id")},
                                        {"versions", history->versions()},
                                        {"more", last.resume_after.has_value()}}});
  });
}

void export_bundle(Exchange& exchange) {
  const auto after = exchange.cursor();
  if (!after) return exchange.respond(refusal(after.error()));
  const HandoffFilter filter{.source_session_id = json::optional_string_at(exchange.body, "session_id"),
                             .resource_id = json::optional_string_at(exchange.body, "resource_id"),
                             .limits = exchange.caller.limits,
                             .after = *after,
                             .limit = json::integer_at(exchange.body, "limit", 1000)};
  if (!filter.source_session_id && !filter.resource_id)
    return exchange.respond(
        refusal(field_problem(Code::invalid_request, "/session_id", "or resource_id is required")));
  struct Page {
    json::Array items;
    rules::BundleHasher hasher;
    std::size_t bytes = 0;
  };
  const auto page = std::make_shared<Page>();
  const auto take = [page](const Evidence& one) {
    const json::Value& item = page->items.emplace_back(rules::bundle_item(one.dossier, one.entries));
    page->hasher.add(item);
    page->bytes += json::written_size(item);
    return page->bytes < max_page_bytes;
  };
  gather(exchange, filter, true, take, [exchange, filter, page](const Gathered& last) {
    json::Object bundle{
        {"format", rules::bundle_format},
        {"store_id", exchange.services().plane.identity().id},
        {"session_id", json::string_or_null(filter.source_session_id)},
        {"resource_id", json::string_or_null(filter.resource_id)},
        {"journal_head",
         json::Object{{"sequence", last.head.sequence}, {"chain_hash", last.head.chain_hash}}},
        {"is_whole", filter.after == 0 && !last.resume_after},
        {"next_cursor", last.resume_after ? exchange.cursor_after(*last.resume_after) : json::Value()}};
    const Hash hash = page->hasher.finish(bundle);
    bundle["bundle_hash"] = hash;
    bundle["handoffs"] = std::move(page->items);
    exchange.respond({200, std::move(bundle)});
  });
}

void check_bundle(Exchange& exchange) {
  auto report = rules::check_bundle(json::member(exchange.body, "bundle"));
  exchange.respond(report ? Response{200, std::move(*report)} : refusal(report.error()));
}

}  // namespace bailiff::api
