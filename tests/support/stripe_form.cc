#include "support/stripe_form.h"

#include "absl/strings/str_split.h"
#include "absl/time/clock.h"

namespace oncepay::test {
namespace {

// The entries name[KEY], by key.
StripeForm EntriesOf(const StripeForm& form, const std::string& name) {
  StripeForm entries;
  for (const auto& [full, value] : form) {
    if (full.starts_with(name + "["))
      entries[full.substr(name.size() + 1, full.size() - name.size() - 2)] = value;
  }
  return entries;
}

}  // namespace

StripeReply StripeError(int status, std::string_view type, std::string_view code) {
  StripeReply reply{status, {{"error", {{"type", type}}}}};
  if (!code.empty()) reply.body["error"]["code"] = code;
  return reply;
}

void RefuseRequest(std::string_view code, std::string_view parameter, std::string_view message,
                   int status) {
  StripeReply reply = StripeError(status, "invalid_request_error", code);
  if (!parameter.empty()) reply.body["error"]["param"] = parameter;
  reply.body["error"]["message"] = message;
  throw StripeRefusal(reply);
}

void RefuseMissing() { RefuseRequest("resource_missing", "id", "There is no such object.", 404); }

std::string TextIn(const StripeForm& form, const std::string& name) {
  return form.contains(name) ? form.at(name) : "";
}

std::optional<int64_t> NumberIn(const StripeForm& form, const std::string& name) {
  if (!form.contains(name)) return std::nullopt;
  return std::stoll(form.at(name));
}

std::vector<std::string> ArrayIn(const StripeForm& form, const std::string& name) {
  std::vector<std::string> values;
  for (const auto& [index, value] : EntriesOf(form, name)) values.push_back(value);
  return values;
}

StripeForm FormIn(const StripeForm& form, const std::string& name) {
  StripeForm inner;
  for (const auto& [full, value] : form) {
    if (!full.starts_with(name + "[")) continue;
    std::string key = full.substr(name.size() + 1);
    if (const size_t close = key.find(']'); close != std::string::npos) key.erase(close, 1);
    inner[key] = value;
  }
  return inner;
}

bool HasIn(const StripeForm& form, const std::string& name) {
  return form.contains(name) || !EntriesOf(form, name).empty();
}

void RequireIn(const StripeForm& form, const std::string& name) {
  if (!HasIn(form, name)) RefuseRequest("parameter_missing", name, "It is required.");
}

nlohmann::json FieldIn(const StripeForm& form, const std::string& name) {
  return form.contains(name) ? nlohmann::json(form.at(name)) : nlohmann::json();
}

nlohmann::json MetadataIn(const StripeForm& form) {
  StripeForm entries = EntriesOf(form, "metadata");
  std::erase_if(entries, [](const auto& entry) { return entry.second.empty(); });
  return entries;
}

bool IsAmong(std::string_view word, std::string_view words) {
  const auto each = absl::StrSplit(words, ' ');
  return std::find(each.begin(), each.end(), word) != each.end();
}

int64_t UnixNow() { return absl::ToUnixSeconds(absl::Now()); }

}  // namespace oncepay::test
