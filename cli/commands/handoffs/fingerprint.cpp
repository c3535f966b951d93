#include "cli/inputs.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"

namespace bailiff::cli {

Exit fingerprint(const Options& options, const InputOptions& input) {
  for (const Input& one : read_inputs(options, input, false)) {
    if (options.json) {
      print_json(
          json::write(json::Object{{"resource_id", one.resource_id}, {"fingerprint", one.fingerprint}}));
    } else {
      print_line(one.fingerprint);
    }
  }
  return Exit::ok;
}

}  // namespace bailiff::cli
