#include "adapters/adapters.hpp"
#include "json/write.hpp"

namespace bailiff {
namespace {

class GitHubAdapter final : public Adapter {
 public:
  explicit GitHubAdapter(Endpoint endpoint) : endpoint_(std::move(endpoint)) {}

  void call(const Errand& errand, std::stop_token stop, Done done) const override {
    endpoint_.post(
        path() + "/dispatches", headers(), json::write(preview(errand.grant.packet, {})), std::move(stop),
        [](const HttpResult&) { return std::nullopt; }, std::move(done));
  }

  // Whoever can read the repository's runs can read this, so it holds neither the question nor a credential.
  [[nodiscard]] json::Value preview(const Packet& packet, const Terms& /*terms*/) const override {
    return {{"event_type", endpoint_.route().event_type},
            {"client_payload",
             json::Object{{"attempt_id", packet.attempt_id}, {"fingerprint", packet.fingerprint}}}};
  }

  void examine(Examined examined) const override {
    endpoint_.look(
        path(), headers(),
        [this](const HttpResult& result) {
          return endpoint_.by_status(result, "The token reaches the repository.");
        },
        std::move(examined));
  }

 private:
  [[nodiscard]] std::string path() const { return "/repos/" + endpoint_.route().repository; }

  [[nodiscard]] std::vector<std::string> headers() const {
    return {"Content-Type: application/json", "Accept: application/vnd.github+json",
            "Authorization: Bearer " + endpoint_.secret()};
  }

  Endpoint endpoint_;
};

}  // namespace

std::unique_ptr<Adapter> make_github_adapter(Endpoint endpoint) {
  return std::make_unique<GitHubAdapter>(std::move(endpoint));
}

}  // namespace bailiff
