// The operations that say why a verdict is what it is: a resource's history, and bundles.

#include "api/operations/handlers.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "messages/tie_views.hpp"
#include "messages/views.hpp"
#include "persistence/store.hpp"
#include "rules/authority/authority.hpp"
#include "rules/evidence/bundle.hpp"
#include "rules/evidence/pruning.hpp"

namespace bailiff::api {
namespace {

/// So that commits go on between the steps of a long read.
constexpr std::size_t handoffs_per_step = 8;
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

/// Reads what a filter lets through, up to its limit, and hands each to `take` until that returns false.
/// `then` gets the last step, whose `resume_after` says where to go on.
class Gathering : public std::enable_shared_from_this<Gathering> {
 public:
  using Take = std::function<bool(const Evidence&)>;
  using Then = std::function<void(const Gathered&)>;

  Gathering(Exchange exchange, HandoffFilter filter, bool with_entries, Take take, Then then)
      : exchange_(std::move(exchange)),
        rest_(std::move(filter)),
        with_entries_(with_entries),
        take_(std::move(take)),
        then_(std::move(then)) {}

  // A list may examine thousands of rows however few it gives, so it is made for a page and not for a step.
  void list() {
    exchange_.read([filter = rest_](Store& store) { return store.list(filter); },
                   [self = shared_from_this()](Listed listed) {
                     self->listed_ = std::move(listed);
                     self->read_from(0);
                   });
  }

 private:
  void read_from(std::size_t first) {
    const std::size_t end = std::min(first + handoffs_per_step, listed_.keys.size());
    const auto keys = std::span(listed_.keys).subspan(first, end - first);
    const auto read = [keys = std::vector(keys.begin(), keys.end()),
                       with_entries = with_entries_](Store& store) {
      Gathered step{.head = store.journal_head()};
      for (const HandoffKey key : keys) {
        step.found.push_back(
            {store.dossier(key, Parts::all),
             with_entries ? store.journal_of({SubjectKind::handoff, key}) : std::vector<JournalEntry>()});
      }
      return step;
    };
    exchange_.read(
        read, [self = shared_from_this(), end](Gathered step) { self->hand_over(std::move(step), end); });
  }

  void hand_over(Gathered step, std::size_t end) {
    step.resume_after = listed_.resume_after;
    for (const Evidence& one : step.found) {
      if (take_(one)) continue;
      if (one.dossier.handoff.key != listed_.keys.back()) step.resume_after = one.dossier.handoff.key;
      return then_(step);
    }
    if (end < listed_.keys.size()) return read_from(end);
    rest_.after = listed_.resume_after.value_or(0);
    rest_.limit -= std::ssize(listed_.keys);
    if (listed_.resume_after && rest_.limit > 0) return list();
    then_(step);
  }

  Exchange exchange_;
  HandoffFilter rest_;
  bool with_entries_;
  Take take_;
  Then then_;
  Listed listed_;
};

void gather(const Exchange& exchange, const HandoffFilter& filter, bool with_entries, Gathering::Take take,
            Gathering::Then then) {
  std::make_shared<Gathering>(exchange, filter, with_entries, std::move(take), std::move(then))->list();
}

/// A version is one input, whichever gates it went to.
class History {
 public:
  explicit History(Lineage lineage) : lineage_(std::move(lineage)) {}

  [[nodiscard]] const std::vector<std::string>& names() const { return lineage_.names; }

  void add(const Dossier& dossier) {
    const Handoff& handoff = dossier.handoff;
    if (!lineage_.has(handoff)) return;
    json::Object view = summary_of(handoff, std::nullopt);
    view.stable_erase("waiting");
    add_ties(view, handoff);
    view["created_at"] = to_rfc3339(handoff.created_at);
    add_output(view, *dossier.texts);
    if (json::Object* appeal = view["appeal_of"].if_object())
      (*appeal)["reason"] = json::string_at(read_part(dossier.texts->enclosures), "appeal_reason");
    const auto changed = lineage_.changed.find(handoff.id);
    view["changed"] = changed != lineage_.changed.end() ? changed->second : json::Array();
    view["stands"] = lineage_.standing.contains(handoff.id);
    bytes_ += json::write(view).size();
    const auto [input, is_new] = inputs_.try_emplace(handoff.fingerprint);
    if (is_new) input->second = rules::input_hash_of(dossier);
    asked_.emplace(handoff.key, std::pair(input->second, std::move(view)));
  }

  [[nodiscard]] bool is_full() const { return bytes_ > max_page_bytes; }

