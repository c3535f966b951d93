#include "adapters/command.hpp"

#include "messages/codecs.hpp"

namespace bailiff {

void CommandAdapter::call(const Errand& errand, std::stop_token stop, Done done) const {
  ProcessSpec spec = program_.spec();
  spec.input = to_text(errand.grant.packet) + "\n";
  program_.run(std::move(spec), std::move(stop), [this, done = std::move(done)](ProcessResult result) {
    if (result.end == ProcessEnd::exited && result.status == 0)
      return done(Answer{.text = std::move(result.output), .model = program_.route().model});
    Failure failure = program_.failure_of(result);
    failure.partial_reply = std::move(result.output);
    done(std::move(failure));
  });
}

json::Value CommandAdapter::preview(const Packet& packet, const Terms& /*terms*/) const {
  return read_part(to_text(packet));
}

}  // namespace bailiff
