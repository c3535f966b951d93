#include "actors/store_client.hpp"

#include "rules/evidence/pruning.hpp"

namespace bailiff {
namespace {

/// CAF's cost for each request grows with the number that one actor has outstanding.
constexpr std::size_t max_outstanding = 512;
/// Each refusal means that a rival has won, and there are never this many.
constexpr int max_refusals = 10000;

Expected<Reply> first_answer(const Memo& memo, const RequestKey& request_key, const Found& found) {
  if (memo.key.request != request_key.request) return reused_request_key();
  Reply reply{memo.status, memo.body, found.dossier ? found.dossier->texts : nullptr, found.payload};
  if (found.event) rules::allow_for_pruning(reply, *found.event);
  return reply;
}

void tie_to(const Handoff& handoff, Transaction& transaction, bool is_remembered) {
  transaction.handoff = handoff.key;
  // Or a reply that quotes its texts could be remembered just after they were erased.
  if (is_remembered && !transaction.change && handoff.is_settled())
    transaction.premises.push_back({handoff.key, handoff.revision});
}

}  // namespace

void StoreClient::commit(Transaction transaction, std::function<void(CommitStatus)> then) {
  when_free([this, boxed = std::make_shared<Transaction>(std::move(transaction)),
             then = std::move(then)]() mutable {
    line_->send(Commit{std::move(boxed)}, [this, then = std::move(then)](const CommitDone& done) {
      answered();
      then(done.status);
    });
  });
}

void StoreClient::request_read(Read read, std::function<void(const ReadDone&)> then) {
  when_free([this, read = std::move(read), then = std::move(then)]() mutable {
    line_->send(std::move(read), [this, then = std::move(then)](const ReadDone& done) {
      answered();
      then(done);
    });
  });
}

void StoreClient::amend(Lookup lookup, Rule rule, Respond respond,
                        const std::optional<RequestKey>& request_key) {
  try_to_amend(std::make_shared<Rewrite>(
      Rewrite{std::move(lookup), std::move(rule), std::move(respond), request_key}));
}

void StoreClient::try_to_amend(const std::shared_ptr<Rewrite>& rewrite) {
  if (rewrite->refusals++ == max_refusals)
    return rewrite->respond(
        StoreError(StoreFault::damaged, "it keeps refusing a change that fits all that it holds").problem());
  auto query = [lookup = rewrite->lookup, request_key = rewrite->request_key](Store& store) {
    return std::pair(store.look_up(lookup), request_key ? store.memo(request_key->key) : std::nullopt);
  };
  read(std::move(query), [this, rewrite](const auto& loaded) {
    const Respond& respond = rewrite->respond;
    const auto& request_key = rewrite->request_key;
    if (!loaded) return respond(loaded.error());
    const auto& [found, memo] = *loaded;
    if (memo && request_key) return respond(first_answer(*memo, *request_key, found));
    auto decision = rewrite->rule(found);
    if (!decision) return;
    if (!*decision) return respond(decision->error());
    if (found.dossier) tie_to(found.dossier->handoff, (*decision)->transaction, request_key.has_value());
    carry_out(std::move(**decision), respond, request_key, [this, rewrite](CommitStatus status) {
      if (status == CommitStatus::refused) try_to_amend(rewrite);
    });
  });
}

void StoreClient::carry_out(Decision decision, Respond respond, const std::optional<RequestKey>& request_key,
                            std::function<void(CommitStatus)> then) {
  Transaction transaction = std::move(decision.transaction);
  if (request_key) transaction.memo = Memo{*request_key, decision.reply.status, decision.reply.body};
  auto conclude = [respond = std::move(respond), reply = std::move(decision.reply),
                   then = std::move(then)](CommitStatus status) mutable {
    if (status == CommitStatus::committed) respond(std::move(reply));
    if (status == CommitStatus::unavailable) respond(cannot_write());
    then(status);
  };
  if (transaction.is_empty()) return conclude(CommitStatus::committed);
  commit(std::move(transaction), std::move(conclude));
}

void StoreClient::close() {
  backlog_.clear();
  line_->persistence = nullptr;
}

void StoreClient::when_free(std::function<void()> send) {
  if (line_->outstanding == max_outstanding) return backlog_.push_back(std::move(send));
  ++line_->outstanding;
  send();
}

void StoreClient::answered() {
  --line_->outstanding;
  if (backlog_.empty()) return;
  when_free(std::move(backlog_.front()));
  backlog_.pop_front();
}

}  // namespace bailiff
