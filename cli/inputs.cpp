#include "cli/inputs.hpp"

#include "cli/connection.hpp"
#include "cli/output/terminal.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {

gates::Questions read_questions(const Options& options, const InputOptions& input, bool check_grants,
                                bool keeps_columns) {
  if (input.session && (input.session->empty() || text::has_control_character(as_text(*input.session))))
    throw Failure(Exit::bad_input, "--session takes a name, such as draft-2.");
  // `run gate.yaml . > verdicts.txt` has made that file before the command starts.
  std::vector<std::filesystem::path> own{"/dev/stdout", "/dev/stderr", data_folder_of(options)};
  std::ranges::copy(DataFolder::own_files(data_folder_of(options)), std::back_inserter(own));
  if (const auto config = config_file_of(options)) own.push_back(*config);
  if (input.file == "-") own.emplace_back("/dev/stdin");
  return gates::Questions({.gate_file = input.file,
                           .arguments = input.texts,
                           .patterns = {{input.include.begin(), input.include.end()},
                                        {input.exclude.begin(), input.exclude.end()}},
                           .own_files = std::move(own),
                           .encoding = options.encoding,
                           .session = input.session,
                           .caller = check_grants ? std::optional(local_caller(input.grants)) : std::nullopt,
                           .keeps_columns = keeps_columns,
                           .notify = notify});
}

}  // namespace bailiff::cli
