// What every part of the Stripe stand-in takes and answers.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace oncepay::test {

using StripeForm = std::map<std::string, std::string>;

struct StripeReply {
  int status = 200;
  nlohmann::json body;
  std::map<std::string, std::string> headers;
};
StripeReply StripeError(int status, std::string_view type, std::string_view code = "");

// Thrown by a rule, with the body of the answer as its text.
struct StripeRefusal : std::runtime_error {
  explicit StripeRefusal(const StripeReply& refusal)
      : std::runtime_error(refusal.body.dump()), status(refusal.status) {}
  StripeReply reply() const { return {status, nlohmann::json::parse(what())}; }
  int status;
};
// Throws an invalid_request_error. Many of Stripe's have no code.
[[noreturn]] void RefuseRequest(std::string_view code, std::string_view parameter,
                                std::string_view message, int status = 400);
// For an id in the path.
[[noreturn]] void RefuseMissing();

std::string TextIn(const StripeForm& form, const std::string& name);
std::optional<int64_t> NumberIn(const StripeForm& form, const std::string& name);
// The values of name[0], name[1] and so on.
std::vector<std::string> ArrayIn(const StripeForm& form, const std::string& name);
// The entries name[A] and name[A][B], as A and A[B].
StripeForm FormIn(const StripeForm& form, const std::string& name);
// Whether the form has the parameter, or any entry under it.
bool HasIn(const StripeForm& form, const std::string& name);
void RequireIn(const StripeForm& form, const std::string& name);
// Null where the form lacks it.
nlohmann::json FieldIn(const StripeForm& form, const std::string& name);
nlohmann::json MetadataIn(const StripeForm& form);

// `words` has spaces between them.
bool IsAmong(std::string_view word, std::string_view words);
int64_t UnixNow();

}  // namespace oncepay::test
