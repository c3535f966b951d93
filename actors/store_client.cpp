#include "actors/store_client.hpp"

namespace bailiff {
namespace {

/// CAF's cost for each request grows with the number that one actor has outstanding.
constexpr std::size_t max_outstanding = 512;

struct Found {
  std::optional<Dossier> dossier;
  std::optional<Memo> memo;
};

Found look_up(Store& store, const Lookup& lookup, const std::optional<RequestKey>& request_key) {
  Found found;
  auto key = store.find(lookup.id);
  if (!key && lookup.question_id) key = store.find(*lookup.question_id);
  if (key) found.dossier = store.dossier(*key, lookup.parts);
  if (request_key) found.memo = store.memo(request_key->key);
  return found;
}

Expected<Reply> first_answer(const Memo& memo, const RequestKey& request_key,
                             const std::optional<Dossier>& dossier) {
  if (memo.key.request != request_key.request) {
    return field_problem(
        Code::idempotency_conflict, "/request_key",
        "was used before with another request. Nothing was changed; use a new key for each request");
  }
  return Reply{memo.status, memo.body, dossier ? dossier->texts : nullptr};
}

}  // namespace

void StoreClient::commit(Transaction transaction, std::function<void(CommitStatus)> then) {
  when_free([this, transaction = std::move(transaction), then = std::move(then)]() mutable {
    send_commit_({std::move(transaction)}, [this, then = std::move(then)](const CommitDone& done) {
      answered();
      then(done.status);
    });
  });
}

void StoreClient::request_read(Read read, std::function<void(const ReadDone&)> then) {
  when_free([this, read = std::move(read), then = std::move(then)]() mutable {
    send_read_(std::move(read), [this, then = std::move(then)](const ReadDone& done) {
      answered();
      then(done);
    });
  });
}

void StoreClient::amend(const Write& call, Lookup lookup, Rule rule) {
  auto query = [lookup, request_key = call.request_key](Store& store) {
    return look_up(store, lookup, request_key);
  };
  read(std::move(query),
       [this, call, lookup = std::move(lookup), rule = std::move(rule)](const Expected<Found>& found) {
         if (!found) return call.respond(found.error());
         const auto& [dossier, memo] = *found;
         if (memo && call.request_key) return call.respond(first_answer(*memo, *call.request_key, dossier));
         auto decision = rule(dossier ? &*dossier : nullptr);
         if (!decision) return;
         if (!*decision) return call.respond(decision->error());
         carry_out(call, std::move(**decision), dossier ? dossier->handoff.key : 0,
                   [this, call, lookup, rule](CommitStatus status) {
                     if (status == CommitStatus::refused) amend(call, lookup, rule);
                   });
       });
}

void StoreClient::carry_out(const Write& call, Decision decision, HandoffKey about,
                            std::function<void(CommitStatus)> then) {
  Transaction transaction{.change = std::move(decision.change), .handoff = about};
  if (call.request_key)
    transaction.memo = Memo{*call.request_key, decision.reply.status, decision.reply.body};
  auto conclude = [respond = call.respond, reply = std::move(decision.reply),
                   then = std::move(then)](CommitStatus status) mutable {
    if (status == CommitStatus::committed) respond(std::move(reply));
    if (status == CommitStatus::unavailable) respond(cannot_write());
    then(status);
  };
  if (!transaction.change && !transaction.memo) return conclude(CommitStatus::committed);
  commit(std::move(transaction), std::move(conclude));
}

void StoreClient::close() {
  backlog_.clear();
  send_read_ = nullptr;
  send_commit_ = nullptr;
}

void StoreClient::when_free(std::function<void()> send) {
  if (outstanding_ == max_outstanding) return backlog_.push_back(std::move(send));
  ++outstanding_;
  send();
}

void StoreClient::answered() {
  --outstanding_;
  if (backlog_.empty()) return;
  when_free(std::move(backlog_.front()));
  backlog_.pop_front();
}

}  // namespace bailiff
