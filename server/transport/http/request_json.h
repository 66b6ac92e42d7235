// Requests from JSON and from URLs. Errors are CallerErrors that name the field.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "http/url.h"

namespace oncepay {

// As ProtoJSON, but it refuses whatever could change an amount unseen: a member that is repeated or
// unknown, a number with a point or an exponent, and a null where absence has a meaning.
absl::Status ReadJson(std::string_view json, google::protobuf::Message& request);

// Adds fields from a path or a query, by the same rules. One that is set already must be equal,
// and only a page token may be blank.
absl::Status ReadParameters(const Form& parameters, google::protobuf::Message& request);

}  // namespace oncepay