  [[nodiscard]] json::Array versions() const {
    json::Array versions;
    // By the hash of an input, and by the id of a handoff.
    std::map<std::string, std::size_t> places;
    for (const auto& [key, asked] : asked_) {
      const auto& [input, view] = asked;
      // A verdict that was carried from a text that was only saved otherwise is about the same version.
      const json::Value* origin = json::resolve(view.at("result"), "/provenance/carried_from");
      const auto same = origin != nullptr ? places.find(std::string(json::string_of(*origin))) : places.end();
      const auto place = places.emplace(input, same != places.end() ? same->second : versions.size()).first;
      if (place->second == versions.size()) {
        versions.emplace_back(json::Object{{"version", versions.size() + 1},
                                           {"input_hash", input},
                                           {"first_asked_at", view.at("created_at")},
                                           {"handoffs", json::Array()}});
      }
      versions[place->second].at("handoffs").as_array().emplace_back(view);
      places.emplace(json::string_of(view.at("handoff_id")), place->second);
    }
    return versions;
  }

 private:
  Lineage lineage_;
  /// By fingerprint.
  std::map<Hash, Hash> inputs_;
  std::map<HandoffKey, std::pair<Hash, json::Object>> asked_;
  std::size_t bytes_ = 0;
};

/// Under each of its names in turn, the latest first.
void gather_history(const Exchange& exchange, const std::shared_ptr<History>& history, std::size_t name) {
  const HandoffFilter filter{.resource_id = history->names().at(name),
                             .without_seats = true,
                             .limits = exchange.caller.limits,
                             .limit = longest_history,
                             .newest_first = true};
  const auto take = [history](const Evidence& one) {
    history->add(one.dossier);
    return !history->is_full();
  };
  gather(exchange, filter, false, take, [exchange, history, name](const Gathered& last) {
    const bool has_more_names = name + 1 < history->names().size();
    if (has_more_names && !last.resume_after && !history->is_full())
      return gather_history(exchange, history, name + 1);
    exchange.respond({200, json::Object{{"resource_id", json::member(exchange.body, "resource_id")},
                                        {"names", json::array_of(history->names())},
                                        {"versions", history->versions()},
                                        {"more", last.resume_after || has_more_names}}});
  });
}

}  // namespace

void get_history(Exchange& exchange) {
  exchange.read([name = json::string_at(exchange.body, "resource_id"),
                 limits = exchange.caller.limits](Store& store) { return store.lineage(name, limits); },
                [exchange](Lineage lineage) {
                  gather_history(exchange, std::make_shared<History>(std::move(lineage)), 0);
                });
}

void get_handoff_journal(Exchange& exchange) {
  const std::string id = json::string_at(exchange.body, "handoff_id");
  const auto read = [id](Store& store) -> std::optional<Evidence> {
    const auto key = store.find(id);
    if (!key) return std::nullopt;
    return Evidence{{store.handoff(*key)}, store.journal_of({SubjectKind::handoff, *key})};
  };
  exchange.read(read, [exchange, id](const std::optional<Evidence>& found) {
    if (!found) return exchange.respond(refusal(no_such_handoff(id)));
    if (exchange.refuses(rules::check_reach(exchange.caller, found->dossier.handoff))) return;
    json::Object reply;
    json::Array& entries = reply["entries"].emplace_array();
    for (const JournalEntry& entry : found->entries) entries.emplace_back(view_of(entry));
    exchange.respond({200, std::move(reply)});
  });
}

void export_bundle(Exchange& exchange) {
  const auto after = exchange.cursor();
  if (!after) return exchange.respond(refusal(after.error()));
  const HandoffFilter filter{.source_session_id = json::optional_string_at(exchange.body, "session_id"),
                             .resource_id = json::optional_string_at(exchange.body, "resource_id"),
                             .after = *after,
                             .limit = json::integer_at(exchange.body, "limit", 1000)};
  if (!filter.source_session_id && !filter.resource_id)
    return exchange.respond(
        refusal(field_problem(Code::invalid_request, "/session_id", "or resource_id is required")));
  struct Page {
    json::Array items;
    rules::BundleHasher hasher;
    std::size_t bytes = 0;
    bool is_limited = false;
  };
  const auto page = std::make_shared<Page>();
  // The token's limits are applied here, as the bundle must say whether they left anything out.
  const auto take = [page, caller = exchange.caller](const Evidence& one) {
    if (rules::check_reach(caller, one.dossier.handoff)) {
      page->is_limited = true;
      return true;
    }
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
        {"is_whole", filter.after == 0 && !last.resume_after && !page->is_limited},
        {"next_cursor", last.resume_after ? exchange.cursor_after(*last.resume_after) : json::Value()}};
    if (page->is_limited) bundle["is_limited"] = true;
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
