#include "adapters/adapters.hpp"
#include "messages/codecs.hpp"

namespace bailiff {
namespace {

class HumanAdapter final : public Adapter {
 public:
  void call(const Errand& /*errand*/, std::stop_token /*stop*/, Done done) const override {
    done(std::nullopt);
  }
  [[nodiscard]] json::Value preview(const Packet& packet, const Terms& /*terms*/) const override {
    return read_part(to_text(packet));
  }
  void examine(Examined examined) const override {
    examined({true, "People answer it on the page that `bailiff serve` shows."});
  }
};

}  // namespace

std::unique_ptr<Adapter> make_human_adapter() {
  return std::make_unique<HumanAdapter>();
}

}  // namespace bailiff
