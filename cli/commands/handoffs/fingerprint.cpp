#include "cli/inputs.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"

namespace bailiff::cli {

Exit fingerprint(const Options& options, const InputOptions& input) {
  const gates::Questions questions = read_questions(options, input, false);
  for (const gates::Question& one : questions.all()) {
    if (options.json) {
      print_json(json::write(json::Object{{"resource_id", questions.resource_of(one)},
                                          {"fingerprint", one.fingerprint.text()}}));
    } else {
      print_line(one.fingerprint.text());
    }
  }
  return Exit::ok;
}

}  // namespace bailiff::cli
