#pragma once

#include "adapters/models/endpoint.hpp"
#include "adapters/models/output_schema.hpp"

namespace bailiff {

/// What the adapters of models' APIs have in common. Each kind only writes a request and reads a reply.
class ModelAdapter : public Adapter {
 public:
  explicit ModelAdapter(Endpoint endpoint) : endpoint_(std::move(endpoint)) {}

  void call(const Errand& errand, std::stop_token stop, Done done) const final;
  [[nodiscard]] json::Value preview(const Packet& packet, const Terms& terms) const final;

  [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }
  [[nodiscard]] const Route& route() const { return endpoint_.route(); }
  /// After the route's URL.
  [[nodiscard]] virtual std::string path() const = 0;
  [[nodiscard]] virtual std::vector<std::string> headers() const = 0;

  /// Of a 2xx reply.
  [[nodiscard]] Outcome outcome_in(const HttpResult& result) const;

 protected:
  struct Message {
    /// Up to the cache's mark; empty if it has none.
    std::string marked;
    std::string rest;

    [[nodiscard]] bool is_empty() const { return marked.empty() && rest.empty(); }
  };
  /// A request, before it has a provider's form.
  struct Draft {
    /// Empty if the server takes none.
    Message system;
    Message user;
    std::optional<OutputSchema> output;
    const Terms& terms;
  };

  [[nodiscard]] virtual json::Object request_for(Draft draft) const = 0;
  /// Nothing if it is not in the format.
  [[nodiscard]] virtual std::optional<Outcome> read(const json::Value& body) const = 0;
  [[nodiscard]] virtual std::string_view format() const = 0;

  /// A string, or if it has a mark, a list of blocks of this type.
  [[nodiscard]] json::Value content_of(const Message& message, std::string_view type,
                                       const Terms& terms) const;

 private:
  Endpoint endpoint_;
};

}  // namespace bailiff
