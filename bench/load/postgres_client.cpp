#include <array>

#include <fmt/core.h>
#include <libpq-fe.h>

#include "bench/load/client.hpp"
#include "messages/names.hpp"

namespace bailiff::bench {
namespace {

constexpr const char* postgres_tables = R"sql(
  SET client_min_messages = warning;
  CREATE TABLE IF NOT EXISTS jobs (
    id bigserial PRIMARY KEY, key text NOT NULL UNIQUE, fingerprint bytea NOT NULL,
    state text NOT NULL DEFAULT 'queued', attempt int NOT NULL DEFAULT 0, owner text, expires_at timestamptz);
  CREATE INDEX IF NOT EXISTS queued ON jobs (id) WHERE state = 'queued';
  CREATE INDEX IF NOT EXISTS leased ON jobs (expires_at) WHERE state = 'leased';
  CREATE TABLE IF NOT EXISTS handoffs (job bigint PRIMARY KEY, body text NOT NULL);
  CREATE TABLE IF NOT EXISTS results (job bigint PRIMARY KEY, output text NOT NULL, hash bytea NOT NULL);
  CREATE TABLE IF NOT EXISTS receipts (job bigint, consumer text, hash bytea, PRIMARY KEY (job, consumer));
  CREATE TABLE IF NOT EXISTS journal (
    sequence bigserial PRIMARY KEY, at timestamptz DEFAULT now(), job bigint, action text, hash bytea);
  -- Plans that are made while the tables are empty must suit them when they are full.
  SET enable_seqscan = off;
  SET enable_bitmapscan = off)sql";

// One statement a step, in their order. Each returns a row unless it is refused.
constexpr std::array statements{
    R"sql(
  WITH job AS (INSERT INTO jobs (key, fingerprint) VALUES ($1, sha256(convert_to($2, 'UTF8')))
               ON CONFLICT DO NOTHING RETURNING id, fingerprint),
       kept AS (INSERT INTO handoffs SELECT id, $2 FROM job)
  INSERT INTO journal (job, action, hash) SELECT id, 'submitted', fingerprint FROM job RETURNING hash)sql",
    R"sql(
  WITH job AS (UPDATE jobs SET state = 'leased', attempt = attempt + 1, owner = 'judge',
                               expires_at = now() + interval '60 s'
               WHERE id = (SELECT id FROM jobs WHERE state = 'queued' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
               RETURNING id, attempt, fingerprint),
       noted AS (INSERT INTO journal (job, action) SELECT id, 'claimed' FROM job)
  SELECT id, attempt, fingerprint, (SELECT body FROM handoffs h WHERE h.job = job.id) FROM job)sql",
    R"sql(
  WITH job AS (UPDATE jobs SET state = 'validated'
               WHERE id = $1 AND attempt = $2 AND fingerprint = $3 AND state || '' = 'leased' RETURNING id),
       result AS (INSERT INTO results SELECT id, $4, sha256(convert_to($4, 'UTF8')) FROM job RETURNING job, hash)
  INSERT INTO journal (job, action, hash) SELECT job, 'validated', hash FROM result RETURNING hash)sql",
    R"sql(
  WITH result AS (SELECT * FROM results WHERE job = $1 AND hash = sha256(convert_to(output, 'UTF8'))),
       receipt AS (INSERT INTO receipts SELECT job, 'editor', hash FROM result
                   ON CONFLICT DO NOTHING RETURNING job, hash),
       moved AS (UPDATE jobs SET state = 'consumed' WHERE id = (SELECT job FROM receipt)),
       noted AS (INSERT INTO journal (job, action, hash) SELECT job, 'consumed', hash FROM receipt)
  SELECT output FROM result, receipt)sql"};

class PostgresClient final : public Client {
 public:
  PostgresClient(const json::Value& plan, Workload& workload)
      : workload_(workload),
        connection_(PQconnectdb(fmt::format("host=127.0.0.1 port={} user=bench dbname=postgres",
                                            json::integer_at(plan, "port"))
                                    .c_str()),
                    PQfinish) {
    checked(PQexec(connection_.get(), postgres_tables));
    for (std::size_t step = 0; step < statements.size(); ++step)
      checked(PQprepare(connection_.get(), std::string(name_of(static_cast<Step>(step))).c_str(),
                        statements[step], 0, nullptr));
  }

  [[nodiscard]] int socket() const override { return PQsocket(connection_.get()); }

  void send(Step step) override {
    step_ = step;
    const auto claimed = [this](int column) { return PQgetvalue(claim_.get(), 0, column); };
    if (step == Step::submit) {
      const Workload::Job job = workload_.job();
      return execute({job.key.c_str(), job.handoff.c_str()});
    }
    if (step == Step::complete)
      return execute({claimed(0), claimed(1), claimed(2), workload_.output().c_str()});
    step == Step::claim ? execute({}) : execute({claimed(0)});
  }

  Progress receive() override {
    if (PQconsumeInput(connection_.get()) == 0) fail();
    while (PQisBusy(connection_.get()) == 0) {
      PGresult* next = PQgetResult(connection_.get());
      if (next == nullptr) return conclude();
      last_ = checked(next);
    }
    return Progress::waiting;
  }

 private:
  using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

  void execute(std::initializer_list<const char*> values) {
    if (PQsendQueryPrepared(connection_.get(), std::string(name_of(step_)).c_str(),
                            static_cast<int>(values.size()), values.begin(), nullptr, nullptr, 0) == 0)
      fail();
  }

  Progress conclude() {
    // Others may have locked every row that this claim's snapshot could see.
    if (PQntuples(last_.get()) == 0 && step_ == Step::claim) return Progress::found_no_work;
    if (PQntuples(last_.get()) == 0) throw std::runtime_error("a statement refused its call");
    if (step_ == Step::claim) claim_ = std::move(last_);
    return Progress::done;
  }

  Result checked(PGresult* given) const {
    Result result(given, PQclear);
    if (PQresultStatus(given) != PGRES_COMMAND_OK && PQresultStatus(given) != PGRES_TUPLES_OK) fail();
    return result;
  }

  [[noreturn]] void fail() const { throw std::runtime_error(PQerrorMessage(connection_.get())); }

  Workload& workload_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> connection_;
  Step step_ = Step::submit;
  Result last_{nullptr, PQclear};
  Result claim_{nullptr, PQclear};
};

}  // namespace

std::unique_ptr<Client> postgres_client(const json::Value& plan, Workload& workload) {
  return std::make_unique<PostgresClient>(plan, workload);
}

}  // namespace bailiff::bench
