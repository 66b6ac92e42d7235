// HTTP/1.1's rules for the heads of requests and of answers.
#pragma once

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <string>

#include "absl/status/status.h"
#include "http/web_handler.h"

namespace oncepay {

using Parser = boost::beast::http::request_parser<boost::beast::http::string_body>;

inline constexpr size_t kMostHeaders = 200;

// The parser's error as a CallerError.
absl::Status Refusal(const boost::system::error_code& error);
// Refuses what the parser would let by.
absl::Status CheckHead(const Parser& parser);
bool ExpectsContinue(const Parser& parser);

std::string Render(const RestResponse& response, bool keep_alive, bool with_body);
std::string RenderStreamHead();

}  // namespace oncepay
