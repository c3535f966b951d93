#include <fmt/core.h>

#include "adapters/batches/conversation.hpp"
#include "adapters/models/model_reply.hpp"
#include "adapters/services/http_failure.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

std::string path_of_batch(const Batch& batch) {
  return "/batches/" + text::percent_encoded(batch.provider_id);
}

std::string file_name_of(const Batch& batch) {
  return "bailiff-" + batch.id + ".jsonl";
}

/// The paths of the files that a batch has written.
std::vector<std::string> result_files_of(const json::Value& batch) {
  std::vector<std::string> paths;
  for (const auto* name : {"output_file_id", "error_file_id"}) {
    if (const auto id = label_at(batch, name)) paths.push_back("/files/" + text::percent_encoded(*id));
  }
  return paths;
}

/// Calls `found` with the first entry that `is_it`, or with null.
void page_through(Conversation& talk, const std::string& path, const std::string& after,
                  const std::function<bool(const json::Value&)>& is_it, const Conversation::Next& found) {
  talk.get(path + (after.empty() ? "" : "&after=" + text::percent_encoded(after)),
           [=](Conversation& same, const json::Value& page) {
             const json::Array& entries = json::elements(json::member(page, "data"));
             if (const auto* entry = std::ranges::find_if(entries, is_it); entry != entries.end())
               return found(same, *entry);
             const std::string last = entries.empty() ? after : json::string_at(entries.back(), "id");
             json::member(page, "has_more") == true && last != after
                 ? page_through(same, path, last, is_it, found)
                 : found(same, nullptr);
           });
}

void remove_all(Conversation& talk, std::vector<std::string> paths) {
  if (paths.empty()) return talk.end();
  const std::string path = paths.back();
  paths.pop_back();
  talk.remove(
      path, [paths = std::move(paths)](Conversation& same, const json::Value&) { remove_all(same, paths); });
}

/// The clue is the id of the uploaded file.
class OpenAiDesk final : public BatchDesk {
 public:
  explicit OpenAiDesk(const ModelAdapter& adapter) : adapter_(adapter) {}

  [[nodiscard]] std::string line_for(const std::string& attempt_id, json::Value request) const override {
    return json::write(json::Object{
        {"custom_id", attempt_id}, {"method", "POST"}, {"url", url()}, {"body", std::move(request)}});
  }

  // No text can hold the batch's random id, so that makes the boundary.
  void prepare(const Batch& batch, BatchLines lines, Warrant warrant, Then then) const override {
    std::string form = fmt::format(
        "--{0}\r\nContent-Disposition: form-data; name=\"purpose\"\r\n\r\nbatch\r\n"
        "--{0}\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{1}\"\r\n"
        "Content-Type: application/octet-stream\r\n\r\n",
        batch.id, file_name_of(batch));
    for (const std::string& line : *lines) form.append(line).push_back('\n');
    form += fmt::format("\r\n--{}--\r\n", batch.id);
    Conversation::begin(adapter_, std::move(warrant), std::move(then))
        ->post(
            "/files", std::move(form),
            [](Conversation& talk, const json::Value& file) { talk.end_with_id(file, talk.news.clue); },
            "multipart/form-data; boundary=" + batch.id);
  }

  void order(const Batch& batch, BatchLines /*lines*/, Warrant warrant, Then then) const override {
    json::Object request{{"input_file_id", batch.clue}, {"endpoint", url()}, {"completion_window", "24h"}};
    request["metadata"] = json::Object{{"bailiff", batch.id}};
    Conversation::begin(adapter_, std::move(warrant), std::move(then))
        ->post("/batches", json::write(request), [](Conversation& talk, const json::Value& made) {
          talk.end_with_id(made, talk.news.provider_id);
        });
  }

  void search(const Batch& batch, std::set<std::string> /*others*/, Warrant warrant,
              Then then) const override {
    page_through(
        *Conversation::begin(adapter_, std::move(warrant), std::move(then)), "/batches?limit=100", "",
        [file = batch.clue, id = batch.id](const json::Value& listed) {
          return json::string_at(listed, "input_file_id") == file ||
                 json::string_at(json::member(listed, "metadata"), "bailiff") == id;
        },
        [](Conversation& talk, const json::Value& found) {
          found.is_null() ? talk.end() : talk.end_with_id(found, talk.news.provider_id);
        });
  }

