#include "persistence/postgres/helm.hpp"

#include <thread>

#include <fmt/format.h>

#include "persistence/postgres/connection.hpp"

namespace bailiff {
namespace {

constexpr postgres::Patience patience{.to_connect = 2s, .for_reply = 2s};

std::string literal(std::string_view bytes) {
  return fmt::format(
      "decode('{:02x}', 'hex')",
      fmt::join(std::span(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()), ""));
}

/// Each change is one message, without parameters. The server starts on it only once it has it all, and
/// commits it unasked, so a client that freezes holds no lock.
class PostgresHelm final : public Helm {
 public:
  explicit PostgresHelm(std::string url) : url_(std::move(url)) {}

  HelmState look() override {
    postgres::Rows row =
        connection().query("SELECT epoch, confirmations, name, process, address, tenure_ms FROM seat");
    if (!row.next())
      throw StoreError(StoreFault::damaged, "it has lost the record of which server is active");
    HelmState state{row.integer(), row.integer()};
    if (!row.skip_null())
      state.occupant = Occupant{row.text(), row.text(), row.text(), Millis(row.integer())};
    return state;
  }

  bool take(const HelmState& seen, const Occupant& occupant) override {
    return connection().execute(fmt::format("SELECT WHERE take_seat({}, {}, {}, {}, {}, {})", seen.epoch,
                                            seen.confirmations, literal(occupant.name),
                                            literal(occupant.process), literal(occupant.address),
                                            occupant.tenure.count())) == 1;
  }

  bool confirm(std::int64_t epoch) override {
    return connection().execute(fmt::format(
               "UPDATE seat SET confirmations = confirmations + 1 WHERE epoch = {} AND name IS NOT NULL",
               epoch)) == 1;
  }

  void leave(std::int64_t epoch) override {
    connection().execute(
        fmt::format("UPDATE seat SET confirmations = confirmations + 1, name = NULL, process = NULL, "
                    "address = NULL, tenure_ms = NULL WHERE epoch = {} AND name IS NOT NULL",
                    epoch));
  }

 private:
  postgres::Connection& connection() {
    if (!connection_ || !connection_->is_open()) connection_.emplace(url_, patience);
    return *connection_;
  }

  std::string url_;
  std::optional<postgres::Connection> connection_;
};

}  // namespace

std::unique_ptr<Helm> make_postgres_helm(std::string url) {
  return std::make_unique<PostgresHelm>(std::move(url));
}

std::optional<HelmState> watch_until_vacant(Helm& helm) {
  // An occupant confirms well within its tenure. This allows for one whose tenure is very short.
  constexpr Millis least_watch = 1s;
  HelmState seen = helm.look();
  if (!seen.occupant) return seen;
  const auto until = std::chrono::steady_clock::now() + std::max(seen.occupant->tenure, least_watch);
  while (std::chrono::steady_clock::now() < until) {
    std::this_thread::sleep_for(50ms);
    if (helm.look() != seen) return std::nullopt;
  }
  return seen;
}

}  // namespace bailiff
