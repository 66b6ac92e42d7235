#include "transport/http/framing.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "http/date.h"
#include "transport/http/problem.h"

namespace oncepay {
namespace {

namespace http = boost::beast::http;

constexpr unsigned kHttp11 = 11;

bool MayBeInHost(char character) {
  return absl::ascii_isalnum(character) || absl::StrContains("-._~%!$&'()*+,;=:[]", character);
}

}  // namespace

absl::Status Refusal(const boost::system::error_code& error) {
  if (error == http::error::header_limit) {
    return HttpError("HEADERS_TOO_LARGE",
                     absl::StrCat("There may be ", kMostHeaders,
                                  " headers, with 32 KiB in them and the URL together."));
  }
  if (error == http::error::body_limit)
    return HttpError("BODY_TOO_LARGE", "The body may have 4 MiB.");
  return Malformed(absl::StrCat("The request is not HTTP/1.1: ", error.message(), "."));
}

absl::Status CheckHead(const Parser& parser) {
  const auto& head = parser.get();
  const size_t hosts = head.count(http::field::host);
  if (hosts > 1 || (hosts == 0 && head.version() >= kHttp11) ||
      !std::ranges::all_of(std::string_view(head[http::field::host]), MayBeInHost))
    return Malformed("Send one Host header, with the server's name.");
  // The parser would take it for a request with no body, and so a capture of part for one of all.
  if (head.contains(http::field::transfer_encoding) &&
      (head.version() < kHttp11 ||
       !absl::EqualsIgnoreCase(head[http::field::transfer_encoding], "chunked")))
    return Malformed("The only Transfer-Encoding that is understood is HTTP/1.1's chunked.");
  return absl::OkStatus();
}

bool ExpectsContinue(const Parser& parser) {
  return parser.get().version() >= kHttp11 &&
         absl::EqualsIgnoreCase(parser.get()[http::field::expect], "100-continue");
}

std::string Render(const RestResponse& response, bool keep_alive, bool with_body) {
  const std::string_view end = response.is_lasting_file ? "" : "\n";
  std::string head = absl::StrCat(
      "HTTP/1.1 ", response.status, " ", PhraseOf(response.status), "\r\nDate: ", HttpDate(),
      "\r\nContent-Type: ", response.content_type,
      "\r\nContent-Length: ", response.body.size() + end.size(),
      "\r\nCache-Control: ", response.is_lasting_file ? "max-age=31536000, immutable" : "no-store",
      "\r\nX-Content-Type-Options: nosniff\r\nConnection: ", keep_alive ? "keep-alive" : "close");
  for (const auto& [name, value] : response.headers)
    absl::StrAppend(&head, "\r\n", name, ": ", value);
  return with_body ? absl::StrCat(head, "\r\n\r\n", response.body, end) : head + "\r\n\r\n";
}

std::string RenderStreamHead() {
  return absl::StrCat("HTTP/1.1 200 OK\r\nDate: ", HttpDate(),
                      "\r\nContent-Type: text/event-stream\r\nCache-Control: no-store\r\n"
                      "X-Accel-Buffering: no\r\nConnection: close\r\n\r\n");
}

}  // namespace oncepay
