#include "bench/load/client.hpp"
#include "persistence/sqlite/database.hpp"

namespace bailiff::bench {
namespace {

constexpr const char* sqlite_tables = R"sql(
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = FULL;
  CREATE TABLE IF NOT EXISTS jobs (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, fingerprint TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued', attempt INTEGER NOT NULL DEFAULT 0, owner TEXT, expires_at INTEGER);
  CREATE INDEX IF NOT EXISTS queued ON jobs (id) WHERE state = 'queued';
  CREATE INDEX IF NOT EXISTS leased ON jobs (expires_at) WHERE state = 'leased';
  CREATE TABLE IF NOT EXISTS handoffs (job INTEGER PRIMARY KEY, body TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS results (job INTEGER PRIMARY KEY, output TEXT NOT NULL, hash TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS receipts (job INTEGER, consumer TEXT, hash TEXT, PRIMARY KEY (job, consumer)) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS journal (sequence INTEGER PRIMARY KEY, at INTEGER, job INTEGER, action TEXT, hash TEXT))sql";

/// The peers' bookkeeping in this process, with one commit for each batch: no network, parsing or validation.
class SqliteClient final : public Client {
 public:
  SqliteClient(const json::Value& plan, Workload& workload)
      : workload_(workload),
        database_(json::string_at(plan, "file"), ""),
        claimed_(json::integer_at(plan, "batch", 1)) {
    database_.execute(sqlite_tables);
  }

  [[nodiscard]] int socket() const override { return -1; }
  Progress receive() override { return Progress::done; }

  void send(Step step) override {
    database_.run("BEGIN IMMEDIATE");
    for (std::int64_t& job : claimed_) {
      if (step == Step::submit) submit();
      if (step == Step::claim) job = claim();
      if (step == Step::complete) complete(job);
      if (step == Step::consume) consume(job);
    }
    database_.run("COMMIT");
  }

 private:
  void submit() {
    const Workload::Job job = workload_.job();
    const Hash fingerprint = hash_of(job.handoff);
    database_.run("INSERT INTO jobs (key, fingerprint) VALUES (?, ?)", job.key, fingerprint);
    const std::int64_t id = database_.last_key();
    database_.run("INSERT INTO handoffs VALUES (?, ?)", id, job.handoff);
    note(id, "submitted", fingerprint);
  }

  std::int64_t claim() {
    const std::int64_t job =
        database_.integer("SELECT id FROM jobs WHERE state = 'queued' ORDER BY id LIMIT 1");
    require(database_.run("UPDATE jobs SET state = 'leased', attempt = attempt + 1, owner = 'judge', "
                          "expires_at = unixepoch() + 60 WHERE id = ?",
                          job) == 1);
    auto row = database_.query("SELECT body FROM handoffs WHERE job = ?", job);
    require(row.next() && !row.text().empty());
    note(job, "claimed", "");
    return job;
  }

  void complete(std::int64_t job) {
    const std::string output = workload_.output();
    const Hash hash = hash_of(output);
    require(database_.run("UPDATE jobs SET state = 'validated' WHERE id = ? AND state = 'leased'", job) == 1);
    database_.run("INSERT INTO results VALUES (?, ?, ?)", job, output, hash);
    note(job, "validated", hash);
  }

  void consume(std::int64_t job) {
    auto row = database_.query("SELECT hash, output FROM results WHERE job = ?", job);
    require(row.next());
    const Hash hash = row.text();
    require(hash_of(row.text()) == hash);
    database_.run("INSERT INTO receipts VALUES (?, 'editor', ?)", job, hash);
    database_.run("UPDATE jobs SET state = 'consumed' WHERE id = ?", job);
    note(job, "consumed", hash);
  }

  void note(std::int64_t job, std::string_view action, std::string_view hash) {
    database_.run("INSERT INTO journal VALUES (NULL, unixepoch(), ?, ?, ?)", job, action, hash);
  }

  static void require(bool holds) {
    if (!holds) throw std::runtime_error("a statement refused its call");
  }

  Workload& workload_;
  sqlite::Database database_;
  std::vector<std::int64_t> claimed_;
};

}  // namespace

std::unique_ptr<Client> sqlite_client(const json::Value& plan, Workload& workload) {
  return std::make_unique<SqliteClient>(plan, workload);
}

}  // namespace bailiff::bench
