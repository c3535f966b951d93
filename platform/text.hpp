#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// UTF-8 text. A function that does not say otherwise needs valid input.
namespace bailiff::text {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// The offset of the first byte that is not UTF-8, if there is one.
[[nodiscard]] std::optional<std::size_t> first_invalid(std::string_view bytes);

/// Any bytes as valid text, with U+FFFD for those that are not.
[[nodiscard]] std::string repaired(std::string_view bytes);

[[nodiscard]] bool is_ascii(std::string_view bytes);
[[nodiscard]] std::u32string code_points(std::string_view text);
[[nodiscard]] std::string from_code_points(std::u32string_view points);

/// The number of code points.
[[nodiscard]] std::size_t length(std::string_view text);

/// At most `max_bytes` from the start or the end, cut between characters, with "…" for what is left out.
[[nodiscard]] std::string head(std::string_view text, std::size_t max_bytes);
[[nodiscard]] std::string tail(std::string_view text, std::size_t max_bytes);

/// Any bytes as one line that cannot command a terminal: control characters are spelled out.
[[nodiscard]] std::string printable(std::string_view bytes);

/// Any bytes as `printable` gives them, in double quotes: a JSON string, and a Prometheus label's value.
[[nodiscard]] std::string quoted(std::string_view bytes);

/// For one segment of a URL's path, or one value in its query.
[[nodiscard]] std::string percent_encoded(std::string_view bytes);
/// Any bytes; nothing if an escape is malformed.
[[nodiscard]] std::optional<std::string> percent_decoded(std::string_view text);

[[nodiscard]] bool has_control_character(std::string_view text);

[[nodiscard]] std::string_view without_byte_order_mark(std::string_view bytes);

/// Without ASCII white space at either end.
[[nodiscard]] std::string_view trimmed(std::string_view bytes);

[[nodiscard]] std::string ascii_lower(std::string_view bytes);
[[nodiscard]] std::string replaced(std::string_view bytes, std::string_view from, std::string_view to);
[[nodiscard]] std::string joined(const std::vector<std::string>& parts, std::string_view separator);

/// "a, b, c and 4 more".
[[nodiscard]] std::string first_few(std::vector<std::string> names, std::size_t most,
                                    std::string_view separator = ", ");

[[nodiscard]] std::vector<std::string> split(std::string_view bytes, char separator);

/// `text` as one word of a shell command that a person can paste.
[[nodiscard]] std::string shell_word(std::string_view text);

/// The name in `known` that `word` is probably a slip for.
[[nodiscard]] std::optional<std::string> likely_meant(std::string_view word,
                                                      const std::vector<std::string>& known);

}  // namespace bailiff::text
