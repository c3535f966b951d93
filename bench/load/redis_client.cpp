#include <array>

#include <hiredis/hiredis.h>

#include "bench/load/client.hpp"

namespace bailiff::bench {
namespace {

// One script a step, in their order. Each returns what the next ones need, or nothing if it is refused.
constexpr std::array scripts{
    R"lua(
  local job, fingerprint = 'job:' .. ARGV[1], redis.sha1hex(ARGV[2])
  if redis.call('EXISTS', job) == 1 then return {} end
  redis.call('HSET', job, 'handoff', ARGV[2], 'fingerprint', fingerprint, 'state', 'queued')
  redis.call('RPUSH', 'queue', ARGV[1])
  redis.call('XADD', 'journal', '*', 'job', ARGV[1], 'action', 'submitted', 'hash', fingerprint)
  return {fingerprint})lua",
    R"lua(
  local key = redis.call('LPOP', 'queue')
  if not key then return {} end
  local job, expires_at = 'job:' .. key, redis.call('TIME')[1] + 60
  local attempt = redis.call('HINCRBY', job, 'attempt', 1)
  redis.call('HSET', job, 'state', 'leased', 'owner', 'judge', 'expires_at', expires_at)
  redis.call('ZADD', 'leases', expires_at, key)
  redis.call('XADD', 'journal', '*', 'job', key, 'action', 'claimed', 'attempt', attempt)
  local held = redis.call('HMGET', job, 'fingerprint', 'handoff')
  return {key, tostring(attempt), held[1], held[2]})lua",
    R"lua(
  local job, hash = 'job:' .. ARGV[1], redis.sha1hex(ARGV[4])
  local held = redis.call('HMGET', job, 'state', 'attempt', 'fingerprint')
  if held[1] ~= 'leased' or held[2] ~= ARGV[2] or held[3] ~= ARGV[3] then return {} end
  redis.call('HSET', job, 'state', 'validated', 'output', ARGV[4], 'result_hash', hash)
  redis.call('ZREM', 'leases', ARGV[1])
  redis.call('XADD', 'journal', '*', 'job', ARGV[1], 'action', 'validated', 'hash', hash)
  return {hash})lua",
    R"lua(
  local job = 'job:' .. ARGV[1]
  local held = redis.call('HMGET', job, 'output', 'result_hash')
  if not held[1] or redis.sha1hex(held[1]) ~= held[2] then return {} end
  if redis.call('HSETNX', 'receipts', ARGV[1] .. ':editor', held[2]) == 0 then return {} end
  redis.call('HSET', job, 'state', 'consumed')
  redis.call('XADD', 'journal', '*', 'job', ARGV[1], 'action', 'consumed', 'hash', held[2])
  return held)lua"};

class RedisClient final : public Client {
 public:
  RedisClient(const json::Value& plan, Workload& workload)
      : workload_(workload),
        context_(redisConnect("127.0.0.1", static_cast<int>(json::integer_at(plan, "port"))), redisFree) {
    for (const char* script : scripts) {
      require(context_->err == 0);
      const Reply loaded = owned(redisCommand(context_.get(), "SCRIPT LOAD %s", script));
      require(loaded && loaded->type == REDIS_REPLY_STRING);
      script_ids_.emplace_back(loaded->str);
    }
  }

  [[nodiscard]] int socket() const override { return context_->fd; }

  void send(Step step) override {
    step_ = step;
    const char* id = script_ids_.at(static_cast<std::size_t>(step)).c_str();
    const auto claimed = [this](int part) { return claim_->element[part]->str; };
    if (step == Step::submit) {
      const Workload::Job job = workload_.job();
      redisAppendCommand(context_.get(), "EVALSHA %s 0 %s %s", id, job.key.c_str(), job.handoff.c_str());
    } else if (step == Step::claim) {
      redisAppendCommand(context_.get(), "EVALSHA %s 0", id);
    } else if (step == Step::complete) {
      redisAppendCommand(context_.get(), "EVALSHA %s 0 %s %s %s %s", id, claimed(0), claimed(1), claimed(2),
                         workload_.output().c_str());
    } else {
      redisAppendCommand(context_.get(), "EVALSHA %s 0 %s", id, claimed(0));
    }
    for (int is_sent = 0; is_sent == 0;) require(redisBufferWrite(context_.get(), &is_sent) == REDIS_OK);
  }

  Progress receive() override {
    void* whole = nullptr;
    require(redisBufferRead(context_.get()) == REDIS_OK &&
            redisGetReplyFromReader(context_.get(), &whole) == REDIS_OK);
    Reply reply = owned(whole);
    if (!reply) return Progress::waiting;
    if (reply->type == REDIS_REPLY_ERROR) throw std::runtime_error(reply->str);
    if (reply->elements == 0) throw std::runtime_error("a script refused its call");
    if (step_ == Step::claim) claim_ = std::move(reply);
    return Progress::done;
  }

 private:
  using Reply = std::unique_ptr<redisReply, void (*)(void*)>;

  static Reply owned(void* reply) { return {static_cast<redisReply*>(reply), freeReplyObject}; }

  void require(bool holds) const {
    if (!holds) throw std::runtime_error(std::string("Redis failed: ") + context_->errstr);
  }

  Workload& workload_;
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
  std::vector<std::string> script_ids_;
  Step step_ = Step::submit;
  Reply claim_ = owned(nullptr);
};

}  // namespace

std::unique_ptr<Client> redis_client(const json::Value& plan, Workload& workload) {
  return std::make_unique<RedisClient>(plan, workload);
}

}  // namespace bailiff::bench
