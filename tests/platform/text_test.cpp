#include "platform/text.hpp"

#include <catch2/catch.hpp>

#include "adapters/secrets.hpp"
#include "platform/clock.hpp"
#include "platform/crypto.hpp"
#include "platform/unicode.hpp"

namespace bailiff::test {

TEST_CASE("an excerpt is cut between characters") {
  CHECK(text::head("第一回😀", 7) == "第一…");
  CHECK(text::head("第一回😀", 12) == "第一回…");
  CHECK(text::tail("第一回😀", 6) == "…😀");
  CHECK(text::head("short", 5) == "short");
}

TEST_CASE("any bytes can be printed without commanding a terminal") {
  CHECK(text::printable(std::string("a\x1b[2J\n\0\xFF\u009B\u202E中", 16)) ==
        "a\\u001b[2J\\n\\u0000\uFFFD\\u009b\\u202e中");
  CHECK(text::shell_word("it's $HOME") == R"('it'\''s $HOME')");
  CHECK(text::shell_word("第一回/01.txt") == "第一回/01.txt");
}

TEST_CASE("a slip is matched to the name that was meant, and a stranger to none") {
  const std::vector<std::string> known{"rubric", "timeout_ms", "target_worker_class", "env"};
  CHECK(text::likely_meant("rubrik", known) == "rubric");
  CHECK(text::likely_meant("Timeout", known) == "timeout_ms");
  CHECK(text::likely_meant("worker_class", known) == "target_worker_class");
  CHECK(text::likely_meant("evn", known) == "env");
  CHECK_FALSE(text::likely_meant("colour", known));
}

TEST_CASE("a webhook is signed as Standard Webhooks has it") {
  CHECK(
      signed_headers("whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYX", "msg_1", WallTime(1700000000s), "{}").back() ==
      "webhook-signature: v1,ehZEL34p4RtokJ76Mky/c6YT0NkxG/H/gdzahhXIyv0=");
  CHECK(from_base64("YWJjZA==") == "abcd");
  CHECK_FALSE(from_base64("not base64!"));
}

TEST_CASE("times and hashes have their published forms") {
  CHECK(to_rfc3339(WallTime(1709251199007ms)) == "2024-02-29T23:59:59.007Z");
  CHECK(hash_of("abc") == "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  CHECK(hmac_of("Jefe", "what do ya want for nothing?") ==
        "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
}

TEST_CASE("folding keeps only so many marks on one letter, whatever hides between them") {
  std::string pile = "a";
  for (int i = 0; i < 1000; ++i) pile += "\u0301\u200D\u0316\uFF9E";
  CHECK(text::length(text::folded(pile + "B")) <= 32);
  CHECK(text::folded("Zoe\u0308 ＡＢ Straße") == "zoë ab strasse");
}

}  // namespace bailiff::test
