#include "adapters/adapters.hpp"
#include "adapters/secrets.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"

namespace bailiff {
namespace {

constexpr int accepted = 202;

class ServiceAdapter final : public Adapter {
 public:
  explicit ServiceAdapter(Endpoint endpoint) : endpoint_(std::move(endpoint)) {}

  void call(const Errand& errand, std::stop_token stop, Done done) const override {
    std::string body = to_text(errand.grant.packet);
    body.insert(body.size() - 1, R"(,"callback":)" + json::write(callback_for(errand)));
    auto headers = signed_headers(endpoint_.secret(), errand.grant.packet.attempt_id, errand.now, body);
    // A service that fails may repeat its request, and the attempt's secrets are in that.
    auto conclude = [done = std::move(done), token = errand.credential.value_or(""),
                     lease_token = errand.grant.lease_token](std::optional<Outcome> outcome) {
      if (auto* failure = outcome ? std::get_if<Failure>(&*outcome) : nullptr)
        failure->diagnostics =
            without_secret(without_secret(failure->diagnostics, "token", token), "lease_token", lease_token);
      done(std::move(outcome));
    };
    endpoint_.post(
        "", std::move(headers), std::move(body), std::move(stop),
        [this, may_be_later = errand.credential.has_value()](const HttpResult& result) {
          return read(result, may_be_later);
        },
        std::move(conclude));
  }

  [[nodiscard]] json::Value preview(const Packet& packet, const Terms& /*terms*/) const override {
    return read_part(to_text(packet));
  }

  // Only a question would show more, and that might be acted on.
  void examine(Examined examined) const override {
    endpoint_.look(
        "", {}, [](const HttpResult&) { return Checkup{true, "It can be reached."}; }, std::move(examined));
  }

 private:
  [[nodiscard]] json::Value callback_for(const Errand& errand) const {
    if (!errand.credential) return nullptr;
    const Route& route = endpoint_.route();
    const std::string path = "/v1/attempts/" + errand.grant.packet.attempt_id + "/complete";
    return {{"url", route.public_url.empty() ? json::Value() : json::Value(route.public_url + path)},
            {"path", path},
            {"token", *errand.credential},
            {"lease_token", errand.grant.lease_token},
            {"lease_ms", route.lease.count()}};
  }

  [[nodiscard]] std::optional<Outcome> read(const HttpResult& result, bool may_be_later) const {
    if (result.status != accepted) return Answer{.text = result.body, .model = endpoint_.route().model};
    if (may_be_later) return std::nullopt;
    return Failure{
        .blame = Blame::route,
        .code = "needs_server",
        .detail =
            "The service means to answer later, and only `bailiff serve` can take that answer. Start it, "
            "with this judge in its own config."};
  }

  Endpoint endpoint_;
};

}  // namespace

std::unique_ptr<Adapter> make_service_adapter(Endpoint endpoint) {
  return std::make_unique<ServiceAdapter>(std::move(endpoint));
}

}  // namespace bailiff