  void collect(const Batch& batch, Warrant warrant, Then then) const override {
    Conversation::begin(adapter_, std::move(warrant), std::move(then))
        ->get(path_of_batch(batch), [this, ids = attempts_in(batch)](Conversation& talk,
                                                                     const json::Value& seen) {
          using enum BatchNews::Progress;
          const std::string status = json::string_at(seen, "status");
          if (status != "completed" && status != "expired" && status != "cancelled" && status != "failed") {
            talk.news.progress = status == "validating" ? validating : running;
            return talk.end();
          }
          talk.news.progress = ended;
          talk.news.for_the_rest = status == "completed" ? left_out() : never_ran(status);
          if (status == "failed") note_refusal(talk.news, seen);
          read_results(talk, std::make_shared<Download>(Download{
                                 ids, result_files_of(seen), status == "completed" ? ids.size() : 0,
                                 json::integer_at(json::member(seen, "request_counts"), "completed")}));
        });
  }

  void cancel(const Batch& batch, Warrant warrant, Then then) const override {
    Conversation::begin(adapter_, std::move(warrant), std::move(then))
        ->post(path_of_batch(batch) + "/cancel", "",
               [](Conversation& talk, const json::Value&) { talk.end(); });
  }

  void clear(const Batch& batch, Warrant warrant, Then then) const override {
    const auto talk = Conversation::begin(adapter_, std::move(warrant), std::move(then));
    const auto remove_with = [](Conversation& same, std::vector<std::string> paths,
                                const std::string& upload) {
      if (!upload.empty()) paths.push_back("/files/" + text::percent_encoded(upload));
      remove_all(same, std::move(paths));
    };
    if (!batch.provider_id.empty()) {
      return talk->get(
          path_of_batch(batch),
          [=, clue = batch.clue](Conversation& same, const json::Value& seen) {
            remove_with(same, result_files_of(seen), clue);
          },
          true);
    }
    if (!batch.clue.empty()) return remove_with(*talk, {}, batch.clue);
    // The reply to its upload may have been lost.
    page_through(
        *talk, "/files?purpose=batch&limit=1000", "",
        [name = file_name_of(batch)](const json::Value& file) {
          return json::string_at(file, "filename") == name;
        },
        [=](Conversation& same, const json::Value& file) {
          remove_with(same, {}, json::string_at(file, "id"));
        });
  }

 private:
  struct Download {
    std::set<std::string> attempts;
    std::vector<std::string> paths;
    /// By the provider's own count: in all, and still to come of those that were billed.
    std::size_t lines_due = 0;
    std::int64_t replies_due = 0;
  };

  [[nodiscard]] std::string url() const { return "/v1" + adapter_.path(); }

  // A batch is checked only after its order has been taken.
  void note_refusal(BatchNews& news, const json::Value& batch) const {
    const json::Value* error = json::resolve(batch, "/errors/data/0");
    const json::Value said = error != nullptr ? *error : json::Value();
    news.for_the_rest = failure_of({.status = 400, .body = json::write(said)}, adapter_.route());
    news.progress = json::member(said, "code") == "token_limit_exceeded" ? BatchNews::Progress::overflowed
                                                                         : BatchNews::Progress::refused;
  }

  void read_results(Conversation& talk, const std::shared_ptr<Download>& download) const {
    if (download->paths.empty()) {
      talk.news.lacks_some = talk.news.outcomes.size() < download->lines_due || download->replies_due > 0;
      return talk.end();
    }
    const std::string path = download->paths.back() + "/content";
    download->paths.pop_back();
    talk.get_lines(
        path,
        [this, download](Conversation& same, const json::Value& line) {
          const std::string id = json::string_at(line, "custom_id");
          if (download->attempts.contains(id) && same.news.outcomes.emplace(id, outcome_in(line)).second &&
              json::integer_at(json::member(line, "response"), "status_code") / 100 == 2)
            --download->replies_due;
        },
        [this, download](Conversation& same, const json::Value&) { read_results(same, download); });
  }

  [[nodiscard]] Outcome outcome_in(const json::Value& line) const {
    const json::Value& response = json::member(line, "response");
    const json::Value& error = json::member(line, "error");
    if (const std::string code = json::string_at(error, "code");
        code == "batch_expired" || code == "batch_cancelled")
      return never_ran(code.substr(code.find('_') + 1));
    const HttpResult result{.status = static_cast<int>(
                                std::clamp<std::int64_t>(json::integer_at(response, "status_code"), 0, 599)),
                            .body = json::write(json::member(response, "body"))};
    if (result.succeeded()) return adapter_.outcome_in(result);
    Failure failure =
        response.is_object() ? failure_of(result, adapter_.route()) : failure_within(error, adapter_.route());
    // Only a request that a batch has completed is billed.
    failure.is_free = failure.partial_reply.empty();
    return failure;
  }

  const ModelAdapter& adapter_;
};

}  // namespace

std::unique_ptr<BatchDesk> make_openai_desk(const ModelAdapter& adapter) {
  return std::make_unique<OpenAiDesk>(adapter);
}

}  // namespace bailiff
