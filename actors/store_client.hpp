#pragma once

#include <list>

#include "messages/actors/interfaces.hpp"
#include "persistence/store.hpp"

namespace bailiff {

/// Before what the store could not do is tried again.
inline constexpr Millis pause_for_store = 1s;

/// A write, as a pure function of what was read. It may be run several times.
/// It returns nothing if it has handed the call to another actor.
using Rule = std::function<std::optional<Expected<Decision>>(const Found&)>;

/// Gets the reply to a write. A Responder is one.
using Respond = std::function<void(Expected<Reply>)>;

/// An actor's line to the persistence actor. Every callback runs in that actor.
/// If the persistence actor dies, so does this one: only the store knows what was written.
class StoreClient {
 public:
  template <class Owner>
  StoreClient(Owner* owner, const PersistenceHandle& persistence)
      : line_(std::make_unique<LineFrom<Owner>>(owner, persistence)) {}

  /// `query` runs on the store's thread, so it must not touch the actor.
  template <class Query, class Then>
  void read(Query query, Then then) {
    using Loaded = std::invoke_result_t<Query, Store&>;
    const auto found = std::make_shared<std::optional<Loaded>>();
    request_read(
        {[found, query = std::move(query)](Store& store) { *found = query(store); }},
        [found, then = std::move(then)](const ReadDone& done) {
          then(done.problem ? Expected<Loaded>(*done.problem) : Expected<Loaded>(std::move(found->value())));
        });
  }

  void commit(Transaction transaction, std::function<void(CommitStatus)> then);

  /// Reads, decides, commits and only then replies. It starts again if another change came between.
  /// A request key that has been seen gets its first answer again.
  void amend(Lookup lookup, Rule rule, Respond respond, const std::optional<RequestKey>& request_key = {});

  /// Commits a decision and replies, unless the store refuses it: then the call is still to be answered.
  void carry_out(Decision decision, Respond respond, const std::optional<RequestKey>& request_key,
                 std::function<void(CommitStatus)> then);

  /// Drops what has not been sent, and the handle.
  void close();

 private:
  struct Line {
    explicit Line(PersistenceHandle to) : persistence(std::move(to)) {}
    virtual ~Line() = default;
    virtual void send(Read read, std::function<void(const ReadDone&)> then) = 0;
    virtual void send(Commit commit, std::function<void(const CommitDone&)> then) = 0;

    PersistenceHandle persistence;
    std::size_t outstanding = 0;
  };

  template <class Owner>
  struct LineFrom final : Line {
    LineFrom(Owner* from, PersistenceHandle to) : Line(std::move(to)), owner(from) {}

    void send(Read read, std::function<void(const ReadDone&)> then) override {
      ask(std::move(read), std::move(then));
    }
    void send(Commit commit, std::function<void(const CommitDone&)> then) override {
      ask(std::move(commit), std::move(then));
    }

    // No timeout: CAF keeps a timer even once it is answered, and the root stops us if the store dies.
    template <class Request, class Response>
    void ask(Request request, std::function<void(const Response&)> then) {
      // CAF copies its handlers, and would copy all that `then` holds.
      owner->request(persistence, caf::infinite, std::move(request))
          .then([shared = std::make_shared<decltype(then)>(std::move(then))](
                    const Response& response) { (*shared)(response); },
                [asker = owner](caf::error& error) { asker->quit(error); });
    }

    Owner* owner;
  };

  struct Rewrite {
    Lookup lookup;
    Rule rule;
    Respond respond;
    std::optional<RequestKey> request_key;
    int refusals = 0;
  };

  void try_to_amend(const std::shared_ptr<Rewrite>& rewrite);
  void request_read(Read read, std::function<void(const ReadDone&)> then);
  void when_free(std::function<void()> send);
  void answered();

  std::unique_ptr<Line> line_;
  std::list<std::function<void()>> backlog_;
};

}  // namespace bailiff
